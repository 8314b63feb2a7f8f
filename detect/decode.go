package detect

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/backend/detection"
	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/detector"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
)

// decoder turns the outputs of one frame into boxes, in the frame of training.
type decoder struct {
	*Detector
	values []*op.Value
}

func sigmoid(logit float64) float64 { return float64(float32(1 / (1 + math.Exp(-logit)))) }

// decode returns the boxes that survive, best first.
func (d *Detector) decode(ctx context.Context, outputs []*op.Value) ([]Box, error) {
	dec := &decoder{d, outputs}
	winners, err := dec.rank(ctx)
	if err != nil && !errors.Is(err, detection.ErrNaN) {
		return nil, err
	}
	var all []Box
	for group, boxes := range dec.groups(winners) {
		s := d.suppressionOf(group)
		boxes = slices.DeleteFunc(bestFirst(boxes), func(b Box) bool { return s.Above > 0 && b.Score <= s.Above })
		all = append(all, suppressSorted(firstOf(boxes, s.Before), s.Overlap, cmp.Or(s.After, len(boxes)))...)
	}
	if err != nil || slices.ContainsFunc(all, notFinite) {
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

// groupCount bounds the sets of boxes that are suppressed together.
func (d *decoder) groupCount() int { return max(len(d.heads), len(d.settings.Classes)) }

func (d *decoder) groupOf(head, label int) int {
	switch d.settings.Boxes.Within {
	case detector.EachHead:
		return head
	case detector.EachClass:
		return label
	}
	return 0
}

// rank returns the best candidates. Those of each head of centres compete among themselves, and come first.
// Anchors compete with all that can suppress them, and have one class each unless classes are suppressed apart.
func (d *decoder) rank(ctx context.Context) ([][]detection.Candidate, error) {
	s := op.NewScratch(ctx, d.values[0])
	defer s.Free()
	// The least logit is a little too low, since the least score is compared in float32.
	least := min(d.settings.Boxes.MinScore, 0.999)
	c := detection.Contest{Least: math.Log(least/(1-least)) - 0.01, Most: slices.Repeat([]int{d.settings.Boxes.Best}, len(d.heads))}
	for group := range d.groupCount() {
		c.Most = append(c.Most, d.suppressionOf(group).Before)
	}
	for i := range d.heads {
		h := &d.heads[i]
		e, err := d.entry(s, h)
		if err != nil {
			return nil, err
		}
		e.Groups = slices.Repeat([]int{i}, len(h.Labels))
		if len(h.Anchors) > 0 {
			e.BestClass = d.settings.Boxes.Within != detector.EachClass
			for class, label := range h.Labels {
				e.Groups[class] = len(d.heads) + d.groupOf(i, label)
			}
		}
		c.Heads = append(c.Heads, e)
	}
	return c.Rank(d.device.Backend().Core())
}

// groups returns the boxes of each set that is suppressed together.
func (d *decoder) groups(winners [][]detection.Candidate) [][]Box {
	groups := make([][]Box, d.groupCount())
	for _, w := range slices.Concat(winners...) {
		h := &d.heads[w.Head]
		c := &candidate{w, h, d.values[h.parts[h.scores()]].Dims()}
		group := &groups[d.groupOf(w.Head, c.label())]
		switch score := sigmoid(float64(w.Score)); {
		case len(h.Anchors) > 0 && score >= d.minScore():
			*group = append(*group, d.anchorBox(c))
		case len(h.Anchors) == 0 && score > d.minScore():
			if b := d.centerBox(c); d.withinLimit(b) {
				*group = append(*group, b)
			}
		}
	}
	return groups
}

func (d *decoder) newBox(c *candidate) Box {
	return Box{Class: d.settings.Classes[c.label()], Label: c.label(), Score: sigmoid(float64(c.Score))}
}

func (d *decoder) minScore() float64 { return float64(float32(d.settings.Boxes.MinScore)) }
