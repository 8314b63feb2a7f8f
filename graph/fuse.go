package graph

import (
	"github.com/golattice/go-lattice/internal/activation"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/cells"
	"github.com/golattice/go-lattice/internal/op/conv"
	"github.com/golattice/go-lattice/internal/op/pointwise"
)

// fuse folds a node into the epilogue of the convolution that feeds it. The
// fused convolution takes the node's place, where all its operands are ready,
// and leaves the old one dead.
//
// An epilogue scales and shifts, adds a residual, and activates, in that order.
// So a step can join only if no later one has.
func fuse(s *ir.Site) (*op.Value, error) {
	switch o := s.Op.(type) {
	case pointwise.Affine:
		return fuseAffine(s)
	case cells.Binary:
		if o.Func == backend.Add {
			return fuseResidual(s)
		}
	case pointwise.Activation:
		if n, ok := openConv(s, 0); ok {
			fused := n.Op.(conv.Conv)
			fused.Activation = o.Func(n.Out.DType())
			n.Op = fused
			return s.Replace(n)
		}
	}
	return s.Keep()
}

// openConv returns the convolution behind operand i, if nothing else needs its
// result and it has no activation yet.
func openConv(s *ir.Site, i int) (ir.Node, bool) {
	n, sole := s.SoleProducer(i)
	c, ok := n.Op.(conv.Conv)
	return n, sole && ok && c.Activation.Kind == activation.Identity
}

func fuseAffine(s *ir.Site) (*op.Value, error) {
	n, ok := openConv(s, 0)
	if !ok || n.In[conv.Residual] != nil || !ir.Constant(n.In[conv.Scale], n.In[conv.Bias], s.In[1], s.In[2]) {
		return s.Keep()
	}
	own := pointwise.Scaling{Scale: n.In[conv.Scale], Shift: n.In[conv.Bias]}
	both, err := own.Then(pointwise.Scaling{Scale: s.In[1], Shift: s.In[2]}, s.In[0])
	if err != nil {
		return nil, err
	}
	n.In[conv.Scale] = both.Scale
	n.In[conv.Bias] = both.Shift
	return s.Replace(n)
}

func fuseResidual(s *ir.Site) (*op.Value, error) {
	if s.In[0].Support() != s.In[1].Support() {
		return s.Keep()
	}
	for i := range 2 {
		if n, ok := openConv(s, i); ok && n.In[conv.Residual] == nil {
			n.In[conv.Residual] = s.In[1-i]
			return s.Replace(n)
		}
	}
	return s.Keep()
}
