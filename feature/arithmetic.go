package feature

import (
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/dense"
	"github.com/golattice/go-lattice/internal/op/pointwise"
	"github.com/golattice/go-lattice/internal/op/voxel"
	"github.com/golattice/go-lattice/tensor"
)

func combine[T Tensor](f backend.Binary, x T, y *tensor.Tensor) (T, error) {
	return apply(pointwise.Arithmetic{Func: f}, x, y)
}

// Add returns x + y. The shapes are lined up at their last dimension, and one that is 1 or absent is
// repeated, as in NumPy. A sparse x counts as its (N,C) features, and keeps its cells. The dtypes must agree,
// unless one operand has one dimension.
//
// For two sparse tensors, see lattice.Add.
func Add[T Tensor](x T, y *tensor.Tensor) (T, error) { return combine(backend.Add, x, y) }

// Sub is [Add] for x − y.
func Sub[T Tensor](x T, y *tensor.Tensor) (T, error) { return combine(backend.Sub, x, y) }

// Mul is [Add] for x·y.
func Mul[T Tensor](x T, y *tensor.Tensor) (T, error) { return combine(backend.Mul, x, y) }

// Div is [Add] for x/y.
func Div[T Tensor](x T, y *tensor.Tensor) (T, error) { return combine(backend.Div, x, y) }

// Min is [Add] for the lesser of each two elements, or NaN if either is.
func Min[T Tensor](x T, y *tensor.Tensor) (T, error) { return combine(backend.Minimum, x, y) }

// Max is [Add] for the greater of each two elements, or NaN if either is.
func Max[T Tensor](x T, y *tensor.Tensor) (T, error) { return combine(backend.Maximum, x, y) }

// AddScalar returns x + v.
func AddScalar[T Tensor](x T, v float64) (T, error) {
	return apply(pointwise.Scalar{Func: backend.Add, Value: op.Real(v)}, x)
}

// MulScalar returns x·v.
func MulScalar[T Tensor](x T, v float64) (T, error) {
	return apply(pointwise.Scalar{Func: backend.Mul, Value: op.Real(v)}, x)
}

// DivScalar returns x/v. For v/x, multiply the [Reciprocal].
func DivScalar[T Tensor](x T, v float64) (T, error) {
	return apply(pointwise.Scalar{Func: backend.Div, Value: op.Real(v)}, x)
}

// Channels keeps those from start up to end. As in Python, a negative one counts from the end.
func Channels[T Tensor](x T, start, end int) (T, error) {
	return apply(dense.Slice{Axis: -1, Start: start, End: end}, x)
}

// Gather returns the rows of an (N,C) or a sparse tensor that int32 or int64 indices list, and zeros for
// a negative one.
func Gather[T Tensor](x T, rows *tensor.Tensor) (*tensor.Tensor, error) {
	y, err := op.Apply(voxel.Gather{}, (*op.Value)(x), (*op.Value)(rows))
	return (*tensor.Tensor)(y), err
}
