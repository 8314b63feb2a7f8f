package cells

import (
	"context"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
)

// Binary combines two sparse values, element by element.
type Binary struct {
	Func backend.Binary `json:"function"`
	Join
}

func init() {
	op.Define(Binary{Join: Join{Keep: Inner}}, op.Definition{Name: "join", Operands: []string{"left", "right"}, Needs: backend.Arithmetic})
}

func (b Binary) String() string { return b.Func.String() }

// Infer implements op.Op.
func (b Binary) Infer(in []*op.Value) (op.Type, error) {
	joined, err := b.cells(in[0], in[1])
	if err != nil {
		return op.Type{}, err
	}
	if left, right := in[0].Channels(), in[1].Channels(); left != right {
		return op.Type{}, fault.New(fault.ErrShape, "the operands have %d and %d channels", left, right)
	}
	return in[0].Type().On(joined), nil
}

// Forward implements op.Kernel.
func (b Binary) Forward(ctx context.Context, out *op.Value, in []*op.Value) error {
	s := op.NewScratch(ctx, out)
	defer s.Free()
	left, right := b.side(s, out, in, 0), in[1]
	if !aligned(out, in) {
		s.Step(func() error { return op.MoveRows(out.Data(), out.Support(), in[1], float64(b.Fills[1])) })
		right = out
	}
	return s.Do(func() error { return s.Backend().Combine(out.Data(), left.Data(), right.Data(), b.Func) })
}

// Backward implements op.Differentiable.
func (b Binary) Backward(p *op.Pullback) {
	left, right := p.ThroughBinary(b.Func, func(i int) *op.Value { return b.side(p.Scratch, p.Out, p.In, i) })
	b.give(p, 0, left)
	b.give(p, 1, right)
}
