package cells

import (
	"cmp"
	"context"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
)

// Prune keeps the rows whose value in a mask is not zero.
type Prune struct{ op.SameCell }

func init() { op.Define(Prune{}, op.Definition{Name: "prune", Operands: []string{"x", "mask"}}) }

func (Prune) String() string { return "prune" }

// Infer implements op.Op.
func (Prune) Infer(in []*op.Value) (op.Type, error) { return inferSubset(in[0], in[1], "mask") }

// inferSubset checks an operand with a value for each row of x, and returns the type of some of those rows.
func inferSubset(x, perRow *op.Value, name string) (op.Type, error) {
	if err := cmp.Or(op.ExpectSparse(x, "input"), op.ExpectDense(perRow, name)); err != nil {
		return op.Type{}, err
	}
	dims := perRow.Dims()
	if op.Product(dims[1:]) != 1 || !op.Agree(dims[0], x.Dims()[0]) {
		return op.Type{}, fault.New(fault.ErrShape, "the %s is %s, and must have one value for each row of %s",
			name, op.FormatShape(dims), op.FormatShape(x.Dims()))
	}
	return x.Type().On(x.Support().Like()), nil
}

// Build implements op.SelfSized.
func (Prune) Build(_ context.Context, in []*op.Value) (*op.Value, error) {
	kept, rows, err := in[0].Support().Filter(backend.Everywhere(), in[1])
	if err != nil {
		return nil, err
	}
	return op.GatherRows(in[0], rows, kept)
}

// Backward implements op.Differentiable. The mask gets no gradient.
func (Prune) Backward(p *op.Pullback) { Reindex{}.Backward(p) }
