package main

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"codeberg.org/sbinet/npyio"
	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/cuda/sim"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/tensor"
)

var street = kit.Testdata("clouds/street_2k.bin")

type outcome struct {
	status         int
	stdout, stderr string
}

// latticebench runs the command in this process. So a test cannot be parallel if it lowers the process's
// memory limit with --max-memory, or has bench profile it and count its allocations.
func latticebench(t *testing.T, args ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	status := execute(t.Context(), args, &stdout, &stderr)
	return outcome{status, stdout.String(), stderr.String()}
}

func decode[T any](t *testing.T, o outcome) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(o.stdout), &value), o.stderr)
	return value
}

// takeMeasured removes the keys whose values vary from run to run, so that the rest can be compared whole.
// Each must be a positive number.
func takeMeasured(t *testing.T, object map[string]any, keys ...string) {
	t.Helper()
	for _, key := range keys {
		require.IsType(t, 0.0, object[key], key)
		assert.Positive(t, object[key], key)
		delete(object, key)
	}
}

// takeTimes is takeMeasured for a report of run. A time may be rounded to 0.
func takeTimes(t *testing.T, report map[string]any) {
	t.Helper()
	takeMeasured(t, report, "frame_ms")
	require.IsType(t, 0.0, report["seconds"])
	assert.Equal(t, []string{"maps", "network", "output", "voxelize"}, keysOf(report["stages_ms"].(map[string]any)))
	delete(report, "seconds")
	delete(report, "stages_ms")
}

func keysOf[V any](object map[string]V) []string { return slices.Sorted(maps.Keys(object)) }

func scan(t *testing.T, values ...float32) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "scan.bin")
	require.NoError(t, os.WriteFile(path, kit.Must(binary.Append(nil, binary.LittleEndian, values)), 0o600))
	return path
}

// output runs a narrow network, and returns the values that it wrote.
func output(t *testing.T, args ...string) ([]float32, outcome) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "out.npy")
	o := latticebench(t, append([]string{"run", "--width", "0.125", "--out", path}, args...)...)
	require.Equal(t, exitDone, o.status, o.stderr)
	var values []float32
	require.NoError(t, npyio.Read(bytes.NewReader(kit.Must(os.ReadFile(path))), &values))
	return values, o
}

func TestRunReportsTheFixedKeys(t *testing.T) {
	t.Parallel()
	o := latticebench(t, "run", street, "--model", "resunet42", "--width", "0.25", "--backend", "cpu", "--threads", "2", "--repeat", "3", "--json")
	report := decode[map[string]any](t, o)
	assert.Empty(t, o.stderr)
	takeTimes(t, report)
	assert.Equal(t, map[string]any{
		"cloud": street, "model": "resunet42", "width": 0.25, "voxel_size": 0.05, "weights": "seeded random",
		"points": 2243.0, "skipped": 0.0, "noise": 0.0, "outside": 0.0, "voxels": 1993.0, "channels": 24.0,
		"gflop": 0.349999296, "backend": "cpu", "isa": kit.CPU().ISA(), "threads": 2.0,
		"precision": "f32", "tiles": 1.0, "frames": 3.0,
	}, report)
}

func TestFlagsThatMustNotChangeTheOutput(t *testing.T) {
	t.Parallel()
	want, o := output(t, street, "--backend", "cpu")
	assert.Contains(t, o.stdout, "seeded random weights")
	require.Len(t, want, 2243*12)
	for _, flag := range []string{"--threads=1", "--threads=7", "--maps=hash", "--maps=merge", "--repeat=2"} {
		got, _ := output(t, street, "--backend", "cpu", flag)
		assert.True(t, slices.Equal(want, got), flag)
	}
	reference, _ := output(t, street, "--backend", "ref")
	kit.RequireClose(t, reference, want, 1e-5)
}

func TestTheInterpreterAgreesWithTheCPU(t *testing.T) {
	t.Parallel()
	kit.Slow(t) // interprets billions of instructions
	want, _ := output(t, street, "--width", "0.25", "--backend", "cpu")
	for precision, tolerance := range map[string]float64{"f32": 1e-4, "f16": 2e-2} {
		got, o := output(t, street, "--width", "0.25", "--backend", "cudasim", "--precision", precision)
		assert.Contains(t, o.stdout, "cudasim, sm_80, "+precision)
		kit.RequireClose(t, want, got, tolerance)
	}
}

