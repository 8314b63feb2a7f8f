package cuda

import (
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/half"
)

var cast = kernel{"pointwise", "cast"}

// Pointwise implements backend.Convolver.
func (b *Backend) Pointwise(dst, src backend.Matrix, e backend.Epilogue) (err error) {
	t := b.begin()
	defer t.End(&err)
	switch {
	case e.IsIdentity() && dst.DType == src.DType:
		t.copy(dst, src)
	case e.IsIdentity() && (dst.DType.Wide() == backend.Float64 || src.DType.Wide() == backend.Float64):
		t.eachElement(cast, dst, matrix(dst), matrix(src))
	default:
		t.pointwise(dst, src, e)
	}
	return nil
}

func (t *task) pointwise(dst, src backend.Matrix, e backend.Epilogue) {
	f := e.Activation
	t.eachElement(computing("pointwise", "pointwise", dst.DType), dst, matrix(dst), epilogue(e), matrix(src), int(f.Kind), f.Alpha, f.Threshold)
}

// Combine implements backend.Calculator.
func (b *Backend) Combine(dst, left, right backend.Matrix, f backend.Binary) (err error) {
	t := b.begin()
	defer t.End(&err)
	t.eachElement(computing("pointwise", "combine", dst.DType), dst, matrix(dst), matrix(left), matrix(right), int(f))
	return nil
}

// Gather implements backend.Convolver.
func (b *Backend) Gather(dst, src, rows backend.Matrix, fill float64) (err error) {
	t := b.begin()
	defer t.End(&err)
	bits := math.Float64bits(fill)
	switch dst.DType {
	case backend.Float32:
		bits = uint64(math.Float32bits(float32(fill)))
	case backend.Int32:
		bits = uint64(int64(fill))
	case backend.Float16:
		bits = uint64(half.ToF16(half.Odd(fill)))
	case backend.BFloat16:
		bits = uint64(half.ToBF16(half.Odd(fill)))
	}
	if !rows.Contiguous() {
		packed := t.alloc(rows.DType, rows.Rows, rows.Cols)
		t.copy(packed, rows)
		rows = packed
	}
	t.copyRows(dst, src, rows, bits)
	return nil
}

func (t *task) copy(dst, src backend.Matrix) { t.copyRows(dst, src, backend.Matrix{}, 0) }

func (t *task) copyRows(dst, src, order backend.Matrix, fill uint64) {
	t.eachElement(moving("copy_rows", dst.DType), dst, dst, dst.Stride, src, src.Stride, order, fill)
}

// Rearrange implements backend.Calculator.
func (b *Backend) Rearrange(dst, src backend.Matrix, sizes, strides []int) (err error) {
	if err := backend.CheckAxes(dst, src, sizes, strides); err != nil {
		return err
	}
	var axes []any
	for _, axis := range slices.Backward(backend.MergeAxes(sizes, strides)) {
		axes = append(axes, []any{axis.Size, axis.Stride})
	}
	for len(axes) < backend.MaxRank {
		axes = append(axes, []any{1, 0})
	}
	t := b.begin()
	defer t.End(&err)
	t.each(moving("rearrange", dst.DType), dst.Rows*dst.Cols, dst, src, axes)
	return nil
}
