package recording_test

import (
	"bytes"
	"context"
	"io"
	"math"
	"os"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/detect"
	"github.com/golattice/go-lattice/internal/mcap"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/recording"
)

func written(t *testing.T, write func(*recording.Writer) error) []byte {
	t.Helper()
	var file bytes.Buffer
	w := recording.NewWriter(&file)
	require.NoError(t, write(w))
	require.NoError(t, w.Close())
	return file.Bytes()
}

func messagesOf(file []byte) (all []mcap.Message) {
	f := kit.Must(mcap.Open("", bytes.NewReader(file), int64(len(file))))
	cursor := mcap.NewCursor([]*mcap.File{f}, func(*mcap.Channel) bool { return true })
	for m, err := cursor.Next(context.Background()); err == nil; m, err = cursor.Next(context.Background()) {
		m.Data = bytes.Clone(m.Data)
		all = append(all, m)
	}
	return all
}

func writeResults(w *recording.Writer) error {
	h := recording.Header{Stamp: start + 5, LogTime: start + delay, FrameID: "lidar"}
	boxes := []detect.Box{
		{Class: "Car", Score: 0.75, Center: [3]float64{1, 2, 3}, Size: [3]float64{4, 2, 1.5}},
		{Class: "Pedestrian", Label: 1, Score: 0.5, Center: [3]float64{-1, 0, 0}, Size: [3]float64{1, 0.5, 2}},
	}
	c := &cloud.Cloud{Points: [][3]float64{{1, 2, 3}, {4, 5, 6}}, Attributes: []cloud.Attribute{
		cloud.NewAttribute("classification", []uint8{2, 6}),
		cloud.NewAttribute("red", []uint8{1, 4}), cloud.NewAttribute("green", []uint8{2, 5}), cloud.NewAttribute("blue", []uint8{3, 6}),
		cloud.NewAttribute("time", []float64{0.1, 0.2}),
	}}
	if err := w.WriteBoxes(h, boxes); err != nil {
		return err
	}
	return w.WriteCloud("/classified", h, c)
}

func TestMessagesAreThoseThatRosbagsEncodes(t *testing.T) {
	file := written(t, writeResults)
	assert.Equal(t, file, written(t, writeResults))
	want, got := messagesOf(fixture("results.mcap")), messagesOf(file)
	require.Len(t, got, 3)
	require.Len(t, want, 3)
	for i := range want {
		assert.Equal(t, want[i].Channel, got[i].Channel)
		assert.Equal(t, want[i].LogTime, got[i].LogTime)
		assert.Equal(t, want[i].Data, got[i].Data, want[i].Channel.Topic)
	}
}

func TestACloudComesBackAsItWasWritten(t *testing.T) {
	wide := &cloud.Cloud{Points: [][3]float64{{5e6 + 0.001, math.Inf(1), 3}}, Attributes: []cloud.Attribute{
		cloud.NewAttribute("a", []int8{-1}), cloud.NewAttribute("id", []uint64{math.MaxUint64}), cloud.NewAttribute("c", []int16{-3}),
		cloud.NewAttribute("red", []uint8{1}), cloud.NewAttribute("green", []uint8{2}),
		cloud.NewAttribute("blue", []uint8{3}), cloud.NewAttribute("alpha", []uint8{4}),
	}}
	h := recording.Header{Stamp: -1, LogTime: 7, FrameID: "map"}
	for _, c := range []*cloud.Cloud{wide, readAll(t, "testdata/livox.mcap")[0].Cloud, {Points: [][3]float64{}}} {
		frames := readAll(t, fileOf(t, written(t, func(w *recording.Writer) error { return w.WriteCloud("/a", h, c) })))
		require.Len(t, frames, 1)
		assert.Equal(t, h, frames[0].Header)
		assert.Equal(t, c.Points, frames[0].Cloud.Points)
		assert.Equal(t, c.Attributes, frames[0].Cloud.Attributes)
	}
}

func TestTheWriterRefusesWhatItCannotKeep(t *testing.T) {
	var h recording.Header
	w, empty := recording.NewWriter(io.Discard), &cloud.Cloud{}
	words := kit.Must(cloud.Read(bytes.NewReader([]byte("x,y,z,kind\n1,2,3,tree\n"))))
	require.ErrorContains(t, w.WriteCloud("/a", h, words), `"kind"`)
	require.ErrorIs(t, w.WriteCloud("/a", h, nil), cloud.ErrCorrupt)
	require.ErrorContains(t, w.WriteCloud("", h, empty), "no name")
	require.ErrorContains(t, w.WriteCloud("/a", recording.Header{Stamp: math.MaxInt64}, empty), "32-bit seconds")
	require.ErrorContains(t, w.WriteBoxes(recording.Header{LogTime: -1}, nil), "negative")
	require.NoError(t, w.WriteBoxes(h, nil))
	require.ErrorContains(t, w.WriteCloud("/markers", h, empty), "MarkerArray")
	require.NoError(t, w.Close())
	require.ErrorContains(t, w.WriteBoxes(h, nil), "closed")

	readOnly := kit.Must(os.Open(fileOf(t, nil)))
	defer readOnly.Close()
	require.Error(t, recording.NewWriter(readOnly).Close())
}

func liveBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestMemoryIsFlatOver2000Frames(t *testing.T) {
	const frames, settled, slack = 2000, 200, 2 << 20 // the frames are 48 MB as messages, and twice that as clouds
	c := &cloud.Cloud{Points: make([][3]float64, 2000)}
	path := fileOf(t, nil)
	file := kit.Must(os.Create(path))
	defer file.Close()
	var early int64
	measure := func(index int) {
		switch index {
		case settled:
			early = liveBytes()
		case frames - 1:
			assert.Less(t, liveBytes()-early, int64(slack))
		}
	}
	w := recording.NewWriter(file)
	for i := range frames {
		require.NoError(t, w.WriteCloud("/points", recording.Header{LogTime: int64(i) * period}, c))
		measure(i)
	}
	require.NoError(t, w.Close())

	count, before := 0, liveBytes()
	for frame, err := range open(t, path, recording.WithPoses()).Frames(t.Context()) {
		require.NoError(t, err)
		measure(frame.Index)
		count++
	}
	assert.Equal(t, frames, count)
	assert.Less(t, early-before, int64(16<<20), "nor is it all taken at the start")
}
