package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/detect"
	"github.com/golattice/go-lattice/internal/hostmem"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/recording"
)

var (
	tinyDetector = kit.Testdata("detector/stored")
	wholeStreet  = kit.Testdata("clouds/street.bin")
)

func readJSON[T any](t *testing.T, path string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal(kit.Must(os.ReadFile(path)), &value))
	return value
}

func readFrames(t *testing.T, path string) (frames []detect.Frame) {
	t.Helper()
	for line := range bytes.Lines(kit.Must(os.ReadFile(path))) {
		frames = append(frames, detect.Frame{})
		require.NoError(t, json.Unmarshal(line, &frames[len(frames)-1]))
	}
	return frames
}

// requireCars takes the boxes of the street, after it has been moved along x.
func requireCars(t *testing.T, got []detect.Box, shift float64) {
	t.Helper()
	want := readJSON[detect.Frame](t, kit.Testdata("detector/street.boxes.json")).Boxes
	require.Len(t, got, len(want))
	for i, b := range want {
		b.Center[0] += shift
		assert.Equal(t, "car", got[i].Class)
		assert.InDelta(t, b.Score, got[i].Score, 1e-4)
		assert.Greater(t, detect.Overlap(b, got[i]), 0.999)
	}
}

func TestFromAConfigToBoxesAndAPicture(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	done(t, "export", "--from", "openpcdet", "--config", kit.Testdata("detector/config.yaml"),
		"--checkpoint", kit.Testdata("detector/checkpoint.pth"), "--out", dir+"/detector")
	args := []string{"run", wholeStreet, "--model", dir + "/detector", "--backend", "cpu"}
	o := done(t, append(args, "--out", dir+"/boxes.json", "--picture", dir+"/boxes.png")...)
	assert.Empty(t, o.stderr)
	assert.Regexp(t, `boxes +4\n`, o.stdout)
	requireCars(t, readJSON[detect.Frame](t, dir+"/boxes.json").Boxes, 0)
	written := readJSON[map[string][]map[string]any](t, dir+"/boxes.json")
	assert.Equal(t, []string{"boxes"}, keysOf(written))
	assert.Equal(t, []string{"center", "class", "score", "size", "yaw"}, keysOf(written["boxes"][0]))
	assert.FileExists(t, dir+"/boxes.png")

	again := slices.Concat(args, []string{"--out", dir + "/boxes.json", "--skip-existing", "--json"})
	assert.True(t, decode[runReport](t, done(t, again...)).AlreadyDone)
	assert.Equal(t, 2, *decode[runReport](t, done(t, append(again, "--min-score", "0.8")...)).Detections)

	requireCars(t, decode[runReport](t, done(t, append(args, "--json")...)).Boxes, 0)
	assert.Regexp(t, `car +0.888 +10.71 +-3.66`, done(t, args...).stdout)
	raw := decode[runReport](t, done(t, append(args, "--out", dir+"/heads.safetensors", "--json", "--layers")...))
	assert.Equal(t, outputReport{Name: "head0.hm", Shape: []int{1, 1, 64, 64}}, raw.Outputs[0])
	assert.NotEmpty(t, raw.Layers)
}

func TestASensorsSettingsAreStored(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	values := hostmem.As[float32](kit.Must(os.ReadFile(wholeStreet)))
	for point := range slices.Chunk(values, 4) {
		point[0], point[3] = point[0]+32, 255*point[3]
	}
	own := scan(t, values...)
	requireRefusals(t, []refusal{
		{exitFailed, "as in --intensity-scale 255;", []string{"run", own, "--model", tinyDetector}},
		{exitFailed, "with --sensor-pose", []string{"run", own, "--model", tinyDetector, "--intensity-scale", "255"}},
	})
	done(t, "export", "--model", tinyDetector, "--intensity-scale", "255", "--sensor-pose", "-32,0,0", "--out", dir+"/own")
	got := decode[runReport](t, done(t, "run", own, "--model", dir+"/own", "--json")).Boxes
	require.Len(t, got, 4)
	assert.InDelta(t, 42.71, got[0].Center[0], 0.02)

	done(t, "quantize", own, "--model", dir+"/own", "--out", dir+"/int8")
	report := decode[runReport](t, done(t, "run", own, "--model", dir+"/int8", "--backend", "cpu", "--json"))
	assert.Equal(t, "int8", report.Precision)
	assert.Greater(t, detect.Overlap(got[0], report.Boxes[0]), 0.85)
	assert.Equal(t, [6]float64{-32}, decode[modelInfo](t, done(t, "info", dir+"/int8", "--json")).Detector.SensorPose)
}

