package train

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/norm"
)

// pass is one run of a program, forwards and then backwards.
type pass struct {
	*program
	ops    []op.Op // for each node, with a norm.Live of this pass's own
	values []*op.Value
	rows   []int         // of each value
	cells  []*op.Support // that the operators have made

	loss      float64
	ofNodes   []*op.Value // gradients; at the end only the inputs have them
	ofWeights map[*weight]*op.Value
}

// run leaves the gradients for the caller to free.
func (p *program) run(ctx context.Context, loss Loss, inputs []graph.Value, ofInputs bool) (_ *pass, err error) {
	if loss == nil {
		return nil, fault.New(fault.ErrArgument, "the loss is nil")
	}
	defer p.graph.Device().Hold().Release() // in case it is closed meanwhile
	if err := p.graph.Device().Check(); err != nil {
		return nil, err
	}
	n := len(p.graph.Nodes)
	r := &pass{program: p, ops: make([]op.Op, n), rows: make([]int, n), ofNodes: make([]*op.Value, n), ofWeights: map[*weight]*op.Value{}}
	if r.values, err = ir.Bind(p.graph, inputs); err != nil {
		return nil, err
	}
	defer r.freeValues()
	needed := p.needed(ofInputs)
	if err = r.forward(ctx); err == nil {
		err = r.seed(loss, needed)
	}
	if err == nil {
		err = r.backward(ctx, needed)
	}
	if err != nil {
		r.freeGradients()
		return nil, err
	}
	return r, nil
}

func (r *pass) freeValues() {
	for id, v := range r.values {
		if r.ops[id] != nil {
			v.Free()
		}
	}
	for _, s := range r.cells {
		s.Free()
	}
}

func (r *pass) freeGradients() {
	for _, g := range r.ofNodes {
		g.Free()
	}
	for _, g := range r.ofWeights {
		g.Free()
	}
}

func (r *pass) operands(operands []*op.Value) []*op.Value {
	in := ir.Substitute(nil, operands, r.values)
	for i, v := range in {
		if w := r.of[v]; w != nil {
			in[i] = w.current
		}
	}
	return in
}

func (r *pass) forward(ctx context.Context) error {
	for id := len(r.graph.Inputs()); id < len(r.values); id++ {
		n := r.graph.Nodes[id]
		r.ops[id] = n.Op
		if live, ok := n.Op.(*norm.Live); ok {
			r.ops[id] = &norm.Live{Batch: live.Batch, Activation: live.Activation, Stored: !r.live(n)}
		}
		in := r.operands(n.In)
		t, err := op.Infer(n.Op, in)
		if err = cmp.Or(ctx.Err(), err); err == nil {
			r.values[id], err = op.Run(ctx, r.ops[id], in, t)
		}
		if err != nil {
			return n.Blame(err)
		}
		if _, ok := n.Op.(op.SelfSized); ok {
			r.cells = append(r.cells, op.NewCells(r.values[id], in)...)
		}
		r.rows[id] = r.values[id].Data().Rows
	}
	return nil
}

func (r *pass) seed(loss Loss, needed []bool) error {
	values := r.operands(r.graph.Outputs)
	outputs := make([]graph.Value, len(values))
	for i, v := range values {
		outputs[i] = ir.Public(v).(graph.Value)
	}
	value, gradients, err := loss.Evaluate(outputs)
	if r.loss = value; err == nil && len(gradients) > len(outputs) {
		err = fault.New(fault.ErrShape, "it gave %d gradients for %d outputs", len(gradients), len(outputs))
	}
	for i, t := range gradients {
		g := (*op.Value)(t)
		if err == nil && g != nil {
			want := values[i].Type()
			err = cmp.Or(op.Expect(g, "gradient", want.DType, want.Shape...), op.SameDevice(g, values[i]))
		}
		if err == nil && slices.ContainsFunc(values, func(v *op.Value) bool { return g != nil && v.Data() == g.Data() }) {
			g, err = op.Apply(op.Cast{To: g.Type().DType}, g) // an output is still needed
		}
		if err == nil && r.wants(r.graph.Outputs[i], needed) {
			err = r.add(r.graph.Outputs[i], g)
		} else {
			g.Free()
		}
	}
	if err != nil {
		return fmt.Errorf("loss: %w", err)
	}
	return nil
}

// add takes over g, which may be nil, as a part of an operand's gradient.
func (r *pass) add(operand, g *op.Value) (err error) {
	if g == nil {
		return nil
	}
	if id, computed := ir.ID(operand); computed {
		r.ofNodes[id], err = op.AddGradients(r.ofNodes[id], g)
		return err
	}
	w := r.of[operand]
	r.ofWeights[w], err = op.AddGradients(r.ofWeights[w], g)
	return err
}

func (r *pass) backward(ctx context.Context, needed []bool) error {
	for id, n := range slices.Backward(r.graph.Nodes) {
		dy := r.ofNodes[id]
		if n.Op == nil || dy == nil {
			continue
		}
		o, ok := r.ops[id].(op.Differentiable)
		if !ok {
			return n.Blame(fault.New(fault.ErrArgument, "%v has no gradient", n.Op))
		}
		wanted := make([]bool, len(n.In))
		soFar := make([]*op.Value, len(n.In))
		for i, v := range n.In {
			wanted[i] = r.wants(v, needed)
			if from, computed := ir.ID(v); computed {
				soFar[i] = r.ofNodes[from]
			}
		}
		r.ofNodes[id] = nil
		gradients, err := op.Pull(ctx, o, r.operands(n.In), wanted, soFar, r.values[id], dy)
		for i, g := range gradients {
			err = cmp.Or(err, r.add(n.In[i], g))
		}
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return n.Blame(fmt.Errorf("gradient of %v: %w", n.Op, err))
		}
		r.values[id].Free() // all its users have had their turn
	}
	return nil
}
