package graph

import (
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/plan"
	"github.com/golattice/go-lattice/tensor"
)

// Option is a setting for [Graph.Compile].
type Option func(*config)

type config struct {
	narrowOutputs bool
	device        *op.Device
	precision     backend.DType
	int8          *Calibration
	// everyLayer keeps a node for each convolution, as calibrating needs.
	everyLayer bool
}

// OnDevice compiles for another device than the one the graph was traced on.
func OnDevice(d *tensor.Device) Option {
	return func(c *config) { c.device = (*op.Device)(d) }
}

// WithPrecision stores weights and intermediate features as another
// floating-point type. Sums are still kept in float32 or wider, and the plan's
// inputs and outputs keep the dtypes that were traced.
func WithPrecision(dtype tensor.DType) Option {
	return func(c *config) { c.precision, c.int8 = backend.DType(dtype), nil }
}

// WithNarrowOutputs leaves the outputs in the type of [WithPrecision], so that less has to leave a card.
func WithNarrowOutputs() Option {
	return func(c *config) { c.narrowOutputs = true }
}

// WithInt8 runs the calibrated layers in integer arithmetic, and keeps the features between them
// in 8 bits. A value outside its calibrated range is clipped to it. Other operators run in float32.
// The back ends "cpu" and "ref" have it. On "cpu", 3×3 layers of images stay in float32 where that is faster.
func WithInt8(calibration *Calibration) Option {
	return func(c *config) { c.precision, c.int8 = backend.Int8, calibration }
}

// Compile optimizes the graph and lays out its weights. The plan has its own
// copy of the weights of convolutions and linear layers, so the originals can be
// freed; other constants, such as biases, may be shared.
func (g *Graph) Compile(opts ...Option) (*Plan, error) {
	if err := g.Verify(); err != nil {
		return nil, err
	}
	flat := g.inner()
	c := config{device: flat.Device()}
	for _, opt := range opts {
		opt(&c)
	}
	if err := c.device.Check(); err != nil {
		return nil, err
	}
	passes := []pass{
		ir.Lower, numberLayers, moveTo(c.device),
		replacing(lowerNorm), replacing(fuse), ir.RemoveDead, replacing(takeShortcuts),
	}
	switch {
	case c.precision == backend.Int8:
		if err := c.checkInt8(); err != nil {
			return nil, err
		}
		passes = append(passes, computeIn(backend.Float32, false), computeInIntegers(c.int8))
	case c.precision.IsFloat():
		passes = append(passes, computeIn(c.precision, c.narrowOutputs))
	case c.precision != 0:
		return nil, fault.New(fault.ErrDType, "the precision must be floating point or int8, not %v", c.precision)
	}
	if !c.everyLayer {
		passes = append(passes, joinHeads)
	}
	flat, err := ir.Passes(flat, append(passes, replacing(prepareConstants), copySharedOutputs)...)
	if err != nil {
		return nil, err
	}
	return (*Plan)(plan.New(flat)), nil
}

func (c config) checkInt8() error {
	switch {
	case !c.device.HasIntegers():
		return fault.New(fault.ErrDType, "the back end %s has no int8 kernels: use float16 on it, or the back end cpu", c.device.Backend().Info().Name)
	case c.int8 == nil:
		return fault.New(ErrCalibration, "there is none: calibrate the network on typical inputs first")
	}
	return c.int8.Check()
}
