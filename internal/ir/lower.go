package ir

import (
	"context"
	"slices"

	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/bev"
	"github.com/golattice/go-lattice/internal/op/cells"
	"github.com/golattice/go-lattice/internal/op/dense"
)

// Inline replaces each call with the operators in it.
func Inline(g *Graph) (*Graph, error) { return Rewrite{}.Apply(g) }

// Passes applies each pass to the result of the one before.
func Passes(g *Graph, passes ...func(*Graph) (*Graph, error)) (_ *Graph, err error) {
	for _, pass := range passes {
		if g, err = pass(g); err != nil {
			return nil, err
		}
	}
	return g, nil
}

// Lower returns the operators that run or train g: no calls, no composites, nothing dead, and features on
// their cells wherever they can be. The result may hold operators that are never stored.
func Lower(g *Graph) (*Graph, error) { return Passes(g, expand, KeepSparse, RemoveDead) }

// expand replaces each composite operator with those that it is written with. It also inlines.
func expand(g *Graph) (*Graph, error) {
	return Rewrite{Node: func(s *Site) (*op.Value, error) {
		if composite, ok := s.Op.(op.Composite); ok {
			return op.Expand(context.Background(), composite, s.In)
		}
		return s.Keep()
	}}.Apply(g)
}

// RemoveDead drops the operators that no output depends on. g must have no calls.
func RemoveDead(g *Graph) (*Graph, error) {
	alive := g.Ancestors(func(id int) bool { return id == len(g.Nodes) })
	return Rewrite{Node: func(s *Site) (*op.Value, error) {
		if !alive[s.ID] {
			return nil, nil
		}
		return s.Keep()
	}}.Apply(g)
}

// KeepSparse undoes taking features off their cells, working on them and putting them back, which is how
// Python code spells most norms and activations. It does the same for the pixels of images. Only sparse
// values are fused into convolutions. It also inlines.
func KeepSparse(g *Graph) (*Graph, error) { return Rewrite{Node: keepSparse}.Apply(g) }

func keepSparse(s *Site) (*op.Value, error) {
	switch o := s.Op.(type) {
	case cells.Attach:
		if features := s.whole(1); features.Support() == s.In[0].Support() {
			return features, nil
		}
	case dense.ToPixels:
		if pixels := s.pixels(0); pixels != nil {
			return pixels, nil
		}
		if id, ok := ID(s.In[0]); ok {
			if r, drawn := s.to.nodes[id].Op.(bev.Rasterize); drawn && r.Stack {
				return op.Apply(bev.StackPixels(r), s.to.nodes[id].In[0])
			}
		}
	case op.Sparsifiable:
		if twin := o.OnCells(s.In); twin != nil && s.onOneSupport() {
			return s.applyToCells(twin)
		} else if twin != nil && s.onOneImage() {
			return s.applyToPixels(twin)
		}
	}
	if op.IsRowWise(s.Op, s.In) {
		s.In[0] = s.whole(0)
	}
	return s.Keep()
}

// whole returns operand i with its cells, if it is the features of a sparse value.
func (s *Site) whole(i int) *op.Value {
	if id, ok := ID(s.In[i]); ok {
		return s.to.nodes[id].Out
	}
	return s.In[i]
}

// pixels returns the sparse value that operand i is the image of, or nil.
func (s *Site) pixels(i int) *op.Value {
	if id, ok := ID(s.In[i]); ok && s.to.nodes[id].Op == (dense.ToImage{}) {
		return s.to.nodes[id].In[0]
	}
	return nil
}

// onOneSupport reports whether all the operands are features of the same cells.
func (s *Site) onOneSupport() bool {
	for i := range s.In {
		if own := s.whole(i).Support(); own == nil || own != s.whole(0).Support() {
			return false
		}
	}
	return true
}

// onOneImage reports whether all the operands are computed images of one size, and one is made from pixels.
func (s *Site) onOneImage() bool {
	first, fromPixels := s.In[0].Dims(), false
	for i, v := range s.In {
		dims := v.Dims()
		if Constant(v) || len(dims) != 4 || len(first) != 4 || dims[0] != first[0] || dims[1] < 1 || !slices.Equal(dims[2:], first[2:]) {
			return false
		}
		fromPixels = fromPixels || s.pixels(i) != nil
	}
	return fromPixels
}

func (s *Site) applyToCells(twin op.Op) (*op.Value, error) {
	for i := range s.In {
		s.In[i] = s.whole(i)
	}
	return op.Apply(twin, s.In...)
}

func (s *Site) applyToPixels(twin op.Op) (*op.Value, error) {
	steps := op.NewScratch(context.Background(), s.In[0])
	operands := make([]*op.Value, len(s.In))
	for i, image := range s.In {
		if operands[i] = s.pixels(i); operands[i] == nil {
			operands[i] = steps.Apply(dense.ToPixels{}, image)
		}
	}
	image := steps.Apply(dense.ToImage{}, steps.Apply(twin, operands...))
	return image, steps.Err
}
