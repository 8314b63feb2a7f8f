package model_test

import (
	"bytes"
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/bev"
	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/conv"
	"github.com/golattice/go-lattice/dense"
	"github.com/golattice/go-lattice/feature"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/tensorfile"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/tensor"
)

func defined(d *tensor.Device, forward any, names ...string) *artifact.Artifact {
	return &artifact.Artifact{
		Graph:    kit.Must(kit.Must(graph.Trace(forward, graph.Input{Device: d, Channels: 1})).WithOutputNames(names...)),
		Metadata: artifact.Metadata{VoxelSize: 1, Features: []string{"intensity"}, ExactCells: true},
	}
}

func threePoints(x, y float64) *cloud.Cloud {
	return &cloud.Cloud{
		Points:     [][3]float64{{x - 2, y, 0}, {x - 1, y + 1, 0}, {x + 3, y, 1}},
		Attributes: []cloud.Attribute{cloud.NewAttribute("intensity", []float32{-1, 3, 5})},
	}
}

func TestTensorsAreOnTheWorldsGridAtAnyStride(t *testing.T) {
	t.Parallel()
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		m := kit.Must(model.Compile(defined(d, func(x *lattice.Tensor) (coarse, bright *lattice.Tensor, best *tensor.Tensor, _ error) {
			_, best, err := dense.TopK(kit.Must(dense.Reshape(x.Features(), 1, -1)), 2)
			return kit.Must(conv.SumPool(x, kmap.Cube(2).WithStride(2))), kit.Must(lattice.TopK(x, x.Features(), 1)), best, err
		}, "coarse", "bright", "best")))
		for _, at := range [][2]int64{{0, 0}, {-770_000, 62_770_000}} {
			x, y := at[0], at[1]
			c := threePoints(float64(x), float64(y))
			assert.Equal(t, []model.Tensor{
				{Name: "coarse", Shape: []int{2, 1}, Floats: []float32{2, 5}, Stride: [3]int{2, 2, 2}, Cells: [][4]int64{{0, x/2 - 1, y / 2, 0}, {0, x/2 + 1, y / 2, 0}}},
				{Name: "bright", Shape: []int{1, 1}, Floats: []float32{5}, Stride: [3]int{1, 1, 1}, Cells: [][4]int64{{0, x + 3, y, 1}}},
				{Name: "best", Shape: []int{1, 2}, Integers: []int64{2, 1}},
			}, kit.Must(m.Tensors(t.Context(), c.Chunks())).Outputs)
			require.ErrorIs(t, kit.Err(m.Predict(t.Context(), c)), model.ErrNotPerPoint)
		}
	})
}

func TestANetworkThatReadsWhereCellsLieGetsThemUnmoved(t *testing.T) {
	t.Parallel()
	d := kit.CPU()
	crop := func(x *lattice.Tensor) (*lattice.Tensor, error) {
		return lattice.Reindex(kit.Must(lattice.Crop(x, [3]int{-1, 0, 0}, [3]int{3, 9, 9})), x, 0)
	}
	m := kit.Must(model.Compile(defined(d, crop, "inside")))
	assert.Equal(t, []float32{0, 3, 0}, kit.Must(m.Predict(t.Context(), threePoints(0, 0))).Features)
	require.ErrorContains(t, kit.Err(m.Predict(t.Context(), threePoints(0, 2e7))), "model.WithOrigin")

	above := defined(d, func(x *lattice.Tensor) (*tensor.Tensor, error) {
		return bev.Image(kit.Must(conv.SumPool(x, kmap.Cube(2).WithStride(2), conv.Clipped())), bev.View{Size: [3]int{3, 1, 0}})
	}, "image")
	require.ErrorContains(t, kit.Err(kit.Must(model.Compile(above)).Tensors(t.Context(), threePoints(0, 0).Chunks())), "model.WithRange")
	m = kit.Must(model.Compile(above, model.WithRange([3]float64{-2, 0, 0}, [3]float64{4, 2, 2})))
	got := kit.Must(m.Tensors(t.Context(), threePoints(0, 0).Chunks()))
	assert.Equal(t, []model.Tensor{{Name: "image", Shape: []int{1, 1, 3, 1}, Floats: []float32{2, 0, 5}}}, got.Outputs)
	assert.Equal(t, [3]float64{-2, 0, 0}, got.Corner)
}

func TestPruningByAMaskAndARowWiseFunctionCanBeTiled(t *testing.T) {
	t.Parallel()
	d, dir := kit.CPU(), t.TempDir()
	double := &graph.Function{Name: "double", RowWise: true, Forward: func(_ context.Context, in []graph.Value) ([]graph.Value, error) {
		y, err := feature.MulScalar(in[0].(*lattice.Tensor), 2)
		return []graph.Value{y}, err
	}}
	kit.Must(defined(d, func(x *lattice.Tensor) (*lattice.Tensor, error) {
		bright := kit.Must(lattice.Where(x, kit.Must(feature.Above(x.Features(), 0.5))))
		sums := kit.Must(conv.SumPool(bright, kmap.Cube(3).WithPadding(1), conv.Onto(x)))
		return kit.Must(double.Call(sums))[0].(*lattice.Tensor), nil
	}, "y").Save(dir))
	m, c := kit.Must(model.Load(d, dir, model.WithFunctions(double), model.WithVoxelSize(0.1))), street()
	want := kit.Must(m.Predict(t.Context(), c)).Features
	require.Positive(t, slices.Max(want))

	tiled := kit.Must(m.PredictTiled(t.Context(), c.Chunks(), model.TileOptions{Side: 1}))
	defer tiled.Close()
	var got []float32
	require.NoError(t, tiled.Each(func(_ *cloud.Cloud, r *model.Result) error {
		got = append(got, r.Features...)
		return nil
	}))
	assert.Greater(t, tiled.Tiles, 4)
	assert.Equal(t, want, got)
}

func TestAGraphOfVersion1GivesWhatItGave(t *testing.T) {
	t.Parallel()
	want := kit.Must(tensorfile.Open(kit.Testdata("graph_v1/expected.safetensors")))
	defer want.Close()
	var file bytes.Buffer
	m := kit.Must(model.Load(kit.CPU(), kit.Testdata("graph_v1")))
	require.NoError(t, kit.Must(m.Tensors(t.Context(), street().Chunks())).WriteSafetensors(&file))
	got := kit.Must(tensorfile.ParseSafetensors("got", file.Bytes()))
	require.Len(t, got.Tensors, len(want.Tensors))
	for i, w := range want.Tensors {
		g := got.Tensors[i]
		require.Equal(t, []any{w.Name, w.DType, w.Shape}, []any{g.Name, g.DType, g.Shape})
		if w.DType.IsFloat() {
			kit.RequireClose(t, kit.Must(w.Floats()), kit.Must(g.Floats()), 1e-5)
		} else {
			assert.Equal(t, kit.Must(w.Bytes()), kit.Must(g.Bytes()), w.Name)
		}
	}
}
