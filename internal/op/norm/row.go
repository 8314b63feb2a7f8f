package norm

import (
	"context"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
)

// Row normalizes each row by itself.
type Row struct {
	Norm backend.RowNorm `json:"norm"`
	Eps  float64         `json:"eps"`
}

func init() {
	op.Define(Row{}, op.Definition{Name: "row_norm", Operands: []string{"x", "weight?", "bias?"}, Needs: backend.Norms})
}

func (n Row) String() string { return n.Norm.String() }

// Infer implements op.Op.
func (n Row) Infer(in []*op.Value) (op.Type, error) {
	if n.Norm == backend.Softmax && (in[1] != nil || in[2] != nil) {
		return op.Type{}, fault.New(fault.ErrArgument, "it has no weight and no bias")
	}
	return in[0].Type(), check(n.Eps, in[0], in[1], in[2])
}

// Forward implements op.Kernel.
func (n Row) Forward(ctx context.Context, out *op.Value, in []*op.Value) error {
	s := op.NewScratch(ctx, out)
	defer s.Free()
	e := s.Scaling(in[1], in[2])
	eps := op.Real(n.Eps).In(out.DType())
	return s.Do(func() error { return s.Backend().NormRows(out.Data(), in[0].Data(), n.Norm, eps, e) })
}

// Backward implements op.Differentiable.
func (n Row) Backward(p *op.Pullback) {
	cols := p.Out.Channels()
	if n.Norm == backend.Softmax {
		p.Give(0, func() *op.Value {
			expected := mixed(p, p.Mul(p.Dy, p.Out), cols, 1)
			return p.Mul(p.Out, p.Sub(p.Dy, expected))
		})
		return
	}
	mean := func(v *op.Value) *op.Value { return mixed(p, v, cols, 1/float64(cols)) }
	pull(p, mean, n.Norm == backend.LayerNorm, n.Eps)
}

// RowWise implements op.RowWise.
func (Row) RowWise([]*op.Value) bool { return true }
