package recording_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/mcap"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/recording"
)

// The times of testdata/generate.py.
const start, period, delay int64 = 1_700_000_000e9, 1e8, 3e7

func fixture(name string) []byte { return kit.Must(os.ReadFile(filepath.Join("testdata", name))) }

func folderOf(t *testing.T, files map[string][]byte) string {
	folder := t.TempDir()
	for name, data := range files {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), data, 0o600))
	}
	return folder
}

func fileOf(t *testing.T, data []byte) string {
	return filepath.Join(folderOf(t, map[string][]byte{"a.mcap": data}), "a.mcap")
}

func open(t *testing.T, path string, opts ...recording.Option) *recording.Reader {
	t.Helper()
	r, err := recording.Open(path, opts...)
	require.NoError(t, err)
	t.Cleanup(r.Close)
	return r
}

func tryAll(path string, opts ...recording.Option) (frames []recording.Frame, err error) {
	r, err := recording.Open(path, opts...)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	for frame, err := range r.Frames(context.Background()) {
		if err != nil {
			return frames, err
		}
		frames = append(frames, frame)
	}
	return frames, nil
}

func readAll(t *testing.T, path string, opts ...recording.Option) []recording.Frame {
	t.Helper()
	frames, err := tryAll(path, opts...)
	require.NoError(t, err)
	return frames
}

func values[T cloud.Number](c *cloud.Cloud, name string) []T {
	v, _ := cloud.Values[T](kit.Must(c.Attribute(name)))
	return v
}

// requireScans checks for the first n frames of the fixtures.
func requireScans(t *testing.T, n int, frames []recording.Frame) {
	t.Helper()
	require.Len(t, frames, n)
	for f, frame := range frames {
		stamp := start + int64(f)*period
		require.Equal(t, recording.Header{Index: f, Stamp: stamp, LogTime: stamp + delay, FrameID: frame.FrameID}, frame.Header)
		require.Len(t, frame.Cloud.Points, 6)
		for i, p := range frame.Cloud.Points {
			require.Equal(t, [3]float64{float64(f) + float64(i)/4, -float64(i), float64(i) / 2}, p)
			require.Equal(t, 10*f+i, int(values[float32](frame.Cloud, "intensity")[i]))
		}
	}
}

func TestReadsWhatRosbagsWrote(t *testing.T) {
	for _, name := range []string{"zstd.mcap", "ros1.mcap", "big_endian.mcap", "shuffled.mcap", "livox.mcap", "splits"} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join("testdata", name)
			assert.True(t, recording.Recognizes(path))
			r := open(t, path)
			assert.Equal(t, "/points", r.Topic())
			assert.Equal(t, int64(5), r.Len())
			assert.Empty(t, r.Notes())
			frames := readAll(t, path)
			requireScans(t, 5, frames)
			assert.Nil(t, frames[0].Pose)
		})
	}
}

func TestLivoxFieldsArePackedAndEachLengthOfNameIsAligned(t *testing.T) {
	frames := readAll(t, "testdata/livox.mcap")
	require.Len(t, frames, 5)
	for f, frame := range frames {
		assert.Equal(t, "livox"[:f+1], frame.FrameID)
		assert.Equal(t, []uint8{0, 1, 2, 3, 0, 1}, values[uint8](frame.Cloud, "line"))
		assert.Equal(t, []float64{1e15, 1e15 + 1, 1e15 + 2, 1e15 + 3, 1e15 + 4, 1e15 + 5}, values[float64](frame.Cloud, "timestamp"))
	}
}

func TestEmptyAndOrganisedCloudsAreKept(t *testing.T) {
	frames := readAll(t, "testdata/topics.mcap", recording.WithTopic("odd"))
	require.Len(t, frames, 3)
	assert.Empty(t, frames[0].Cloud.Points)
	assert.Empty(t, frames[1].Cloud.Points)
	assert.Len(t, frames[1].Cloud.Attributes, 1)
	assert.True(t, math.IsNaN(frames[2].Cloud.Points[1][0]))
	m := kit.Must(cloud.ToPointCloud2(frames[2].Cloud))
	assert.Equal(t, []int{3, 2}, []int{m.Width, m.Height})
}

// The figures are what rosbags decodes.
func TestReadsARealROS1Recording(t *testing.T) {
	frames := readAll(t, kit.Shared(t, "formats/mcap/pointcloudset_test.mcap"), recording.WithPoses())
	require.Len(t, frames, 2)
	for i, want := range []struct {
		stamp        int64
		x, intensity float64
	}{{1588075038629915872, 0.0462907815, 59.1579666138}, {1588075038729033505, 0.0434480316, 59.3513412476}} {
		assert.Equal(t, want.stamp, frames[i].Stamp)
		assert.Equal(t, "os1_lidar", frames[i].FrameID)
		assert.Nil(t, frames[i].Pose, "it has only static transforms")
		s := kit.Must(frames[i].Cloud.Chunks().Summarize())
		assert.Equal(t, int64(131072), s.Points)
		assert.InDelta(t, want.x, s.Coordinates[0].Mean, 1e-9)
		assert.InDelta(t, want.intensity, s.Attributes[0].Mean, 1e-9)
	}
}

