package bench

import (
	"cmp"
	"context"
	"slices"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/model/aerial"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/tensor"
)

func resUNet(width float64) preparer {
	return func(ctx context.Context, f *fixture) (job, error) {
		a, err := model.DefineResUNet42(f.device, width, model.WithVoxelSize(f.VoxelSize), model.WithFeatures(f.featureNames))
		if err == nil && f.Precision == tensor.Int8 {
			// The weights are random, and the cloud that is timed is the one to calibrate on, however small.
			const enoughVoxels = 1000
			a, err = model.Quantize(ctx, a, slices.Repeat([]*cloud.Cloud{f.cloud}, 1+enoughVoxels/max(f.voxels.Len(), 1))...)
		}
		if err != nil {
			return job{}, err
		}
		return f.frameJob(ctx, a)
	}
}

// builtIn is a frame of the model aerial, on its own voxels.
func builtIn(ctx context.Context, f *fixture) (job, error) {
	a, err := aerial.Load(f.device)
	if err != nil {
		return job{}, err
	}
	return f.frameJob(ctx, a)
}

// frameJob goes from the points of the cloud, whatever kind it is, to their rows.
func (f *fixture) frameJob(ctx context.Context, a *artifact.Artifact) (job, error) {
	m, err := model.Compile(a, model.WithPrecision(f.Precision), model.WithoutChecks())
	if err != nil {
		return job{}, err
	}
	flop, err := m.FLOP(ctx, f.cloud)
	var result model.Result
	return job{run: func(out *output) error {
		err := m.PredictInto(ctx, &result, f.cloud)
		out.addFloats(result.Features...)
		return err
	}, work: work{flop: flop, integer: f.Precision == tensor.Int8}}, err
}

// backbone is the detection network, from voxels to all of its stages, maps included.
func backbone(ctx context.Context, f *fixture) (job, error) {
	b := nn.NewBuilder(f.device, 21)
	g, err := graph.Trace(b.SparseResNet21D(4), graph.Input{Device: f.device, Channels: 4})
	if err := cmp.Or(b.Err(), err); err != nil {
		return job{}, err
	}
	return f.planJob(ctx, g, f.voxels, true)
}
