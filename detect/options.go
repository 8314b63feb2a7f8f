package detect

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/internal/detector"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/tensor"
)

// Option is a setting for a detector. It overrides the stored one.
type Option func(*config) error

type config struct {
	settings  detector.Settings
	precision tensor.DType
	maxMemory int64
	unchecked bool
	note      func(string)
}

// newConfig lays the options over a detector's own settings.
func newConfig(a *artifact.Artifact, opts []Option) (c config, err error) {
	switch {
	case a == nil:
		return c, fault.New(fault.ErrArgument, "the artifact is nil")
	case a.Metadata.Detector == nil:
		return c, fault.New(fault.ErrArgument, "the model is no detector: use model.Load")
	}
	if c.settings, err = detector.Parse(a.Metadata.Detector); err != nil {
		return c, fault.Marked(artifact.ErrCorrupt, fmt.Errorf("the detector's settings: %w", err))
	}
	c.note = func(string) {}
	for _, opt := range opts {
		if err := opt(&c); err != nil {
			return c, err
		}
	}
	return c, cmp.Or(c.settings.Check(), a.Graph.Verify())
}

// Configure returns a copy of a with the options laid over its settings, to be saved. Those on precision,
// memory and checks are not stored.
func Configure(a *artifact.Artifact, opts ...Option) (*artifact.Artifact, error) {
	c, err := newConfig(a, opts)
	if err != nil {
		return nil, err
	}
	configured := *a
	configured.Metadata.Detector, err = json.Marshal(c.settings)
	return &configured, err
}

func positive(what string, v float64) error {
	if !(v > 0) {
		return fault.New(fault.ErrArgument, "%s is %v, and must be positive", what, v)
	}
	return nil
}

// WithSensorPose says where the clouds' frame lies in the one that the detector was trained in, in metres
// and radians, as for [cloud.NewPose]. KITTI's has x ahead and z up, 1.73 m above the road. So a level sensor
// that is 0.5 m above the road has z = −1.23. Boxes come back in the cloud's own frame.
func WithSensorPose(x, y, z, roll, pitch, yaw float64) Option {
	return func(c *config) error {
		c.settings.Sensor.Pose = [6]float64{x, y, z, roll, pitch, yaw}
		return nil
	}
}

// WithIntensityScale gives the intensity of a strong return in the clouds, such as 1, 255 or 65535. It becomes
// that of training, or 1 if the detector does not record one.
func WithIntensityScale(strongest float64) Option {
	return func(c *config) error {
		c.settings.Sensor.IntensityScale = strongest
		return positive("the intensity scale", strongest)
	}
}

// WithFeatures names the attribute to read for each of the detector's features, as in "x,y,z,reflectivity,zero".
// The name "zero" is for one that the sensor lacks.
func WithFeatures(list string) Option {
	return func(c *config) error {
		c.settings.Sensor.Features = strings.Split(list, ",")
		return nil
	}
}

// WithSweeps sets how many sweeps a [Stream] merges into a frame.
func WithSweeps(count int) Option {
	return func(c *config) error {
		c.settings.Input.Sweeps = count
		return nil
	}
}

// WithMaxVoxels drops the points of any further voxels, in the cloud's order, as OpenPCDet does. That loses
// part of the scene, so by default, or with 0, there is no cap.
func WithMaxVoxels(count int) Option {
	return func(c *config) error {
		c.settings.Input.MaxVoxels = count
		return nil
	}
}

// WithMinScore sets the score that a box needs, from 0 to 1.
func WithMinScore(score float64) Option {
	return func(c *config) error {
		c.settings.Boxes.MinScore = score
		return nil
	}
}

// WithoutChecks runs a cloud that would be an [ErrMisfit].
func WithoutChecks() Option {
	return func(c *config) error {
		c.unchecked = true
		return nil
	}
}

// WithPrecision is [model.WithPrecision]. For [tensor.Int8], see [Quantize].
func WithPrecision(dtype tensor.DType) Option {
	return func(c *config) error {
		c.precision = dtype
		return nil
	}
}

// WithMaxMemory is [model.WithMaxMemory]. A detector's frame is never cut into tiles.
func WithMaxMemory(bytes int64) Option {
	return func(c *config) error {
		c.maxMemory = bytes
		return positive("the limit on memory", float64(bytes))
	}
}

// WithNotes has note told when the CPU takes over from a card that "auto" chose, and why.
func WithNotes(note func(string)) Option {
	return func(c *config) error {
		if note != nil {
			c.note = note
		}
		return nil
	}
}

// Summary is what a user needs to know of a detector's settings. Lengths are in metres.
type Summary struct {
	Classes []string `json:"classes"`
	// Range is the least x, y and z, and then the greatest, in the frame of training.
	Range     [6]float64 `json:"range"`
	VoxelSize [3]float64 `json:"voxel_size"`
	// The rest are as in the options. IntensityScale is 0 if none is known.
	Features       []string   `json:"features"`
	SensorPose     [6]float64 `json:"sensor_pose"`
	IntensityScale float64    `json:"intensity_scale"`
	Sweeps         int        `json:"sweeps"`
	MaxVoxels      int        `json:"max_voxels"`
	MinScore       float64    `json:"min_score"`
}

// Summarize returns the summary of a stored detector.
func Summarize(a *artifact.Artifact) (Summary, error) {
	c, err := newConfig(a, nil)
	return c.summary(), err
}

func (c *config) summary() Summary {
	in := c.settings.Input
	return Summary{
		Classes: slices.Clone(c.settings.Classes), Range: in.Range, VoxelSize: in.VoxelSize, Features: slices.Clone(c.sources()),
		SensorPose: c.settings.Sensor.Pose, IntensityScale: cmp.Or(c.settings.Sensor.IntensityScale, in.IntensityScale),
		Sweeps: in.Sweeps, MaxVoxels: in.MaxVoxels, MinScore: c.settings.Boxes.MinScore,
	}
}

// sources has the attribute for each feature.
func (c *config) sources() []string {
	if c.settings.Sensor.Features != nil {
		return c.settings.Sensor.Features
	}
	return c.settings.Input.Features
}