// chunkEnds walks the records of a file.
func chunkEnds(file []byte) (ends []int) {
	for at := 8; at < len(file)-8; {
		op := file[at]
		if at += 9 + int(binary.LittleEndian.Uint64(file[at+1:])); op == 6 {
			ends = append(ends, at)
		}
	}
	return ends
}

func TestAnUnfinishedFileIsReadUpToItsLastWholeChunk(t *testing.T) {
	file := fixture("livox.mcap")
	ends := chunkEnds(file)
	require.Len(t, ends, 2)
	for size, want := range map[int]int{ends[0]: 3, ends[0] + 4: 3, ends[1] - 1: 3, ends[1]: 5, len(file) - 1: 5} {
		for _, zeros := range []int{0, 5000} {
			path := fileOf(t, append(file[:size:size], make([]byte, zeros)...))
			requireScans(t, want, readAll(t, path))
			assert.Contains(t, open(t, path).Notes()[0], "a.mcap is unfinished")
		}
	}
	assert.Contains(t, open(t, fileOf(t, file[:ends[0]+4])).Notes()[0], "the 4 bytes after that are left out")
	for _, size := range []int{0, 3, 8, ends[0] - 1} {
		require.ErrorContains(t, kit.Err(tryAll(fileOf(t, file[:size]))), "ends before its first whole chunk")
	}
	shuffled := fixture("shuffled.mcap")
	requireScans(t, 5, readAll(t, fileOf(t, shuffled[:chunkEnds(shuffled)[2]])))
}

func TestABagNeedsNoMetadataIfItsSplitsAreNumbered(t *testing.T) {
	files := map[string][]byte{"b_11.mcap": nil} // the recorder was killed as it began this one
	for i := range 11 {
		files[fmt.Sprintf("b_%d.mcap", i)] = written(t, func(w *recording.Writer) error {
			return w.WriteCloud("/points", recording.Header{Stamp: int64(i)}, &cloud.Cloud{})
		})
	}
	folder := folderOf(t, files)
	assert.True(t, recording.Recognizes(folder))
	assert.Equal(t, filepath.Join(folder, "b_2.mcap"), open(t, folder).Files()[2])
	assert.Len(t, open(t, folder).Notes(), 1)
	frames := readAll(t, folder)
	require.Len(t, frames, 11)
	for i, frame := range frames {
		assert.Equal(t, int64(i), frame.Stamp)
	}
}

func TestASplitThatTheMetadataOmitsIsNoted(t *testing.T) {
	folder := t.TempDir()
	require.NoError(t, os.CopyFS(folder, os.DirFS("testdata/splits")))
	require.NoError(t, os.WriteFile(filepath.Join(folder, "out.mcap"), fixture("zstd.mcap"), 0o600))
	assert.Equal(t, []string{"out.mcap is left out, since metadata.yaml does not list it"}, open(t, folder).Notes())
	requireScans(t, 5, readAll(t, folder))
}

func TestRecognizes(t *testing.T) {
	mixed := folderOf(t, map[string][]byte{"a.pcd": nil, "out.mcap": nil, "nameless": fixture("zstd.mcap"), "metadata.yaml": []byte("a: 1")})
	assert.True(t, recording.Recognizes(filepath.Join(mixed, "nameless")))
	assert.True(t, recording.Recognizes("missing.MCAP"))
	assert.False(t, recording.Recognizes(filepath.Join(mixed, "a.pcd")))
	assert.False(t, recording.Recognizes(mixed))
	assert.False(t, recording.Recognizes(t.TempDir()))
}

func oneMessage(t *testing.T, typeName, encoding string, data []byte) string {
	var file bytes.Buffer
	w := mcap.NewWriter(&file, "", "")
	require.NoError(t, w.Write(kit.Must(w.AddChannel("/points", encoding, mcap.Schema{Name: typeName})), 0, data))
	require.NoError(t, w.Close())
	return fileOf(t, file.Bytes())
}

