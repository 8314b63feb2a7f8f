package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/graph"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/lattice"
)

var aerialScan = kit.Testdata("clouds/survey.bin")

// quickly trains for one step.
var quickly = []string{"--steps", "1", "--voxel", "1", "--channels", "4", "--batch", "1"}

func done(t *testing.T, args ...string) outcome {
	t.Helper()
	o := latticebench(t, args...)
	require.Equal(t, exitDone, o.status, o.stderr)
	return o
}

func TestAModelIsReplacedOnlyByForce(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{{"export"}, {"quantize", aerialScan}, append([]string{"train", aerialScan}, quickly...)} {
		dir := kit.CopyDir(t, kit.Testdata("model_v1"))
		weights := func() string { return string(kit.Must(os.ReadFile(filepath.Join(dir, "weights.safetensors")))) }
		before := weights()
		args = append(args, "--out", dir)
		requireRefusals(t, []refusal{{exitFailed, "--force", args}})
		if args[0] == "train" {
			requireRefusals(t, []refusal{{exitFailed, "leave out --resume", append(args, "--resume")}})
		}
		assert.Equal(t, before, weights())
		o := done(t, append(args, "--force")...)
		assert.NotEqual(t, before, weights())
		if args[0] != "export" {
			assert.Contains(t, o.stderr, "survey.bin: the cloud lacks return_number")
		}
	}
	assert.Contains(t, done(t, "eval", aerialScan).stderr, "survey.bin: the cloud lacks return_number")
}

func TestOnlyTheSameWorkIsSkipped(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	in, out, picture := filepath.Join(dir, "a.bin"), filepath.Join(dir, "out.csv"), filepath.Join(dir, "out.png")
	require.NoError(t, os.WriteFile(in, kit.Must(os.ReadFile(street)), 0o600))
	skipped := func(flags ...string) bool {
		args := []string{"run", in, "--out", out, "--model", kit.Testdata("model_v1"), "--skip-existing", "--json"}
		return decode[runReport](t, done(t, append(args, flags...)...)).AlreadyDone
	}
	textFile(t, dir, "out.csv", "from elsewhere")
	assert.Equal(t, []bool{false, true, true}, []bool{skipped(), skipped(), skipped("--threads=1", "--tile=5")})
	require.NoError(t, os.Chtimes(in, time.Time{}, time.Now().Add(time.Hour)))
	assert.True(t, skipped(), "the cloud is only touched")
	for _, flag := range []string{
		"--voxel=1", "--origin=minimum", "--units=ft", "--keep=none", "--finite", "--precision=f16", "--halo=0", "--names=y,x,z,intensity", "--classes=a=1,b=2",
	} {
		assert.Equal(t, []bool{false, true, false}, []bool{skipped(flag), skipped(flag), skipped()}, flag)
	}
	assert.False(t, skipped("--picture", picture))
	textFile(t, dir, "a.label", strings.Repeat("\x02\x00\x00\x00", 2243))
	assert.False(t, skipped(), "it has labels")
	require.NoError(t, os.WriteFile(in, append(kit.Must(os.ReadFile(in))[16:], make([]byte, 16)...), 0o600))
	assert.False(t, skipped(), "it has other points")
}

func TestAnotherProcessKnowsWhatIsDone(t *testing.T) {
	t.Parallel()
	checkKnowsWhatIsDone(t, testBinary)
}

func checkKnowsWhatIsDone(t *testing.T, exe string) {
	args := []string{"run", street, "--out", filepath.Join(t.TempDir(), "out.ply"), "--precision", "int8"}
	done(t, args...)
	printed := kit.Must(process(t, exe, append(args, "--skip-existing")...).Output())
	assert.Contains(t, string(printed), "already done")
}

func TestAPipeKeepsToTheLimit(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("slow without the assembly")
	}
	earlierOutput(t)
	path, out := longSurvey(t), filepath.Join(t.TempDir(), "out.las")
	cmd := process(t, testBinary, "run", "/dev/stdin", "--max-memory", "90MB", "--out", out, "--json")
	cmd.Stdin = strings.NewReader(string(kit.Must(os.ReadFile(path))))
	report := decode[runReport](t, outcome{stdout: string(kit.Must(cmd.Output()))})
	assert.Greater(t, report.Tiles, 1)
	assert.Len(t, kit.Must(cloud.ReadFile(out)).Points, len(kit.Must(cloud.ReadFile(path)).Points))
}

func TestEachOutputOfANetworkIsWritten(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	both := func(x *lattice.Tensor) (*lattice.Tensor, *lattice.Tensor, error) {
		return kit.Must(lattice.Add(x, x)), kit.Must(lattice.Cat(x, x)), nil
	}
	kit.Must((&artifact.Artifact{Graph: kit.Must(graph.Trace(both, graph.Input{Device: kit.CPU(), Channels: 3}))}).Save(dir))
	done(t, "run", scan(t, 1, 2, 3, 4), "--model", dir, "--voxel", "1", "--features", "x,y,z", "--out", filepath.Join(dir, "rows.npy"))
	assert.Equal(t, [][3]float64{{2, 4, 6}}, kit.Must(cloud.ReadFile(filepath.Join(dir, "rows.npy"))).Points)
	assert.Equal(t, [][3]float64{{1, 2, 3}}, kit.Must(cloud.ReadFile(filepath.Join(dir, "rows.output_1.npy"))).Points)
}

func TestExportStoresTheFrameOfAModel(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "model")
	done(t, "export", "--model", filepath.Join(set, "subm_k3_c3_5"), "--out", dir,
		"--voxel", "0.5", "--features", "x,y,z", "--origin", "minimum", "--range", "0,0,0,4,4,4", "--model-unit", "ft")
	want := artifact.Metadata{Unit: "ft", VoxelSize: 0.5, FromMinimum: true, Range: []float64{0, 0, 0, 4, 4, 4}, Features: []string{"x", "y", "z"}}
	assert.Equal(t, want, decode[modelInfo](t, done(t, "info", dir, "--json")).Metadata)
	two := scan(t, 10, 10, 10, 0, 12, 10, 10, 0) // 2 m are more than 4 ft
	assert.Equal(t, 0, decode[runReport](t, done(t, "run", two, "--model", dir, "--json")).Outside)
	assert.Equal(t, 1, decode[runReport](t, done(t, "run", two, "--model", dir, "--json", "--units", "m")).Outside)
}

func TestChannelsAreNotWrittenAsLASClasses(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	random := []string{"--width", "0.125", "--origin", "minimum"}
	requireRefusals(t, []refusal{
		{exitFailed, "--classes", append([]string{"run", street, "--out", filepath.Join(dir, "a.las")}, random...)},
		{exitFailed, "--classes", append([]string{"run", town, "--out", filepath.Join(dir, "a.ply")}, random...)},
		{exitFailed, "no class above 255", []string{"run", town, "--classes", "a=1,b=2,c=3,d=300", "--out", filepath.Join(dir, "a.las")}},
	})
	assert.Empty(t, kit.Must(os.ReadDir(dir)))
}

func TestMessagesNameFlags(t *testing.T) {
	t.Parallel()
	assert.Equal(t, `give --names x,y,z (y first), --decimal comma, --columns 5 or --units; see scan.Final.las (cloud.Other)`,
		translate(`give cloud.WithNames("x", "y", "z") (y first), cloud.WithDecimal(','), cloud.WithColumns(5) or cloud.WithUnits; see scan.Final.las (cloud.Other)`))
}
