package dense

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
)

// Reshape gives an array another shape, with its elements in the same order. A 0 in Shape keeps the input's
// dimension at that place, and one -1 stands for whatever is left.
type Reshape struct {
	Shape []int `json:"shape"`
}

func init() { op.Define(Reshape{}, op.Definition{Name: "reshape", Operands: []string{"x"}}) }

func (r Reshape) String() string { return fmt.Sprintf("reshape to %v", r.Shape) }

// Infer implements op.Op.
func (r Reshape) Infer(in []*op.Value) (op.Type, error) {
	x := in[0]
	if err := cmp.Or(op.ExpectDense(x, "input"), op.CheckRank(len(r.Shape)), op.CheckDense(r.Shape...)); err != nil {
		return op.Type{}, err
	}
	shape, fits := r.of(x.Dims())
	if !fits {
		return op.Type{}, fault.New(fault.ErrShape, "the elements of %s do not make that shape", op.FormatShape(x.Dims()))
	}
	return x.Type().Dense(shape...), nil
}

func (r Reshape) of(dims []int) (shape []int, fits bool) {
	shape = slices.Clone(r.Shape)
	rest := slices.Clone(dims) // with 1 for each that is kept, which may not be known
	given, open := 1, -1
	for axis, n := range r.Shape {
		switch {
		case n > 0:
			given *= n
		case n == 0 && axis < len(dims):
			shape[axis] = dims[axis]
			rest[axis] = 1
		case n == -1 && open < 0:
			open = axis
		default:
			return nil, false
		}
	}
	elements := op.Product(rest)
	switch {
	case elements == op.Any:
		return shape, true
	case open < 0:
		return shape, elements == given
	}
	shape[open] = elements / given
	return shape, elements%given == 0
}

// Forward implements op.Kernel.
func (Reshape) Forward(_ context.Context, out *op.Value, in []*op.Value) error {
	src := in[0].Data()
	return out.Backend().Pointwise(op.Reshaped(out.Data(), src.Rows, src.Cols), src, backend.Epilogue{})
}

// Backward implements op.Differentiable.
func (Reshape) Backward(p *op.Pullback) { p.Give(0, func() *op.Value { return p.Dy }) }

// LikelyRows implements op.Estimator.
func (r Reshape) LikelyRows(in []*op.Value, rows []float64) float64 {
	shape, _ := r.of(in[0].Dims())
	return rows[0] * op.Known(in[0].Dims()) / max(op.Known(shape), 1)
}
