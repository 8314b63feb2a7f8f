package dense

import (
	"context"
	"fmt"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
)

// Permute reorders the axes of an array: axis i of the result is its axis Order[i].
type Permute struct {
	Order []int `json:"order"`
}

func init() {
	op.Define(Permute{}, op.Definition{Name: "permute", Operands: []string{"x"}, Needs: backend.Arithmetic})
}

func (o Permute) String() string { return fmt.Sprintf("permute to %v", o.Order) }

// Infer implements op.Op.
func (o Permute) Infer(in []*op.Value) (op.Type, error) {
	x := in[0]
	if err := op.ExpectDense(x, "input"); err != nil {
		return op.Type{}, err
	}
	if len(o.Order) != len(x.Dims()) || slices.Contains(o.inverse(), -1) {
		return op.Type{}, fault.New(fault.ErrShape, "it must name each axis of %s once", op.FormatShape(x.Dims()))
	}
	return x.Type().Dense(op.Permuted(x.Dims(), o.Order)...), nil
}

// inverse has -1 for an axis that the order lacks.
func (o Permute) inverse() []int {
	inverse := make([]int, len(o.Order))
	for axis := range inverse {
		inverse[axis] = slices.Index(o.Order, axis)
	}
	return inverse
}

// Forward implements op.Kernel.
func (o Permute) Forward(ctx context.Context, out *op.Value, in []*op.Value) error {
	s := op.NewScratch(ctx, out)
	defer s.Free()
	return s.PermuteInto(out.Data(), s.Contiguous(in[0]), in[0].Dims(), o.Order...)
}

// Backward implements op.Differentiable.
func (o Permute) Backward(p *op.Pullback) {
	p.Give(0, func() *op.Value { return p.Apply(Permute{o.inverse()}, p.Dy) })
}
