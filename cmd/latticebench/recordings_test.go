package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/cloud"
	kit "github.com/golattice/go-lattice/internal/testkit"
)

func recordingFixture(name string) string {
	return filepath.Join("..", "..", "recording", "testdata", name)
}

func TestInfoDescribesABag(t *testing.T) {
	t.Parallel()
	info := decode[map[string]any](t, latticebench(t, "info", recordingFixture("splits"), "--json"))
	for key, want := range map[string]any{
		"format": "mcap", "topic": "/points", "frames": 5.0, "points": 30.0, "frame_id": "lidar", "seconds": 0.4,
		"start_ns": 1.7e18, "max": []any{5.25, 0.0, 2.5},
	} {
		assert.Equal(t, want, info[key], key)
	}
	assert.Len(t, info["files"], 3)
	assert.Contains(t, info["topics"], map[string]any{"name": "/tf", "type": "tf2_msgs/msg/TFMessage", "encoding": "cdr", "messages": 8.0})

	table := latticebench(t, "info", recordingFixture("topics.mcap"), "--topic", "/odd").stdout
	assert.Regexp(t, `/note +std_msgs/msg/String +cdr +1\n`, table)
	assert.Regexp(t, `points +6, of which 1 are not finite`, table)
}

func TestConvertWritesAFileForEachFrame(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for out, third := range map[string]string{"a/": "a/shuffled_000002.pcd", "b/{}.ply": "b/shuffled_000002.ply"} {
		reports := decode[[]convertedFrame](t, latticebench(t, "convert", recordingFixture("shuffled.mcap"), dir+"/"+out, "--json"))
		require.Len(t, reports, 5)
		assert.Equal(t, filepath.Join(dir, third), filepath.Clean(reports[2].Out))
		assert.Equal(t, [3]float64{2.25, -1, 0.5}, kit.Must(cloud.ReadFile(reports[2].Out)).Points[1])
	}
	only := filepath.Join(dir, "only.csv")
	require.Equal(t, exitDone, latticebench(t, "convert", recordingFixture("results.mcap"), only).status)
	assert.Len(t, kit.Must(cloud.ReadFile(only)).Points, 2)
}

func TestConvertWritesARecordingOfOneTopic(t *testing.T) {
	t.Parallel()
	out := filepath.Join(t.TempDir(), "odd.mcap")
	o := latticebench(t, "convert", recordingFixture("topics.mcap"), out, "--topic", "/odd", "--finite")
	assert.Contains(t, o.stdout, "5 points in 3 frames")
	assert.Contains(t, o.stderr, "it has only /odd")
	info := decode[recordingInfo](t, latticebench(t, "info", out, "--json"))
	assert.Equal(t, []any{"/odd", 3, int64(5)}, []any{info.Topic, info.Frames, info.Points})

	o = latticebench(t, "convert", out, out)
	assert.Equal(t, exitUsage, o.status)
	assert.Contains(t, o.stderr, "is the input")
}

func TestARefusedRecordingLeavesNothing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for text, args := range map[string][]string{
		"choose one with --topic":    {recordingFixture("topics.mcap"), dir + "/a/"},
		"but there are 5 clouds":     {recordingFixture("zstd.mcap"), dir + "/a.pcd"},
		"the name must end in":       {recordingFixture("zstd.mcap"), dir + "/a/{}.obj"},
		"compression mode":           {recordingFixture("per_message/per_message.mcap"), dir + "/a.mcap"},
		"--topic is for a recording": {street, dir + "/a.pcd", "--topic", "/points"},
	} {
		o := latticebench(t, append([]string{"convert"}, args...)...)
		assert.NotEqual(t, exitDone, o.status, text)
		assert.Contains(t, o.stderr, text)
		assert.Empty(t, kit.Must(os.ReadDir(dir)), text)
	}
}
