// Package detect finds objects in LiDAR scans, and gives each a [Box].
//
// A detector is a stored model, which [FromOpenPCDet] makes of a config and a checkpoint. It crops a cloud
// to its range and voxelizes it, just as in training. Its network ends in heads, which see the scene from above
// and score each pixel. A pixel that scores well enough becomes a box. Many describe one object, so suppression
// then drops each box that overlaps a better one.
//
// A detector expects the sensor that it was trained with. For another, give [WithSensorPose] and
// [WithIntensityScale]. A sweep is one turn of the sensor. Some detectors take several at once: see [Stream].
package detect

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/backend/detection"
	"github.com/golattice/go-lattice/internal/budget"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/openpcdet"
	"github.com/golattice/go-lattice/internal/spare"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/tensor"
)

// ErrMisfit marks a cloud that is plainly not what the detector was trained on. The message names the
// [Option] that it needs. Test for it with [errors.Is].
var ErrMisfit = errors.New("the cloud does not fit the detector")

// Detector is a compiled detector. Any number of goroutines can use one at once.
type Detector struct {
	config
	sensor cloud.Pose // takes a cloud's points to the frame of training
	grid   *detection.Grid
	heads  []head

	device  *op.Device
	outputs []graph.Output
	plan    *graph.Plan
	budget  budget.Budget
	digest  string // of all that decides a result
	spare   *spare.Spare[*Detector]
}

// FromOpenPCDet builds the detector that a config describes, with the weights of a checkpoint. The result
// can be compiled, or saved along with the options. An option of the config that is not implemented is
// an [artifact.ErrUnsupported].
func FromOpenPCDet(d *tensor.Device, config, checkpoint string, opts ...Option) (*artifact.Artifact, error) {
	c, err := openpcdet.ReadConfig(config)
	if err != nil {
		return nil, err
	}
	network, err := c.Build(d, 0)
	if err != nil {
		return nil, err
	}
	if err := network.Load(checkpoint); err != nil {
		return nil, err
	}
	a, err := network.Artifact()
	if err != nil {
		return nil, err
	}
	return Configure(a, opts...)
}

// Load is [artifact.Load], compiled.
func Load(d *tensor.Device, dir string, opts ...Option) (*Detector, error) {
	a, err := spare.Load((*op.Device)(d), func(d *op.Device) (*artifact.Artifact, error) { return artifact.Load((*tensor.Device)(d), dir) })
	if err != nil {
		return nil, err
	}
	detector, err := Compile(a, opts...)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return detector, nil
}

// Compile makes a detector of a model that is one. On a card that "auto" chose, what the card has no room or
// no kernels for, or fails at, runs on the CPU.
func Compile(a *artifact.Artifact, opts ...Option) (*Detector, error) {
	prepared, err := prepare(a, opts)
	if err != nil {
		return nil, err
	}
	d, other, err := spare.Compile(prepared.device, prepared.precision == tensor.Int8, prepared.note, func(device *op.Device) (*Detector, error) {
		d := *prepared // so the two share a budget
		d.device = device
		return &d, d.compile(a)
	})
	if err != nil {
		return nil, err
	}
	d.spare = other
	return d, nil
}

func (d *Detector) compile(a *artifact.Artifact) error {
	precision, calibration, err := d.choosePrecision(a)
	if err != nil {
		return err
	}
	if d.plan, err = a.Graph.Compile(precision, graph.OnDevice(d.Device())); err != nil {
		return err
	}
	d.digest, err = (*ir.Handle)(a.Graph).Graph().Digest(d.settings, d.device.Precision(backend.DType(d.precision)), calibration)
	return err
}

// prepare returns a detector that lacks only its plan.
func prepare(a *artifact.Artifact, opts []Option) (*Detector, error) {
	c, err := newConfig(a, opts)
	if err != nil {
		return nil, err
	}
	g, p := (*ir.Handle)(a.Graph).Graph(), c.settings.Sensor.Pose
	d := &Detector{
		config: c, sensor: cloud.NewPose(p[0], p[1], p[2], p[3], p[4], p[5]), grid: gridOf(&c.settings.Input),
		device: g.Device(), outputs: a.Graph.Outputs(), budget: budget.New(c.maxMemory, g),
	}
	for i := range c.settings.Heads {
		h, err := d.findHead(i)
		if err != nil {
			return nil, err
		}
		d.heads = append(d.heads, h)
	}
	return d, nil
}

// choosePrecision also returns the calibration that is used, if one is.
func (d *Detector) choosePrecision(a *artifact.Artifact) (graph.Option, *graph.Calibration, error) {
	calibration, err := calibrationOf(a)
	if d.precision == 0 && calibration != nil && !a.Metadata.Int8OnRequest && d.device.HasIntegers() {
		d.precision = tensor.Int8
	}
	if d.precision != tensor.Int8 {
		d.precision = cmp.Or(d.precision, tensor.Float32)
		return graph.WithPrecision(d.precision), nil, err
	}
	return graph.WithInt8(calibration), calibration, err
}

// Device returns the one that the detector runs on, unless the CPU takes over: see [Result].
func (d *Detector) Device() *tensor.Device { return (*tensor.Device)(d.device) }

// Precision returns the type that the detector computes in.
func (d *Detector) Precision() tensor.DType { return d.precision }

// Receipt returns the one for what d makes of an input, whose digest is from cloud.Digest.
func (d *Detector) Receipt(input, settings string) model.Receipt {
	return model.NewReceipt(input, d.digest, settings)
}

// Summary returns the settings in force: the options, else the detector's own.
func (d *Detector) Summary() Summary { return d.summary() }
