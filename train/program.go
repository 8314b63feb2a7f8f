package train

import (
	"cmp"
	"fmt"

	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/norm"
	"github.com/golattice/go-lattice/internal/tree"
)

// weight is a constant of the graph.
type weight struct {
	name string
	// traced is the constant as the graph has it, and current is what stands in for it.
	traced, current *op.Value
	frozen          bool
	// statistic marks the mean or variance of a batch norm, which is averaged rather than learnt.
	statistic bool
}

// program is a lowered and fused graph, and its weights in the order of their first use.
type program struct {
	source  *ir.Graph // as it was traced
	graph   *ir.Graph
	weights []*weight
	of      map[*op.Value]*weight
	settled bool          // no batch norm is live
	half    backend.DType // of the convolutions, or 0
}

func newProgram(g *graph.Graph, frozen func(name string) bool) (_ *program, err error) {
	if err := g.Verify(); err != nil {
		return nil, err
	}
	p := &program{source: (*ir.Handle)(g).Graph(), of: map[*op.Value]*weight{}}
	if p.graph, err = ir.Lower(p.source); err != nil {
		return nil, err
	}
	names := tree.Names{}
	for _, n := range p.graph.Nodes {
		if dtype := n.Out.Type().DType; dtype.IsFloat() && dtype.Wide() != dtype {
			return nil, n.Blame(fault.New(fault.ErrDType, "the graph computes in %v; trace it in float32 to train it", dtype))
		}
		_, isNorm := n.Op.(norm.Batch)
		for i, v := range n.In {
			if t := v.Type(); !ir.Constant(v) || p.of[v] != nil || t.Support != nil || !t.DType.IsFloat() && v.Quantized() == nil {
				continue
			}
			w := &weight{name: names.Claim(cmp.Or(p.graph.WeightNames[v], tree.Join(n.Name, "constant"))), traced: v, current: v}
			w.frozen, w.statistic = frozen != nil && frozen(w.name), isNorm && (i == norm.BatchMean || i == norm.BatchVariance)
			if v.Quantized() != nil {
				if w.current, err = op.AsDType(v, cmp.Or(n.Out.Type().DType, backend.Float32)); err != nil {
					return nil, fmt.Errorf("%s: %w", w.name, err)
				}
			}
			p.weights, p.of[v] = append(p.weights, w), w
		}
	}
	// Only now, since the names of the weights depend on the order of the nodes.
	if p.graph, err = fuse(p.graph); err != nil {
		return nil, err
	}
	return p, nil
}

func (w *weight) learnt() bool { return w != nil && !w.frozen && !w.statistic }

// live reports whether a batch norm keeps running statistics.
func (p *program) live(n ir.Node) bool {
	mean, variance := p.of[n.In[norm.BatchMean]], p.of[n.In[norm.BatchVariance]]
	return !p.settled && mean != nil && variance != nil && !mean.frozen && !variance.frozen
}

// needed marks the nodes whose gradients lead to something that is wanted.
func (p *program) needed(ofInputs bool) []bool {
	needed := make([]bool, len(p.graph.Nodes))
	for id, n := range p.graph.Nodes {
		needed[id] = n.Op == nil && ofInputs
		for _, v := range n.In {
			needed[id] = needed[id] || p.wants(v, needed)
		}
		needed[id] = needed[id] && (n.Out.DType().IsFloat() || n.Out.Type().Results != nil)
	}
	return needed
}

func (p *program) wants(operand *op.Value, needed []bool) bool {
	if id, ok := ir.ID(operand); ok {
		return needed[id]
	}
	return p.of[operand].learnt()
}
