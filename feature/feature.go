// Package feature owns the operators that change features and leave cells alone:
// linear layers, norms, activations and arithmetic. A tensor's features are its rows of numbers, one
// for each cell, and a channel is one column of them. Most take a sparse tensor or a dense one,
// and return the same kind.
//
// Vectors with a value for each channel may be any float dtype. A nil weight is 1,
// and a nil bias is 0.
package feature

import (
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/conv"
	"github.com/golattice/go-lattice/internal/op/pointwise"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/tensor"
)

// Tensor is a sparse tensor, or a dense one with the channels as its last dimension.
type Tensor interface {
	*tensor.Tensor | *lattice.Tensor
}

// Linear returns x·weight + bias. The weight is (Cin,Cout), which is the transpose
// of PyTorch's, and has the dtype of x or is quantized. A dense x is (N,Cin).
func Linear[T Tensor](x T, weight, bias *tensor.Tensor) (T, error) {
	y, err := conv.ApplyLinear((*op.Value)(x), (*op.Value)(weight), (*op.Value)(bias))
	return T(y), err
}

// Embedding returns the row of a (rows,C) table for each int32 or int64 index, with
// C as a new last dimension. An index that names no row is an error.
func Embedding(indices, table *tensor.Tensor) (*tensor.Tensor, error) {
	return apply(pointwise.Embedding{}, indices, table)
}

func apply[T Tensor](o op.Op, x T, parameters ...*tensor.Tensor) (T, error) {
	in := []*op.Value{(*op.Value)(x)}
	for _, p := range parameters {
		in = append(in, (*op.Value)(p))
	}
	y, err := op.Apply(o, in...)
	return T(y), err
}
