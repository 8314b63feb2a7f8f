package bench

import (
	"cmp"
	"context"

	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/voxel"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/tensor"
	"github.com/golattice/go-lattice/train"
)

// Training is in float32, whatever the precision of the other cases.

// given is a loss whose gradient is known beforehand.
type given struct{ gradient *tensor.Tensor }

func (g given) Evaluate([]graph.Value) (float64, []*tensor.Tensor, error) {
	own, err := op.Apply(op.Cast{To: (*op.Value)(g.gradient).Type().DType}, (*op.Value)(g.gradient))
	return 0, []*tensor.Tensor{(*tensor.Tensor)(own)}, err
}

func trainLayer(channels int) preparer {
	return func(ctx context.Context, shared *fixture) (job, error) {
		f := *shared
		f.Precision = tensor.Float32
		g, x, err := submanifold.trace(&f, channels)
		if err != nil {
			return job{}, err
		}
		forward, err := f.planJob(ctx, g, x, false)
		dy, errGradient := f.noise(0.5, f.voxels.Len(), channels)
		return job{run: func(out *output) error {
			gradients, err := train.Differentiate(ctx, g, given{dy}, x)
			if err != nil {
				return err
			}
			out.add(gradients.Inputs[0])
			for _, w := range gradients.Weights { // there is one
				out.add(w)
			}
			gradients.Free()
			return nil
		}, work: work{flop: 3 * forward.flop, bytes: 3 * forward.bytes}}, cmp.Or(err, errGradient)
	}
}

// trainNetwork takes a label for each point, and each output channel for a class.
func trainNetwork(width float64) preparer {
	return func(ctx context.Context, f *fixture) (job, error) {
		a, err := model.DefineResUNet42(f.device, width, model.WithVoxelSize(f.VoxelSize), model.WithFeatures(f.featureNames))
		if err != nil {
			return job{}, err
		}
		m, errModel := model.Compile(a)
		trainer, errTrainer := train.New(a.Graph, train.Config{ClipNorm: 1})
		if err := cmp.Or(errModel, errTrainer); err != nil {
			return job{}, err
		}
		loss := train.CrossEntropy{Labels: make([]int32, len(f.cloud.Points))}
		for i := range loss.Labels {
			loss.Labels[i] = int32(i / 64 % a.Graph.Outputs()[0].Channels)
		}
		// Batch statistics of a few rows magnify rounding without bound. Such a loss need only be finite.
		const coarsestStride, fewRows = 16, 8
		coarsest, _, err := lattice.Voxelize(f.xyz, f.features, lattice.Cubes(coarsestStride*f.VoxelSize))
		if err != nil {
			return job{}, err
		}
		steady := coarsest.Len() > fewRows
		flop, err := m.FLOP(ctx, f.cloud)
		return job{run: func(out *output) error {
			x, points, err := lattice.Voxelize(f.xyz, f.features, lattice.Cubes(f.VoxelSize))
			if err != nil {
				return err
			}
			defer (*voxel.Points)(points).Free()
			defer x.Free()
			loss.RowsOnDevice = points.Rows()
			value, err := trainer.Step(ctx, loss, x)
			if steady {
				out.addFloats(float32(value))
			}
			return err
		}, work: work{flop: 3 * flop}}, err
	}
}
