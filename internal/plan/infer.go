package plan

import (
	"context"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
)

// Infer gives each of some nodes a value with cells, but no memory. Only the last may size itself.
// operands looks up a node's among the values so far.
func Infer(ctx context.Context, nodes []ir.Node, values []*op.Value, operands func(traced []*op.Value) []*op.Value) error {
	f := forecaster{}
	for i, n := range nodes {
		if err := ctx.Err(); err != nil {
			return err
		}
		in := operands(n.In)
		if err := f.announce(nodes[i:], in); err != nil {
			return n.Blame(err)
		}
		t, err := op.Infer(n.Op, in)
		if err != nil {
			return n.Blame(err)
		}
		values[i] = op.NewValue(t, backend.Matrix{})
	}
	return nil
}

// forecaster tells a card which cells it is about to be asked for, so that the host waits once for all of their counts.
// It holds the traced cells that the card has been told of.
type forecaster map[*op.Support]bool

// announced marks the cells that a forecast has started from.
type announced struct{}

func (announced) Free() {}

// announce is called before the first of the nodes is inferred from its operands.
func (f forecaster) announce(nodes []ir.Node, in []*op.Value) error {
	if _, ok := deriver(nodes[0]); !ok || f[nodes[0].Out.Support()] {
		return nil
	}
	root := in[0].Support()
	card, ok := root.Device().Backend().Core().(backend.Foreseer)
	if !ok {
		return nil
	}
	forecast := f.forecast(nodes, root.Layout())
	if len(forecast) < 2 {
		return nil
	}
	_, err := op.Derive(root, root, announced{}, func() (announced, error) { return announced{}, card.Foresee(root.Cells(), forecast) })
	return err
}

// deriver returns the operator of a node that makes cells of its own.
func deriver(n ir.Node) (op.Deriver, bool) {
	d, ok := n.Op.(op.Deriver)
	return d, ok && !slices.ContainsFunc(n.In, func(v *op.Value) bool { return v.Support() == n.Out.Support() })
}

// forecast lists all that the nodes derive from the cells of the first one's input, which have that layout.
func (f forecaster) forecast(nodes []ir.Node, layout op.Layout) (forecast []backend.Derivation) {
	sets, layouts := []*op.Support{nodes[0].In[0].Support()}, []op.Layout{layout}
	for _, n := range nodes {
		o, ok := deriver(n)
		if !ok || f[n.Out.Support()] {
			continue
		}
		from := []int{slices.Index(sets, n.In[0].Support())}
		if from[0] < 0 {
			continue
		}
		d, ok := o.Derivation(layouts[from[0]])
		if d.Union {
			from = append(from, slices.Index(sets, n.In[1].Support()))
		}
		if ok && !slices.Contains(from, -1) {
			forecast = append(forecast, backend.Derivation{CellRule: d.Rule, From: from})
			sets, layouts = append(sets, n.Out.Support()), append(layouts, d.Layout)
			f[n.Out.Support()] = true
		}
	}
	return forecast
}
