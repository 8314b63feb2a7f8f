// Package model runs a network on a point cloud: it converts the units, leaves out noise, picks the
// input features, voxelizes, runs the compiled network, and returns a row for each point.
//
// The grid is fixed in the world, so a point's result depends on its neighbourhood alone. A cloud that
// is too large for one frame goes through in tiles, with the same result.
package model

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/budget"
	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/codes"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/plan"
	"github.com/golattice/go-lattice/internal/spare"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/tensor"
)

// Test for these with [errors.Is].
var (
	// ErrFeatures marks a list of features that does not have one for each of the network's input channels.
	ErrFeatures = errors.New("wrong features")
	// ErrUnrecorded marks a model that does not say how it was fed.
	ErrUnrecorded = errors.New("missing settings")
	// ErrNotPerPoint marks a network whose first output is not on its input's cells. [Model.Tensors] runs it.
	ErrNotPerPoint = errors.New("no row for each point")
)

// Model is a compiled network, and the way to feed it a cloud. Any number of
// goroutines can use one at once.
type Model struct {
	settings   artifact.Metadata
	unit       cloud.Unit // 0 for each cloud's own
	ownVoxel   float64    // before any option
	channels   []channels.Channel
	relief     channels.Relief
	vocabulary channels.Vocabulary
	confidence bool
	keep       []int
	note       func(string)

	input       graph.Input
	names       []string // of the network's outputs
	outputs     []output // as a Result has them
	classes     int      // the channels of the network's first
	classesOnly bool
	notPerPoint error // why the first output cannot have a row for each point
	precision   tensor.DType
	digest      string // of all that decides a result
	geometry

	device      *op.Device
	plan        *graph.Plan
	mostInPiece int64       // points, of a relay
	split       *plan.Split // nil if a tile must be one frame
	budget      budget.Budget
	likelyBytes int64 // of a frame, for each point
	fixedBytes  int64 // of any frame
	staging     hostmem.Pool
	spare       *spare.Spare[*Model]
}

// New is [Define], compiled.
func New(d *tensor.Device, module nn.Module, opts ...Option) (*Model, error) {
	a, err := Define(d, module, opts...)
	if err != nil {
		return nil, err
	}
	return Compile(a, opts...)
}

// Load is [artifact.Load], compiled.
func Load(d *tensor.Device, dir string, opts ...Option) (*Model, error) {
	c, err := newConfig(artifact.Metadata{}, opts)
	if err != nil {
		return nil, err
	}
	loader := artifact.Loader{Functions: c.functions}
	a, err := spare.Load((*op.Device)(d), func(d *op.Device) (*artifact.Artifact, error) { return loader.Load((*tensor.Device)(d), dir) })
	if err != nil {
		return nil, err
	}
	m, err := Compile(a, opts...)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return m, nil
}

// Define traces a module whose float32 weights are on d, and which takes a channel for
// each feature. The result can be compiled, or saved along with the options.
func Define(d *tensor.Device, module nn.Module, opts ...Option) (*artifact.Artifact, error) {
	c, err := newConfig(forNewModels(), opts)
	if err != nil {
		return nil, err
	}
	g, err := graph.Trace(module, graph.Input{Device: d, Channels: len(c.Features)})
	if err != nil {
		return nil, err
	}
	return &artifact.Artifact{Graph: g, Metadata: c.Metadata}, nil
}

// Configure returns a copy of a with the options laid over its settings, to be saved or quantized. A
// calibration that does not fit the result is left out.
func Configure(a *artifact.Artifact, opts ...Option) (*artifact.Artifact, error) {
	configured, _, err := configure(a, opts)
	return configured, err
}

func configure(a *artifact.Artifact, opts []Option) (*artifact.Artifact, config, error) {
	if a == nil {
		return nil, config{}, fault.New(fault.ErrArgument, "the artifact is nil")
	}
	if a.Metadata.Detector != nil {
		return nil, config{}, fault.New(fault.ErrArgument, "the model is a detector, which gives boxes and no classes for points: use detect.Load")
	}
	c, err := newConfig(a.Metadata, opts)
	if err := cmp.Or(err, a.Graph.Verify()); err != nil {
		return nil, c, err
	}
	configured := *a
	configured.Metadata = c.Metadata
	if err := dropStaleCalibration(&configured, a, c); err != nil {
		return nil, c, err
	}
	c.Metadata = configured.Metadata
	return &configured, c, nil
}

// Compile makes a model of a graph with one sparse input. To give a row for each point, its first output
// must be on the input's cells. The artifact or the options must give the voxel size and the features, or it is an [ErrUnrecorded].
//
// On a card that "auto" chose, what the card has no room or no kernels for, or fails at, runs on the CPU.
func Compile(a *artifact.Artifact, opts ...Option) (*Model, error) {
	configured, c, err := configure(a, opts)
	if err != nil {
		return nil, err
	}
	return compile(configured.Graph, c, a.Metadata.VoxelSize)
}

