package artifact_test

import (
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/conv"
	"github.com/golattice/go-lattice/feature"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/conformance"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/precision"
	"github.com/golattice/go-lattice/tensor"
)

type sparse = *lattice.Tensor

var halve = kmap.Cube(2).WithStride(2)

// results returns the cells and values of every output.
func results(t *testing.T, g *graph.Graph, inputs ...graph.Value) (all []any) {
	for _, v := range kit.Must(kit.Must(g.Compile()).RunAll(t.Context(), inputs...)) {
		if x, ok := v.(sparse); ok {
			all, v = append(all, kit.CellsOf(kit.Must(x.Coords())), x.Stride()), x.Features()
		}
		all = append(all, v.String(), kit.Must(tensor.Values[float32](v.(*tensor.Tensor))))
	}
	return all
}

func reloaded(t *testing.T, g *graph.Graph) *artifact.Artifact {
	dir := filepath.Join(t.TempDir(), "new", "model")
	require.NoError(t, kit.Err((&artifact.Artifact{Graph: g}).Save(dir)))
	return kit.Must(artifact.Load(g.Inputs()[0].Device, dir))
}

func requireRoundTrip(t *testing.T, c conformance.Case) {
	d := kit.CPU()
	a := kit.Must(artifact.Load(d, c.Dir))
	again := reloaded(t, a.Graph)
	require.Equal(t, a.Graph.Outputs(), again.Graph.Outputs())
	require.Equal(t, results(t, a.Graph, kit.Must(c.Inputs(a, d))...), results(t, again.Graph, kit.Must(c.Inputs(again, d))...), c.Name)
}

func TestEveryCaseIsSavedAndLoadedToTheSameBits(t *testing.T) {
	for _, c := range kit.Must(conformance.ReadSet(kit.Testdata("conformance"))) {
		requireRoundTrip(t, c)
	}
}

func TestTracedModulesAreSavedAndLoadedToTheSameBits(t *testing.T) {
	r := kit.Seeded(1)
	host := r.Sparse(r.Cells(60, 2), 3)
	for _, d := range []*tensor.Device{kit.Ref(), kit.CPU()} {
		b := nn.NewBuilder(d, 1)
		quantized := func(s tensor.Scheme, normalize float64) nn.Module {
			return &nn.SubmanifoldConv{Geometry: kmap.Cube(3), Weight: kit.Must(b.Uniform(1, 27, 3, 3).Quantize(s)), Normalize: normalize}
		}
		twice, grow := b.Residual(3, 3), b.GenerativeConv(3, 3, halve)
		for name, m := range map[string]any{
			"u-net":        b.ResUNet42(3, 0.125),
			"backbone":     b.SparseResNet21D(3)[:2],
			"called twice": nn.Sequential{twice, twice, b.Linear(3, 2)},
			"identity":     nn.Sequential{},
			"bare norms":   nn.Sequential{&nn.LayerNorm{Eps: 1.0 / 3}, &nn.RMSNorm{}, &nn.BatchNorm{Mean: b.Uniform(1, 3), Variance: b.Filled(1e-3, 3), Eps: 1.0 / 7}},
			"activations":  nn.Sequential{nn.LeakyReLU{Slope: 1.0 / 3}, nn.GELUFast{}, nn.GELUTanh{}, nn.Softplus{Beta: 1.0 / 3, Threshold: 0.1}},
			"pools":        nn.Sequential{nn.MaxPool{Geometry: halve}, nn.Upsample{Stride: [3]int{2, 1, 2}}},
			"clipped":      nn.Sequential{&nn.StridedConv{Geometry: halve, Weight: b.Uniform(1, 8, 3, 3), Clip: true}, grow},
			"head":         nn.GlobalMeanPool{},
			"quantized": nn.Sequential{
				quantized(tensor.Scheme{Encoding: tensor.PackedInt4}, 0), quantized(tensor.Scheme{Encoding: tensor.AffineInt8}, 0),
				quantized(tensor.Scheme{Encoding: tensor.PackedInt8, GroupSize: 4, ScaleType: tensor.Float32}, 0), quantized(tensor.Scheme{Encoding: tensor.PackedInt8}, 1e-3),
			},
		} {
			for _, dtype := range []tensor.DType{tensor.Float32, tensor.Float16} {
				g := kit.Must(graph.Trace(kit.Must(precision.Convert(m, dtype)), graph.Input{Device: d, Channels: 3, DType: dtype}))
				x := kit.Cast(host.On(d), dtype)
				assert.Equal(t, results(t, g, x), results(t, reloaded(t, g).Graph, x), "%s in %v", name, dtype)
			}
		}
	}
}

