package detection

import (
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/hostmem"
)

// descending returns a number that grows as a score falls. Both zeros have the same.
func descending(score float32) uint32 {
	if score >= 0 {
		return math.MaxInt32 &^ math.Float32bits(score)
	}
	return math.Float32bits(score)
}

// leaders is the best of a group so far. A key has descending(score) above the score's number, so the least is the best.
type leaders struct {
	most int
	keys []uint64
	bar  uint64 // no key from here on can win
}

func (l *leaders) offer(key uint64) {
	if key >= l.bar {
		return
	}
	if l.keys = append(l.keys, key); len(l.keys)/2 == l.most && l.most > 0 {
		l.settle()
	}
}

// settle sorts the keys, and drops those that have lost.
func (l *leaders) settle() {
	if slices.Sort(l.keys); 0 < l.most && l.most < len(l.keys) {
		l.keys, l.bar = l.keys[:l.most], l.keys[l.most]
	}
}

// hostPlane is a plane whose values the host can read.
type hostPlane struct {
	Plane
	values []float32
}

func (p Plane) onHost(b backend.Core) (hostPlane, error) {
	if _, hosted := b.(backend.Hosted); hosted {
		return hostPlane{p, backend.Host[float32](p.Data)}, nil
	}
	values := make([]float32, p.Data.Rows*p.Data.Cols)
	return hostPlane{p, values}, b.Download(hostmem.As[byte](values), p.Data)
}

func (p *hostPlane) at(place, anchor, channel int) float32 {
	return p.values[place*p.PlaceStep+(anchor*p.Channels+channel)*p.ChannelStep]
}

func (p *hostPlane) greatest(place, anchor int) (winner int) {
	for channel := 1; channel < p.Channels; channel++ {
		if p.at(place, anchor, channel) > p.at(place, anchor, winner) {
			winner = channel
		}
	}
	return winner
}

func (c *Contest) rankOnHost(b backend.Core) ([][]Candidate, error) {
	groups, first := make([]leaders, len(c.Most)), 0
	for i, most := range c.Most {
		groups[i] = leaders{most: most, bar: math.MaxUint64}
	}
	planes := make([][]hostPlane, len(c.Heads)) // the scores, and then the parts
	for i, h := range c.Heads {
		for _, p := range append([]Plane{h.Scores}, h.Parts...) {
			own, err := p.onHost(b)
			if err != nil {
				return nil, err
			}
			planes[i] = append(planes[i], own)
		}
		if err := h.enter(groups, &planes[i][0], first, c.Least); err != nil {
			return nil, err
		}
		first += h.Len()
	}
	winners := make([][]Candidate, len(groups))
	for i, group := range groups {
		group.settle()
		for _, key := range group.keys {
			w := c.Candidate(int(uint32(key)))
			w.Score, w.Values = planes[w.Head][0].at(w.Place, w.Anchor, w.Class), make([]float32, 0, c.Heads[w.Head].Width())
			for _, part := range planes[w.Head][1:] {
				for channel := range part.Channels {
					w.Values = append(w.Values, part.at(w.Place, w.Anchor, channel))
				}
			}
			winners[i] = append(winners[i], w)
		}
	}
	return winners, nil
}

// enter offers the candidates of a head to their groups. Its numbers start at first.
func (h *Head) enter(groups []leaders, scores *hostPlane, first int, least float64) error {
	for anchor := range h.Anchors {
		for class, group := range h.Groups {
			for place := range h.Places {
				score := scores.at(place, anchor, class)
				switch {
				case float64(score) < least:
				case math.IsNaN(float64(score)):
					return ErrNaN
				case !h.BestClass || scores.greatest(place, anchor) == class:
					number := first + (place*h.Anchors+anchor)*len(h.Groups) + class
					groups[group].offer(uint64(descending(score))<<32 | uint64(number))
				}
			}
		}
	}
	return nil
}
