package model

import (
	"slices"
	"strings"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/tensor"
)

// Option is a setting for a model. It overrides a saved model's own.
type Option func(*config) error

type config struct {
	artifact.Metadata
	precision   tensor.DType
	maxMemory   int64
	keep        []int // nil for the default rule
	confidence  bool
	classesOnly bool
	note        func(string)
	functions   []*graph.Function
}

// newConfig lays the options over a model's own settings.
func newConfig(own artifact.Metadata, opts []Option) (config, error) {
	c := config{Metadata: own.Clone(), note: func(string) {}}
	for _, opt := range opts {
		if err := opt(&c); err != nil {
			return config{}, err
		}
	}
	if c.Unit == "" {
		c.Unit = "m"
	}
	return c, c.Check()
}

// forNewModels is what [Define] starts from. A stored model gets no such guesses.
func forNewModels() artifact.Metadata {
	return artifact.Metadata{VoxelSize: 0.05, Origin: []float64{0, 0, 0}, Features: []string{"x", "y", "z", "intensity"}}
}

// WithVoxelSize sets the side of a voxel, in the model's unit. The default of [Define] is 0.05. Voxels that are
// not cubes keep their shape.
func WithVoxelSize(size float64) Option {
	return func(c *config) error {
		c.VoxelSize = size
		return op.CheckVoxelSize(size)
	}
}

// WithUnit sets the unit that the model was trained in, and that clouds are converted to: "m", which
// is the default, "ft", "us-ft", or [artifact.CloudUnit] for no conversion.
func WithUnit(unit string) Option {
	return func(c *config) error {
		c.Unit = unit
		return nil
	}
}

// WithOrigin sets the corner of cell (0,0,0), in the model's unit. The default is 0, 0, 0, which
// for a scan is the sensor. It is subtracted in float64, so survey coordinates lose no precision.
func WithOrigin(x, y, z float64) Option {
	return func(c *config) error {
		c.Origin, c.FromMinimum, c.Corner = []float64{x, y, z}, false, nil
		return nil
	}
}

// WithMinimumOrigin puts the origin at each cloud's minimum corner, for a model whose training
// shifted each cloud so. Every result then depends on the cloud's lowest points, however far away.
func WithMinimumOrigin() Option {
	return func(c *config) error {
		c.Origin, c.FromMinimum, c.Corner = nil, true, nil
		return nil
	}
}

// WithRange leaves out the points outside a box, which is measured from the origin. Cell (0,0,0)
// moves to the box's least corner, and layers that clip do so at its sides. This is the point cloud
// range of spconv and OpenPCDet.
func WithRange(least, greatest [3]float64) Option {
	return func(c *config) error {
		c.Range = slices.Concat(least[:], greatest[:])
		return nil
	}
}

// WithFeatures sets the network's input channels from a list such as
// "one,intensity/1000,return_number". Each entry is an attribute's name or one
// of the following, with an optional divisor. A voxel gets the mean over its points. The
// default of [Define] is "x,y,z,intensity".
//
//   - one is the constant.
//   - x, y and z are measured from the origin.
//   - offset_x, offset_y and offset_z are measured from the voxel's centre, in voxels.
//   - last_return and only_return are 1 or 0. Without return numbers both are 1.
//   - above_opening_N, above_plane_N, raised_N and enclosed_N are heights above the lowest points around, in squares
//     of N voxels. docs/inputs.md defines them.
func WithFeatures(list string) Option {
	return func(c *config) error {
		c.Features = strings.Split(list, ",")
		return nil
	}
}

// WithClasses says what the channels of the network's first output stand for.
func WithClasses(classes ...artifact.Class) Option {
	return func(c *config) error {
		c.Classes = classes
		return nil
	}
}

// WithKeep lists the class codes that [Model.Classified] leaves as they are, in place of its own rule.
// With none it replaces them all.
func WithKeep(codes ...int) Option {
	return func(c *config) error {
		c.keep = append([]int{}, codes...)
		return nil
	}
}

// WithConfidence has [Model.Classified] add the attribute "confidence", which is [Result.Confidence].
func WithConfidence() Option {
	return func(c *config) error {
		c.confidence = true
		return nil
	}
}

// WithoutChecks lets a model for airborne surveys take a cloud that seems not to be one.
func WithoutChecks() Option {
	return func(c *config) error {
		c.Airborne = false
		return nil
	}
}

// WithPrecision stores weights and intermediate features as a float type, or as [tensor.Int8] for
// a model with a calibration. Results are float32. The default is int8 for a model from [Quantize], on
// a back end that has it, and otherwise float32.
func WithPrecision(dtype tensor.DType) Option {
	return func(c *config) error {
		c.precision = dtype
		return nil
	}
}

// WithMaxMemory limits the bytes of the host's memory that the model's frames take together, beside the
// clouds and the weights. A frame that would pass it waits for the others, or is cut into tiles. By default
// all models share what is available to the process.
func WithMaxMemory(bytes int64) Option {
	return func(c *config) error {
		if bytes < 1 {
			return fault.New(fault.ErrArgument, "a limit of %d bytes: it must be positive", bytes)
		}
		c.maxMemory = bytes
		return nil
	}
}

// WithFunctions gives [Load] the operators of your own that the model calls.
func WithFunctions(functions ...*graph.Function) Option {
	return func(c *config) error {
		c.functions = append(c.functions, functions...)
		return nil
	}
}

// WithNotes has note told of what is decided outside any one [Result], as that a calibration no longer fits.
func WithNotes(note func(string)) Option {
	return func(c *config) error {
		if note != nil {
			c.note = note
		}
		return nil
	}
}
