// Package detector defines what a stored detector says beside its graph: how a cloud becomes the graph's
// inputs, and how its outputs become boxes. docs/detection.md explains each key.
package detector

import (
	"fmt"
	"math"
)

// Features with a meaning of their own. Any other is an attribute of the cloud.
const (
	Intensity = "intensity"
	Age       = "age"  // the seconds since the point's sweep
	Zero      = "zero" // stands in for what a sensor lacks
)

// Settings is the key "detector" of model.json.
type Settings struct {
	Classes []string `json:"classes"`
	Input   Input    `json:"input"`
	Sensor  Sensor   `json:"sensor"`
	Heads   []Head   `json:"heads"`
	Boxes   Boxes    `json:"boxes"`
}

// Input is how the detector was fed in training. Lengths are in metres.
type Input struct {
	// Range is the least x, y and z, and then the greatest.
	Range     [6]float64 `json:"range"`
	VoxelSize [3]float64 `json:"voxel_size"`
	// SpatialRange is the cells on each axis, at which strided layers clip.
	SpatialRange [3]int `json:"spatial_range"`
	// PointsInVoxel is how many are kept, of the first to come. With 0, all are.
	PointsInVoxel int `json:"points_in_voxel"`
	// MaxVoxels, unless it is 0, drops the points of any further voxels.
	MaxVoxels int `json:"max_voxels,omitzero"`
	// AnyHeight keeps the points above and below the range.
	AnyHeight bool `json:"any_height,omitzero"`

	// Features starts with x, y and z. Tanh lists those that go through that function.
	Features []string `json:"features"`
	Tanh     []string `json:"tanh,omitempty"`
	// IntensityScale is that of the strongest usual return, or 0 if it is not known.
	IntensityScale float64 `json:"intensity_scale"`
	// Sweeps counts those that are merged into a frame, with the newest.
	Sweeps int `json:"sweeps"`

	// Pillars is set if the graph takes each point too. It lists the columns of a point.
	Pillars []Columns `json:"pillars,omitempty"`
}

// Columns is a group of those that a pillar's point has.
type Columns string

// The groups.
const (
	Position   Columns = "position"    // x, y and z
	Attributes Columns = "attributes"  // the other features
	FromMean   Columns = "from_mean"   // x, y and z from the mean of the pillar's points
	FromCenter Columns = "from_center" // x, y and z from the middle of the pillar
	Distance   Columns = "distance"    // from the origin
)

// Sensor is how a user's clouds differ from those of training.
type Sensor struct {
	// Pose is x, y, z, roll, pitch and yaw of the cloud's frame, in the detector's.
	Pose [6]float64 `json:"pose"`
	// IntensityScale is as in Input. With 0 it is the same.
	IntensityScale float64 `json:"intensity_scale,omitzero"`
	// Features, unless it is nil, has the attribute to read for each of Input's.
	Features []string `json:"features,omitempty"`
}

// Head is one set of the graph's outputs: see OutputName.
type Head struct {
	// Labels has the class of each of its scores.
	Labels []int `json:"labels"`
	// Anchors are the boxes that each pixel starts from. A head with none predicts centres.
	Anchors []Anchor `json:"anchors,omitempty"`
}

// Anchor is a typical box.
type Anchor struct {
	Size [3]float64 `json:"size"`
	Z    float64    `json:"z"`
	Yaw  float64    `json:"yaw"`
	// Centered puts it in the middle of each pixel. Otherwise the first and last lie on the sides of the range.
	Centered bool `json:"centered,omitzero"`
}

// Boxes is how the outputs are decoded, and which boxes are kept.
type Boxes struct {
	MinScore float64 `json:"min_score"`

	// These are for anchors. SinCos says that the yaw has two channels.
	SinCos          bool    `json:"sin_cos,omitzero"`
	DirectionOffset float64 `json:"direction_offset,omitzero"`
	DirectionLimit  float64 `json:"direction_limit,omitzero"`

	// These are for centres. Stride is the voxels along a pixel's side, Best the most boxes of a head,
	// Limit the range that a centre must be in, and Rectifiers the weight of the predicted IoU in each class's score.
	Stride     int        `json:"stride,omitzero"`
	Best       int        `json:"best,omitzero"`
	Limit      [6]float64 `json:"limit,omitzero"`
	Rectifiers []float64  `json:"rectifiers,omitempty"`

	// Within says which boxes can suppress each other. Suppression has one entry, or within classes, one for each.
	Within      Scope         `json:"within"`
	Suppression []Suppression `json:"suppression"`
}

// Scope is a set of boxes that can suppress each other.
type Scope string

// The scopes.
const (
	All       Scope = "all"
	EachHead  Scope = "head"
	EachClass Scope = "class"
)

// Suppression takes the Before best boxes that score Above, drops each that overlaps a better one
// by more than Overlap, and keeps the After best. A count of 0 is no limit.
type Suppression struct {
	Overlap float64 `json:"overlap"`
	Before  int     `json:"before"`
	After   int     `json:"after"`
	Above   float64 `json:"above,omitzero"`
}

// The parts of a head.
const (
	AnchorScores = "cls"
	AnchorBoxes  = "box"
	Direction    = "dir" // optional

	CenterScores = "hm"
	Center       = "center"
	CenterZ      = "center_z"
	LogSize      = "dim"
	Rotation     = "rot"
	Velocity     = "vel" // optional
	IoU          = "iou" // optional
)

// CenterChannels has those of each part of a centre head but its scores.
var CenterChannels = map[string]int{Center: 2, CenterZ: 1, LogSize: 3, Rotation: 2, Velocity: 2, IoU: 1}

// OutputName returns the graph's name for a part of a head, as in "head0.cls".
func OutputName(head int, part string) string { return fmt.Sprintf("head%d.%s", head, part) }

// Grid returns the voxels along each axis.
func (in Input) Grid() (cells [3]int) {
	for axis, size := range in.VoxelSize {
		extent := float32(in.Range[3+axis]) - float32(in.Range[axis])
		cells[axis] = int(min(math.Round(float64(extent)/size), math.MaxInt32))
	}
	return cells
}

// PillarChannels counts the columns of a pillar's point.
func (in Input) PillarChannels() (total int) {
	for _, group := range in.Pillars {
		switch group {
		case Attributes:
			total += len(in.Features) - 3
		case Distance:
			total++
		default:
			total += 3
		}
	}
	return total
}
