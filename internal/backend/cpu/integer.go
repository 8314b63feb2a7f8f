package cpu

import (
	"context"

	"github.com/golattice/go-lattice/internal/activation"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/parallel"
	"github.com/golattice/go-lattice/internal/simd"
)

// Encode implements backend.Integer.
func (b *Backend) Encode(dst, src backend.Matrix, e backend.Encoding) error {
	parallel.Ranges(b.threads, dst.Rows, 4*tileRows, func(lo, hi int) {
		b.Kernels.Encode(matrixOf[uint8](dst.Slice(lo, hi-lo)), rowsOf(src.Slice(lo, hi-lo)), e.Scale, e.Zero, hi-lo)
	})
	return nil
}

// PackCodes implements backend.Integer.
func (b *Backend) PackCodes(codes []int8, volume int, zeros []uint8) (backend.Weights, error) {
	cols := len(codes) / volume / len(zeros)
	w := newWeights(b, backend.Int32, volume, len(zeros), cols, 1, b.Kernels.Integers)
	parallel.For(b.threads, volume, func(_, position int) {
		for i, bl := range w.blocks {
			from := simd.Matrix[int8]{Data: codes[position*w.depth*cols+bl.first:], Stride: cols}
			b.Kernels.PackIntegers(&w.products[i], backend.Host[int32](w.at(bl, position, position+1)), from, zeros)
		}
	})
	return w, nil
}

// ConvCodes implements backend.Integer.
func (b *Backend) ConvCodes(ctx context.Context, dst, src backend.Matrix, packed backend.Weights, m backend.Map, e backend.CodeEpilogue) error {
	w := packed.(*weights[uint8, int32])
	b.eachTile(dst.Rows, w.blocks, func(s *scratch, t tile) {
		if ctx.Err() == nil {
			sums := s.accumulator(t)
			s.convolveCodes(simd.Matrix[int32]{Data: hostmem.As[int32](sums.Data), Stride: sums.Stride}, t, src, w, m)
			s.finishCodes(dst, sums, &e, t)
		}
	})
	return ctx.Err()
}

func (s *scratch) convolveCodes(sums simd.Matrix[int32], t tile, src backend.Matrix, w *weights[uint8, int32], m backend.Map) {
	l, src := listsOf(m, src, t)
	if w.depth%simd.CodesInStep == 0 {
		w.multiply(sums, t, src, l)
		return
	}
	x, product := matrixOf[uint8](src), &w.products[t.index]
	inOrder(l, sums, t, func(lo, hi int, overwrite bool) {
		// The last step would read past its row, so the rows are copied to where it may.
		steps := parallel.Chunks(w.depth, simd.CodesInStep)
		padded := simd.Matrix[uint8]{Data: hostmem.As[uint8](s.floats(&s.operand, stagedRows*steps)), Stride: steps * simd.CodesInStep}
		for position := lo; position < hi; position++ {
			panels := backend.Host[int32](w.at(t.block, position, position+1))
			staged(s, padded, x, w.depth, func(to, from []uint8) { copy(to, from) }, l.At(position), func(x simd.Matrix[uint8], some simd.Lists) {
				product.MulAdd(sums, x, some, panels, overwrite)
			})
		}
	})
}

// finishCodes applies e to the int32 sums in `sums`, a few rows at a time so that each step finds
// them in the first-level cache.
func (s *scratch) finishCodes(dst backend.Matrix, sums simd.Rows, e *backend.CodeEpilogue, t tile) {
	k, f, floor := s.b.Kernels, e.Activation, noFloor
	if f.Kind == activation.ReLU {
		floor, f.Kind = 0, activation.Identity
	}
	own := func(vector []float32) []float32 {
		return vector[min(t.first, len(vector)):min(t.first+t.cols, len(vector))]
	}
	height := parallel.Chunks(1<<10, t.cols) * 4 // Recode takes four at a time
	for first := 0; first < t.rows; first += height {
		strip := tile{t.firstRow + first, min(height, t.rows-first), t.block}
		values, out := simd.Rows{Data: sums.Data[first*sums.Stride:][:strip.rows*sums.Stride], Stride: sums.Stride}, strip.of(dst)
		var residual simd.Matrix[uint8]
		if e.Residual.Present() {
			residual = matrixOf[uint8](strip.of(e.Residual))
		}
		whole := simd.Matrix[int32]{Data: hostmem.As[int32](values.Data), Stride: values.Stride}
		if dst.DType == backend.Float32 && f.Kind == activation.Identity {
			k.Decode(rowsOf(out), whole, residual, own(e.Scale), own(e.Shift), own(e.ResidualScale), floor, strip.rows)
			continue
		}
		if dst.DType == backend.Uint8 && f.Kind == activation.Identity {
			k.Recode(matrixOf[uint8](out), whole, residual, own(e.Scale), own(e.Shift), own(e.ResidualScale), floor,
				own(e.Encoding.Scale), own(e.Encoding.Zero), strip.rows)
			continue
		}
		k.Decode(values, whole, residual, own(e.Scale), own(e.Shift), own(e.ResidualScale), floor, strip.rows)
		if f.Kind != activation.Identity {
			k.Activate(values.Data, f)
		}
		if dst.DType == backend.Float32 {
			s.finish(dst, values, backend.Epilogue{}, strip)
		} else {
			k.Encode(matrixOf[uint8](out), values, own(e.Encoding.Scale), own(e.Encoding.Zero), strip.rows)
		}
	}
}
