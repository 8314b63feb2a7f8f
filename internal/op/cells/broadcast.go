package cells

import (
	"cmp"
	"context"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
)

// Broadcast gives each cell of a target the row of its batch.
type Broadcast struct{}

func init() {
	op.Define(Broadcast{}, op.Definition{Name: "broadcast", Operands: []string{"rows", "target"}})
}

func (Broadcast) String() string { return "broadcast" }

// Infer implements op.Op.
func (Broadcast) Infer(in []*op.Value) (op.Type, error) {
	rows, target := in[0], in[1]
	if err := cmp.Or(op.ExpectDense(rows, "input"), op.ExpectChannels(rows, "input"), op.ExpectCells(target, "target")); err != nil {
		return op.Type{}, err
	}
	batches, err := target.Support().BatchCount()
	if n := rows.Dims()[0]; err == nil && n != op.Any && n < batches {
		err = fault.New(fault.ErrShape, "there are %d rows for %d batches", n, batches)
	}
	return rows.Type().On(target.Support()), err
}

// Forward implements op.Kernel.
func (Broadcast) Forward(_ context.Context, out *op.Value, in []*op.Value) error {
	batchOf, err := out.Support().BatchOfRows()
	if err != nil {
		return err
	}
	return out.Backend().Gather(out.Data(), in[0].Data(), batchOf.Data(), 0)
}

// Backward implements op.Differentiable.
func (Broadcast) Backward(p *op.Pullback) {
	p.Give(0, func() *op.Value { return p.Apply(GlobalPool{Reduction: backend.Sum, Batches: p.In[0].Dims()[0]}, p.Dy) })
}

// Reach implements op.Local.
func (Broadcast) Reach(_ int, result op.Span) (op.Span, error) { return result, nil }
