package ref

import (
	"slices"

	"github.com/golattice/go-lattice/internal/activation"
	"github.com/golattice/go-lattice/internal/backend"
)

// Pointwise implements backend.Convolver.
func (*Backend) Pointwise(dst, src backend.Matrix, e backend.Epilogue) error {
	for row := range dst.Rows {
		if dst.DType == src.DType && e.IsIdentity() {
			copy(backend.Host[byte](dst.Row(row)), backend.Host[byte](src.Row(row)))
		} else {
			finish(dst, row, load(src, row), e)
		}
	}
	return nil
}

// finish applies e to values, and stores them in a row of dst.
func finish(dst backend.Matrix, row int, values []float64, e backend.Epilogue) {
	for c, scale := range load(e.Scale, 0) {
		values[c] *= scale
	}
	for c, shift := range load(e.Shift, 0) {
		values[c] += shift
	}
	for c, residual := range load(e.Residual, row) {
		values[c] += residual
	}
	f := activationFor(dst.DType, e.Activation)
	for c, v := range values {
		values[c] = f.At(v)
	}
	store(dst, row, values)
}

// activationFor returns f as it applies to values of a dtype.
func activationFor(dtype backend.DType, f activation.Func) activation.Func {
	if dtype.Wide() == backend.Float32 {
		return f.InFloat32()
	}
	return f
}

// Combine implements backend.Calculator.
func (*Backend) Combine(dst, a, b backend.Matrix, f backend.Binary) error {
	for row := range dst.Rows {
		values := load(a, row)
		for c, r := range load(b, row) {
			values[c] = combine(values[c], r, f)
		}
		store(dst, row, values)
	}
	return nil
}

func combine(l, r float64, f backend.Binary) float64 {
	switch f {
	case backend.Add:
		return l + r
	case backend.Sub:
		return l - r
	case backend.Mul:
		return l * r
	case backend.Div:
		return l / r
	case backend.Minimum:
		return min(l, r)
	default:
		return max(l, r)
	}
}

// Gather implements backend.Convolver.
func (*Backend) Gather(dst, src, rows backend.Matrix, fill float64) error {
	var order []int32
	for row := range rows.Rows {
		order = append(order, backend.Host[int32](rows.Row(row))...)
	}
	for o, i := range order {
		if i < 0 {
			Fill(dst.Row(o), fill)
		} else {
			store(dst, o, load(src, int(i)))
		}
	}
	return nil
}

// Rearrange implements backend.Calculator.
func (*Backend) Rearrange(dst, src backend.Matrix, sizes, strides []int) error {
	if err := backend.CheckAxes(dst, src, sizes, strides); err != nil {
		return err
	}
	to := backend.Host[byte](dst)
	from := backend.Host[byte](src)
	width := dst.DType.Size()
	for i := range dst.Rows * dst.Cols {
		at := 0
		rest := i
		for k, size := range slices.Backward(sizes) {
			at += rest % size * strides[k]
			rest /= size
		}
		copy(to[i*width:][:width], from[at*width:])
	}
	return nil
}
