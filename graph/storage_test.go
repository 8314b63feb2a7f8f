package graph

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op/cells"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/nn"
)

func planOf(t *testing.T, build func(*nn.Builder) nn.Module) *Plan {
	t.Helper()
	d := kit.CPU()
	return kit.Must(kit.Must(Trace(build(nn.NewBuilder(d, 1)).Forward, Input{Device: d, Channels: 4})).Compile())
}

func TestAChainTakesTwoBuffers(t *testing.T) {
	p := planOf(t, func(b *nn.Builder) nn.Module {
		return nn.Sequential{b.Linear(4, 4), b.Residual(4, 4), b.Residual(4, 4), b.Linear(4, 4), b.Linear(4, 4), b.Linear(4, 4)}
	})
	_, total := p.storage.stages[0].layout(func(int) int { return alignment })
	assert.Equal(t, 2*alignment, total)
}

func TestTheProducersOfACatWriteIntoIt(t *testing.T) {
	p := planOf(t, func(b *nn.Builder) nn.Module { return b.ResUNet42(4, 0.125) })
	cats := 0
	for id, n := range p.graph.Nodes {
		if _, ok := n.Op.(cells.Cat); ok {
			left, _ := ir.ID(n.In[0])
			right, _ := ir.ID(n.In[1])
			assert.Equal(t, home{id, 0}, p.storage.homes[left])
			assert.Equal(t, home{id, n.In[0].Type().Channels()}, p.storage.homes[right])
			cats++
		}
	}
	assert.Equal(t, 4, cats)
}

func TestSpansThatAreAliveTogetherNeverOverlap(t *testing.T) {
	r := kit.Seeded(1)
	for range 200 {
		const n = 12
		s, sizes := stage{end: n}, make([]int, n)
		for owner := range sizes {
			first := r.IntN(10)
			s.shared, sizes[owner] = append(s.shared, span{owner, first, first + r.IntN(4)}), r.IntN(2000)
		}
		offsets, total := s.layout(func(owner int) int { return sizes[owner] })
		for i, a := range s.shared {
			require.LessOrEqual(t, offsets[i]+sizes[i], total)
			require.Zero(t, offsets[i]%alignment)
			for j, b := range s.shared[:i] {
				together := max(a.first, b.first) <= min(a.last, b.last)
				require.False(t, together && max(offsets[i], offsets[j]) < min(offsets[i]+sizes[i], offsets[j]+sizes[j]))
			}
		}
	}
}