func TestOnlyAutoMovesToTheCPUWhenTheCardFillsUp(t *testing.T) {
	t.Parallel()
	for name, want := range map[string][]string{"auto": {"cudasim", "cpu"}, "cuda": {"cudasim"}} {
		var stderr strings.Builder
		cmd := &cobra.Command{}
		cmd.SetErr(&stderr)
		open := func(_ *cobra.Command, name string) (*tensor.Device, error) {
			if name == "cpu" {
				return kit.CPU(), nil
			}
			return kit.Wrap(kit.Sim(t, sim.Config{Memory: 1 << 20}, backend.Config{})), nil
		}
		var tried []string
		err := onDevice(cmd, name, open, func(d *tensor.Device) error {
			tried = append(tried, d.Name())
			return failed(kit.Err(model.ResUNet42(d, 0.25)))
		})
		assert.Equal(t, want, tried)
		if name == "auto" {
			require.NoError(t, err)
			assert.Contains(t, stderr.String(), "using cpu")
		} else {
			require.ErrorIs(t, err, tensor.ErrNoMemory)
		}
	}
}

func TestRowsLineUpAroundPointsThatAreNotFinite(t *testing.T) {
	t.Parallel()
	nan := float32(math.NaN())
	clean, _ := output(t, scan(t, 1, 2, 3, 0.5, 1, 2, 3.05, 0.25))
	got, o := output(t, scan(t, 1, 2, 3, 0.5, nan, 0, 0, 0, 1, 2, 3.05, 0.25))
	kit.RequireClose(t, slices.Concat(clean[:12], slices.Repeat([]float32{nan}, 12), clean[12:]), got, 0)
	assert.Contains(t, o.stderr, "1 of 3 points")
}

func TestOverflowIsNotSilent(t *testing.T) {
	t.Parallel()
	far := scan(t, 100, 0, 0, 1e5, 0, 0, 0, 1)
	_, o := output(t, far, "--precision", "f16")
	assert.Contains(t, o.stderr, "the output of 1 points overflowed f16")
	_, o = output(t, far, "--precision", "bf16")
	assert.NotContains(t, o.stderr, "warning")
}

func TestOneBadCloudDoesNotStopTheRest(t *testing.T) {
	t.Parallel()
	o := latticebench(t, "run", "--width", "0.125", "--json", scan(t, 1, 2, 3), street, scan(t))
	assert.Equal(t, exitFailed, o.status)
	assert.Contains(t, o.stderr, "truncated")
	reports := decode[[]runReport](t, o)
	require.Len(t, reports, 2)
	assert.Equal(t, []int{2243, 0}, []int{reports[0].Points, reports[1].Points})
}

