package detect

import (
	"cmp"
	"context"
	"iter"
	"math/bits"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/tensor"
)

const (
	// Below this a calibration would clip what ordinary scans give.
	leastVoxels = 1000
	// Of the sweeps after twice this many, a calibration looks at this many each time that their number doubles.
	sweepsInOctave = 16
)

// Quantize returns a copy of a that runs in int8, for [Compile] or to be saved. It calibrates on the sweeps,
// which should be like those that the detector will meet: on the first 32, and on ever fewer of the rest.
// Fewer than 1,000 voxels in all are a [graph.ErrCalibration]. The larger weights are stored in 8 bits.
func Quantize(ctx context.Context, a *artifact.Artifact, sweeps iter.Seq2[Sweep, error], opts ...Option) (*artifact.Artifact, error) {
	result, err := Configure(a, opts...)
	if err != nil {
		return nil, err
	}
	packed, err := ir.PackWeights((*ir.Handle)(a.Graph).Graph())
	if err != nil {
		return nil, err
	}
	result.Graph = (*graph.Graph)(ir.Wrap(packed))
	d, err := prepare(result, opts)
	if err != nil {
		return nil, err
	}
	settings := &result.Metadata
	if settings.Int8, err = d.calibrate(ctx, result.Graph, sweeps); err != nil {
		return nil, err
	}
	settings.Int8OnRequest = false
	settings.Int8For, err = result.Fingerprint()
	return result, err
}

func (d *Detector) calibrate(ctx context.Context, g *graph.Graph, sweeps iter.Seq2[Sweep, error]) (_ *graph.Calibration, err error) {
	if d.plan, err = g.Compile(); err != nil { // for its estimate of memory
		return nil, err
	}
	calibrator, err := graph.NewCalibrator(g)
	if err != nil {
		return nil, err
	}
	stream, index, voxels := d.NewStream(), -1, 0
	for sweep, err := range sweeps {
		if err != nil {
			return nil, err
		}
		stream.fits = stream.fits && sweep.Pose != nil // lone sweeps may be of any sensor
		f, err := stream.frame(ctx, sweep)
		if err != nil {
			return nil, err
		}
		index++
		if gap := 1 << bits.Len(uint(index/(2*sweepsInOctave))); index%gap != 0 {
			continue
		}
		r := f.on(d)
		if err := r.withInputs(ctx, func(inputs []graph.Value) error { return calibrator.Observe(ctx, inputs...) }); err != nil {
			return nil, err
		}
		voxels += r.Voxels
	}
	if voxels < leastVoxels {
		tooFew := fault.New(graph.ErrCalibration, "%d voxels in range are too few to calibrate on: it takes at least %d", voxels, leastVoxels)
		return nil, cmp.Or(stream.Misfit(), tooFew)
	}
	return calibrator.Calibration()
}

// CompileFor is [Compile] for a run over the given sweeps. If int8 is asked for, and the detector has no
// calibration that fits, it is calibrated on them, and calibrated is true.
func CompileFor(ctx context.Context, a *artifact.Artifact, sweeps iter.Seq2[Sweep, error], opts ...Option) (d *Detector, calibrated bool, err error) {
	c, err := newConfig(a, opts)
	if err != nil {
		return nil, false, err
	}
	stored, err := calibrationOf(a)
	if calibrated = err == nil && stored == nil && c.precision == tensor.Int8; calibrated {
		a, err = Quantize(ctx, a, sweeps, opts...)
	}
	if err != nil {
		return nil, false, err
	}
	d, err = Compile(a, opts...)
	return d, calibrated, err
}

// calibrationOf returns nil if a has none, or one that was made for other weights.
func calibrationOf(a *artifact.Artifact) (*graph.Calibration, error) {
	m := a.Metadata
	if m.Int8 == nil || m.Int8For == "" {
		return m.Int8, nil
	}
	now, err := a.Fingerprint()
	if err != nil || now != m.Int8For {
		return nil, err
	}
	return m.Int8, nil
}
