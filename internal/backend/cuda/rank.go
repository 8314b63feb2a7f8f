package cuda

import (
	"math/bits"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/backend/detection"
	"github.com/golattice/go-lattice/internal/cuda/device"
	"github.com/golattice/go-lattice/internal/hostmem"
)

var (
	listScores   = kernel{"rank", "list_scores"}
	writeWinners = kernel{"rank", "write_winners"}
)

var _ detection.Ranker = (*Backend)(nil)

// rankedHead equals Head in rank.cu.
type rankedHead struct{ end, first, anchors, classes int32 }

// valueSource equals Source there.
type valueSource struct {
	values                uint64
	placeStep, anchorStep int64
}

// likelyWinners is the most of a group that come back at the first wait. OpenPCDet's configs take no more.
const likelyWinners = 4096

// standings is a contest whose scores have been sorted. After its own groups comes that of the NaNs.
type standings struct {
	*detection.Contest
	list
	possible       []int // winners, in each group
	heads, sources backend.Matrix
	width          int // the most values of a candidate
}

// Rank implements detection.Ranker.
func (b *Backend) Rank(c *detection.Contest) (winners [][]detection.Candidate, err error) {
	t := b.begin()
	defer t.End(&err)
	if c.Len() == 0 {
		return make([][]detection.Candidate, len(c.Most)), nil
	}
	s := &standings{Contest: c}
	t.sortScores(s)
	t.describeHeads(s)
	for most, complete := likelyWinners, false; !complete; most *= 16 {
		winners, complete = t.fetchWinners(s, most)
	}
	if !t.Failed() && len(winners[len(c.Most)]) > 0 {
		return nil, detection.ErrNaN
	}
	return winners[:len(c.Most)], nil
}

// entriesOf counts the scores that a head lists.
func entriesOf(h *detection.Head) int {
	if h.BestClass {
		return h.Places * h.Anchors
	}
	return h.Len()
}

func (t *task) sortScores(s *standings) {
	var groups []int32
	n, nanGroup := 0, len(s.Most)
	s.possible = append(make([]int, nanGroup), 1)
	for _, h := range s.Heads {
		n += entriesOf(&h)
		for _, group := range h.Groups {
			groups = append(groups, int32(group))
			if s.possible[group] += h.Places * h.Anchors; s.Most[group] > 0 {
				s.possible[group] = min(s.possible[group], s.Most[group])
			}
		}
	}
	s.list = t.newList(n)
	onCard := upload(t, groups)
	var entry, number, class int
	for _, h := range s.Heads {
		own, classes := entriesOf(&h), len(h.Groups)
		t.each(listScores, own, s.keys.Slice(entry, own), s.rows.Slice(entry, own), h.Scores.Data, h.Scores.PlaceStep, h.Scores.ChannelStep,
			h.Anchors, classes, onCard.Slice(class, classes), h.BestClass, number, s.Least, nanGroup)
		entry, number, class = entry+own, number+h.Len(), class+classes
	}
	t.sort(s.list, 32+bits.Len(uint(nanGroup)))
}

func (t *task) describeHeads(s *standings) {
	for _, h := range s.Heads {
		s.width = max(s.width, h.Width())
	}
	heads, sources, first := make([]rankedHead, len(s.Heads)), make([]valueSource, len(s.Heads)*s.width), 0
	for i, h := range s.Heads {
		heads[i] = rankedHead{int32(first + h.Len()), int32(first), int32(h.Anchors), int32(len(h.Groups))}
		first += h.Len()
		next := i * s.width
		for _, p := range h.Parts {
			start := t.Address(span(p.Data))
			for channel := range p.Channels {
				sources[next] = valueSource{start + uint64(4*channel*p.ChannelStep), int64(p.PlaceStep), int64(p.Channels * p.ChannelStep)}
				next++
			}
		}
	}
	s.heads, s.sources = upload(t, heads), upload(t, sources)
}

// fetchWinners waits for up to that many of each group. They are complete unless a group may have more.
func (t *task) fetchWinners(s *standings, most int) (winners [][]detection.Candidate, complete bool) {
	ends, total := make([]int32, len(s.possible)), 0
	for group, possible := range s.possible {
		total += min(possible, most)
		ends[group] = int32(total)
	}
	slots, words := t.alloc(backend.Int32, total, 2+s.width), make([]int32, total*(2+s.width))
	t.each(writeWinners, total, slots, s.keys, s.rows, s.n, upload(t, ends), s.heads, s.sources, s.width)
	t.Do(func() error { return t.b.Download(hostmem.As[byte](words), slots) })

	winners, complete = make([][]detection.Candidate, len(ends)), true
	for group, possible := range s.possible {
		own := words[:min(possible, most)*(2+s.width)]
		t.Do(func() (err error) {
			winners[group], err = s.candidatesIn(own)
			return err
		})
		words, complete = words[len(own):], complete && (possible <= most || len(winners[group]) < most)
	}
	return winners, complete
}

// candidatesIn reads the slots of one group.
func (s *standings) candidatesIn(words []int32) (found []detection.Candidate, _ error) {
	for scores := s.Len(); len(words) > 0 && words[0] >= 0; words = words[2+s.width:] {
		if int(words[0]) >= scores {
			return nil, device.Faulty("it has chosen score %d of %d", words[0], scores)
		}
		c, values := s.Candidate(int(words[0])), hostmem.As[float32](words[1:])
		c.Score, c.Values = values[0], values[1:][:s.Heads[c.Head].Width()]
		found = append(found, c)
	}
	return found, nil
}
