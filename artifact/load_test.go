package artifact_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/internal/conformance"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/tensorfile"
	kit "github.com/golattice/go-lattice/internal/testkit"
)

type entries = map[string]*tensorfile.Entry

// fixture returns a copy of a case, for a test to change.
func fixture(t *testing.T, name string) conformance.Case {
	cases := kit.Must(conformance.ReadSet(kit.Testdata("conformance")))
	c := cases[slices.IndexFunc(cases, func(c conformance.Case) bool { return c.Name == name })]
	c.Dir = kit.CopyDir(t, c.Dir)
	return c
}

func TestWeightsThatDoNotFitAreRefusedWithTheirLine(t *testing.T) {
	for _, c := range []struct {
		name, says string
		edit       func(entries)
	}{
		{"half_subm_norm_relu", `tensor "layer.1.bias" is missing`, func(e entries) { delete(e, "layer.1.bias") }},
		{"half_subm_norm_relu", "[17 3 3 5 3], where", func(e entries) { e["layer.0.weight"].Shape = []int{17, 3, 3, 5, 3} }},
		{"half_subm_norm_relu", "[17 9 3 1 5], where", func(e entries) { e["layer.0.weight"].Shape = []int{17, 9, 3, 1, 5} }},
		{"half_subm_norm_relu", "[1 17], where", func(e entries) { e["layer.1.weight"].Shape = []int{1, 17} }},
		{"half_subm_norm_relu", "the bias must be (17)", func(e entries) { e["layer.0.bias"].Shape, e["layer.0.bias"].Data = []int{0}, nil }},
		{"half_subm_norm_relu", "I16", func(e entries) { e["layer.0.bias"].DType = tensorfile.I16 }},
		{"dense_embedding_lookup", "declared with 17 channels", func(e entries) { slices.Reverse(e["table.weight"].Shape) }},
		{"quantized_int4_pointwise_linear", "layer.0.weight.scales\" is missing", func(e entries) { delete(e, "layer.0.weight.scales") }},
		{"quantized_int4_pointwise_linear", "is F32 [1 48 4]", func(e entries) { e["layer.0.weight.weight"].DType = tensorfile.F32 }},
		{"quantized_int4_pointwise_linear", "is F16 [1 2 5]", func(e entries) { e["layer.3.weight.biases"].Shape = []int{1, 2, 5} }},
	} {
		dir := fixture(t, c.name).Dir
		kit.EditTensors(t, filepath.Join(dir, "weights.safetensors"), c.edit)
		err := kit.Err(artifact.Load(kit.CPU(), dir))
		require.ErrorContains(t, err, c.says)
		located, ok := errors.AsType[*artifact.GraphError](err)
		require.True(t, ok, err)
		assert.Greater(t, located.Line, 10)
	}
}

func TestDamagedFolders(t *testing.T) {
	for _, c := range []struct {
		file, content, says string
		kind                error
	}{
		{"graph.mlir", "", "a model is a folder that holds", fs.ErrNotExist},
		{"weights.safetensors", "", "weights.safetensors", fs.ErrNotExist},
		{"weights.safetensors", "\xff\xff\xff\xff\xff\x00\x00\x00{}", "weights.safetensors", artifact.ErrCorrupt},
		{"graph.mlir", "\nmodule {", `graph.mlir:2:8: expected "attributes"`, artifact.ErrCorrupt},
		{"graph.mlir", "module attributes {lattice.ir_version = 3} new", "version 3, which is newer", artifact.ErrUnsupported},
		{"model.json", `{"version": 3, "more": 1}`, "version 3, which is newer", artifact.ErrUnsupported},
		{"model.json", `{"voxel_size": 1}`, "no format version", artifact.ErrCorrupt},
		{"model.json", `{"version": 1, "voxelsize": 1}`, `"voxelsize"`, artifact.ErrCorrupt},
		{"model.json", `{"version": 1, "voxel_size": -1}`, "voxel size -1", artifact.ErrCorrupt},
		{"model.json", `{"version": 1, "origin": [1, 2]}`, "three finite", artifact.ErrCorrupt},
		{"model.json", `{"version": 1, "bounds": "none"}`, "bounds must be", artifact.ErrCorrupt},
		{"model.json", `{"version": 1, "features": ["a/0"]}`, "divisor", artifact.ErrCorrupt},
		{"model.json", `{"version": 1, "classes": [{"name": "a", "read_from": [1]}, {"name": "b", "read_from": [1]}]}`, "both", artifact.ErrCorrupt},
		{"model.json", "{\n\"version\": 1,\n}", "model.json:3", artifact.ErrCorrupt},
	} {
		dir := fixture(t, "subm_k3_c3_5").Dir
		if path := filepath.Join(dir, c.file); c.content == "" {
			require.NoError(t, os.Remove(path))
		} else {
			require.NoError(t, os.WriteFile(path, []byte(c.content), 0o600))
		}
		err := kit.Err(artifact.Load(kit.CPU(), dir))
		require.ErrorIs(t, err, c.kind, c.says)
		assert.ErrorContains(t, err, c.says)
	}
}

