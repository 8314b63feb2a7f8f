package model_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/conv"
	"github.com/golattice/go-lattice/feature"
	"github.com/golattice/go-lattice/graph"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/tensor"
)

// threeOutputs gives the positive part of the intensity, twice the intensity, and its greatest nearby or of all.
func threeOutputs(d *tensor.Device, global bool) *artifact.Artifact {
	type sparse = *lattice.Tensor
	var forward any = func(x sparse) (sparse, sparse, sparse, error) {
		return kit.Must(feature.ReLU(x)), kit.Must(lattice.Add(x, x)), kit.Must(conv.MaxPool(x, kmap.Cube(2).WithStride(2))), nil
	}
	if global {
		forward = func(x sparse) (sparse, *tensor.Tensor, *tensor.Tensor, error) {
			return kit.Must(feature.ReLU(x)), kit.Must(lattice.Add(x, x)).Features(), kit.Must(conv.GlobalMaxPool(x)), nil
		}
	}
	return &artifact.Artifact{
		Graph:    kit.Must(graph.Trace(forward, graph.Input{Device: d, Channels: 1})),
		Metadata: artifact.Metadata{VoxelSize: 1, Features: []string{"intensity"}},
	}
}

func TestLaterOutputsAreDelivered(t *testing.T) {
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		m := kit.Must(model.Compile(threeOutputs(d, false)))
		c := &cloud.Cloud{Points: [][3]float64{{-2, 0, 0}, {-1, 1, 0}, {7, 0, 0}}, Attributes: []cloud.Attribute{cloud.NewAttribute("intensity", []float32{-1, 3, 5})}}
		want := []model.Output{{Name: "output_1", Channels: 1, Features: []float32{-2, 6, 10}}, {Name: "output_2", Channels: 1, Features: []float32{3, 3, 5}}}
		r := kit.Must(m.Predict(t.Context(), c))
		assert.Equal(t, []float32{0, 3, 5}, r.Features)
		assert.Equal(t, want, r.Others)

		result := kit.Must(m.PredictTiled(t.Context(), c.Chunks(), model.TileOptions{Side: 2}))
		defer result.Close()
		assert.Equal(t, 2, result.Tiles)
		parts := 0
		require.NoError(t, result.Each(func(_ *cloud.Cloud, r *model.Result) error {
			assert.Equal(t, want, r.Others)
			parts++
			return nil
		}))
		assert.Equal(t, 1, parts)

		pooled := kit.Must(kit.Must(model.Compile(threeOutputs(d, true))).Predict(t.Context(), c))
		assert.Equal(t, []model.Output{want[0], {Name: "output_2", Channels: 1, Features: []float32{5}, Global: true}}, pooled.Others)
	})
}
