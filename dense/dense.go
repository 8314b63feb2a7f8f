// Package dense owns the operators on dense tensors: the layers of images, and rearranging any array.
//
// An image is a (batches,channels,height,width) tensor, as in PyTorch. Package bev makes one from a sparse
// tensor, and takes one back to cells. The activations and the arithmetic of package feature take images too.
//
// In a graph, images are fused, planned, quantized and trained as sparse tensors are. There the height and
// the width must be known when the graph is traced; the number of images need not be.
//
// An axis is numbered from 0, or if it is negative, from the end. A tensor here has at most six.
package dense

import (
	"slices"

	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/dense"
	"github.com/golattice/go-lattice/tensor"
)

func apply(o op.Op, operands ...*tensor.Tensor) (*tensor.Tensor, error) {
	in := make([]*op.Value, len(operands))
	for i, t := range operands {
		in[i] = (*op.Value)(t)
	}
	y, err := op.Apply(o, in...)
	return (*tensor.Tensor)(y), err
}

// Reshape returns the elements of x, in their order, with another shape. A 0 keeps the dimension that x has
// at that place, and one -1 stands for whatever is left. So (0, -1) flattens each of any number of images.
func Reshape(x *tensor.Tensor, shape ...int) (*tensor.Tensor, error) {
	return apply(dense.Reshape{Shape: slices.Clone(shape)}, x)
}

// Permute reorders the axes: axis i of the result is axis order[i] of x. Each is named once, from 0.
func Permute(x *tensor.Tensor, order ...int) (*tensor.Tensor, error) {
	return apply(dense.Permute{Order: slices.Clone(order)}, x)
}

// Slice keeps the indices from start up to end on an axis. As in Python, a negative one counts from the end,
// and one beyond the end stops there.
func Slice(x *tensor.Tensor, axis, start, end int) (*tensor.Tensor, error) {
	return apply(dense.Slice{Axis: axis, Start: start, End: end}, x)
}

// Cat puts tensors one after the other along an axis. They must agree on the others.
func Cat(axis int, first *tensor.Tensor, rest ...*tensor.Tensor) (*tensor.Tensor, error) {
	if err := op.Require((*op.Value)(first), "first tensor"); err != nil {
		return nil, err
	}
	whole := first
	for _, next := range rest {
		longer, err := apply(dense.Cat{Axis: axis}, whole, next)
		if whole != first {
			whole.Free()
		}
		if err != nil {
			return nil, err
		}
		whole = longer
	}
	return whole, nil
}

// TopK returns the k greatest values along the last axis, best first, and their int64 indices. Of equal
// values the earlier wins, and NaN comes last.
func TopK(x *tensor.Tensor, k int) (values, indices *tensor.Tensor, err error) {
	results, err := op.ApplyAll(dense.TopK{K: k}, (*op.Value)(x))
	if err != nil {
		return nil, nil, err
	}
	return (*tensor.Tensor)(results[0]), (*tensor.Tensor)(results[1]), nil
}
