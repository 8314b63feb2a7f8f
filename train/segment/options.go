package segment

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/sysmem"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/tensor"
)

// Options describes a run. Start from [Defaults].
type Options struct {
	// Metadata gives the unit, the voxel size and the features. With no classes, they are [ClassesOf] the
	// clouds. With no origin that is 0, but on an axis that is a feature and lies too far out for float32, it is
	// the middle of the first cloud. It cannot have a range.
	Metadata artifact.Metadata `json:"metadata"`
	// Channels has those of each level of an nn.Builder.SegmentationUNet, or of a SlicedUNet if the voxels are flat.
	Channels []int `json:"channels"`
	// Network, if it is set, is trained in place of that. It takes the features on the run's
	// device, and gives a score for each class on the same cells.
	Network *graph.Graph `json:"-"`
	// From, if it is set, is a model on the run's device to start from. [FineTuning] sets it.
	From *artifact.Artifact `json:"-"`

	Steps int    `json:"steps"`
	Seed  uint64 `json:"seed"`
	// A batch has Batch crops, each a square of side Crop in x and y, in the model's unit. With a Crop
	// of 0 it is from 96 to 1,280 voxels, so as to hold about 8,000 points.
	Batch        int          `json:"batch"`
	Crop         float64      `json:"crop"`
	Augmentation Augmentation `json:"augmentation"`
	// Simulate is the share of the crops that come from simulated airborne surveys, which have the codes of LAS.
	Simulate float64 `json:"simulate"`

	// LearningRate is the peak of a one-cycle schedule for AdamW.
	LearningRate float64 `json:"learning_rate"`
	WeightDecay  float64 `json:"weight_decay"`
	// Settle is the share of the steps, at the end, in which batch norm uses its stored statistics.
	Settle float64 `json:"settle"`
	// Balance weights each class by its rarity to this power: 0 for equal points, 1 for equal classes.
	Balance float64 `json:"balance"`
	// Precision is that of train.Config. The model is float32 with any of them.
	Precision tensor.DType `json:"-"`

	// The model is scored on Validation, and on the share Holdout of the training clouds, which are then not
	// trained on. If that rounds to none, it is the share of each cloud's labelled points that have the greatest x.
	Validation []*cloud.Cloud `json:"-"`
	Holdout    float64        `json:"holdout"`

	// Checkpoint, if it is not empty, is a file that is written every CheckpointEvery steps, at
	// the end, and when the context is cancelled or memory runs out.
	Checkpoint      string `json:"-"`
	CheckpointEvery int    `json:"-"`
	// Resume goes on from the checkpoint, which must exist, and be of the same options and clouds. Without
	// it, a checkpoint of an unfinished run is an error.
	Resume bool `json:"-"`
	// Progress, if it is set, is called after each step.
	Progress func(*History) `json:"-"`
	// Note, if it is set, is told what had to be assumed about a cloud, and if there is nothing to validate on.
	Note func(string) `json:"-"`
	// MaxMemory limits the bytes that the run takes beside any clouds that the caller holds. By default that is what the process has
	// available. A run that needs more is a tensor.ErrNoMemory at its start.
	MaxMemory int64 `json:"-"`
}

// Defaults returns options that suit airborne surveys.
func Defaults() Options {
	return Options{
		Metadata: artifact.Metadata{VoxelSize: 0.2, Features: []string{"one", "offset_x", "offset_y", "offset_z", "last_return", "only_return"}},
		Channels: []int{16, 24, 32, 32, 32, 32, 32},
		Steps:    2000, Batch: 5, LearningRate: 0.01, WeightDecay: 0.2, Balance: 0.25, Holdout: 0.1, CheckpointEvery: 100,
		Augmentation: Augmentation{Turn: true, Scale: 0.25, Stretch: 1.5, Tilt: 0.15, Thin: 0.8, Noise: 0.05, HideReturns: 0.08},
	}
}

