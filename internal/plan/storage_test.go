package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op/cells"
	"github.com/golattice/go-lattice/internal/plan"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/nn"
)

func planOf(t *testing.T, build func(*nn.Builder) nn.Module) *plan.Plan {
	t.Helper()
	d := kit.CPU()
	return (*plan.Plan)(kit.Must(kit.Must(graph.Trace(build(nn.NewBuilder(d, 1)).Forward, graph.Input{Device: d, Channels: 4})).Compile()))
}

func TestAChainTakesTwoBuffers(t *testing.T) {
	p := planOf(t, func(b *nn.Builder) nn.Module {
		return nn.Sequential{b.Linear(4, 4), b.Residual(4, 4), b.Residual(4, 4), b.Linear(4, 4), b.Linear(4, 4), b.Linear(4, 4)}
	})
	assert.Equal(t, 2, p.ArenaBuffers())
}

func TestTheProducersOfACatWriteIntoIt(t *testing.T) {
	p := planOf(t, func(b *nn.Builder) nn.Module { return b.ResUNet42(4, 0.125) })
	cats := 0
	for id, n := range p.Graph().Nodes {
		if _, ok := n.Op.(cells.Cat); ok {
			left, _ := ir.ID(n.In[0])
			right, _ := ir.ID(n.In[1])
			assert.Equal(t, [2]int{id, 0}, p.Home(left))
			assert.Equal(t, [2]int{id, n.In[0].Type().Channels()}, p.Home(right))
			cats++
		}
	}
	assert.Equal(t, 4, cats)
}