func TestScansFarFromTheRangeAreRefusedUnlessAnotherFits(t *testing.T) {
	t.Parallel()
	values := hostmem.As[float32](kit.Must(os.ReadFile(wholeStreet)))
	for point := range slices.Chunk(values, 4) {
		point[2] += 100
	}
	dir, high := t.TempDir(), scan(t, values...)
	for _, inputs := range [][]string{{high}, {high, scan(t)}} {
		o := latticebench(t, append([]string{"run", "--model", tinyDetector, "--out", dir + "/boxes.jsonl"}, inputs...)...)
		assert.Equal(t, exitFailed, o.status)
		assert.Contains(t, o.stderr, "0 of its 18042 points")
		assert.Empty(t, kit.Must(os.ReadDir(dir)))
	}
	done(t, "run", high, wholeStreet, "--model", tinyDetector, "--out", dir+"/boxes.jsonl")
	assert.Empty(t, readFrames(t, dir+"/boxes.jsonl")[0].Boxes)
}

func TestSeveralScansGoInOneFileOrEachInItsOwn(t *testing.T) {
	t.Parallel()
	dir, far, broken := t.TempDir(), scan(t, 900, 0, 0, 1), filepath.Join(t.TempDir(), "broken.ply")
	require.NoError(t, os.WriteFile(broken, []byte("ply\n"), 0o600))
	o := latticebench(t, "run", far, broken, wholeStreet, "--model", tinyDetector, "--out", dir+"/all.jsonl")
	assert.Equal(t, exitFailed, o.status)
	assert.Contains(t, o.stderr, "no point is in the range")
	assert.Contains(t, o.stderr, "1 of 3 clouds failed")
	frames := readFrames(t, dir+"/all.jsonl")
	require.Len(t, frames, 2)
	assert.Equal(t, detect.Frame{Cloud: far, Boxes: []detect.Box{}}, frames[0])
	requireCars(t, frames[1].Boxes, 0)

	done(t, "run", far, wholeStreet, "--model", tinyDetector, "--out", dir+"/each/")
	requireCars(t, readJSON[detect.Frame](t, dir+"/each/street.json").Boxes, 0)
	assert.JSONEq(t, `{"boxes": []}`, string(kit.Must(os.ReadFile(dir+"/each/scan.json"))))
}

// drive is a recording of the street, an empty message, and the street again.
func drive(t *testing.T) string {
	c, path := kit.Must(cloud.ReadFile(wholeStreet)), filepath.Join(t.TempDir(), "drive.mcap")
	var file bytes.Buffer
	w := recording.NewWriter(&file)
	for i, frame := range []*cloud.Cloud{c, {}, c} {
		require.NoError(t, w.WriteCloud("/points", recording.Header{Stamp: int64(1e18 + i), LogTime: int64(2e18 + i), FrameID: "top"}, frame))
	}
	require.NoError(t, w.Close())
	require.NoError(t, os.WriteFile(path, file.Bytes(), 0o600))
	return path
}

func TestBoxesOfARecording(t *testing.T) {
	t.Parallel()
	dir, path := t.TempDir(), drive(t)
	run := func(more ...string) outcome {
		return done(t, append([]string{"run", path, "--model", tinyDetector}, more...)...)
	}
	reports := decode[[]runReport](t, run("--out", dir+"/boxes.jsonl", "--picture", dir+"/pictures/", "--json"))
	require.Len(t, reports, 3)
	assert.Equal(t, &messageReport{2, 1e18 + 2, "top"}, reports[2].Message)
	assert.FileExists(t, dir+"/pictures/drive_000001.png")
	frames := readFrames(t, dir+"/boxes.jsonl")
	require.Len(t, frames, 3)
	requireCars(t, frames[0].Boxes, 0)
	assert.Equal(t, detect.Frame{Cloud: path, Index: 1, Stamp: 1e18 + 1, FrameID: "top", Boxes: []detect.Box{}}, frames[1])
	assert.Equal(t, frames[0].Boxes, frames[2].Boxes)

	assert.Regexp(t, `3 frames(.|\n)*boxes +8\n`, run("--out", dir+"/boxes.json").stdout)
	assert.Equal(t, frames, readJSON[[]detect.Frame](t, dir+"/boxes.json"))
	run("--out", dir+"/{}.json")
	requireCars(t, readJSON[detect.Frame](t, dir+"/drive_000002.json").Boxes, 0)
	run("--out", dir+"/boxes.csv")
	assert.Equal(t, 1+8, bytes.Count(kit.Must(os.ReadFile(dir+"/boxes.csv")), []byte("\n")))

	run("--out", dir+"/boxes.mcap")
	var want bytes.Buffer
	w := recording.NewWriter(&want)
	for i, f := range frames {
		require.NoError(t, w.WriteBoxes(recording.Header{Stamp: f.Stamp, LogTime: int64(2e18 + i), FrameID: "top"}, f.Boxes))
	}
	require.NoError(t, w.Close())
	assert.Equal(t, want.Bytes(), kit.Must(os.ReadFile(dir+"/boxes.mcap")))
	assert.Contains(t, run("--out", dir+"/boxes.mcap", "--skip-existing").stdout, "already done")
	assert.Contains(t, run("--sweeps", "2").stderr, "no pose for 2 of the 3 frames")
}