func TestRefusalsNameTheCause(t *testing.T) {
	const cloudType = "sensor_msgs/msg/PointCloud2"
	sound := fixture("zstd.mcap")
	sqlite := bytes.ReplaceAll(fixture("splits/metadata.yaml"), []byte("identifier: mcap"), []byte("identifier: sqlite3"))
	for _, test := range []struct {
		path, topic string
		kind        error
		text        string
	}{
		{"testdata/topics.mcap", "", cloud.ErrAmbiguous, "/odd (3 of " + cloudType + "), /points (5 of"},
		{"testdata/topics.mcap", "/note", cloud.ErrUnsupported, "has std_msgs/msg/String"},
		{"testdata/topics.mcap", "/pints", cloud.ErrUnsupported, "no topic /pints; the recording has /odd"},
		{"testdata/custom.mcap", "", cloud.ErrUnsupported, "livox_ros_driver2/msg/CustomMsg); Livox's driver"},
		{"testdata/per_message", "", cloud.ErrUnsupported, `compression mode "message"`},
		{"testdata/per_message/per_message.mcap", "", cloud.ErrUnsupported, `compression mode "message"`},
		{"testdata/per_file", "", cloud.ErrUnsupported, `compression mode "file"`},
		{"testdata/per_file/per_file.mcap.zstd", "", cloud.ErrUnsupported, "zstd -d"},
		{fileOf(t, bytes.ReplaceAll(sound, []byte("zstd"), []byte("brot"))), "", cloud.ErrUnsupported, `compressed with "brot"`},
		{fileOf(t, []byte("#ROSBAG V2.0\n")), "", cloud.ErrUnsupported, "ROS 1 bag"},
		{fileOf(t, []byte("SQLite format 3\x00")), "", cloud.ErrUnsupported, "sqlite3"},
		{fileOf(t, []byte("ply\n")), "", cloud.ErrCorrupt, "does not start as MCAP"},
		{folderOf(t, map[string][]byte{"metadata.yaml": sqlite}), "", cloud.ErrUnsupported, `storage is "sqlite3"`},
		{folderOf(t, map[string][]byte{"metadata.yaml": fixture("splits/metadata.yaml")}), "", cloud.ErrCorrupt, `lists "splits_0.mcap"`},
		{folderOf(t, map[string][]byte{"a.mcap": sound, "b.mcap": sound}), "", cloud.ErrAmbiguous, "not named as one bag's splits"},
		{folderOf(t, map[string][]byte{"a_0.mcap": sound, "a_2.mcap": sound}), "", cloud.ErrAmbiguous, "without a gap"},
		{oneMessage(t, "foxglove.PointCloud", "protobuf", nil), "", cloud.ErrUnsupported, "foxglove.PointCloud"},
		{oneMessage(t, cloudType, "json", nil), "", cloud.ErrUnsupported, `encoded as "json"`},
		{oneMessage(t, cloudType, "cdr", []byte{0, 7, 0, 0}), "", cloud.ErrUnsupported, "XCDR2"},
		{oneMessage(t, cloudType, "cdr", []byte{0, 1, 0, 0, 1}), "", cloud.ErrCorrupt, "frame 0 of /points"},
		{oneMessage(t, cloudType, "ros1", make([]byte, 50)), "", cloud.ErrCorrupt, "8 bytes more than a PointCloud2"},
	} {
		_, err := tryAll(test.path, recording.WithTopic(test.topic))
		require.ErrorIs(t, err, test.kind, test.text)
		require.ErrorContains(t, err, test.text)
		require.ErrorContains(t, err, test.path)
	}
	require.ErrorContains(t, kit.Err(cloud.ReadFile("testdata/zstd.mcap")), "recording.Open")
}

func TestAFalseCountIsAnError(t *testing.T) {
	counts := func(n byte) []byte { return []byte{10, 0, 0, 0, 1, 0, n, 0, 0, 0, 0, 0, 0, 0} }
	for _, n := range []byte{4, 6} {
		frames, err := tryAll(fileOf(t, bytes.Replace(fixture("livox.mcap"), counts(5), counts(n), 1)))
		require.ErrorContains(t, err, "messages that the summary declares")
		assert.Len(t, frames, min(int(n), 5))
	}
}

func TestFramesStartAgainAndLeaveNoGoroutine(t *testing.T) {
	r, before := open(t, "testdata/zstd.mcap"), runtime.NumGoroutine()
	for range 50 {
		for frame, err := range r.Frames(t.Context()) {
			require.NoError(t, err)
			require.Zero(t, frame.Index)
			break
		}
	}
	assert.LessOrEqual(t, runtime.NumGoroutine(), before+2, "one that has finished may still be counted")

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var errs []error
	for _, err := range r.Frames(ctx) {
		errs = append(errs, err)
		cancel()
	}
	assert.Equal(t, []error{nil, context.Canceled}, errs)
}

func FuzzRead(f *testing.F) {
	for _, name := range []string{"zstd.mcap", "ros1.mcap", "big_endian.mcap", "splits/splits_0.mcap"} {
		file := fixture(name)
		f.Add(file)
		f.Add(file[:chunkEnds(file)[0]])
	}
	path := filepath.Join(f.TempDir(), "a.mcap")
	f.Fuzz(func(t *testing.T, data []byte) {
		require.NoError(t, os.WriteFile(path, data, 0o600))
		frames, err := tryAll(path, recording.WithPoses())
		if err != nil {
			require.Regexp(t, "corrupt|unsupported|ambiguous|not enough memory", err.Error())
		}
		for i := 1; i < len(frames); i++ {
			require.LessOrEqual(t, frames[i-1].LogTime, frames[i].LogTime)
		}
	})
}
