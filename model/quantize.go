package model

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/tensor"
)

// Quantize returns a copy of a that runs in int8, for [Compile] or to be saved. It calibrates on the
// clouds, which should be like those that the model will meet: on all of each, or on patches of one that is
// large. Fewer than 1,000 points or 100 voxels are a [graph.ErrCalibration]. The larger weights are stored in 8 bits.
func Quantize(ctx context.Context, a *artifact.Artifact, clouds ...*cloud.Cloud) (*artifact.Artifact, error) {
	chunks := make([]cloud.Chunks, len(clouds))
	for i, c := range clouds {
		chunks[i] = c.Chunks()
	}
	return QuantizeChunks(ctx, a, chunks)
}

// QuantizeChunks is [Quantize] for clouds of any size, after [Configure].
func QuantizeChunks(ctx context.Context, a *artifact.Artifact, clouds []cloud.Chunks, opts ...Option) (*artifact.Artifact, error) {
	quantized, _, err := quantize(ctx, a, clouds, opts, false)
	return quantized, err
}

// CompileFor is [Compile] for a run over the given clouds. If int8 is asked for, and the model has no
// calibration that fits, it is calibrated on a sample of them all. A cloud that cannot be used is passed over,
// to fail when its turn comes.
func CompileFor(ctx context.Context, a *artifact.Artifact, clouds []cloud.Chunks, opts ...Option) (*Model, error) {
	configured, c, err := configure(a, opts)
	if err != nil {
		return nil, err
	}
	if c.precision == tensor.Int8 && c.Int8 == nil {
		var s *sample
		quiet := append(slices.Clone(opts), WithNotes(func(string) {})) // each cloud's notes come with its result
		if configured, s, err = quantize(ctx, a, clouds, quiet, true); err != nil {
			return nil, err
		}
		c.Metadata = configured.Metadata
		c.note(fmt.Sprintf("the model has no int8 calibration, so it was calibrated on %d points from %d of the clouds; "+
			"model.Quantize stores one", s.points, s.clouds))
	}
	return compile(configured.Graph, c, a.Metadata.VoxelSize)
}

func quantize(ctx context.Context, a *artifact.Artifact, clouds []cloud.Chunks, opts []Option, lenient bool) (*artifact.Artifact, *sample, error) {
	result, c, err := configure(a, opts)
	if err != nil {
		return nil, nil, err
	}
	packed, err := ir.PackWeights((*ir.Handle)(a.Graph).Graph())
	if err != nil {
		return nil, nil, err
	}
	result.Graph = (*graph.Graph)(ir.Wrap(packed))
	m, flat, err := prepare(result.Graph, c, packed.Device())
	if err != nil {
		return nil, nil, err
	}
	m.ownVoxel = a.Metadata.VoxelSize
	s, err := m.newSample(flat)
	if err == nil {
		err = s.observeAll(ctx, clouds, lenient)
	}
	if err != nil {
		return nil, nil, err
	}
	settings := &result.Metadata
	var errFingerprint error
	settings.Int8, err = s.calibrator.Calibration()
	settings.Int8For, errFingerprint = result.Fingerprint()
	settings.Int8OnRequest = false
	if err := cmp.Or(err, errFingerprint); err != nil {
		return nil, nil, err
	}
	return result, s, nil
}

// dropStaleCalibration removes that of a, a configured copy of the original, if it was made for other
// weights, voxels or features.
func dropStaleCalibration(a, original *artifact.Artifact, c config) (err error) {
	settings := &a.Metadata
	if settings.Int8 == nil {
		settings.Int8For, settings.Int8OnRequest = "", false
		return nil
	}
	if settings.Int8For == "" {
		if settings.Int8For, err = original.Fingerprint(); err != nil {
			return err
		}
	}
	now, err := a.Fingerprint()
	if err != nil || now == settings.Int8For {
		return err
	}
	if !settings.Int8OnRequest || c.precision == tensor.Int8 {
		c.note("the model was calibrated for int8 with other weights, voxels or features, so that calibration is not used")
	}
	settings.Int8, settings.Int8For, settings.Int8OnRequest = nil, "", false
	return nil
}
