package cpu

import (
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/parallel"
	"github.com/golattice/go-lattice/internal/simd"
)

// widenedFloats is about what the second-level cache holds.
const widenedFloats = 1 << 17

// fewChannels is the most in an input that is widened whole, which is cheaper than widening short rows for each pair.
const fewChannels = 16

// widened returns a float32 copy of 16-bit rows.
func (b *Backend) widened(src backend.Matrix) backend.Matrix {
	wide, widen := b.Matrix(backend.Float32, src.Rows, src.Cols), b.converter(src.DType).Widen
	parallel.Ranges(b.threads, src.Rows, 16*tileRows, func(lo, hi int) {
		from, to := src.Slice(lo, hi-lo), wide.Slice(lo, hi-lo)
		convertRows(widen, backend.Host[float32](to), to.Stride, backend.Host[uint16](from), from.Stride, from.Rows, from.Cols)
	})
	return wide
}

// convolveHalves is convolve for 16-bit operands. The weights stay in 16 bits, and each worker widens those that it needs.
func (s *scratch) convolveHalves(sums simd.Rows, t tile, src backend.Matrix, w *weights[float32, float32], l tileLists) {
	inOrder(l, sums, t, func(lo, hi int, overwrite bool) {
		for lo < hi {
			panels, end := s.widenWeights(w, t.block, lo)
			end = min(end, hi)
			if w.halves != nil {
				w.halves[t.index].MulAdd(sums, matrixOf[uint16](src), l.Range(lo, end), panels, overwrite)
			} else {
				end = lo + 1
				s.inFloat32(src, l.At(lo), func(x simd.Rows, some simd.Lists) {
					w.products[t.index].MulAdd(sums, x, some, panels, overwrite)
				})
			}
			lo = end
		}
	})
}

// widenWeights returns a block's from a position on, and the position that they end at. Those of a narrow layer
// all fit, and so are widened only once by each worker.
func (s *scratch) widenWeights(w *weights[float32, float32], bl block, position int) (panels []float32, end int) {
	size := w.products[bl.index].Size()
	count := max(widenedFloats/size, 1)
	if count < w.volume { // they would not last until the next tile, so they had better stay in cache for this one
		count = 1
	}
	first := position / count * count
	end = min(first+count, w.volume)
	if stored := w.at(bl, first, end); stored != s.widened {
		s.widened = stored
		s.load(&s.weights, stored)
	}
	return s.weights[(position-first)*size : (end-first)*size], end
}

// inFloat32 calls use with the input rows of the pairs, which are one list.
func (s *scratch) inFloat32(src backend.Matrix, pairs []simd.Pair, use func(simd.Rows, simd.Lists)) {
	if src.DType == backend.Float32 {
		use(rowsOf(src), oneList(pairs))
		return
	}
	x := simd.Rows{Data: s.floats(&s.operand, stagedRows*src.Cols), Stride: src.Cols}
	staged(s, x, matrixOf[uint16](src), src.Cols, s.b.converter(src.DType).Widen, pairs, use)
}

// load returns m as float32, in buf if it has to be widened.
func (s *scratch) load(buf *[]float32, m backend.Matrix) simd.Rows {
	if m.DType == backend.Float32 {
		return rowsOf(m)
	}
	widen, narrow := s.b.converter(m.DType).Widen, backend.Host[uint16](m)
	wide := s.floats(buf, m.Rows*m.Cols)
	convertRows(widen, wide, m.Cols, narrow, m.Stride, m.Rows, m.Cols)
	return simd.Rows{Data: wide, Stride: m.Cols}
}

// packBrainPairs is Pack for a processor that multiplies bfloat16 as they are.
func (b *Backend) packBrainPairs(src backend.Matrix, volume, groups int) *weights[uint16, float32] {
	w := newWeights(b, backend.Float32, volume, src.Rows/volume, src.Cols, groups, func(depth, cols int) simd.Product[uint16, float32] {
		p, _ := b.Kernels.BrainPairs(depth, cols)
		return p
	})
	parallel.For(b.threads, volume, func(_, position int) {
		for i, bl := range w.blocks {
			from := src.Slice(position*w.depth, w.depth).Columns(bl.first, bl.cols)
			simd.PackBrainPairs(&w.products[i], backend.Host[float32](w.at(bl, position, position+1)), matrixOf[uint16](from))
		}
	})
	return w
}
