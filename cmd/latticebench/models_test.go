package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/artifact/checkpoint"
	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/tensorfile"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/model"
)

var set = kit.Testdata("conformance")

func TestVerifyCountsEachCaseOnEachBackEnd(t *testing.T) {
	t.Parallel()
	dir := kit.CopyDir(t, set)
	args := []string{"verify", dir, "--backend", "ref|cpu", "--case", "^dense_(softmax|embed)", "--json"}
	o := latticebench(t, args...)
	assert.Equal(t, exitDone, o.status)
	assert.Equal(t, []string{"cases", "failed", "passed"}, keysOf(decode[map[string]any](t, o)))
	report := decode[verifyReport](t, o)
	assert.Equal(t, []int{4, 0}, []int{report.Passed, report.Failed})

	kit.EditTensors(t, filepath.Join(dir, "dense_softmax", "expected.safetensors"), func(e map[string]*tensorfile.Entry) {
		for _, entry := range e {
			hostmem.As[float32](entry.Data)[0]++
		}
	})
	o = latticebench(t, args...)
	assert.Equal(t, exitFailed, o.status)
	report = decode[verifyReport](t, o)
	assert.Equal(t, []int{2, 2}, []int{report.Passed, report.Failed})
	passed := map[string]bool{}
	for _, c := range report.Cases {
		passed[c.Name+" on "+c.Backend] = c.OK
		if !c.OK {
			assert.InDelta(t, 1, *c.MaxError, 1e-5)
			assert.Contains(t, c.Error, "beyond the tolerance")
		}
	}
	assert.Equal(t, map[string]bool{
		"dense_embedding_lookup on cpu": true, "dense_softmax on cpu": false,
		"dense_embedding_lookup on ref": true, "dense_softmax on ref": false,
	}, passed)
}

func TestAnExportedModelRunsAsItDidAndIsDescribed(t *testing.T) {
	t.Parallel()
	dir, out := filepath.Join(t.TempDir(), "model"), filepath.Join(t.TempDir(), "out.npy")
	settings := []string{"--voxel", "0.2", "--features", "one,z"}
	o := latticebench(t, append([]string{"export", "--model", "resunet42", "--width", "0.125", "--out", dir}, settings...)...)
	require.Equal(t, exitDone, o.status, o.stderr)
	assert.Empty(t, o.stderr)

	want, _ := output(t, append([]string{street, "--backend", "cpu"}, settings...)...)
	o = latticebench(t, "run", street, "--model", dir, "--backend", "cpu", "--out", out)
	assert.Empty(t, o.stderr)
	require.Len(t, want, 2243*12)
	written := kit.Must(os.ReadFile(out))
	assert.Equal(t, hostmem.As[byte](want), written[len(written)-4*len(want):])

	info := decode[modelInfo](t, latticebench(t, "info", dir, "--json"))
	assert.Equal(t, artifact.Metadata{Unit: "m", VoxelSize: 0.2, Origin: []float64{0, 0, 0}, Features: []string{"one", "z"}}, info.Metadata)
	assert.Equal(t, []tensorInfo{{"output", "float32", 12, true, [3]int{1, 1, 1}, nil}}, info.Outputs)
	assert.Contains(t, latticebench(t, "info", dir).stdout, "one,z")
	assert.Contains(t, latticebench(t, "info", dir, "--graph", "text").stdout, "decoders.3.fuse.1.main.3.weight")
	assert.Contains(t, latticebench(t, "info", dir, "--graph", "dot").stdout, "digraph")
}

