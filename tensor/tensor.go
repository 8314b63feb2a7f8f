// Package tensor owns devices, and the dense tensors that live on them.
//
// A tensor never changes once it is made, so any number of goroutines can share
// one. There are no process-wide settings: a [Device] carries its own.
package tensor

import (
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
)

// Tensor is a dense, row-major array on a device.
type Tensor op.Value

func (t *Tensor) value() *op.Value { return (*op.Value)(t) }

// New copies data to a device, as a tensor of the given shape. With no shape it
// has one dimension.
func New[T Element](d *Device, data []T, shape ...int) (*Tensor, error) {
	if len(shape) == 0 {
		shape = []int{len(data)}
	}
	t := op.Type{Device: (*op.Device)(d), DType: op.DTypeOf[T](), Shape: slices.Clone(shape)}
	if err := t.Check(); err != nil {
		return nil, err
	}
	if rows, cols := t.Matrix(); rows*cols != len(data) {
		return nil, fault.New(ErrShape, "shape %v holds %d values, not %d", shape, rows*cols, len(data))
	}
	v, err := op.Upload(t, data)
	return (*Tensor)(v), err
}

// Values copies a tensor's elements to the host. T must match its dtype, except
// that a float type also reads narrower floats, exactly, and decodes a quantized tensor.
func Values[T Element](t *Tensor) ([]T, error) {
	from, to := t.value().Type().DType, op.DTypeOf[T]()
	if widens := from.IsFloat() && from.Size() < to.Size() || t.value().Quantized() != nil; !widens || !to.IsFloat() {
		if err := op.Expect(t.value(), "tensor", to); err != nil {
			return nil, err
		}
	}
	return op.DownloadAs[T](t.value())
}

// Shape returns the size of each dimension.
func (t *Tensor) Shape() []int { return t.value().Shape() }

// DType returns the type of the elements.
func (t *Tensor) DType() DType { return DType(t.value().Type().DType) }

// Device returns the device that holds the elements.
func (t *Tensor) Device() *Device { return (*Device)(t.value().Type().Device) }

// String gives the dtype and shape, such as "float32(27,4,32)".
func (t *Tensor) String() string { return t.value().Type().String() }

// Cast converts to another dtype, on the tensor's device, or returns t if it has that
// dtype. It rounds once, to nearest, ties to even; only int64 beyond 2⁵³ is rounded
// to float64 first. A value that is too large becomes infinite as a float, and
// saturates as an integer, where NaN becomes 0.
func (t *Tensor) Cast(dtype DType) (*Tensor, error) {
	if err := op.Require(t.value(), "tensor"); err != nil {
		return nil, err
	}
	v, err := op.AsDType(t.value(), backend.DType(dtype))
	return (*Tensor)(v), err
}

// To returns the tensor on a device, as a copy unless it is there already.
func (t *Tensor) To(d *Device) (*Tensor, error) {
	v, err := op.To(t.value(), (*op.Device)(d))
	return (*Tensor)(v), err
}

// Free gives the tensor's memory back to its device at once, rather than when
// the garbage collector gets to it, which on a card can be much too late.
// Afterwards using it is an error. A call that is using it on another goroutine
// gives its right result or an error, and the memory goes back when that call ends.
// Freeing nil, or freeing twice, does nothing.
func (t *Tensor) Free() { t.value().Free() }