func TestWhatIsRareIsSavedToo(t *testing.T) {
	d := kit.CPU()
	b, r := nn.NewBuilder(d, 1), kit.Seeded(1)
	x, fixed := r.Sparse(r.Cells(30, 1), 2).On(d), r.Sparse(r.Cells(3, 1), 2).On(d)
	perChannel := kit.Must(b.Uniform(1, 2, 5).Quantize(tensor.Scheme{Encoding: tensor.SymmetricInt8, PerChannel: true}))
	_, points, _ := lattice.Voxelize(b.Uniform(2, 9, 3), b.Uniform(1, 9, 1), lattice.Cubes(1))
	for name, m := range map[string]any{
		"clipped and not":    nn.Sequential{nn.MaxPool{Geometry: halve, Clip: true}, nn.MaxPool{Geometry: halve}},
		"no bounds":          nn.Crop{Lo: [3]int{math.MinInt, 0, 0}, Hi: [3]int{math.MaxInt, 9, 9}},
		"an infinite fill":   func(x sparse) (sparse, error) { return lattice.Reindex(x, fixed, math.Inf(-1)) },
		"a sparse constant":  func(x sparse) (sparse, error) { return lattice.Add(x, fixed) },
		"constant outputs":   func(sparse) (sparse, *tensor.Tensor, error) { return fixed, fixed.Features(), nil },
		"one output twice":   func(x sparse) (sparse, sparse, *tensor.Tensor, error) { return x, x, x.Features(), nil },
		"a scale by channel": func(x sparse) (sparse, error) { return feature.Linear(x, perChannel, nil) },
		"names that collide": &struct {
			*nn.Linear
			X *nn.Linear `lattice:"weight"`
		}{b.Linear(2, 2), b.Linear(2, 2)},
		"points of another cloud": func(x sparse) (sparse, error) {
			return points.Scatter(kit.Must(feature.Gather(x, kit.Dense(d, []int32{0, 1, 2, 3, 4, 5, 6, 7, 8}))))
		},
		"normalized strided": func(x sparse) (sparse, error) {
			return conv.Strided(x, b.Uniform(1, 8, 2, 2), halve, conv.Normalized(1))
		},
	} {
		g := kit.Must(graph.Trace(m, graph.Input{Device: d, Channels: 2}))
		assert.Equal(t, results(t, g, x), results(t, reloaded(t, g).Graph, x), name)
	}
}

func TestSavingOverAnImportedModelReplacesItAndKeepsOtherFiles(t *testing.T) {
	a, dir := kit.Must(artifact.Load(kit.CPU(), kit.Testdata("model_v1"))), fixture(t, "subm_k3_c3_5").Dir
	imported := kit.Must(os.ReadFile(filepath.Join(dir, "graph.mlir")))
	assert.Empty(t, kit.Must(a.Save(dir)))
	var names []string
	for _, file := range kit.Must(os.ReadDir(dir)) {
		names = append(names, file.Name())
	}
	assert.Equal(t, []string{"expected.safetensors", "graph.json", "inputs.safetensors", "model.json", "weights.safetensors"}, names)
	assert.Equal(t, a.Metadata, kit.Must(artifact.Load(kit.CPU(), dir)).Metadata)

	require.NoError(t, os.WriteFile(filepath.Join(dir, "graph.mlir"), imported, 0o600))
	require.ErrorContains(t, kit.Err(artifact.Load(kit.CPU(), dir)), "the weights can be for only one")

	a.Metadata.Features = []string{"one"}
	assert.ErrorIs(t, kit.Err(a.Save(t.TempDir())), tensor.ErrShape)
}
