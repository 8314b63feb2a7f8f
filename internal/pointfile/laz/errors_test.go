package laz

import (
	"bytes"
	"errors"
	"io"
	"math"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/pointfile"
	kit "github.com/golattice/go-lattice/internal/testkit"
)

// small has a fixture for each way to lay out points.
var small = []string{"format5", "format5_version1", "format1_varying", "format10", "format7_varying", "format8_steady"}

func TestBadDescriptions(t *testing.T) {
	t.Parallel()
	const items = 34
	set := func(at int, v uint16) func(*file) { return func(f *file) { le.PutUint16(f.VLR[at:], v) } }
	for _, c := range []struct {
		fixture string
		edit    func(*file)
		kind    error
		at      int64
		cause   string
	}{
		{"format5", func(f *file) { f.VLR = nil }, pointfile.ErrCorrupt, 0, "too short"},
		{"format5", set(32, 6), pointfile.ErrCorrupt, 0, "too short"},
		{"format5", set(0, 4), pointfile.ErrUnsupported, 0, "compressor 4"},
		{"format5", set(2, 1), pointfile.ErrUnsupported, 0, "coder 1"},
		{"format10", set(0, 1), pointfile.ErrUnsupported, 0, "compressor 1"},
		{"format5", set(items+4, 3), pointfile.ErrUnsupported, items, "version 3"},
		{"format10", set(items+4, 5), pointfile.ErrUnsupported, items, "version 5"},
		{"format10", set(items+10, 4), pointfile.ErrUnsupported, items + 6, "together"},
		{"format5", set(items+6, 5), pointfile.ErrUnsupported, items + 6, "type 5"},
		{"format5", set(items+8, 9), pointfile.ErrCorrupt, items + 6, "9 bytes, not 8"},
		{"format5", set(items, 0), pointfile.ErrCorrupt, items, "does not belong"},
		{"format5", set(items+6, 0), pointfile.ErrCorrupt, items + 24, "does not belong"},
		{"format5", func(f *file) { f.PointFormat = 6 }, pointfile.ErrCorrupt, items, "does not belong"},
		{"format5", func(f *file) { f.RecordSize++ }, pointfile.ErrCorrupt, 32, "make up 66 bytes"},
	} {
		f := fixture(c.fixture)
		c.edit(&f)
		_, err := f.read(t)
		require.ErrorIs(t, err, c.kind, c.cause)
		require.ErrorContains(t, err, c.cause)
		located, _ := errors.AsType[*pointfile.Error](err)
		assert.Equal(t, f.VLROffset+c.at, located.Offset, c.cause)
	}
}

func TestTruncation(t *testing.T) {
	t.Parallel()
	for _, name := range small {
		f := fixture(name)
		whole, end := f.data, int64(len(f.data))
		if name != "format5_version1" {
			end = f.tableOffset()
		}
		for size := end - 1; size >= f.PointOffset; size -= 1 + (size-f.PointOffset)/5 {
			f.data = whole[:size]
			require.ErrorIs(t, kit.Err(f.read(t)), pointfile.ErrCorrupt, "%s in %d bytes", name, size)
		}
	}
}

func TestWrongCount(t *testing.T) {
	t.Parallel()
	for _, name := range small {
		f := fixture(name)
		for _, count := range []int64{-1, f.Count / 2, f.Count - 1, f.Count + 1, f.Count * 2, 1e6, math.MaxInt64} {
			f.Count = count
			require.ErrorIs(t, kit.Err(f.read(t)), pointfile.ErrCorrupt, "%s with %d points", name, count)
		}
	}
}

func TestPointsThatTheHeaderDeniesAreNotDropped(t *testing.T) {
	t.Parallel()
	f := fixture("format10")
	f.Count = 0
	require.ErrorContains(t, kit.Err(f.read(t)), "the chunks hold at least 501")
}

func TestDamagedPoints(t *testing.T) {
	t.Parallel()
	random, noticed, tries := kit.Seeded(1), 0, 100
	for try := range tries {
		f := fixture([]string{"format5", "format10"}[try%2])
		r := kit.Must(f.open())
		c := r.chunks[random.IntN(len(r.chunks))]
		start := c.start + int64(r.scheme.headSize())
		f.data[start+random.Int64N(c.end-start)] ^= 0x5a
		if _, err := f.read(t); err != nil {
			require.ErrorIs(t, err, pointfile.ErrCorrupt)
			noticed++
		}
	}
	require.Greater(t, noticed, tries*8/10)
}

// failing is a file with a bad byte.
type failing struct {
	io.ReaderAt
	at int64
}

var errDisk = errors.New("bad sector")

func (f failing) ReadAt(p []byte, offset int64) (int, error) {
	if offset <= f.at && f.at < offset+int64(len(p)) {
		return 0, errDisk
	}
	return f.ReaderAt.ReadAt(p, offset)
}

func TestReadErrorsAreNotCalledCorruption(t *testing.T) {
	t.Parallel()
	f := fixture("format10")
	for _, at := range []int64{f.PointOffset, f.PointOffset + 8, f.tableOffset() - 1, f.tableOffset(), f.tableOffset() + 8} {
		r, err := NewReader(io.NewSectionReader(failing{bytes.NewReader(f.data), at}, 0, int64(len(f.data))), f.Config)
		for err == nil {
			_, err = r.Next()
		}
		require.ErrorIs(t, err, errDisk, "byte %d", at)
	}
}

func FuzzReader(f *testing.F) {
	for _, name := range append([]string{"format2_streamed", "format10_version4", "format6_empty"}, small...) {
		seed := fixture(name)
		points := seed.data[seed.PointOffset:]
		if name != "format5_version1" && seed.tableOffset() > 0 {
			le.PutUint64(points, uint64(seed.tableOffset()-seed.PointOffset))
		}
		f.Add(seed.VLR, points, uint8(seed.PointFormat), uint16(seed.RecordSize), seed.Count)
	}
	f.Fuzz(func(t *testing.T, vlr, points []byte, format uint8, size uint16, count int64) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		in := file{Config{VLR: vlr, PointFormat: int(format), RecordSize: int(size), Count: count, Threads: 2}, points}
		_ = in.each(func([]byte) {})
		runtime.ReadMemStats(&after)
		require.Less(t, after.TotalAlloc-before.TotalAlloc, 32<<20+4096*uint64(len(points)))
		if count < 1e4 {
			_, _ = in.read(t)
		}
	})
}
