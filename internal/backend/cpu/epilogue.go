package cpu

import (
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/activation"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/simd"
)

// v·1 + −0 is v, for either zero too.
var (
	noScale = slices.Repeat([]float32{1}, mostBlockCols)
	noShift = slices.Repeat([]float32{float32(math.Copysign(0, -1))}, mostBlockCols)
	noFloor = float32(math.Inf(-1))
)

// finish applies e to a tile's values, and stores them in dst.
func (s *scratch) finish(dst backend.Matrix, values simd.Rows, e backend.Epilogue, t tile) {
	scale, shift, floor, f := noScale[:t.cols], noShift, noFloor, e.Activation
	if e.Scale.Present() {
		scale = backend.Host[float32](e.Scale)[t.first:][:t.cols]
	}
	if e.Shift.Present() {
		shift = backend.Host[float32](e.Shift)[t.first:]
	}
	if f.Kind == activation.ReLU {
		floor, f.Kind = 0, activation.Identity
	}
	k, dst, added := s.b.Kernels, t.of(dst), backend.Matrix{DType: dst.DType}
	if e.Residual.Present() {
		added = t.of(e.Residual)
	}
	if dst.DType != backend.Float32 && added.DType == dst.DType && f.Kind == activation.Identity {
		if s.b.converter(dst.DType).Finish(matrixOf[uint16](dst), values, matrixOf[uint16](added), scale, shift, floor, t.rows) {
			return
		}
	}
	var residual simd.Rows
	if added.Present() {
		residual = s.load(&s.operand, added)
	}
	if dst.DType == backend.Float32 && f.Kind == activation.Identity {
		k.Finish(rowsOf(dst), values, residual, scale, shift, floor, t.rows)
		return
	}
	wide := simd.Rows{Data: s.floats(&s.operand, t.rows*t.cols), Stride: t.cols}
	k.Finish(wide, values, residual, scale, shift, floor, t.rows)
	if f.Kind != activation.Identity {
		k.Activate(wide.Data, f)
	}
	if dst.DType == backend.Float32 {
		k.Finish(rowsOf(dst), wide, simd.Rows{}, noScale[:t.cols], noShift, noFloor, t.rows)
	} else {
		convertRows(s.b.converter(dst.DType).Narrow, backend.Host[uint16](dst), dst.Stride, wide.Data, wide.Stride, t.rows, t.cols)
	}
}
