package cpu

import (
	"context"
	"slices"

	"github.com/golattice/go-lattice/internal/activation"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/parallel"
	"github.com/golattice/go-lattice/internal/simd"
)

// gradientPlan cuts a weight gradient into jobs. Each segment of tiles adds into weights of its
// own, and those are then added in order. The segments depend only on the sizes, so the threads
// cannot change a bit.
type gradientPlan struct {
	volume, groups, depth, cols int // the last two are a group's
	depthwise                   bool
	tiles, segments             int
	// classes share out the positions of a segment, to make enough jobs.
	classes int
}

func (b *Backend) planGradient(dst, x, dy backend.Matrix, groups int) gradientPlan {
	const leastTiles, mostSegments, budget = 4, 32, 1 << 20 // floats, so that they stay in cache
	p := gradientPlan{groups: groups, depth: x.Cols / groups, cols: dy.Cols / groups, tiles: parallel.Chunks(dy.Rows, tileRows)}
	if p.volume, p.depthwise = dst.Rows/p.depth, p.depth == 1 && p.cols == 1; p.depthwise {
		p.groups, p.cols = 1, dy.Cols
	}
	p.segments = max(min(p.tiles/leastTiles, mostSegments, budget/p.size()), 1)
	p.classes = min(parallel.Chunks(8*(b.threads-1)+1, p.segments), p.volume)
	return p
}

// stride is that of the sums, in which each group's columns are padded.
func (p gradientPlan) stride() int { return p.groups * simd.Padded(p.cols) }
func (p gradientPlan) size() int   { return p.volume * p.depth * p.stride() }

// WeightGradient implements backend.Differentiator.
func (b *Backend) WeightGradient(ctx context.Context, dst, x, dy backend.Matrix, m backend.Map, groups int) error {
	if !vectorized(x) {
		return b.plain.WeightGradient(ctx, dst, x, dy, m, groups)
	}
	p := b.planGradient(dst, x, dy, groups)
	sums, perPosition := get[float32](b, p.segments*p.size()), p.depth*p.stride()
	defer put(b, sums)
	b.eachJob(p.segments*p.classes, func(s *scratch, job int) {
		segment, class := job/p.classes, job%p.classes
		own := sums[segment*p.size():]
		for position := class; position < p.volume; position += p.classes {
			clear(own[position*perPosition:][:perPosition])
		}
		for t := segment * p.tiles / p.segments; t < (segment+1)*p.tiles/p.segments && ctx.Err() == nil; t++ {
			rows := min(tileRows, dy.Rows-t*tileRows)
			in, out, pairs := rowsOf(x), s.padded(dy.Slice(t*tileRows, rows), p), diagonal[:rows]
			for position := class; position < p.volume; position += p.classes {
				if m == nil {
					in = rowsOf(x.Slice(t*tileRows, rows))
				} else {
					pairs = m.(*pairMap).list(t, position)
				}
				s.addOuter(simd.Rows{Data: own[position*perPosition:], Stride: p.stride()}, in, out, pairs, p)
			}
		}
	})
	to := rowsOf(dst)
	parallel.Ranges(b.threads, dst.Rows, parallel.Chunks(chunk, p.stride()), func(lo, hi int) {
		total := sums[lo*p.stride() : hi*p.stride()]
		for segment := 1; segment < p.segments; segment++ {
			b.Kernels.AddScaled(total, sums[segment*p.size()+lo*p.stride():][:len(total)], 1)
		}
		for i := range (hi - lo) * p.groups {
			copy(to.Data[lo*to.Stride+i*p.cols:][:p.cols], total[i*simd.Padded(p.cols):])
		}
	})
	return ctx.Err()
}

// padded returns rows of dy with the columns of the sums.
func (s *scratch) padded(dy backend.Matrix, p gradientPlan) simd.Rows {
	from, width := rowsOf(dy), simd.Padded(p.cols)
	if width == p.cols || p.depthwise {
		return from
	}
	to := s.floats(&s.operand, dy.Rows*p.stride())
	clear(to)
	for i := range dy.Rows * p.groups {
		copy(to[i*width:], from.Data[i/p.groups*from.Stride+i%p.groups*p.cols:][:p.cols])
	}
	return simd.Rows{Data: to, Stride: p.stride()}
}

func (s *scratch) addOuter(sums, x, dy simd.Rows, pairs []simd.Pair, p gradientPlan) {
	k := s.b.Kernels
	if p.depthwise {
		for _, pair := range pairs {
			s.pairs[0] = simd.Pair{In: pair.In}
			k.ScaleAdd(sums, x, s.pairs[:1], dy.Row(int(pair.Out), p.cols))
		}
		return
	}
	for group := 0; group < p.groups && len(pairs) > 0; group++ {
		at := group * simd.Padded(p.cols)
		k.OuterAdd(simd.Rows{Data: sums.Data[at:], Stride: sums.Stride}, simd.Rows{Data: x.Data[group*p.depth:], Stride: x.Stride},
			simd.Rows{Data: dy.Data[at:], Stride: dy.Stride}, pairs, p.depth, p.cols)
	}
}

// Slope implements backend.Differentiator.
func (b *Backend) Slope(dst, dy, x backend.Matrix, f activation.Func) error {
	if !vectorized(x) {
		return b.plain.Slope(dst, dy, x, f)
	}
	f = f.InFloat32()
	to, from, at := backend.Host[float32](dst), backend.Host[float32](dy), backend.Host[float32](x)
	parallel.Ranges(b.threads, len(to), 4*chunk, func(lo, hi int) {
		if f.Kind == activation.ReLU || f.Kind == activation.LeakyReLU {
			b.Kernels.Gate(to[lo:hi], from[lo:hi], at[lo:hi], float32(f.Alpha))
			return
		}
		for i := lo; i < hi; i++ {
			to[i] = from[i] * float32(f.Slope(float64(at[i])))
		}
	})
	return nil
}

// ColumnSums implements backend.Differentiator.
func (b *Backend) ColumnSums(left, right backend.Matrix) (sums, products []float64, _ error) {
	if !vectorized(left) {
		return b.plain.ColumnSums(left, right)
	}
	const blocksInJob = 8
	width, blocks := simd.Padded(left.Cols), parallel.Chunks(left.Rows, backend.ReduceRows)
	partials := get[float64](b, blocks*2*width)
	defer put(b, partials)
	parallel.Ranges(b.threads, blocks, blocksInJob, func(lo, hi int) {
		for block := lo; block < hi; block++ {
			first, own := block*backend.ReduceRows, partials[block*2*width:]
			rows := min(backend.ReduceRows, left.Rows-first)
			b.Kernels.ColumnSums(own[:width], own[width:][:width], rowsOf(left.Slice(first, rows)), rowsOf(right.Slice(first, rows)), rows, left.Cols)
		}
	})
	total := make([]float64, 2*width)
	for partial := range slices.Chunk(partials, 2*width) {
		accumulate(total, partial, backend.Sum)
	}
	return total[:left.Cols], total[width:][:left.Cols], nil
}
