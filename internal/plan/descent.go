package plan

import (
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/conv"
)

// Descents finds the runs of strided layers among the nodes from start up to end, by their first nodes.
func Descents(g *ir.Graph, start, end int) map[int]conv.Descent {
	descents := map[int]conv.Descent{}
	endingAt := map[*op.Support]int{} // the first node of the descent that has got to some cells
	seen := map[*op.Support]bool{}
	for id, n := range g.Nodes[:end] {
		out := n.Out.Support()
		if r, ok := conv.StepDown(n.Op); ok && id >= start && !seen[out] {
			first, continues := endingAt[n.In[0].Support()]
			if !continues {
				first = id
			}
			delete(endingAt, n.In[0].Support())
			descents[first], endingAt[out] = append(descents[first], r), first
		}
		seen[out] = true
	}
	return descents
}
