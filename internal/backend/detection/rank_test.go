package detection_test

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/backend/detection"
	"github.com/golattice/go-lattice/internal/op"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/tensor"
)

// imageHead has scores by anchor, class and place. They are its one part too.
func imageHead(d *tensor.Device, scores []float32, anchors int, groups []int, bestClass bool) detection.Head {
	places := len(scores) / anchors / len(groups)
	p := detection.Plane{Data: (*op.Value)(kit.Dense(d, scores, len(scores))).Data(), Channels: len(groups), PlaceStep: 1, ChannelStep: places}
	return detection.Head{Places: places, Anchors: anchors, Scores: p, Parts: []detection.Plane{p}, Groups: groups, BestClass: bestClass}
}

func rank(d *tensor.Device, c detection.Contest) ([][]detection.Candidate, error) {
	return c.Rank((*op.Device)(d).Backend().Core())
}

// bySorting lists every candidate, and sorts them all.
func bySorting(c detection.Contest, scores [][]float32) [][]detection.Candidate {
	groups := make([][]detection.Candidate, len(c.Most))
	for i, h := range c.Heads {
		for at := range h.Places * h.Anchors {
			w := detection.Candidate{Head: i, Place: at / h.Anchors, Anchor: at % h.Anchors}
			for class := range h.Groups {
				w.Values = append(w.Values, scores[i][(w.Anchor*len(h.Groups)+class)*h.Places+w.Place])
			}
			for w.Class, w.Score = range w.Values {
				if float64(w.Score) >= c.Least && (!h.BestClass || slices.Index(w.Values, slices.Max(w.Values)) == w.Class) {
					groups[h.Groups[w.Class]] = append(groups[h.Groups[w.Class]], w)
				}
			}
		}
	}
	for i, all := range groups {
		slices.SortStableFunc(all, func(a, b detection.Candidate) int { return cmp.Compare(b.Score, a.Score) })
		groups[i] = all[:min(len(all), cmp.Or(c.Most[i], len(all)))]
	}
	return groups
}

func TestTheWinnersAreTheFirstOfAllTheScoresSorted(t *testing.T) {
	t.Parallel()
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		r, inf := kit.Seeded(1), float32(math.Inf(1))
		for _, least := range []float64{math.Inf(-1), 0, 0.7, 1e30} {
			scores := [][]float32{r.Floats(2 * 3 * 50), r.Floats(2 * 70)}
			for i := range 100 {
				scores[i%2][r.IntN(140)] = []float32{0, -1 / inf, 0.75, inf, -inf}[r.IntN(5)]
			}
			c := detection.Contest{Least: least, Most: []int{20, 0, 5, 1}, Heads: []detection.Head{
				imageHead(d, scores[0], 2, []int{0, 1, 0}, true), imageHead(d, scores[1], 1, []int{3, 0}, false),
			}}
			require.Equal(t, bySorting(c, scores), kit.Must(rank(d, c)), "from %g", least)
		}
	})
}

func TestAGroupWithNoLimitComesBackWhole(t *testing.T) {
	t.Parallel()
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		scores := kit.Seeded(2).Floats(4200)
		c := detection.Contest{Least: -100, Most: []int{0}, Heads: []detection.Head{imageHead(d, scores, 1, []int{0}, false)}}
		require.Equal(t, bySorting(c, [][]float32{scores}), kit.Must(rank(d, c)))
	})
}

func TestAnyNaNScoreIsAnError(t *testing.T) {
	t.Parallel()
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		for at := range 4 {
			scores := []float32{1, 2, 3}
			scores[at%3] = float32(math.NaN())
			c := detection.Contest{Least: 5, Most: []int{1}, Heads: []detection.Head{imageHead(d, scores, 1, []int{0, 0, 0}, at < 3)}}
			require.ErrorIs(t, kit.Err(rank(d, c)), detection.ErrNaN)
		}
	})
}
