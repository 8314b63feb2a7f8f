package cells

import (
	"cmp"
	"context"
	"slices"

	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
)

// Prune keeps the rows whose value in a mask is not zero. It picks them on the host.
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
	mask, err := op.DownloadAs[float64](in[1])
	if err != nil {
		return nil, err
	}
	return keepRows(in[0], slices.DeleteFunc(op.Counting(len(mask)), func(row int32) bool { return mask[row] == 0 }))
}

// keepRows returns the rows of x that are listed, in ascending order.
func keepRows(x *op.Value, rows []int32) (*op.Value, error) {
	list, err := x.Support().OnHost()
	if err != nil {
		return nil, err
	}
	for i, row := range rows {
		list[i] = list[row]
	}
	kept, err := x.Support().Subset(list[:len(rows)])
	if err != nil {
		return nil, err
	}
	return op.GatherRows(x, rows, kept)
}

// Backward implements op.Differentiable. The mask gets no gradient.
func (Prune) Backward(p *op.Pullback) { Reindex{}.Backward(p) }
