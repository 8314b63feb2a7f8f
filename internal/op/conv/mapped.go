package conv

import (
	"cmp"
	"context"
	"errors"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
)

// Mapped is a convolution through a kernel map that the caller has made. The result is on the cells of
// the target, which has a cell for each of the map's outputs.
type Mapped struct {
	Groups int `json:"groups"`
}

const mappedTable = Target + 1 // the other operands are those of a Conv

func init() {
	op.Define(Mapped{Groups: 1}, op.Definition{
		Name: "mapped_conv", Operands: []string{"x", "weight", "bias?", "target", "map"},
	})
}

func (Mapped) String() string { return "mapped conv" }

// TableSize checks the table of a map, and returns its numbers of outputs and of kernel positions. An int32
// table is (outputs, positions), and an int64 one is (positions, outputs), as a query of hashes gives it.
func TableSize(table *op.Value) (outputs, volume int, err error) {
	if err := op.ExpectIndices(table, "map", op.Any, op.Any); err != nil {
		return 0, 0, err
	}
	outputs, volume = table.Dims()[0], table.Dims()[1]
	if table.DType() == backend.Int64 {
		outputs, volume = volume, outputs
	}
	return outputs, volume, op.CheckRows(max(outputs, 0))
}

// LoadTable reads a table that TableSize has checked, for that many input rows. The caller frees the map.
func LoadTable(s *op.Scratch, table *op.Value, inputs int) backend.Map {
	if table.DType() == backend.Int64 {
		table = TransposedTable(s, s.As(table, backend.Int32)) // the cast saturates, so too large a row stays so
	}
	return op.Try(s, func() (backend.Map, error) { return s.Backend().LoadMap(table.Data(), inputs) })
}

// TransposedTable swaps the two dimensions of a table.
func TransposedTable(s *op.Scratch, table *op.Value) *op.Value {
	m := table.Data()
	return s.MatrixOf(m.DType, m.Cols, m.Rows, func(dst backend.Matrix) error {
		return s.PermuteInto(dst, m, []int{m.Rows, m.Cols}, 1, 0)
	})
}

// Infer implements op.Op.
func (c Mapped) Infer(in []*op.Value) (op.Type, error) {
	x, w := in[Input], in[Weight]
	outputs, volume, err := TableSize(in[mappedTable])
	if err := cmp.Or(err, op.ExpectSparse(x, "input"), op.ExpectCells(in[Target], "target")); err != nil {
		return op.Type{}, err
	}
	if err := CheckWeight(x, w, c.Groups, volume, op.Any, op.Any); err != nil {
		return op.Type{}, err
	}
	target := in[Target].Support()
	if !op.Agree(outputs, target.Rows()) {
		return op.Type{}, fault.New(fault.ErrShape, "the map has %d outputs, but the target has %d cells", outputs, target.Rows())
	}
	return op.Sparse(target, x.DType(), w.Channels()), cmp.Or(CheckVolume(w.Dims()[0]), op.ExpectPerChannel(in[Bias], "bias", w.Channels()))
}

// Forward implements op.Kernel.
func (c Mapped) Forward(ctx context.Context, out *op.Value, in []*op.Value) error {
	s := op.NewScratch(ctx, out)
	defer s.Free()
	m := LoadTable(s, in[mappedTable], in[Input].Data().Rows)
	if s.Err != nil {
		return s.Err
	}
	defer m.Free()
	return Through(s, out, in[Input], in[Weight], in[Bias], m, c.Groups)
}

// Backward implements op.Differentiable.
func (c Mapped) Backward(p *op.Pullback) {
	x, w := p.In[Input], p.In[Weight]
	m := LoadTable(p.Scratch, p.In[mappedTable], x.Data().Rows)
	if p.Err != nil {
		return
	}
	defer m.Free()
	p.GiveBias(Bias)
	p.Give(Weight, func() *op.Value { return WeightGradient(p, w, x.Data(), p.Dy, m, c.Groups) })
	if !p.Wants(Input) {
		return
	}
	inverted := op.Try(p.Scratch, func() (backend.Map, error) { return p.Backend().Invert(m) })
	if p.Err != nil {
		return
	}
	defer inverted.Free()
	if op.Try(p.Scratch, m.Pairs) != op.Try(p.Scratch, inverted.Pairs) && p.Err == nil {
		p.Err = fault.New(fault.ErrArgument, "an input row feeds two outputs through one kernel position, so the map has no inverse")
	}
	GiveInput(p, w, p.Dy, func() backend.Map { return inverted }, c.Groups, false)
}

// Reach implements op.Local.
func (Mapped) Reach(int, op.Span) (op.Span, error) {
	return op.Span{}, errors.New("its map may lead anywhere")
}
