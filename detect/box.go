package detect

import (
	"math"

	"github.com/golattice/go-lattice/cloud"
)

// Box is an object. Lengths are in the cloud's unit, and angles in radians.
type Box struct {
	Class string `json:"class"`
	// Label is the place of the class among the detector's, from 0.
	Label int `json:"-"`
	// Score is the detector's confidence, from 0 to 1.
	Score float64 `json:"score"`
	// Center is the middle of the box.
	Center [3]float64 `json:"center"`
	// Size is the length, which lies along the heading, the width and the height.
	Size [3]float64 `json:"size"`
	// Yaw is the heading, and turns about z from +x to +y. It may lie beyond ±π.
	Yaw float64 `json:"yaw"`
	// Pitch and Roll are 0, unless the sensor is tilted. The three are as in [cloud.NewPose].
	Pitch float64 `json:"pitch,omitzero"`
	Roll  float64 `json:"roll,omitzero"`
	// Velocity is x, y and z for each second, or nil if the detector gives none.
	Velocity *[3]float64 `json:"velocity,omitempty"`
}

// Pose returns where the box lies in the cloud's frame.
func (b Box) Pose() cloud.Pose {
	return cloud.NewPose(b.Center[0], b.Center[1], b.Center[2], b.Roll, b.Pitch, b.Yaw)
}

// moved returns b in the outer frame of p.
func (b Box) moved(p cloud.Pose) Box {
	b.Center = p.Transform()(b.Center)
	if b.Velocity != nil {
		b.Velocity = new(p.Rotate(*b.Velocity))
	}
	if turn := p.Unit(); turn[0] == 0 && turn[1] == 0 { // about z alone
		b.Yaw += 2 * math.Atan2(turn[2], turn[3])
		return b
	}
	both := cloud.NewPose(0, 0, 0, b.Roll, b.Pitch, b.Yaw).Then(p)
	ahead := both.Rotate([3]float64{1, 0, 0})
	left := both.Rotate([3]float64{0, 1, 0})
	up := both.Rotate([3]float64{0, 0, 1})
	b.Yaw = math.Atan2(ahead[1], ahead[0])
	b.Pitch = math.Atan2(-ahead[2], math.Hypot(ahead[0], ahead[1]))
	b.Roll = math.Atan2(left[2], up[2])
	return b
}

// inUnits converts b from metres. unit has the length of one on each axis.
func (b Box) inUnits(unit [3]float64) Box {
	convert := func(v [3]float64) [3]float64 { return [3]float64{v[0] / unit[0], v[1] / unit[1], v[2] / unit[2]} }
	b.Center, b.Size = convert(b.Center), convert(b.Size)
	if b.Velocity != nil {
		b.Velocity = new(convert(*b.Velocity))
	}
	return b
}
