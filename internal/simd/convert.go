package simd

import "github.com/golattice/go-lattice/internal/half"

// Converter converts between float32 and one 16-bit format. Both functions
// convert len(src) values.
type Converter struct {
	Widen  func(dst []float32, src []uint16)
	Narrow func(dst []uint16, src []float32)
	finish finishHalvesFunc // may be nil
}

// finishHalvesFunc is a finishFunc for rows of whole vectors, whose residual and result have 16 bits.
type finishHalvesFunc func(dst []uint16, dstStride int, src []float32, srcStride int, residual []uint16, residualStride int, scale, shift []float32, floor float32, rows int)

// Finish is [Kernels.Finish], with the residual widened and the result narrowed. It returns false if that takes passes of their own.
func (c *Converter) Finish(dst Matrix[uint16], src Rows, residual Matrix[uint16], scale, shift []float32, floor float32, rows int) bool {
	cols := len(scale)
	if c.finish == nil || cols%lanes != 0 || rows*cols == 0 {
		return false
	}
	if len(residual.Data) > 0 {
		residual.Data = residual.clip(rows, cols)
	}
	c.finish(dst.clip(rows, cols), dst.Stride, src.clip(rows, cols), src.Stride, residual.Data, residual.Stride, scale, shift[:cols], floor, rows)
	return true
}

var (
	portableF16  = Converter{each(half.FromF16), each(half.ToF16), nil}
	portableBF16 = Converter{each(half.FromBF16), each(half.ToBF16), nil}
)

func each[To, From any](convert func(From) To) func(dst []To, src []From) {
	return func(dst []To, src []From) {
		for i, v := range src {
			dst[i] = convert(v)
		}
	}
}
