package pointwise

import (
	"cmp"
	"context"
	"slices"

	"github.com/golattice/go-lattice/internal/op"
)

// Embedding looks up int32 or int64 indices among the rows of a table. It checks them on the host.
type Embedding struct{}

func init() {
	op.Define(Embedding{}, op.Definition{Name: "embedding", Operands: []string{"indices", "table"}})
}

func (Embedding) String() string { return "embedding" }

// Infer implements op.Op.
func (Embedding) Infer(in []*op.Value) (op.Type, error) {
	indices, table := in[0], in[1]
	if err := cmp.Or(op.ExpectIndices(indices, "indices"), op.ExpectFloats(table, "table", op.Any, op.Any)); err != nil {
		return op.Type{}, err
	}
	shape := append(slices.Clone(indices.Dims()), table.Channels())
	return table.Type().Dense(shape...), op.CheckRows(table.Data().Rows)
}

// Forward implements op.Kernel.
func (Embedding) Forward(ctx context.Context, out *op.Value, in []*op.Value) error {
	s := op.NewScratch(ctx, out)
	defer s.Free()
	table := in[1].Data()
	rows := op.FetchRows(s, in[0], 0, table.Rows)
	return s.GatherInto(out.Data(), table, rows, 0)
}

// Backward implements op.Differentiable.
func (Embedding) Backward(p *op.Pullback) {
	p.Give(1, func() *op.Value { return p.ThroughGather(p.In[1], p.In[0]) })
}
