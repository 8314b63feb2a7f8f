package main

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/bench/simulate"
	"github.com/golattice/go-lattice/cloud"
	kit "github.com/golattice/go-lattice/internal/testkit"
)

func longSurvey(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "survey.las")
	c := kit.Must(simulate.Survey(simulate.SurveyOptions{Width: 25, Length: 450, Density: 8, Origin: [3]float64{770_000, 6_277_000, 0}}))
	for i, p := range c.Points {
		c.Points[i] = [3]float64{math.Round(p[0]*100) / 100, math.Round(p[1]*100) / 100, math.Round(p[2]*100) / 100}
	}
	kit.Must(cloud.WriteFile(path, c))
	return path
}

func TestTilesOfASurveyGiveTheSameFileAndNoHaloDoesNot(t *testing.T) {
	if testing.Short() {
		t.Skip("slow without the assembly")
	}
	survey, dir := longSurvey(t), t.TempDir()
	run := func(name string, flags ...string) ([]byte, runReport, string) {
		o := latticebench(t, append([]string{"run", survey, "--backend", "cpu", "--json", "--out", filepath.Join(dir, name)}, flags...)...)
		report := decode[runReport](t, o)
		return kit.Must(os.ReadFile(report.Out)), report, o.stderr
	}
	want, whole, _ := run("whole.las")
	got, report, stderr := run("tiles.las", "--tile", "100", "--picture", filepath.Join(dir, "tiles.png"))
	assert.True(t, bytes.Equal(want, got))
	assert.Equal(t, []any{1, 6, whole.Voxels, ""}, []any{whole.Tiles, report.Tiles, report.Voxels, stderr})
	assert.FileExists(t, report.Picture)

	got, _, stderr = run("edges.las", "--tile", "100", "--halo", "0")
	assert.False(t, bytes.Equal(want, got))
	assert.Contains(t, stderr, "near the edges of tiles may differ")

	want, _, _ = run("whole.npy")
	got, _, stderr = run("limited.npy", "--max-memory", "90MB")
	assert.True(t, bytes.Equal(want, got))
	assert.Contains(t, stderr, "does not fit in memory whole")
}

func TestWhatDoesNotFitIsRefusedWithTheRemedy(t *testing.T) {
	town := kit.Testdata("clouds/town.las")
	requireRefusals(t, []refusal{
		{exitFailed, "has room for 1 MB; raise --max-memory", []string{"run", town, "--max-memory", "1MB"}},
		{exitFailed, "with the model's weights", []string{"run", town, "--width", "8", "--max-memory", "2GiB"}},
		{exitFailed, "with --max-memory, or give a smaller --halo", []string{"run", town, "--origin", "minimum", "--max-memory", "30MB"}},
		{exitUsage, "as in 2GB", []string{"run", town, "--max-memory", "lots"}},
		{exitUsage, "positive length", []string{"run", town, "--tile", "0"}},
		{exitUsage, "negative", []string{"run", town, "--tile", "9", "--halo", "-1"}},
		{exitUsage, "name them with --out", []string{"run", town, "--skip-existing"}},
	})
}

func TestAFolderOfResultsIsCreated(t *testing.T) {
	t.Parallel()
	in, out := t.TempDir(), t.TempDir()
	textFile(t, in, "a.csv", "x,y,z\n1,2,3\n")
	o := latticebench(t, "run", in, "--out", out+"/new/results/", "--picture", out+"/{}/top.png")
	require.Zero(t, o.status, o.stderr)
	assert.FileExists(t, filepath.Join(out, "new", "results", "a.csv"))
	assert.FileExists(t, filepath.Join(out, "a", "top.png"))
}

func TestVersionAndCompletion(t *testing.T) {
	t.Parallel()
	assert.Regexp(t, `^latticebench version \S+\n$`, latticebench(t, "--version").stdout)
	assert.Contains(t, latticebench(t, "completion", "bash").stdout, "__start_latticebench")
	assert.Equal(t, "bf16\nf16\nf32\nint8\ntf32\n:4\n", latticebench(t, "__complete", "run", "--precision", "").stdout)
}
