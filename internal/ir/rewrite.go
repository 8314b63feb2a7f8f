package ir

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/golattice/go-lattice/internal/op"
)

// Site is one operator of a graph that is being rewritten.
type Site struct {
	ID int // in the old graph
	Op op.Op
	In []*op.Value // in the new graph
	// Old is the node in the old graph.
	Old Node

	uses []int
	to   *Recorder
}

// Keep copies the operator, with whatever operands it has now.
func (s *Site) Keep() (*op.Value, error) { return op.Apply(s.Op, s.In...) }

// KeepWith copies the operator with each operand converted.
func (s *Site) KeepWith(convert func(*op.Value) (*op.Value, error)) (_ *op.Value, err error) {
	for i, v := range s.In {
		if s.In[i], err = convert(v); err != nil {
			return nil, err
		}
	}
	return s.Keep()
}

// SoleProducer returns a copy of the node behind operand i, if this site is its only user.
func (s *Site) SoleProducer(i int) (Node, bool) {
	oldID, ok := ID(s.Old.In[i])
	if !ok || s.uses[oldID] != 1 {
		return Node{}, false
	}
	id, ok := ID(s.In[i])
	n := s.to.nodes[id]
	n.In = slices.Clone(n.In)
	return n, ok && n.Out == s.In[i]
}

// Replace records n, under its own name, in the place of the site.
func (s *Site) Replace(n Node) (*op.Value, error) {
	s.to.Label(n.Name)
	return op.Apply(n.Op, n.In...)
}

// Rewrite says how to record a graph afresh. That applies operators as any traced
// function does, so every pass has its result checked for free. Calls are inlined.
type Rewrite struct {
	// Device, if it is set, is that of the new inputs.
	Device *op.Device
	// Node stands in for each operator. If it is nil, they are kept.
	Node func(*Site) (*op.Value, error)
	// Output, if it is set, converts output i.
	Output func(r *Recorder, i int, v *op.Value) (*op.Value, error)
}

// Apply returns the new graph.
func (w Rewrite) Apply(g *Graph) (*Graph, error) {
	if w.Node == nil {
		w.Node = (*Site).Keep
	}
	var inputs []Input
	for _, n := range g.Inputs() {
		t := n.Out.Type()
		if w.Device != nil {
			if t.Device = w.Device; t.Support != nil {
				t.Support = op.NewSupport(w.Device, nil, t.Support.Layout())
			}
		}
		inputs = append(inputs, Input{n.Name, t})
	}
	fresh, err := Record(nil, inputs, func(r *Recorder, in []*op.Value) ([]*op.Value, error) {
		outputs, err := w.replay(r, g, in)
		r.Label("")
		for i := 0; err == nil && w.Output != nil && i < len(outputs); i++ {
			outputs[i], err = w.Output(r, i, outputs[i])
		}
		return outputs, err
	})
	if err != nil {
		return nil, err
	}
	fresh.OutputNames = g.OutputNames
	for _, n := range fresh.Nodes { // only those in use, so that the others can be collected
		for _, v := range n.In {
			if name, ok := g.WeightNames[v]; ok {
				fresh.WeightNames[v] = name
			}
		}
	}
	return fresh, nil
}

func (w Rewrite) replay(r *Recorder, g *Graph, inputs []*op.Value) (results []*op.Value, err error) {
	values, uses := slices.Clone(inputs), make([]int, len(g.Nodes))
	g.EachUse(func(id, _ int) { uses[id]++ })
	for id := len(inputs); id < len(g.Nodes); id = len(values) {
		n := g.Nodes[id]
		in := Substitute(nil, n.In, values)
		if n.Callee != nil {
			if results, err = w.replay(r, n.Callee, in); err != nil {
				return nil, err
			}
			values = append(values, results...)
			continue
		}
		r.Label(n.Name)
		out, err := w.Node(&Site{id, n.Op, in, n, uses, r})
		if err != nil {
			return nil, n.Blame(err)
		}
		values = append(values, out)
	}
	return Substitute(nil, g.Outputs, values), nil
}

// Blame adds the node's name, if it has one, to an error.
func (n Node) Blame(err error) error {
	if n.Name == "" || err == nil {
		return err
	}
	return fmt.Errorf("%s: %w", n.Name, err)
}

// WithConstants returns g with some constants replaced, under the same names. It also inlines.
func WithConstants(g *Graph, replaced map[*op.Value]*op.Value) (*Graph, error) {
	fresh, err := Rewrite{Node: func(s *Site) (*op.Value, error) {
		return s.KeepWith(func(v *op.Value) (*op.Value, error) { return cmp.Or(replaced[v], v), nil })
	}}.Apply(g)
	if err != nil {
		return nil, err
	}
	for before, after := range replaced {
		if name, ok := g.WeightNames[before]; ok {
			fresh.WeightNames[after] = name
		}
	}
	return fresh, nil
}
