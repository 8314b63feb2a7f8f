package dense

import (
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
)

// resolve returns the number of an axis of v. A negative one counts from the end.
func resolve(axis int, v *op.Value) (int, error) {
	rank := len(v.Dims())
	if axis < -rank || axis >= rank {
		return 0, fault.New(fault.ErrShape, "%s has no axis %d", op.FormatShape(v.Dims()), axis)
	}
	return (axis + rank) % rank, nil
}

// part returns the elements of an array whose index on an axis is from first, for n. It is a matrix with a
// row for each index of the axes before that one.
func part(data backend.Matrix, shape []int, axis, first, n int) backend.Matrix {
	inner := op.Product(shape[axis+1:])
	if len(shape) != 2 { // a matrix may be features, with gaps between its rows
		return op.Reshaped(data, op.Product(shape[:axis]), shape[axis]*inner).Columns(first*inner, n*inner)
	}
	if axis == 0 {
		return data.Slice(first, n)
	}
	return data.Columns(first, n)
}

// whole is part for all of an array.
func whole(data backend.Matrix, shape []int, axis int) backend.Matrix {
	return part(data, shape, axis, 0, shape[axis])
}
