package main

import (
	"bytes"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/bench"
	kit "github.com/golattice/go-lattice/internal/testkit"
)

func TestAQuantizedModelRunsAsOneCalibratedOnTheSpot(t *testing.T) {
	t.Parallel()
	dir, town := t.TempDir(), kit.Testdata("clouds/town.las")
	saved, first, second := filepath.Join(dir, "int8"), filepath.Join(dir, "a.npy"), filepath.Join(dir, "b.npy")
	report := decode[quantizeReport](t, latticebench(t, "quantize", town, "--model", "aerial", "--voxel", "0.3", "--out", saved, "--json"))
	assert.Equal(t, report.Layers, report.Int8Layers)

	assert.Contains(t, latticebench(t, "run", town, "--voxel", "0.3", "--precision", "int8", "--out", first).stderr, "so it was calibrated on")
	o := latticebench(t, "run", town, "--model", saved, "--backend", "cpu", "--out", second, "--json")
	assert.Empty(t, o.stderr)
	assert.Equal(t, "int8", decode[runReport](t, o).Precision)
	assert.True(t, bytes.Equal(kit.Must(os.ReadFile(first)), kit.Must(os.ReadFile(second))))
	assert.Contains(t, latticebench(t, "run", street, "--model", saved, "--voxel", "1").stderr, "that calibration is not used")
}

func TestTheLayersAddUpToTheFrame(t *testing.T) {
	t.Parallel()
	report, total := decode[runReport](t, latticebench(t, "run", street, "--width", "0.125", "--layers", "--json")), 0.0
	for _, layer := range report.Layers {
		total += layer.GFLOP
	}
	assert.InEpsilon(t, report.GFLOP, total, 1e-9)
	assert.Equal(t, []int{report.Voxels, 4}, []int{report.Layers[0].Rows, report.Layers[0].Channels})
}

func TestBenchSweepsComparesAndDraws(t *testing.T) {
	dir := t.TempDir()
	other, chart, profile := textFile(t, dir, "other.json", `{"results": [{"name": "subm8", "median_ms": 7}]}`), filepath.Join(dir, "c.png"), filepath.Join(dir, "cpu")
	report := decode[bench.Report](t, latticebench(t, "bench", "--backend", "cpu", "--case", "^subm", "--channels", "8", "--layout", "line", "--voxels", "50,90",
		"--compare", other, "--chart", chart, "--cpuprofile", profile, "--json"))
	require.Len(t, report.Results, 2)
	assert.Equal(t, []int{50, 90}, []int{report.Results[0].Voxels, report.Results[1].Voxels})
	assert.InEpsilon(t, 7/report.Results[1].MedianMS, report.Results[1].TimesAsFast, 0.01)
	assert.Positive(t, report.Environment.PeakGFLOPS)
	assert.Positive(t, kit.Must(png.DecodeConfig(strings.NewReader(string(kit.Must(os.ReadFile(chart)))))).Width)
	assert.Equal(t, "\x1f\x8b", string(kit.Must(os.ReadFile(profile))[:2]))
}
