package plan

import (
	"testing"

	"github.com/stretchr/testify/require"

	kit "github.com/golattice/go-lattice/internal/testkit"
)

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

// ArenaBuffers returns the size of the first stage's arena, if each value takes 1.
func (p *Plan) ArenaBuffers() int {
	_, total := p.storage.stages[0].layout(func(int) int { return alignment })
	return total / alignment
}

// Home returns the owner of a node's buffer, and its first column there.
func (p *Plan) Home(id int) [2]int {
	return [2]int{p.storage.homes[id].owner, p.storage.homes[id].column}
}