func TestWhatOtherWritersMayWrite(t *testing.T) {
	const made = "%x = lattice.sparse.make %x_coords, %x_features, %x_active"
	sparse := "!lattice.sparse_tensor<rank = 3, coord = batch_x_y_z, feature = row_channel, dtype = f32>"
	rebuilt := "%y = lattice.sparse.make %x_coords, %x_features, %x_active {stride = array<i64: 4, 4, 4>, coord_order = #lattice.coord<batch_x_y_z>}" +
		" : (tensor<?x4xi32>, tensor<?x3xf32>, tensor<1xi32>) -> " + sparse +
		"\n%c, %f, %n = lattice.sparse.decompose %y : " + sparse + " -> (tensor<?x4xi32>, tensor<?x3xf32>, tensor<1xi32>)" +
		"\n%x = lattice.sparse.make %c, %f, %n"
	plainRoles := []string{`"sparse_coords", "sparse_features", "sparse_active"`, `"tensor", "tensor", "tensor"`}
	for name, edits := range map[string][]string{
		"unknown channels":         {"x3xf32", "x?xf32"},
		"plain roles":              plainRoles,
		"made from computed parts": {made, rebuilt},
		"made twice, plain roles":  append([]string{made, strings.TrimSuffix(rebuilt, "%c, %f, %n") + "%x_coords, %x_features, %x_active"}, plainRoles...),
	} {
		c := fixture(t, "subm_k3_c3_5")
		kit.EditText(t, filepath.Join(c.Dir, "graph.mlir"), edits...)
		require.NoError(t, kit.Err(c.Verify(t.Context(), kit.CPU(), 0)), name)
		requireRoundTrip(t, c)
	}

	c := fixture(t, "subm_k3_c3_5")
	kit.EditTensors(t, filepath.Join(c.Dir, "weights.safetensors"), func(e entries) {
		w := e["layer.weight"]
		w.Shape, w.Data = []int{27, 3, 5}, hostmem.As[byte](hostmem.Transposed(hostmem.As[float32](w.Data), 5))
	})
	require.NoError(t, kit.Err(c.Verify(t.Context(), kit.CPU(), 0)), "positions first")

	c = fixture(t, "half_subm_norm_relu")
	kit.EditText(t, filepath.Join(c.Dir, "graph.mlir"), "<conv3d, f16>", "<conv3d, f32>")
	require.NoError(t, kit.Err(c.Verify(t.Context(), kit.CPU(), 0)), "float32 weights on float16 features")

	c = fixture(t, "global_max_head")
	kit.EditText(t, filepath.Join(c.Dir, "graph.mlir"), "batch_size = 3", "batch_size = -1")
	require.NoError(t, kit.Err(c.Verify(t.Context(), kit.CPU(), 0)), "a batch size of -1")
}

func TestALoadedModelIsFusedLikeAnyOther(t *testing.T) {
	plan := kit.Must(kit.Must(artifact.Load(kit.CPU(), kit.Testdata("conformance/half_subm_norm_relu"))).Graph.Compile()).String()
	assert.Contains(t, plan, "%1 = submanifold conv, kernel 3, relu")
	assert.Contains(t, plan, "return %2")
}

func TestAModelOfVersion1Loads(t *testing.T) {
	a := kit.Must(artifact.Load(kit.CPU(), kit.Testdata("model_v1")))
	assert.Equal(t, artifact.Metadata{
		Unit: artifact.CloudUnit, VoxelSize: 0.5, Origin: []float64{1, 2, 3}, Features: []string{"one", "intensity/2"},
		Classes: []artifact.Class{{Name: "other", WriteAs: 1}, {Name: "vegetation", ReadFrom: []int{3, 4, 5}, WriteAs: 5}},
	}, a.Metadata)
	// Down and up with weights of one, and a bias of 0 and 10. The cells are negative, so clipping would show.
	x := kit.Sparse{Cells: []kit.Cell{{0, -1, 0, 0}, {0, -2, 0, 0}}, Channels: 2, Features: []float32{1, 2, 3, 4}}
	y := kit.Host(kit.Must(a.Graph.Compile()).Run(t.Context(), x.On(a.Graph.Inputs()[0].Device)))
	assert.Equal(t, []float32{10, 20, 10, 20}, y.Features)
}
