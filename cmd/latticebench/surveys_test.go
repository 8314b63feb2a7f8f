package main

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/cloud"
	kit "github.com/golattice/go-lattice/internal/testkit"
)

// archive returns a table of two copies of a survey, of which the second labels only ground.
func archive(t *testing.T) string {
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "new"), 0o700))
	for _, name := range []string{"old.las", "new/a.las"} {
		done(t, "convert", aerialScan, filepath.Join(dir, name))
	}
	return textFile(t, dir, "surveys.tsv", "path\tcodes\nold.las\t1=other\nnew/a.las\t1+3+4+5+6=other|vegetation|building\n")
}

func TestEvalScoresEachFileOfATable(t *testing.T) {
	t.Parallel()
	table, pictures := archive(t), t.TempDir()
	report := decode[evalReport](t, done(t, "eval", table, "--picture", pictures, "--json"))
	require.Len(t, report.Files, 2)
	whole, partial := report.Files[0], report.Files[1]
	assert.Equal(t, 2*whole.Points, report.Points)
	assert.Equal(t, map[string]float64{"ground": whole.IoU["ground"]}, partial.IoU)
	assert.Equal(t, whole.IoU, report.FileIoU)
	assert.FileExists(t, filepath.Join(pictures, "a.png"))
	assert.Equal(t, []fileReport{partial}, decode[evalReport](t, done(t, "eval", table, "--only", "new/*", "--json")).Files)
	assert.Contains(t, done(t, "eval", table).stdout, "mean of the files")
	requireRefusals(t, []refusal{
		{exitUsage, "--only b* matches none of the 2 files", []string{"eval", table, "--only", "b*"}},
		{exitUsage, "must end in .png", []string{"eval", aerialScan, "--picture", "a.jpg"}},
		{exitFailed, "lost.laz", []string{"eval", textFile(t, t.TempDir(), "t.csv", "path\nlost.laz\n")}},
	})
}

func TestFineTuningFromATableToNewClasses(t *testing.T) {
	t.Parallel()
	table, out := archive(t), filepath.Join(t.TempDir(), "tuned")
	held := filepath.Join(filepath.Dir(table), "new", "a.las")
	report := decode[trainReport](t, done(t, "train", table, "--validate", held, "--model", "aerial", "--out", out, "--json",
		"--classes", "other=*:1,ground=2,grass=3,vegetation=4+5,building=6", "--steps", "1", "--batch", "1", "--learning-rate", "1e-9"))
	before := decode[evalReport](t, done(t, "eval", aerialScan, "--json"))
	assert.InDelta(t, before.IoU["ground"], report.Validation.IoU["ground"], 1e-9)
	assert.NotContains(t, report.Validation.IoU, "building", "the file keeps its codes from the table")
	assert.Len(t, decode[evalReport](t, done(t, "eval", aerialScan, "--model", out, "--json")).Classes, 5)
	same := append([]string{"train", aerialScan, "--validate", aerialScan, "--out", t.TempDir()}, quickly...)
	assert.Contains(t, done(t, same...).stderr, "is all that is left to train on")
	requireRefusals(t, []refusal{
		{exitUsage, "--model has its own", []string{"train", aerialScan, "--model", "aerial", "--channels", "4", "--out", t.TempDir()}},
		{exitUsage, "holds the input", []string{"train", aerialScan, "--model", out, "--out", out, "--force"}},
	})
}

func TestConfidenceIsWrittenAlikeInTiles(t *testing.T) {
	t.Parallel()
	whole, tiled := filepath.Join(t.TempDir(), "a.las"), filepath.Join(t.TempDir(), "b.las")
	done(t, "run", aerialScan, "--confidence", "--out", whole)
	done(t, "run", aerialScan, "--confidence", "--out", tiled, "--tile", "25")
	assert.Equal(t, kit.Must(os.ReadFile(whole)), kit.Must(os.ReadFile(tiled)))
	values, _ := cloud.Values[float32](kit.Must(kit.Must(cloud.ReadFile(whole)).Attribute("confidence")))
	assert.InDelta(t, 0.625, slices.Min(values), 0.375, "of four classes")
	requireRefusals(t, []refusal{{exitUsage, "attribute of a written cloud", []string{"run", aerialScan, "--confidence", "--out", "a.npy"}}})
}

func TestTheDefaultModelRefusesScansFromTheGround(t *testing.T) {
	t.Parallel()
	refused := func(path string) {
		requireRefusals(t, []refusal{{exitFailed, "insist with --unchecked", []string{"run", path}}})
	}
	refused(kit.Testdata("clouds/street.bin"))
	done(t, "run", kit.Testdata("clouds/street.bin"), "--unchecked")
	for _, name := range []string{"kitti_000000.bin", "kitti_000005.bin", "nuscenes_lidar_top.pcd.bin", "kinect_indoor_rgb.pcd"} {
		refused(kit.Shared(t, "clouds/"+name))
	}
}
