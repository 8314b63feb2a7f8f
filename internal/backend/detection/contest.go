package detection

import (
	"errors"

	"github.com/golattice/go-lattice/internal/backend"
)

// ErrNaN is for a contest in which a score is not a number.
var ErrNaN = errors.New("a score is NaN")

// Contest is the scores of a frame. A head has one for each class of each anchor at each place, and they are numbered in that
// order: by head, place, anchor and class. They compete within groups, where the lesser number wins a tie.
type Contest struct {
	Heads []Head
	// Least is the score that a candidate needs.
	Least float64
	// Most has the number of winners in each group, or 0 for all its candidates.
	Most []int
}

// Head is some planes with the same places.
type Head struct {
	Places, Anchors int
	Scores          Plane
	// Parts is what a winner brings along.
	Parts []Plane
	// Groups has that of each class.
	Groups []int
	// BestClass leaves out all but the first greatest score of each anchor.
	BestClass bool
}

// Plane has some channels for each anchor, one anchor after the other. Its steps count the elements of Data, which is contiguous float32.
type Plane struct {
	Data                             backend.Matrix
	Channels, PlaceStep, ChannelStep int
}

// Candidate is a score that has won.
type Candidate struct {
	Head, Place, Anchor, Class int
	Score                      float32
	// Values has the anchor's channels of each part in turn.
	Values []float32
}

// Len counts the scores.
func (h *Head) Len() int { return h.Places * h.Anchors * len(h.Groups) }

// Width counts the values of a candidate.
func (h *Head) Width() (n int) {
	for _, part := range h.Parts {
		n += part.Channels
	}
	return n
}

// Len counts the scores.
func (c *Contest) Len() (n int) {
	for i := range c.Heads {
		n += c.Heads[i].Len()
	}
	return n
}

// Candidate returns that of a number below Len, with no score or values yet.
func (c *Contest) Candidate(number int) Candidate {
	index := 0
	for ; number >= c.Heads[index].Len(); index++ {
		number -= c.Heads[index].Len()
	}
	classes, anchors := len(c.Heads[index].Groups), c.Heads[index].Anchors
	return Candidate{Head: index, Place: number / classes / anchors, Anchor: number / classes % anchors, Class: number % classes}
}

// Ranker is a back end with kernels for [Contest.Rank].
type Ranker interface {
	Rank(c *Contest) ([][]Candidate, error)
}

// Rank returns the winners of each group, best first. The planes are on b.
func (c *Contest) Rank(b backend.Core) ([][]Candidate, error) {
	if err := backend.CheckResultRows(c.Len()); err != nil {
		return nil, err
	}
	if own, ok := b.(Ranker); ok {
		return own.Rank(c)
	}
	return c.rankOnHost(b)
}
