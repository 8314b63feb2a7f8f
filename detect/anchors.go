package detect

import (
	"math"

	"github.com/golattice/go-lattice/internal/detector"
)

// anchorBox moves and scales an anchor by what the head predicts for it.
func (d *decoder) anchorBox(c *candidate) Box {
	anchor, codes := c.head.Anchors[c.Anchor], c.part(detector.AnchorBoxes)
	code := func(i int) float64 { return float64(codes[i]) }

	b := d.newBox(c)
	diagonal := math.Hypot(anchor.Size[0], anchor.Size[1])
	for axis, pixel := range c.pixel() {
		pixels := float64(c.shape[2+axis])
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
	if size := len(codes); size > d.codeSize() {
		b.Velocity = &[3]float64{code(size - 2), code(size - 1)}
	}
	return b
}

// directed turns a yaw, which does not tell the front from the back, into the part of the circle that the head chose.
func (d *decoder) directed(yaw float64, c *candidate) float64 {
	bins, chosen := c.part(detector.Direction), 0
	if len(bins) == 0 {
		return yaw
	}
	for i, v := range bins {
		if v > bins[chosen] {
			chosen = i
		}
	}
	period := 2 * math.Pi / float64(len(bins))
	turns := math.Floor((yaw-d.settings.Boxes.DirectionOffset)/period + d.settings.Boxes.DirectionLimit)
	return yaw + period*(float64(chosen)-turns)
}
