package train

import (
	"github.com/golattice/go-lattice/internal/activation"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/cells"
	"github.com/golattice/go-lattice/internal/op/norm"
	"github.com/golattice/go-lattice/internal/op/pointwise"
)

// fuse turns each batch norm of a lowered graph into a norm.Live, which takes in the sum and the ReLU
// after it. Each of those would be a pass over memory in both directions, and a result to keep.
func fuse(g *ir.Graph) (*ir.Graph, error) {
	users := map[*op.Value]int{} // of each running mean
	for _, n := range g.Nodes {
		if _, ok := n.Op.(norm.Batch); ok {
			users[n.In[norm.BatchMean]]++
		}
	}
	// open returns the norm behind operand i, if it can move to the site. Those that share
	// their statistics cannot, since they update them in order.
	open := func(s *ir.Site, i int) (ir.Node, bool) {
		n, sole := s.SoleProducer(i)
		live, ok := n.Op.(*norm.Live)
		return n, sole && ok && live.Activation.Kind == activation.Identity && users[n.In[norm.BatchMean]] == 1
	}
	rewrite := ir.Rewrite{Node: func(s *ir.Site) (*op.Value, error) {
		switch o := s.Op.(type) {
		case norm.Batch:
			return op.Apply(&norm.Live{Batch: o}, append(s.In, nil)...)
		case cells.Binary:
			aligned := s.In[0].Support() == s.In[1].Support()
			for i := 0; i < 2 && aligned && o.Func == backend.Add; i++ {
				if n, ok := open(s, i); ok && n.In[norm.LiveResidual] == nil {
					n.In[norm.LiveResidual] = s.In[1-i]
					return s.Replace(n)
				}
			}
		case pointwise.Activation:
			f := o.Func(s.In[0].DType())
			if n, ok := open(s, 0); ok && norm.CanFuse(f) {
				n.Op = &norm.Live{Batch: n.Op.(*norm.Live).Batch, Activation: f}
				return s.Replace(n)
			}
		}
		return s.Keep()
	}}
	return ir.Passes(g, rewrite.Apply, ir.RemoveDead)
}
