// Package detect finds objects in LiDAR scans, and gives each a [Box].
package detect

import "github.com/golattice/go-lattice/cloud"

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
