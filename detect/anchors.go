package detect

import (
	"math"

	"github.com/golattice/go-lattice/internal/detector"
)

// anchorCandidates gives each anchor its best class, or where classes are suppressed apart, each of them.
func (d *decoder) anchorCandidates(index int) (candidates []candidate) {
	h, scores := d.heads[index], d.planes[index][detector.AnchorScores]
	classes := len(h.Labels)
	for channel := range scores.channels {
		anchor, class := channel/classes, channel%classes
		for place := range scores.places {
			logit := scores.at(channel, place)
			if !d.passes(logit) || sigmoid(logit) < d.minScore() {
				continue
			}
			if d.settings.Boxes.Within == detector.EachClass || scores.greatest(anchor*classes, classes, place) == class {
				candidates = append(candidates, candidate{logit, index, place, anchor, h.Labels[class]})
			}
		}
	}
	return candidates
}

// greatest returns which of several channels has the greatest value at a place. The earlier wins a tie.
func (p plane) greatest(first, count, place int) (winner int) {
	for i := range count {
		if p.at(first+i, place) > p.at(first+winner, place) {
			winner = i
		}
	}
	return winner
}

// anchorBox moves and scales an anchor by what the head predicts for it.
func (d *decoder) anchorBox(c candidate) Box {
	anchors, codes := d.heads[c.head].Anchors, d.planes[c.head][detector.AnchorBoxes]
	anchor, size := anchors[c.anchor], codes.channels/len(anchors)
	code := func(i int) float64 { return codes.at(c.anchor*size+i, c.place) }

	b := d.newBox(c)
	diagonal := math.Hypot(anchor.Size[0], anchor.Size[1])
	for axis, pixel := range codes.pixel(c.place) {
		pixels := float64(codes.Shape[2+axis])
		share := pixel / max(pixels-1, 1)
		if anchor.Centered {
			share = (pixel + 0.5) / pixels
		}
		lo, hi := d.settings.Input.Range[axis], d.settings.Input.Range[3+axis]
		b.Center[axis] = lo + share*(hi-lo) + code(axis)*diagonal
	}
	b.Center[2] = anchor.Z + code(2)*anchor.Size[2]
	for axis, side := range anchor.Size {
		b.Size[axis] = side * math.Exp(code(3+axis))
	}
	b.Yaw = anchor.Yaw + code(6)
	if d.settings.Boxes.SinCos {
		b.Yaw = math.Atan2(code(7)+math.Sin(anchor.Yaw), code(6)+math.Cos(anchor.Yaw))
	}
	b.Yaw = d.directed(b.Yaw, c)
	if size > d.codeSize() {
		b.Velocity = &[3]float64{code(size - 2), code(size - 1)}
	}
	return b
}

// directed turns a yaw, which does not tell the front from the back, into the part of the circle that the head chose.
func (d *decoder) directed(yaw float64, c candidate) float64 {
	directions, present := d.planes[c.head][detector.Direction]
	if !present {
		return yaw
	}
	bins := directions.channels / len(d.heads[c.head].Anchors)
	period := 2 * math.Pi / float64(bins)
	turns := math.Floor((yaw-d.settings.Boxes.DirectionOffset)/period + d.settings.Boxes.DirectionLimit)
	return yaw + period*(float64(directions.greatest(c.anchor*bins, bins, c.place))-turns)
}
