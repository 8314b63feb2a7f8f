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
// own, and those are then added in order. The segments depend only on the map and the sizes, so the
// threads cannot change a bit.
type gradientPlan struct {
	x, dy                       backend.Matrix
	m                           *pairMap // nil relates each row to itself
	volume, groups, depth, cols int      // the last two are a group's
	depthwise                   bool
	outer                       simd.Outer
	segments                    int
	bounds                      []int // the first tile of each segment, and the end of the last
	// classes share out the positions of a segment, to make enough jobs.
	classes int
}

func (b *Backend) planGradient(dst, x, dy backend.Matrix, m backend.Map, groups int) *gradientPlan {
	const leastTiles, mostSegments, budget = 4, 32, 1 << 20 // floats, so that they stay in cache
	p := &gradientPlan{x: x, dy: dy, groups: groups, depth: x.Cols / groups, cols: dy.Cols / groups}
	p.m, _ = m.(*pairMap)
	if p.volume, p.depthwise = dst.Rows/p.depth, p.depth == 1 && p.cols == 1; p.depthwise {
		p.groups, p.cols = 1, dy.Cols
	} else {
		p.outer = b.Kernels.Outer(p.depth, p.cols)
	}
	tiles := parallel.Chunks(dy.Rows, tileRows)
	p.segments = max(min(tiles/leastTiles, mostSegments, budget/p.size()), 1)
	p.classes = min(parallel.Chunks(max(8*(b.threads-1), 1), p.segments), p.volume)
	p.bounds = p.balance(tiles)
	return p
}

// balance gives n segments n, n−1, … 1 shares of the pairs. The last jobs are then short, so the threads end together.
func (p *gradientPlan) balance(tiles int) []int {
	total := 0
	for t := range tiles {
		total += p.pairsIn(t)
	}
	bounds := make([]int, p.segments+1)
	share := total / (p.segments * (p.segments + 1) / 2)
	t, before, due := 0, 0, 0
	for segment := 1; segment < p.segments; segment++ {
		for due += share * (p.segments - segment + 1); before < due; t++ {
			before += p.pairsIn(t)
		}
		bounds[segment] = t
	}
	bounds[p.segments] = tiles
	return bounds
}

func (p *gradientPlan) rowsIn(t int) int { return min(tileRows, p.dy.Rows-t*tileRows) }

func (p *gradientPlan) pairsIn(t int) int {
	if p.m == nil {
		return p.rowsIn(t)
	}
	return int(p.m.startsOf(t)[p.volume])
}

// position starts at the centre, which in a submanifold map streams the whole tile into the cache.
func (p *gradientPlan) position(turn int) int { return (turn + p.volume/2) % p.volume }

// list returns the pairs of a tile at a position.
func (p *gradientPlan) list(t, position int) []simd.Pair {
	if p.m == nil {
		return diagonal[:p.rowsIn(t)]
	}
	return p.m.list(t, position)
}

// reach returns about how many rows of x have been read by the end of a tile, if both sides are sorted.
func (p *gradientPlan) reach(t int) (rows int) {
	if p.m == nil {
		return t*tileRows + p.rowsIn(t)
	}
	for position := range p.volume {
		if pairs := p.m.list(t, position); len(pairs) > 0 {
			rows = max(rows, int(pairs[len(pairs)-1].In)+1)
		}
	}
	return rows
}

// ahead returns what the tile after t is the first to read, paced by a class's share of t.
func (p *gradientPlan) ahead(t int) simd.Ahead {
	const mostRows = 4 * tileRows
	if (t+1)*tileRows >= p.dy.Rows {
		return simd.Ahead{}
	}
	first := p.reach(t)
	x := p.x.Slice(first, min(max(p.reach(t+1)-first, 0), mostRows))
	dy := p.dy.Slice((t+1)*tileRows, p.rowsIn(t+1))
	return simd.NewAhead(rowsOf(dy).Data, rowsOf(x).Data, p.pairsIn(t)*p.depth*p.stride()/p.classes)
}

// stride is that of the sums, in which each group's columns are padded.
func (p *gradientPlan) stride() int { return p.groups * simd.Padded(p.cols) }
func (p *gradientPlan) size() int   { return p.volume * p.depth * p.stride() }

