package cells

import (
	"cmp"
	"context"

	"github.com/golattice/go-lattice/internal/op"
)

// Reindex moves a sparse value onto the cells of a target.
type Reindex struct {
	op.SameCell
	Fill op.Real `json:"fill"`
}

func init() { op.Define(Reindex{}, op.Definition{Name: "reindex", Operands: []string{"x", "target"}}) }

func (Reindex) String() string { return "reindex" }

// Infer implements op.Op.
func (Reindex) Infer(in []*op.Value) (op.Type, error) {
	x, target := in[0], in[1]
	if err := cmp.Or(op.ExpectSparse(x, "input"), op.ExpectCells(target, "target")); err != nil {
		return op.Type{}, err
	}
	return x.Type().On(target.Support()), op.SameStride(x.Support(), target.Support())
}

// Forward implements op.Kernel.
func (r Reindex) Forward(_ context.Context, out *op.Value, in []*op.Value) error {
	return op.MoveRows(out.Data(), out.Support(), in[0], float64(r.Fill))
}

// Backward implements op.Differentiable.
func (Reindex) Backward(p *op.Pullback) { p.Give(0, func() *op.Value { return p.ToCellsOf(0, p.Dy) }) }
