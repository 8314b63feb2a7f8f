package detect

import (
	"cmp"
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/detector"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/model"
)

// candidate is a score that is high enough, before its box has been worked out.
type candidate struct {
	logit                      float64
	head, place, anchor, label int
}

// decoder turns the outputs of one frame into boxes, in the frame of training.
type decoder struct {
	*Detector
	planes []map[string]plane // for each head
	// least is a little under the logit of the least score, so that most places need no exponential.
	least    float64
	overflow bool
}

func sigmoid(logit float64) float64 { return float64(float32(1 / (1 + math.Exp(-logit)))) }

// decode returns the boxes that survive, best first.
func (d *Detector) decode(outputs []model.Tensor) ([]Box, error) {
	least := min(d.settings.Boxes.MinScore, 0.999)
	dec := &decoder{Detector: d, least: math.Log(least/(1-least)) - 0.01}
	for _, h := range d.heads {
		planes, err := h.planes(outputs)
		if err != nil {
			return nil, err
		}
		dec.planes = append(dec.planes, planes)
	}
	var all []Box
	for group, boxes := range dec.groups() {
		s := d.suppressionOf(group)
		boxes = slices.DeleteFunc(bestFirst(boxes), func(b Box) bool { return s.Above > 0 && b.Score <= s.Above })
		all = append(all, suppressSorted(firstOf(boxes, s.Before), s.Overlap, cmp.Or(s.After, len(boxes)))...)
	}
	if dec.overflow || slices.ContainsFunc(all, notFinite) {
		return nil, fault.New(fault.ErrRange, "the network's output is not finite in %v: check the cloud's features, or use a wider precision", d.precision)
	}
	return bestFirst(all), nil
}

func notFinite(b Box) bool {
	return !channels.Finite(b.Center) || !channels.Finite(b.Size) || !channels.Finite([3]float64{b.Yaw, b.Score}) ||
		b.Velocity != nil && !channels.Finite(*b.Velocity)
}

// firstOf takes 0 for all.
func firstOf[T any](all []T, count int) []T { return all[:min(len(all), cmp.Or(count, len(all)))] }

func (d *Detector) suppressionOf(group int) detector.Suppression {
	return d.settings.Boxes.Suppression[min(group, len(d.settings.Boxes.Suppression)-1)]
}

func (d *decoder) groupOf(c candidate) int {
	switch d.settings.Boxes.Within {
	case detector.EachHead:
		return c.head
	case detector.EachClass:
		return c.label
	}
	return 0
}

// groups returns the boxes of each set that is suppressed together.
func (d *decoder) groups() [][]Box {
	groups := make([][]Box, max(len(d.heads), len(d.settings.Classes)))
	anchored := make([][]candidate, len(groups))
	for i, h := range d.heads {
		if len(h.Anchors) > 0 {
			for _, c := range d.anchorCandidates(i) {
				anchored[d.groupOf(c)] = append(anchored[d.groupOf(c)], c)
			}
			continue
		}
		for _, c := range best(d.centerCandidates(i), d.settings.Boxes.Best) {
			if b := d.centerBox(c); d.withinLimit(b) {
				groups[d.groupOf(c)] = append(groups[d.groupOf(c)], b)
			}
		}
	}
	for group, candidates := range anchored {
		for _, c := range best(candidates, d.suppressionOf(group).Before) {
			groups[group] = append(groups[group], d.anchorBox(c))
		}
	}
	return groups
}

func best(candidates []candidate, count int) []candidate {
	slices.SortFunc(candidates, func(a, b candidate) int {
		if a.logit != b.logit {
			return cmp.Compare(b.logit, a.logit)
		}
		return cmp.Or(a.head-b.head, a.place-b.place, a.anchor-b.anchor, a.label-b.label)
	})
	return firstOf(candidates, count)
}

// passes reports whether a logit may reach the least score.
func (d *decoder) passes(logit float64) bool {
	d.overflow = d.overflow || math.IsNaN(logit)
	return logit >= d.least
}

func (d *decoder) newBox(c candidate) Box {
	return Box{Class: d.settings.Classes[c.label], Label: c.label, Score: sigmoid(c.logit)}
}

func (d *decoder) minScore() float64 { return float64(float32(d.settings.Boxes.MinScore)) }