func TestErrorsAreOneLineWithTheRightStatus(t *testing.T) {
	t.Parallel()
	out := filepath.Join(t.TempDir(), "out.npy")
	run := func(args ...string) []string { return append([]string{"run", "--width=0.125", "--out", out}, args...) }
	for _, c := range []struct {
		args   []string
		status int
		says   string
	}{
		{[]string{"rnu"}, exitUsage, "unknown command"},
		{[]string{"devices", "extra"}, exitUsage, "extra"},
		{[]string{"bench", "--case", "("}, exitUsage, "--case"},
		{[]string{"bench", "--case", "nothing"}, exitUsage, "no case matches"},
		{[]string{"bench", "--cloud", scan(t, 1)}, exitFailed, "truncated"},
		{[]string{"bench", "--voxel", "0"}, exitUsage, "voxel size 0"},
		{[]string{"bench", "--voxel", "-1"}, exitUsage, "voxel size -1"},
		{run(), exitUsage, "at least one cloud"},
		{run(street, "--nonsense"), exitUsage, "unknown flag"},
		{run(street, "--voxel", "0"), exitUsage, "voxel size 0"},
		{run(street, "--voxel", "NaN"), exitUsage, "voxel size NaN"},
		{run(street, "--width", "0"), exitUsage, "width 0"},
		{run(street, "--threads", "-1"), exitUsage, "-1 threads"},
		{run(street, "--repeat", "0"), exitUsage, "--repeat 0"},
		{run(street, "--columns", "2"), exitUsage, "--columns 2"},
		{run(street, "--maps", "guess"), exitUsage, "auto, hash, merge"},
		{run(street, "--precision", "f8"), exitUsage, "f32, f16, bf16"},
		{run(street, "--model", "other"), exitUsage, "resunet42"},
		{run(street, "--features", "x/"), exitUsage, "divisor"},
		{run(street, street), exitUsage, "one file"},
		{[]string{"run", street, "--out", street}, exitUsage, "is the input"},
		{[]string{"run", street, "--out", "out.doc"}, exitUsage, ".npy"},
		{run(street, "--out", out+".las"), exitUsage, "would be dropped"},
		{run(street, "--picture", out+".png", "--picture", out+"2.png"), exitUsage, "would be dropped"},
		{run(street, "--origin", "1,2"), exitUsage, "X,Y,Z or minimum"},
		{run(street, "--range", "0,0,0,1,1,-1"), exitUsage, "range"},
		{run(street, "--units", "yd"), exitUsage, "us-ft"},
		{run(street, "--keep", "water"), exitUsage, "or none"},
		{[]string{"run", street, "--out", filepath.Join(out, "out.npy")}, exitFailed, "create the folder"},
		{run(street, "--backend", "abacus"), exitFailed, "choose from auto"},
		{run(street, "--features", "colour"), exitFailed, `no attribute "colour"`},
		{run(street, "--columns", "5"), exitFailed, "needs another --columns"},
		{run("absent.bin"), exitFailed, "absent.bin"},
		{run(scan(t, 1e12, 0, 0, 0)), exitFailed, "--origin minimum"},
	} {
		o := latticebench(t, c.args...)
		assert.Equal(t, c.status, o.status, c.says)
		assert.Contains(t, o.stderr, c.says)
		assert.Equal(t, 1, strings.Count(o.stderr, "\n"), o.stderr)
		assert.Empty(t, o.stdout)
		assert.Empty(t, kit.Must(os.ReadDir(filepath.Dir(out))))
	}
}

func TestBenchReportsTheFixedKeys(t *testing.T) {
	o := done(t, "bench", "--cloud", street, "--case", "subm32", "--backend", "cpu", "--repeat", "2", "--json")
	report := decode[map[string]any](t, o)
	environment := report["environment"].(map[string]any)
	results := report["results"].([]any)
	assert.Equal(t, map[string]any{
		"version": 1.0, "cloud": "street_2k.bin", "points": 2243.0, "skipped": 0.0, "voxel_size": 0.05, "voxels": 1993.0,
		"environment": environment, "results": results,
	}, report)
	assert.Equal(t, []string{
		"arch", "backend", "bandwidth_gbs", "dtype", "go", "hardware", "isa", "os", "peak_gflops", "peak_int8_gops", "threads",
	}, keysOf(environment))

	require.Len(t, results, 1)
	result := results[0].(map[string]any)
	takeMeasured(t, result, "median_ms", "p90_ms", "runs", "allocations", "allocated_bytes", "share", "max_error")
	assert.NotEmpty(t, result["samples_ms"])
	assert.Contains(t, []any{"arithmetic", "memory"}, result["limit"], "which binds depends on the machine")
	delete(result, "samples_ms")
	delete(result, "limit")
	assert.Equal(t, map[string]any{
		"name": "subm32", "cloud": "street_2k.bin", "voxels": 1993.0, "checked_voxels": 1993.0, "gflop": 0.018823168,
		"backend": "cpu", "threads": float64(kit.CPU().Threads()), "dtype": "float32",
	}, result)
}

func TestDevices(t *testing.T) {
	t.Parallel()
	available := map[any]any{}
	for _, d := range decode[[]map[string]any](t, latticebench(t, "devices", "--json")) {
		assert.Equal(t, []string{"available", "detail", "name"}, keysOf(d))
		available[d["name"]] = d["available"]
		assert.NotEmpty(t, d["detail"])
	}
	assert.Equal(t, map[any]any{"cpu": true, "ref": true, "cudasim": true, "cuda": kit.HasCard(t)}, available)
	assert.Regexp(t, `(?m)^cpu +yes`, latticebench(t, "devices").stdout)
}