// WeightGradient implements backend.Differentiator.
func (b *Backend) WeightGradient(ctx context.Context, dst, x, dy backend.Matrix, m backend.Map, groups int) error {
	if !vectorized(x) {
		return b.plain.WeightGradient(ctx, dst, x, dy, m, groups)
	}
	p := b.planGradient(dst, x, dy, m, groups)
	sums, perPosition := get[float32](b, p.segments*p.size()), p.depth*p.stride()
	defer put(b, sums)
	b.eachJob(p.segments*p.classes, func(s *scratch, job int) {
		segment, class := job/p.classes, job%p.classes
		own := sums[segment*p.size():]
		for turn := class; turn < p.volume; turn += p.classes {
			clear(own[p.position(turn)*perPosition:][:perPosition])
		}
		for t := p.bounds[segment]; t < p.bounds[segment+1] && ctx.Err() == nil; t++ {
			in, out := rowsOf(x), s.padded(dy.Slice(t*tileRows, p.rowsIn(t)), p)
			if m == nil {
				in = rowsOf(x.Slice(t*tileRows, p.rowsIn(t)))
			}
			ahead := p.ahead(t)
			for turn := class; turn < p.volume; turn += p.classes {
				position := p.position(turn)
				s.addOuter(simd.Rows{Data: own[position*perPosition:], Stride: p.stride()}, in, out, p.list(t, position), p, &ahead)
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
func (s *scratch) padded(dy backend.Matrix, p *gradientPlan) simd.Rows {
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

func (s *scratch) addOuter(sums, x, dy simd.Rows, pairs []simd.Pair, p *gradientPlan, ahead *simd.Ahead) {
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
		p.outer.Add(simd.Rows{Data: sums.Data[at:], Stride: sums.Stride}, simd.Rows{Data: x.Data[group*p.depth:], Stride: x.Stride},
			simd.Rows{Data: dy.Data[at:], Stride: dy.Stride}, pairs, ahead)
	}
}

// Slope implements backend.Differentiator.
func (b *Backend) Slope(dst, dy, x backend.Matrix, f activation.Func) error {
	if !vectorized(x) {
		return b.plain.Slope(dst, dy, x, f)
	}
	f = f.InFloat32()
	to, from, at := backend.Host[float32](dst), backend.Host[float32](dy), backend.Host[float32](x)
	parallel.Ranges(b.threads, len(to), 4*chunk, func(lo, hi int) { b.slope(to[lo:hi], from[lo:hi], at[lo:hi], f) })
	return nil
}

func (b *Backend) slope(dst, dy, x []float32, f activation.Func) {
	if f.Kind == activation.ReLU || f.Kind == activation.LeakyReLU {
		b.Kernels.Gate(dst, dy, x, float32(f.Alpha))
		return
	}
	for i, v := range x {
		dst[i] = dy[i] * float32(f.Slope(float64(v)))
	}
}

// ColumnSums implements backend.Differentiator.
func (b *Backend) ColumnSums(left, right backend.Matrix) (sums, products []float64, _ error) {
	if !vectorized(left) {
		return b.plain.ColumnSums(left, right)
	}
	sums, products = b.columnSums(left, right, func(int, int) {})
	return sums, products, nil
}

// columnSums calls prepare for each block of rows just before it is summed.
func (b *Backend) columnSums(left, right backend.Matrix, prepare func(first, rows int)) (sums, products []float64) {
	const blocksInJob = 8
	width, blocks := simd.Padded(left.Cols), parallel.Chunks(left.Rows, backend.ReduceRows)
	partials := get[float64](b, blocks*2*width)
	defer put(b, partials)
	// From the last rows to the first: the pass before has left those in cache, and the next starts with these.
	jobs := parallel.Chunks(blocks, blocksInJob)
	parallel.For(b.threads, jobs, func(_, job int) {
		lo := (jobs - 1 - job) * blocksInJob
		for block := lo; block < min(lo+blocksInJob, blocks); block++ {
			first, own := block*backend.ReduceRows, partials[block*2*width:]
			rows := min(backend.ReduceRows, left.Rows-first)
			prepare(first, rows)
			b.Kernels.ColumnSums(own[:width], own[width:][:width], rowsOf(left.Slice(first, rows)), rowsOf(right.Slice(first, rows)), rows, left.Cols)
		}
	})
	total := make([]float64, 2*width)
	for partial := range slices.Chunk(partials, 2*width) {
		accumulate(total, partial, backend.Sum)
	}
	return total[:left.Cols], total[width:][:left.Cols]
}