// Check reports the first option that makes no sense.
func (o *Options) Check() error {
	const mostSteps, mostCrops = 100_000_000, 4096
	a := o.Augmentation
	for _, c := range []struct {
		name            string
		value, from, to float64
	}{
		{"steps", float64(o.Steps), 1, mostSteps}, {"batch", float64(o.Batch), 1, mostCrops}, {"crop", o.Crop, 0, math.MaxFloat32},
		{"voxel size", o.Metadata.VoxelSize, math.SmallestNonzeroFloat32, math.MaxFloat32}, {"number of features", float64(len(o.Metadata.Features)), 1, 1024},
		{"learning rate", o.LearningRate, math.SmallestNonzeroFloat32, math.MaxFloat32}, {"weight decay", o.WeightDecay, 0, 100},
		{"balance", o.Balance, 0, 1}, {"holdout", o.Holdout, 0, 0.9}, {"checkpoint interval", float64(o.CheckpointEvery), 1, mostSteps},
		{"scale", a.Scale, 0, 10}, {"stretch", a.Stretch, 0, 10}, {"tilt", a.Tilt, 0, 10}, {"thin", a.Thin, 0, 0.999}, {"noise", a.Noise, 0, 10}, {"hide returns", a.HideReturns, 0, 1},
		{"settle", o.Settle, 0, 1}, {"bend", a.Bend, 0, 10}, {"flaws", a.Flaws, 0, 1}, {"simulate", o.Simulate, 0, 0.99},
	} {
		if !(c.value >= c.from && c.value <= c.to) {
			return fault.New(fault.ErrArgument, "%s %g: it must be from %.3g to %.3g", c.name, c.value, c.from, c.to)
		}
	}
	if o.Metadata.Range != nil {
		return fault.New(fault.ErrArgument, "crops are moved and turned, so the model cannot have a range")
	}
	return o.Metadata.Check()
}

// heightShift returns how many voxels a crop may be raised by. That is only one if the network is
// told its height above the lowest point.
func (o *Options) heightShift() float64 {
	if o.Metadata.FromMinimum && channels.Coordinates(o.Metadata.Features)[2] {
		return 1
	}
	return 64
}

// room returns the bytes that the run may take.
func (o *Options) room() int64 { return cmp.Or(o.MaxMemory, sysmem.Room(sysmem.Limit(), 0)) }

// complete fills in what depends on the clouds or on other options.
func (o *Options) complete(ctx context.Context, surveys []Survey) (err error) {
	if !slices.ContainsFunc(surveys, func(s Survey) bool { return !s.HeldOut }) {
		return fault.New(fault.ErrArgument, "there are no clouds to train on")
	}
	o.Metadata = o.Metadata.Clone()
	m := &o.Metadata
	m.Unit = cmp.Or(m.Unit, "m")
	m.ExactCells = true
	m.Int8, m.Int8For, m.Int8OnRequest = nil, "", false // it would be for other weights
	m.Airborne = false                                  // it is for whatever it is trained on
	if o.Network != nil || o.From != nil {
		o.Channels = nil
	}
	if len(m.Classes) == 0 {
		m.Classes, err = classesOf(ctx, surveys, o.room())
	}
	return err
}

// build makes the network, unless one is given.
func (o *Options) build(d *tensor.Device) (err error) {
	m := &o.Metadata
	switch {
	case o.Network != nil:
		return nil
	case o.From != nil:
		o.Network, err = withClasses(o.From, m.Classes)
		return err
	}
	b, sides := nn.NewBuilder(d, o.Seed), m.VoxelSides()
	var network nn.Sequential
	if stacked := int(math.Round(sides[0] / sides[2])); stacked > 1 {
		network = b.SlicedUNet(len(m.Features), max(len(m.Classes), 1), stacked, o.Channels...)
	} else {
		network = b.SegmentationUNet(len(m.Features), max(len(m.Classes), 1), o.Channels...)
	}
	if err = b.Err(); err == nil {
		o.Network, err = graph.Trace(network, graph.Input{Device: d, Channels: len(o.Metadata.Features)})
	}
	return err
}
