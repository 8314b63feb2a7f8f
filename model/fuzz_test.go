package model_test

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/artifact"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/model"
)

// FuzzModel takes any three files as far as they go: loading, compiling, and running in little memory.
func FuzzModel(f *testing.F) {
	for _, name := range []string{"graph_v1", "model_v1", "model_v1_int8", "conformance/transpose_cached_k3s2p1", "conformance/trilinear_generated_s2"} {
		read := func(file string) []byte {
			data, _ := os.ReadFile(filepath.Join(kit.Testdata(name), file))
			return data
		}
		imported := read("graph.mlir")
		f.Add(append(imported, read("graph.json")...), imported != nil, read("weights.safetensors"), read("model.json"))
	}
	c := randomCloud(kit.Seeded(1), 20)
	f.Fuzz(func(t *testing.T, graph []byte, imported bool, weights, metadata []byte) {
		name := "graph.json"
		if imported {
			name = "graph.mlir"
		}
		files := fstest.MapFS{name: {Data: graph}, "weights.safetensors": {Data: weights}}
		if len(metadata) > 0 {
			files["model.json"] = &fstest.MapFile{Data: metadata}
		}
		a, err := artifact.LoadFS(kit.CPU(), files, ".")
		if err != nil {
			return
		}
		m, err := model.Compile(a, model.WithMaxMemory(20<<20))
		if err != nil {
			return
		}
		if r, err := m.Predict(t.Context(), c); err == nil {
			require.Len(t, r.Features, len(c.Points)*r.Channels)
		}
		if tensors, err := m.Tensors(t.Context(), c.Chunks()); err == nil {
			require.Len(t, tensors.Outputs, len(a.Graph.Outputs()))
		}
	})
}
