package graph

import (
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/conv"
	"github.com/golattice/go-lattice/internal/op/norm"
	"github.com/golattice/go-lattice/internal/op/pointwise"
)

// A pass returns a new graph that computes the same function.
type pass = func(*ir.Graph) (*ir.Graph, error)

// replacing makes a pass of a rule for one node.
func replacing(rule func(*ir.Site) (*op.Value, error)) pass { return ir.Rewrite{Node: rule}.Apply }

// moveTo copies the constants to another device.
func moveTo(d *op.Device) pass {
	return func(g *ir.Graph) (*ir.Graph, error) {
		move := once(func(v *op.Value) (*op.Value, error) {
			if v == nil || !ir.Constant(v) {
				return v, nil
			}
			return op.To(v, d)
		})
		return ir.Rewrite{
			Device: d,
			Node:   func(s *ir.Site) (*op.Value, error) { return s.KeepWith(move) },
			Output: func(_ *ir.Recorder, _ int, v *op.Value) (*op.Value, error) { return move(v) },
		}.Apply(g)
	}
}

// lowerNorm turns batch norm with constant statistics into a scale and a shift.
func lowerNorm(s *ir.Site) (*op.Value, error) {
	batch, ok := s.Op.(norm.Batch)
	if !ok || !ir.Constant(s.In[1:]...) {
		return s.Keep()
	}
	scaling, err := batch.Scaling(s.In)
	if err != nil {
		return nil, err
	}
	return op.Apply(pointwise.Affine{}, s.In[0], scaling.Scale, scaling.Shift)
}

// takeShortcuts lets 2D layers use what the back end has for images.
func takeShortcuts(s *ir.Site) (*op.Value, error) {
	if o, ok := s.Op.(conv.Conv); ok {
		s.Op = o.WithShortcuts(s.In)
	}
	return s.Keep()
}

// computeIn casts features and weights to another dtype, and the outputs back unless they are to stay. Vectors
// (biases and statistics) are too small to be worth the rounding, and points that are
// to be placed in cells must not be moved by it.
func computeIn(dtype backend.DType, outputsStay bool) pass {
	return func(g *ir.Graph) (*ir.Graph, error) {
		cast := once(func(v *op.Value) (*op.Value, error) {
			if t := v.Type(); len(t.Shape) < 2 || !t.DType.IsFloat() {
				return v, nil
			}
			return op.AsDType(v, dtype)
		})
		placing := placingPoints(g)
		return ir.Rewrite{
			Node: func(s *ir.Site) (_ *op.Value, err error) {
				if !placing[s.ID] && !op.DefinitionOf(s.Op).Uncast {
					return s.KeepWith(cast)
				}
				for i := 0; err == nil && i < len(s.In); i++ {
					if !ir.Constant(s.In[i]) {
						s.In[i], err = op.AsDType(s.In[i], s.Old.In[i].Type().DType)
					}
				}
				if err != nil {
					return nil, err
				}
				return s.Keep()
			},
			Output: func(_ *ir.Recorder, i int, v *op.Value) (*op.Value, error) {
				if outputsStay {
					return v, nil
				}
				return op.AsDType(v, g.Outputs[i].Type().DType)
			},
		}.Apply(g)
	}
}

// placingPoints marks the nodes that the positions of points depend on.
func placingPoints(g *ir.Graph) []bool {
	points := map[int]bool{}
	for _, n := range g.Nodes {
		operand := slices.Index(op.DefinitionOf(n.Op).Operands, op.Positions)
		if operand < 0 {
			continue
		}
		if id, computed := ir.ID(n.In[operand]); computed {
			points[id] = true
		}
	}
	return g.Ancestors(func(id int) bool { return points[id] })
}

// copySharedOutputs copies an output that is an input, a constant or an earlier output,
// so that each is the caller's to free. It must be the last pass, since any other would
// fold the copy of a constant back into a constant.
func copySharedOutputs(g *ir.Graph) (*ir.Graph, error) {
	taken := map[int]bool{}
	return ir.Rewrite{Output: func(r *ir.Recorder, _ int, v *op.Value) (*op.Value, error) {
		if id, ok := ir.ID(v); ok && id >= len(g.Inputs()) && !taken[id] {
			taken[id] = true
			return v, nil
		}
		return r.Record(op.Cast{To: v.Type().DType}, []*op.Value{v}, v.Type())
	}}.Apply(g)
}

// prepareConstants lets each operator convert its constants, once.
func prepareConstants(s *ir.Site) (_ *op.Value, err error) {
	if p, ok := s.Op.(op.Preparer); ok {
		if s.In, err = p.Prepare(s.In); err != nil {
			return nil, err
		}
	}
	return s.Keep()
}

type conversion = func(*op.Value) (*op.Value, error)

// once converts a value that several nodes share only one time.
func once(convert conversion) conversion {
	done := map[*op.Value]*op.Value{}
	return func(v *op.Value) (_ *op.Value, err error) {
		if done[v] == nil {
			done[v], err = convert(v)
		}
		return done[v], err
	}
}
