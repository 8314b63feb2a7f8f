package train

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/conv"
	"github.com/golattice/go-lattice/internal/op/norm"
	"github.com/golattice/go-lattice/internal/op/pointwise"
	"github.com/golattice/go-lattice/internal/plan"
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

// run leaves the gradients, which are of the loss times lossScale, and the statistics for the caller to free.
func (p *program) run(ctx context.Context, loss Loss, lossScale float64, inputs []graph.Value, ofInputs bool) (_ *pass, err error) {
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
		err = r.seed(ctx, loss, lossScale, needed)
	}
	if err == nil {
		err = r.backward(ctx, needed)
	}
	if err != nil {
		r.freeGradients()
		r.freeStatistics()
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

func (r *pass) freeStatistics() {
	for _, o := range r.ops {
		if live, ok := o.(*norm.Live); ok {
			live.Measured.Free()
		}
	}
}

// eachLive visits the batch norms that have measured some rows, in order, with their running statistics.
func (r *pass) eachLive(visit func(n *norm.Live, rows int, mean, variance *weight)) {
	for id, o := range r.ops {
		if live, ok := o.(*norm.Live); ok && !live.Stored && r.rows[id] > 0 {
			in := r.graph.Nodes[id].In
			visit(live, r.rows[id], r.of[in[norm.BatchMean]], r.of[in[norm.BatchVariance]])
		}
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

// own returns the operator of a node for this pass.
func (r *pass) own(n ir.Node) op.Op {
	switch o := n.Op.(type) {
	case *norm.Live:
		return &norm.Live{Batch: o.Batch, Activation: o.Activation, Stored: !r.live(n)}
	case conv.Conv:
		if r.half != 0 && o.Kind != conv.Linear && !o.Normalized && n.Out.DType() == backend.Float32 {
			o.Half = r.half
			return o
		}
	}
	return n.Op
}

// lookAhead makes the cells and maps of the nodes from first on, as far as they do not depend on features, and returns
// the node after the one that does. A card then waits once for all levels, and arranges all the maps together.
func (r *pass) lookAhead(ctx context.Context, first int) (next int, _ error) {
	end := first
	for ; end < len(r.values); end++ {
		if _, ok := r.graph.Nodes[end].Op.(op.SelfSized); ok {
			break
		}
	}
	return end + 1, plan.Infer(ctx, r.graph.Nodes[first:end], r.values[first:], r.operands)
}

func (r *pass) forward(ctx context.Context) (err error) {
	queued, unseen := r.graph.Device().Queue() != nil, len(r.graph.Inputs())
	for id := unseen; id < len(r.values); id++ {
		if queued && id == unseen {
			if unseen, err = r.lookAhead(ctx, id); err != nil {
				return err
			}
		}
		n := r.graph.Nodes[id]
		r.ops[id] = r.own(n)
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

func (r *pass) seed(ctx context.Context, loss Loss, lossScale float64, needed []bool) error {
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
		if err == nil && g != nil && lossScale != 1 {
			g, err = scaled(ctx, g, lossScale)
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

// scaled takes over g.
func scaled(ctx context.Context, g *op.Value, factor float64) (*op.Value, error) {
	defer g.Free()
	return op.Run(ctx, pointwise.Scalar{Func: backend.Mul, Value: op.Real(factor)}, []*op.Value{g}, g.Type())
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
