// Package lattice owns the sparse tensor: a list of occupied cells, with a row
// of features for each.
//
// A cell is a batch index and x, y, z, all int32. A batch is one cloud of several
// that go through a network together, and no neighbourhood crosses batches. A voxel
// is a cell that points lie in: see [Voxelize].
//
// A network works at several levels of detail. A tensor's stride is the size of its
// cells, counted in those of the finest level. Coordinates are already divided by it,
// so neighbours are 1 apart at every level.
//
// Tensors that a layer makes on the same cells share them, along with every
// kernel map built on them, so a map is built once however many layers use it.
// Tensors never change, and any number of goroutines can share one.
package lattice

import (
	"fmt"

	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/cells"
	"github.com/golattice/go-lattice/tensor"
)

// Tensor is a sparse tensor.
type Tensor op.Value

func (x *Tensor) value() *op.Value { return (*op.Value)(x) }

func wrap(v *op.Value, err error) (*Tensor, error) { return (*Tensor)(v), err }

// Len returns the number of cells.
func (x *Tensor) Len() int {
	if shape := x.value().Shape(); len(shape) > 0 {
		return shape[0]
	}
	return 0
}

// Channels returns the number of features for each cell.
func (x *Tensor) Channels() int { return x.value().Type().Channels() }

// Stride returns the size of a cell on each axis, in cells of the input grid.
func (x *Tensor) Stride() [3]int { return x.value().Type().Support.Layout().Stride }

// Range returns the spatial range, if the tensor has one: see [WithRange].
func (x *Tensor) Range() (size [3]int, ok bool) {
	x.value().Observe("spatial range")
	l := x.value().Type().Support.Layout()
	return l.Range, l.Ranged
}

// Batches returns the number of batches: see [WithBatches]. A batch index that is
// negative, or not below the declared number or 2²⁰, is an error.
func (x *Tensor) Batches() (int, error) { return cells.BatchCount(x.value()) }

// Device returns the device that holds the cells and the features.
func (x *Tensor) Device() *tensor.Device { return x.Features().Device() }

// Coords returns a copy of the cells, as an (N,4) int32 tensor.
func (x *Tensor) Coords() (*tensor.Tensor, error) {
	v, err := op.Apply(cells.Coords{}, x.value())
	return (*tensor.Tensor)(v), err
}

// Features returns the (N,C) features. It does not copy them.
func (x *Tensor) Features() *tensor.Tensor { return (*tensor.Tensor)(x.value().Dense()) }

// WithFeatures returns a tensor with a copy of other features on the same
// cells, which shares their kernel maps.
func (x *Tensor) WithFeatures(features *tensor.Tensor) (*Tensor, error) {
	return wrap(op.Apply(cells.Attach{}, x.value(), (*op.Value)(features)))
}

// To returns the tensor on a device, as a copy unless it is there already.
// A copy does not remember the strided convolution that made its cells.
func (x *Tensor) To(d *tensor.Device) (*Tensor, error) {
	return wrap(op.To(x.value(), (*op.Device)(d)))
}

// Free is [tensor.Tensor.Free] for the features, and so also for the tensor that
// they were made from or handed out as. The cells, which may be shared, stay.
func (x *Tensor) Free() { x.value().Free() }

// FreeCells frees the cells at once, with their kernel maps and the coarser
// cells made from them. Afterwards using a tensor on any of those cells is an error.
// As with [tensor.Tensor.Free], calls that are running come to no harm.
func (x *Tensor) FreeCells() { x.value().Type().Support.Free() }

// String gives the dtype, shape and stride.
func (x *Tensor) String() string {
	return fmt.Sprintf("sparse %v, stride %v", x.value().Type(), x.Stride())
}
