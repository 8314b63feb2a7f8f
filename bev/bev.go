// Package bev owns the bird's-eye-view operators, which collapse one axis of a sparse
// tensor, as detection networks do before their 2D head. The result is sparse, or an image for package dense.
//
// Coordinates, sizes and offsets are all in the tensor's own cells, so already divided
// by its stride. A row's height is its coordinate on the axis that is collapsed.
package bev

import (
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/bev"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/tensor"
)

// Axis is the axis to collapse.
type Axis int

// The axes. The zero value is the usual one.
const (
	Z Axis = iota
	X
	Y
)

func (a Axis) index() int {
	if index, ok := map[Axis]int{X: 0, Y: 1, Z: 2}[a]; ok {
		return index
	}
	return -1
}

// View is the part of space that a dense image shows: Size cells from Offset. The
// image's U and V are the two axes other than Axis, in order. A cell that is outside
// it on those is an error.
type View struct {
	Axis         Axis
	Size, Offset [3]int
}

func (v View) inner(stack bool) bev.View {
	return bev.View{Axis: v.Axis.index(), Size: v.Size, Offset: v.Offset, Stack: stack}
}

// Reduce sets every height to 0, and gives each cell the mean of the rows that meet
// there. The cells are sorted, and keep the stride and the spatial range.
func Reduce(x *lattice.Tensor, axis Axis) (*lattice.Tensor, error) {
	y, err := op.Apply(bev.Flatten{Axis: axis.index(), Stride: 1, Reduction: backend.Mean, KeepRange: true}, (*op.Value)(x))
	return (*lattice.Tensor)(y), err
}

// Convolve turns each row into x·weight[height] + bias, sets its height to 0, divides
// its other coordinates by stride, rounding down, and sums the rows that meet. So the
// bias, which may be nil, counts once for each input row. The weight is
// (heights,Cin,Cout), and a height that it lacks is an error. The cells are sorted, and
// have no spatial range.
func Convolve(x *lattice.Tensor, weight, bias *tensor.Tensor, axis Axis, stride int) (*lattice.Tensor, error) {
	y, err := byHeight(x, weight, bias, axis, bev.Flatten{Axis: axis.index(), Stride: stride, Reduction: backend.Sum})
	return (*lattice.Tensor)(y), err
}

// ConvolveDense is [Convolve] into a (batches,Cout,U,V) image. As in TorchSparse, the weight
// and not the view says which heights there are: they run from 0, and any other is an error.
func ConvolveDense(x *lattice.Tensor, weight, bias *tensor.Tensor, v View) (*tensor.Tensor, error) {
	y, err := byHeight(x, weight, bias, v.Axis, bev.Rasterize{View: v.inner(false)})
	return (*tensor.Tensor)(y), err
}

func byHeight(x *lattice.Tensor, weight, bias *tensor.Tensor, axis Axis, then op.Op) (*op.Value, error) {
	rows, err := op.Apply(bev.ByHeight{Axis: axis.index()}, (*op.Value)(x), (*op.Value)(weight), (*op.Value)(bias))
	if err != nil {
		return nil, err
	}
	defer rows.Free()
	return op.Apply(then, rows)
}

// CompressHeight returns a (batches,C·H,U,V) image of the view's H heights. Channel c of
// height h is channel c·H + h, as in OpenPCDet's HeightCompression. Rows above or below the
// view are left out.
//
// OpenPCDet's image is (batches,C·H,Y,X), since its cells are z, y, x. Cells in that order,
// with the axis [X], give exactly that; cells in x, y, z order give each channel transposed.
func CompressHeight(x *lattice.Tensor, v View) (*tensor.Tensor, error) {
	y, err := op.Apply(bev.Rasterize{View: v.inner(true)}, (*op.Value)(x))
	return (*tensor.Tensor)(y), err
}

// ExpandHeight undoes [CompressHeight]: it gives each cell of target the C channels of its own height in a
// (batches,C·H,U,V) image, or zeros if it is above or below the view. The target's features are ignored.
func ExpandHeight(image *tensor.Tensor, target *lattice.Tensor, v View) (*lattice.Tensor, error) {
	y, err := op.Apply(bev.Sample{View: v.inner(true)}, (*op.Value)(image), (*op.Value)(target))
	return (*lattice.Tensor)(y), err
}

// Image returns a (batches,C,U,V) image in which each pixel has the sum of its column of cells, at any height.
func Image(x *lattice.Tensor, v View) (*tensor.Tensor, error) {
	y, err := op.Apply(bev.Rasterize{View: v.inner(false)}, (*op.Value)(x))
	return (*tensor.Tensor)(y), err
}

// Sample goes back from an image: it gives each cell of target the channels of the pixel that it is above.
// The target's features are ignored.
func Sample(image *tensor.Tensor, target *lattice.Tensor, v View) (*lattice.Tensor, error) {
	y, err := op.Apply(bev.Sample{View: v.inner(false)}, (*op.Value)(image), (*op.Value)(target))
	return (*lattice.Tensor)(y), err
}
