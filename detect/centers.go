package detect

import (
	"math"

	"github.com/golattice/go-lattice/internal/detector"
)

func (d *decoder) centerBox(c *candidate) Box {
	value := func(part string, channel int) float64 { return float64(c.part(part)[channel]) }

	b := d.newBox(c)
	for axis, pixel := range c.pixel() {
		side := float64(d.settings.Boxes.Stride) * d.settings.Input.VoxelSize[axis]
		b.Center[axis] = d.settings.Input.Range[axis] + (pixel+value(detector.Center, axis))*side
	}
	b.Center[2] = value(detector.CenterZ, 0)
	for axis := range b.Size {
		b.Size[axis] = math.Exp(value(detector.LogSize, axis))
	}
	b.Yaw = math.Atan2(value(detector.Rotation, 1), value(detector.Rotation, 0))
	if len(c.part(detector.Velocity)) > 0 {
		b.Velocity = &[3]float64{value(detector.Velocity, 0), value(detector.Velocity, 1)}
	}
	if d.settings.Boxes.Rectifiers != nil {
		iou, weight := min(max((value(detector.IoU, 0)+1)/2, 0), 1), d.settings.Boxes.Rectifiers[c.label()]
		b.Score = math.Pow(b.Score, 1-weight) * math.Pow(iou, weight)
	}
	return b
}

// withinLimit lets a centre of NaN pass, to be reported.
func (d *decoder) withinLimit(b Box) bool {
	for axis, v := range b.Center {
		if v < d.settings.Boxes.Limit[axis] || v > d.settings.Boxes.Limit[3+axis] {
			return false
		}
	}
	return true
}
