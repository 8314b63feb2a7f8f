package cpu

import (
	"context"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/simd"
)

// Conv implements backend.Convolver.
func (b *Backend) Conv(ctx context.Context, dst, src backend.Matrix, packed backend.Weights, m backend.Map, e backend.Epilogue) error {
	if !vectorized(src) {
		return b.plain.Conv(ctx, dst, src, packed, m, e)
	}
	if w, ok := packed.(*weights[uint16, float32]); ok {
		b.eachTile(dst.Rows, w.blocks, func(s *scratch, t tile) {
			if ctx.Err() == nil {
				sums := s.accumulator(t)
				l, src := listsOf(m, src, t)
				w.multiply(sums, t, src, l)
				s.finish(dst, sums, e, t)
			}
		})
		return ctx.Err()
	}
	w := packed.(*weights[float32, float32])
	if src.DType != backend.Float32 && w.halves == nil && src.Cols <= fewChannels {
		src = b.widened(src)
		defer src.Free()
	}
	// Sums that start in dst take its cache misses while there is arithmetic to hide them.
	direct := dst.DType == backend.Float32 && len(w.blocks) == 1 && dst.Cols == simd.Padded(dst.Cols) && e.Residual != dst
	b.eachTile(dst.Rows, w.blocks, func(s *scratch, t tile) {
		if ctx.Err() != nil {
			return
		}
		sums := s.accumulator(t)
		if direct {
			sums = rowsOf(t.of(dst))
		}
		s.convolve(sums, t, src, w, m)
		if !direct || !e.IsIdentity() {
			s.finish(dst, sums, e, t)
		}
	})
	return ctx.Err()
}

// convolve sets the sums of a tile.
func (s *scratch) convolve(sums simd.Rows, t tile, src backend.Matrix, w *weights[float32, float32], m backend.Map) {
	l, src := listsOf(m, src, t)
	if w.narrow {
		clearRows(sums, t)
		for position := range w.volume {
			factors := s.load(&s.weights, w.at(t.block, position, position+1).Slice(0, w.depth*t.cols)).Data
			s.inFloat32(src.Columns(t.first, t.cols), l.At(position), func(x simd.Rows, some simd.Lists) {
				s.b.Kernels.GroupAdd(sums, x, some.Pairs, factors, w.depth)
			})
		}
		return
	}
	if w.packed.DType == backend.Float32 {
		w.multiply(sums, t, src, l)
	} else {
		s.convolveHalves(sums, t, src.Columns(t.group*w.depth, w.depth), w, l)
	}
}

// multiply sets the sums of a tile from inputs that the products take as they are.
func (w *weights[X, S]) multiply(sums simd.Matrix[S], t tile, src backend.Matrix, l tileLists) {
	x := matrixOf[X](src.Columns(t.group*w.depth, w.depth))
	inOrder(l, sums, t, func(lo, hi int, overwrite bool) {
		w.products[t.index].MulAdd(sums, x, l.Range(lo, hi), backend.Host[S](w.at(t.block, lo, hi)), overwrite)
	})
}

// Pool implements backend.Pooler.
func (b *Backend) Pool(dst, src backend.Matrix, m backend.Map, r backend.Reduction, shares backend.Matrix) error {
	if !vectorized(src) {
		return b.plain.Pool(dst, src, m, r, shares)
	}
	combine, start := b.Kernels.ScaleAdd, float32(0)
	if r == backend.Max {
		combine, start = b.Kernels.ScaleMax, noFloor
	}
	b.eachTile(dst.Rows, b.blocksOf(dst.Cols), func(s *scratch, t tile) {
		var totals [tileRows]float32
		sums, weights := s.accumulator(t), s.floats(&s.weights, t.cols)
		fill(sums.Data, start)
		for position := range m.Volume() {
			pairs, share := m.(*pairMap).list(t.firstRow/tileRows, position), float32(1)
			if shares.Present() {
				share = backend.Host[float32](shares)[position]
			}
			fill(weights, share)
			for _, p := range pairs {
				totals[p.Out] += share
			}
			s.inFloat32(src.Columns(t.first, t.cols), pairs, func(x simd.Rows, some simd.Lists) { combine(sums, x, some.Pairs, weights) })
		}
		for o, total := range totals[:t.rows] {
			if row := sums.Row(o, t.cols); total == 0 {
				clear(row)
			} else if r == backend.Mean && total != 1 {
				b.Kernels.Rescale(row, row, 0, 1/total)
			}
		}
		s.finish(dst, sums, backend.Epilogue{}, t)
	})
	return nil
}