func compile(g *graph.Graph, c config, ownVoxel float64) (*Model, error) {
	device := (*ir.Handle)(g).Graph().Device()
	m, other, err := spare.Compile(device, c.precision == tensor.Int8, c.note, func(d *op.Device) (*Model, error) {
		m, flat, err := prepare(g, c, d)
		if err != nil {
			return nil, err
		}
		m.ownVoxel = ownVoxel
		return m, m.build(flat)
	})
	if other != nil {
		m.spare, other.OnCPU.budget = other, other.OnCPU.budget.SharedWith(m.budget)
	}
	return m, err
}

// prepare returns a model that lacks only its plan, and the graph for that.
func prepare(g *graph.Graph, c config, d *op.Device) (*Model, *graph.Graph, error) {
	m := &Model{
		settings: c.Metadata, vocabulary: codes.Vocabulary(c.Classes), keep: c.keep, confidence: c.confidence, note: c.note,
		input: g.Inputs()[0], precision: cmp.Or(c.precision, tensor.Float32), device: d,
	}
	if c.precision == 0 && c.Int8 != nil && !c.Int8OnRequest && d.HasIntegers() {
		m.precision = tensor.Int8
	}
	var errUnit, errChannels error
	m.unit, errUnit = c.Length()
	m.channels, errChannels = channels.Parse(c.Features)
	if err := cmp.Or(errUnit, errChannels, m.checkEnds(g), m.checkSettings()); err != nil {
		return nil, nil, err
	}
	flat, err := m.findOutputs((*ir.Handle)(g).Graph())
	if err != nil {
		return nil, nil, err
	}
	if m.classes = m.outputs[0].channels; c.classesOnly && m.notPerPoint == nil {
		m.keepClassesOnly()
	}
	m.relief = channels.NewRelief(m.channels, c.VoxelSides())
	m.geometry = geometryOf(flat, m.relief.Reach())
	m.budget = budget.New(c.maxMemory, flat)
	return m, (*graph.Graph)(ir.Wrap(flat)), m.checkRange()
}

func (m *Model) build(g *graph.Graph) (err error) {
	precision := graph.WithPrecision(m.precision)
	if m.precision == tensor.Int8 {
		precision = graph.WithInt8(m.settings.Int8)
	}
	opts := []graph.Option{precision, graph.OnDevice((*tensor.Device)(m.device))}
	if m.device.Queue() != nil && backend.DType(m.precision).Size() == 2 {
		opts = append(opts, graph.WithNarrowOutputs())
	}
	if m.plan, err = g.Compile(opts...); err != nil {
		return err
	}
	m.estimate(m.plan)
	if err := m.fitToCard(); err != nil {
		return err
	}
	if m.notLocal == nil && m.notPerPoint == nil && !m.clips && !m.anchored { // those need a frame's cells where they are
		m.split, m.mostInPiece = (*plan.Plan)(m.plan).Split(), 300_000
	}
	m.digest, err = m.digestOf(g)
	return err
}

func (m *Model) checkEnds(g *graph.Graph) error {
	if len(g.Inputs()) != 1 || m.input.Stride == [3]int{} {
		return fault.New(fault.ErrShape, "the network does not take exactly one sparse tensor, so it cannot be given a cloud; "+
			"package graph runs any graph")
	}
	switch out, classes := g.Outputs()[0], len(m.settings.Classes); {
	case out.Stride == [3]int{}:
		m.notPerPoint = errNotPerPoint("is dense, as after global pooling")
	case out.Stride != m.input.Stride:
		m.notPerPoint = errNotPerPoint(fmt.Sprintf("has stride %v where its input has %v", out.Stride, m.input.Stride))
	case classes > 0 && classes != out.Channels:
		return fault.New(fault.ErrShape, "the network has %d output channels, but there are %d classes", out.Channels, classes)
	}
	return nil
}

func errNotPerPoint(why string) error {
	return fault.Marked(fault.ErrShape, fault.New(ErrNotPerPoint, "the network's output %s; get its outputs as they are with Model.Tensors", why))
}

func (m *Model) checkSettings() error {
	var missing []string
	if m.settings.VoxelSize == 0 {
		missing = append(missing, "the voxel size with model.WithVoxelSize")
	}
	if len(m.channels) == 0 {
		missing = append(missing, fmt.Sprintf("its %d input channels with model.WithFeatures", m.input.Channels))
	}
	switch {
	case missing != nil:
		return fault.New(ErrUnrecorded, "the model does not record how it was fed; give %s, as it was trained, "+
			"and model.WithMinimumOrigin if training shifted each cloud to its corner", strings.Join(missing, " and "))
	case m.input.Channels != len(m.channels):
		return fault.New(ErrFeatures, "the network takes %d channels, but %s is %d; name those that it was trained on with model.WithFeatures",
			m.input.Channels, strings.Join(m.settings.Features, ","), len(m.channels))
	}
	return nil
}

// Metadata returns the settings in force: the options, else the model's own.
func (m *Model) Metadata() artifact.Metadata { return m.settings.Clone() }

// Precision returns the type that the model computes in.
func (m *Model) Precision() tensor.DType { return m.precision }