func TestExportTakesTheWeightsOfACheckpoint(t *testing.T) {
	t.Parallel()
	// The fixture's own weights, in spconv's layout, with one of them changed.
	from, out := kit.Testdata("model_v1"), t.TempDir()
	path := filepath.Join(kit.CopyDir(t, from), "weights.safetensors")
	kit.EditTensors(t, path, func(e map[string]*tensorfile.Entry) { hostmem.As[float32](e["1.weight"].Data)[3] = 7 })
	o := latticebench(t, "export", "--model", from, "--checkpoint", path, "--from", "spconv", "--out", out)
	require.Equal(t, exitDone, o.status, o.stderr)
	// Once in graph.mlir and once in graph.json, each takes the same checkpoint.
	again := t.TempDir()
	o = latticebench(t, "export", "--model", out, "--checkpoint", path, "--from", "spconv", "--out", again)
	require.Equal(t, exitDone, o.status, o.stderr)
	predict := func(dir string) []float32 {
		return kit.Must(kit.Must(model.Load(kit.CPU(), dir)).Predict(t.Context(), kit.Must(cloud.ReadFile(street)))).Features
	}
	want := predict(filepath.Dir(path))
	assert.NotEqual(t, want, predict(from))
	assert.Equal(t, want, predict(out))
	assert.Equal(t, want, predict(again))

	listed := decode[checkpoint.Contents](t, latticebench(t, "info", kit.Testdata("checkpoints/spconv/checkpoint.pt"), "--json"))
	assert.Contains(t, listed.Tensors, checkpoint.Tensor{Name: "state_dict.mid.weight", DType: "F32", Shape: []int{12, 3, 1, 3, 12}})
}

// refusal is a command that must print nothing but one line of error.
type refusal struct {
	status int
	says   string
	args   []string
}

func requireRefusals(t *testing.T, refusals []refusal) {
	t.Helper()
	for _, c := range refusals {
		o := latticebench(t, c.args...)
		assert.Equal(t, outcome{c.status, "", o.stderr}, o, c.args)
		assert.Regexp(t, `^latticebench: [^\n]*\n$`, o.stderr)
		assert.Contains(t, o.stderr, c.says)
	}
}

func TestMistakesWithModels(t *testing.T) {
	t.Parallel()
	model, plain, weights := kit.Testdata("model_v1"), filepath.Join(set, "subm_k3_c3_5"), kit.Testdata("checkpoints/spconv/checkpoint.pt")
	out := filepath.Join(t.TempDir(), "out")
	requireRefusals(t, []refusal{
		{exitFailed, "no such folder", []string{"run", street, "--model", "pointnet"}},
		{exitFailed, "with --voxel and its 3 input channels with --features", []string{"run", street, "--model", plain}},
		{exitFailed, "give the voxel size with --voxel,", []string{"eval", street, "--model", plain, "--features", "x,y,z"}},
		{exitFailed, "give its 3 input channels", []string{"quantize", street, "--model", plain, "--voxel", "1", "--out", out}},
		{exitFailed, "takes 3 channels, but x,y is 2", []string{"run", street, "--model", plain, "--voxel", "1", "--features", "x,y"}},
		{exitFailed, "it is a file", []string{"run", street, "--model", weights}},
		{exitUsage, "only for resunet42", []string{"run", street, "--model", model, "--width", "2"}},
		{exitUsage, "--out", []string{"export"}},
		{exitUsage, "holds the input", []string{"export", "--model", model, "--out", model}},
		{exitUsage, "needs --from", []string{"export", "--out", out, "--checkpoint", weights}},
		{exitUsage, "must be one of", []string{"export", "--out", out, "--checkpoint", weights, "--from", "keras"}},
		{exitFailed, "left over (down.weight", []string{"export", "--model", model, "--out", out, "--checkpoint", weights, "--from", "spconv"}},
		{exitFailed, "has no example.safetensors", []string{"verify", model}},
		{exitFailed, "manifest.json", []string{"verify", t.TempDir()}},
		{exitUsage, "matches no case", []string{"verify", set, "--case", "nothing"}},
		{exitUsage, "matches no back end", []string{"verify", set, "--backend", "cp"}},
		{exitUsage, "--backend", []string{"verify", set, "--backend", "cpu)|(ref"}},
		{exitFailed, "a model is a folder that holds", []string{"info", set}},
	})
	assert.NoDirExists(t, out)
}