func TestSweepsOfABagAreMergedByItsTransforms(t *testing.T) {
	t.Parallel()
	var sweeps []int
	o := done(t, "run", recordingFixture("splits"), "--model", tinyDetector, "--features", "x,y,z,zero", "--sweeps", "3", "--json")
	for _, r := range decode[[]runReport](t, o) {
		sweeps = append(sweeps, r.Sweeps)
	}
	assert.Equal(t, []int{1, 2, 3, 3, 3}, sweeps)
}

func TestClassesOfARecording(t *testing.T) {
	t.Parallel()
	dir, path, segmenter := t.TempDir(), drive(t), kit.Testdata("model_v1")
	done(t, "run", wholeStreet, "--model", segmenter, "--out", dir+"/want.ply")
	want := kit.Must(cloud.ReadFile(dir + "/want.ply"))
	done(t, "run", path, "--model", segmenter, "--out", dir+"/{}.ply")
	assert.Equal(t, want.Attributes, kit.Must(cloud.ReadFile(dir+"/drive_000002.ply")).Attributes)

	done(t, "run", path, "--model", segmenter, "--out", dir+"/out/")
	r := kit.Must(recording.Open(dir + "/out/drive.mcap"))
	defer r.Close()
	assert.Equal(t, "/points/classified", r.Topic())
	require.EqualValues(t, 3, r.Len())
	for frame, err := range r.Frames(t.Context()) {
		require.NoError(t, err)
		assert.Equal(t, recording.Header{Index: frame.Index, Stamp: int64(1e18 + frame.Index), LogTime: int64(2e18 + frame.Index), FrameID: "top"}, frame.Header)
		if frame.Index != 1 {
			assert.Equal(t, want.Points, frame.Cloud.Points)
			assert.Equal(t, want.Attributes, frame.Cloud.Attributes)
		}
	}
}

func TestMistakesWithDetectorsAndRecordings(t *testing.T) {
	t.Parallel()
	dir, path, config := t.TempDir(), drive(t), kit.Testdata("detector/config.yaml")
	run := func(more ...string) []string { return append([]string{"run", "--model", tinyDetector}, more...) }
	requireRefusals(t, []refusal{
		{exitUsage, "needs all of", []string{"export", "--from", "openpcdet", "--config", config, "--out", dir}},
		{exitFailed, "missing (vfe.", []string{"export", "--from", "openpcdet", "--config", config, "--out", dir,
			"--checkpoint", kit.Testdata("checkpoints/ck_detector.pth")}},
		{exitFailed, "is a detector", []string{"eval", wholeStreet, "--model", tinyDetector}},
		{exitUsage, "--sweeps is only for a detector", []string{"run", wholeStreet, "--sweeps", "2"}},
		{exitUsage, "only the clouds of a recording", []string{"run", wholeStreet, "--out", dir + "/x.mcap"}},
		{exitUsage, "--out names one file, but", []string{"run", path, "--out", dir + "/x.ply"}},
		{exitUsage, "--voxel is not for a detector", run(wholeStreet, "--voxel", "1")},
		{exitUsage, "whose boxes go in", run(wholeStreet, "--out", dir+"/x.las")},
		{exitUsage, "give X,Y,Z", run(wholeStreet, "--sensor-pose", "1,2")},
		{exitUsage, "in radians", run(wholeStreet, "--sensor-pose", "0,0,0,0,0,90")},
		{exitUsage, "--topic is for a recording", run(wholeStreet, "--topic", "/points")},
		{exitUsage, "is the input", run(path, "--out", path)},
		{exitUsage, "--picture names one file", run(path, "--picture", dir+"/x.png")},
		{exitFailed, "/points", run(path, "--topic", "/other")},
		{exitFailed, "frame 0: the cloud does not fit", run(path, "--intensity-scale", "255", "--out", dir+"/x.jsonl")},
	})
	assert.Empty(t, kit.Must(os.ReadDir(dir)))
}
