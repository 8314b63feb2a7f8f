package cells

import (
	"context"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/op"
)

// Cat puts the channels of two sparse values side by side.
type Cat struct{ Join }

func init() {
	op.Define(Cat{Join{Keep: Inner}}, op.Definition{Name: "join_channels", Operands: []string{"left", "right"}})
}

func (Cat) String() string { return "cat" }

// Infer implements op.Op.
func (c Cat) Infer(in []*op.Value) (op.Type, error) {
	joined, err := c.cells(in[0], in[1])
	if err != nil {
		return op.Type{}, err
	}
	return op.Sparse(joined, in[0].DType(), in[0].Channels()+in[1].Channels()), nil
}

// Forward implements op.Kernel.
func (c Cat) Forward(_ context.Context, out *op.Value, in []*op.Value) (err error) {
	for i, v := range in {
		part := out.Data().Columns(i*in[0].Channels(), v.Channels())
		switch {
		case part == v.Data(): // a graph had the producer write it in place
		case aligned(out, in):
			err = out.Backend().Pointwise(part, v.Data(), backend.Epilogue{})
		default:
			err = op.MoveRows(part, out.Support(), v, float64(c.Fills[i]))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Backward implements op.Differentiable.
func (c Cat) Backward(p *op.Pullback) {
	for i, v := range p.In {
		c.give(p, i, func() *op.Value { return p.Copy(p.Dy.Dense().Columns(i*p.In[0].Channels(), v.Channels())) })
	}
}
