package main

import (
	"bytes"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	kit "github.com/golattice/go-lattice/internal/testkit"
)

var town = kit.Testdata("clouds/town.las")

func TestTrainWritesAModelThatEvalScoresAlike(t *testing.T) {
	t.Parallel()
	dir, survey := filepath.Join(t.TempDir(), "model"), kit.Testdata("clouds/survey.bin")
	other := filepath.Join(t.TempDir(), "other.ply")
	done(t, "convert", survey, other)
	args := []string{
		"train", survey, "--validate", other, "--out", dir, "--classes", "ground=2,rest=*:1", "--backend", "cpu", "--json",
		"--steps", "12", "--voxel", "1", "--channels", "8,8", "--batch", "1", "--features", "one,offset_z",
	}
	trained := decode[trainReport](t, latticebench(t, args...))
	scored := decode[evalReport](t, latticebench(t, "eval", survey, "--model", dir, "--backend", "cpu", "--json"))
	assert.Equal(t, []any{trained.Validation.Accuracy, trained.Validation.MeanIoU, trained.Validation.IoU}, []any{scored.Accuracy, scored.MeanIoU, scored.IoU})
	assert.Equal(t, []string{"ground", "rest"}, scored.Classes)
	assert.Equal(t, int64(10110), scored.Points)
	assert.Contains(t, latticebench(t, "eval", survey, "--model", dir).stdout, "as ground")
	require.NoError(t, kit.Err(png.Decode(bytes.NewReader(kit.Must(os.ReadFile(filepath.Join(dir, curvesFile)))))))

	weights := filepath.Join(dir, "weights.safetensors")
	want := kit.Must(os.ReadFile(weights))
	require.NoError(t, os.Remove(weights))
	assert.Equal(t, trained.Validation, decode[trainReport](t, latticebench(t, append(args, "--resume")...)).Validation)
	assert.Equal(t, want, kit.Must(os.ReadFile(weights)))
	requireRefusals(t, []refusal{{exitFailed, "with steps 12, not 13", append(args, "--resume", "--steps", "13")}})
}

func TestTheDefaultModelClassifiesASurvey(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("slow without the assembly")
	}
	out := filepath.Join(t.TempDir(), "out.las")
	o := latticebench(t, "run", town, "--out", out, "--backend", "cpu", "--json")
	assert.Empty(t, o.stderr)
	report, d := decode[map[string]any](t, o), kit.CPU()
	takeTimes(t, report)
	assert.Equal(t, map[string]any{
		"cloud": town, "out": out, "model": "aerial", "voxel_size": 0.2, "weights": "stored",
		"points": 38559.0, "skipped": 0.0, "noise": 0.0, "outside": 0.0, "voxels": 37867.0, "channels": 4.0,
		"gflop": 1.432620272, "backend": "cpu", "isa": d.ISA(), "threads": float64(d.Threads()),
		"precision": "f32", "tiles": 1.0, "frames": 1.0,
	}, report)
	assert.InDelta(t, 1, decode[evalReport](t, latticebench(t, "eval", out, "--backend", "cpu", "--json")).Accuracy, 0)
	assert.Greater(t, decode[evalReport](t, latticebench(t, "eval", town, "--json")).Accuracy, 0.9)
	assert.Contains(t, latticebench(t, "run", street).stderr, "lacks return_number")
	assert.Contains(t, latticebench(t, "info", "aerial").stdout, "vegetation")
}

func TestMistakesInTraining(t *testing.T) {
	t.Parallel()
	out, unlabelled := filepath.Join(t.TempDir(), "out"), scan(t, 1, 2, 3, 4)
	requireRefusals(t, []refusal{
		{exitFailed, "scan.bin: no labels", []string{"train", town, unlabelled, "--out", out}},
		{exitFailed, "scan.bin: no labels", []string{"eval", unlabelled}},
		{exitFailed, "at least two", []string{"train", town, "--out", out, "--classes", "ground=2,water=9"}},
		{exitFailed, `no attribute "red"`, []string{"train", town, "--out", out, "--features", "red"}},
		{exitFailed, "--classes", []string{"eval", town, "--model", "resunet42", "--width", "0.125"}},
		{exitUsage, "--out", []string{"train", town}},
		{exitUsage, "steps 0", []string{"train", town, "--out", out, "--steps", "0"}},
		{exitUsage, "write classes as in", []string{"train", town, "--out", out, "--classes", "ground"}},
		{exitUsage, "training is in f32", []string{"train", town, "--out", out, "--precision", "int8"}},
	})
	assert.NoDirExists(t, out)
}
