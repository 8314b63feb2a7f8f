package laz

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	kit "github.com/golattice/go-lattice/internal/testkit"
)

// standardSizes has the bytes in a record of each point format.
var standardSizes = []int{20, 28, 26, 34, 57, 63, 30, 36, 38, 59, 67}

// inPieces writes records so many bytes at a time.
func inPieces(records []byte, size int) func(io.Writer) error {
	return func(w io.Writer) error {
		for piece := range slices.Chunk(records, size) {
			if _, err := w.Write(piece); err != nil {
				return err
			}
		}
		return nil
	}
}

// fileOf returns a file that has nothing but point data.
func fileOf(tb testing.TB, c *Compressed, format, size, count int) file {
	defer c.Close()
	var data bytes.Buffer
	require.NoError(tb, c.Write(&data, 0))
	require.Equal(tb, c.Size(), int64(data.Len()))
	return file{Config{VLR: c.VLR, PointFormat: format, RecordSize: size, Count: int64(count)}, data.Bytes()}
}

// requireSameChunks packs the records of each chunk of another writer's file.
func requireSameChunks(t *testing.T, f file) {
	r, records := kit.Must(f.open()), kit.Must(f.read(t))
	p := newPacker(r.scheme)
	require.NotEmpty(t, r.chunks)
	for i, c := range r.chunks {
		size := int(c.count) * f.RecordSize
		require.True(t, bytes.Equal(f.data[c.start:c.end], p.pack(nil, records[:size])), "chunk %d", i)
		records = records[size:]
	}
}

func TestChunksAreThoseOfOtherWriters(t *testing.T) {
	t.Parallel()
	for _, name := range []string{
		"format0_long", "format1_varying", "format2_streamed", "format3_random", "format5",
		"format8_steady", "format9_random", "format10", "format10_version4",
	} {
		t.Run(name, func(t *testing.T) { requireSameChunks(t, fixture(name)) })
	}
}

func TestChunksAreThoseOfRealFiles(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"pdal_autzen_trim", "pdal_simple", "laspy_extra", "ign_77055_627755_extra_dims"} {
		t.Run(name, func(t *testing.T) { requireSameChunks(t, load(kit.Shared(t, "formats/laz/"+name+".laz"))) })
	}
}

func TestTheRecordAndTheTableAreLASzips(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"format0_empty", "format3_random", "format5", "format8_steady", "format10"} {
		f := fixture(name)
		chunkPoints := int(le.Uint32(f.VLR[chunkSizeAt:]))
		c := kit.Must(compress(f.PointFormat, f.RecordSize, chunkPoints, 2, inPieces(kit.Must(f.read(t)), 1000)))
		written := bytes.NewBuffer(bytes.Clone(f.data[:f.PointOffset]))
		require.NoError(t, c.Write(written, f.PointOffset))
		c.Close()
		assert.Equal(t, f.VLR, c.VLR, name)
		assert.True(t, bytes.Equal(f.data, written.Bytes()), name)
	}
}

// drifting returns records that each differ from an earlier one in a few bytes, by a little or a lot.
func drifting(r kit.Random, size, count int) []byte {
	records := make([]byte, size*count)
	for i := 1; i < count; i++ {
		record := records[i*size:][:size]
		copy(record, records[max(i-1-r.IntN(3), 0)*size:])
		for range r.IntN(8) {
			record[r.IntN(size)] += []byte{1, 0xff, 0x80, byte(r.IntN(256))}[r.IntN(4)]
		}
	}
	return records
}

// requireRoundTrip also checks that the bytes depend on neither the threads nor the pieces.
func requireRoundTrip(t *testing.T, format, size, chunkPoints int, records []byte) {
	count := len(records) / size
	alone := fileOf(t, kit.Must(compress(format, size, chunkPoints, 1, inPieces(records, 1<<20))), format, size, count)
	shared := fileOf(t, kit.Must(compress(format, size, chunkPoints, 3, inPieces(records, 77))), format, size, count)
	require.True(t, bytes.Equal(alone.data, shared.data), "the bytes depend on the threads or the pieces")
	require.Len(t, kit.Must(alone.open()).chunks, (count+chunkPoints-1)/chunkPoints)
	require.True(t, bytes.Equal(records, kit.Must(alone.read(t))), "the records differ")
}

func TestRoundTripAroundTheEndsOfChunks(t *testing.T) {
	t.Parallel()
	const chunkPoints = 100
	r := kit.Seeded(1)
	for format, standard := range standardSizes {
		for i, count := range []int{0, 1, 2, 99, 100, 101, 300, 701} {
			size := standard + (format+i)%2*3
			t.Run(fmt.Sprint(format, "/", count), func(t *testing.T) {
				requireRoundTrip(t, format, size, chunkPoints, drifting(r, size, count))
			})
		}
	}
}

// LASzip compares times as numbers, which loses the sign of zero, and takes a size for signed.
func TestAwkwardTimesAndWavePacketsAreKept(t *testing.T) {
	t.Parallel()
	const sign, nan = 1 << 63, 0x7ff8 << 48
	times := []uint64{0, sign, 0, nan, nan, nan + 1, 1, 2, 2 + math.MaxInt32, 1, 0, math.MaxUint64, 1 << 31, 0}
	for format, at := range map[int]int{4: 20, 9: timeAt} {
		size := standardSizes[format]
		records := make([]byte, len(times)*size)
		for i, time := range times {
			record := records[i*size:][at:]
			le.PutUint64(record, time)
			le.PutUint64(record[8+waveOffsetAt:], uint64(100-i))
			le.PutUint32(record[8+waveSizeAt:], math.MaxUint32)
		}
		requireRoundTrip(t, format, size, 100, records)
	}
}

func TestEveryWidthOfResidual(t *testing.T) {
	t.Parallel()
	var want []int32
	for width := range 32 {
		edge := int32(1) << width
		want = append(want, edge-1, edge, edge+1, -edge-1, -edge, -edge+1)
	}
	var (
		e             encoder
		d             decoder
		written, read residuals
	)
	e.open(pool{})
	for _, residual := range want {
		e.residual(&written, 0, 32, residual)
	}
	run := e.finish()
	d.open(bytes.NewReader(run), pool{}, 0, int64(len(run)))
	for _, residual := range want {
		require.Equal(t, residual, d.residual(&read, 0, 32))
	}
	assert.Equal(t, int64(len(run)), d.position())
}

// Decoding a run that has many zeros gives values whose encoding stays just below it until a carry.
func TestALongCarry(t *testing.T) {
	t.Parallel()
	want := slices.Concat([]byte{0x12, 0x35}, make([]byte, 20), bytes.Repeat([]byte{0x77}, 20))
	var (
		e encoder
		d decoder
	)
	d.open(bytes.NewReader(want), pool{}, 0, int64(len(want)))
	e.open(pool{})
	for !d.overrun() {
		e.raw(7, d.raw(7))
	}
	assert.Equal(t, want[:36], e.finish()[:36])
}

func TestWidePointsGetShorterChunks(t *testing.T) {
	t.Parallel()
	for size, want := range map[int]uint32{30: 50_000, 671: 50_000, 4096: 8192} {
		records := drifting(kit.Seeded(size), size, 3)
		f := fileOf(t, kit.Must(Compress(6, size, 0, inPieces(records, size))), 6, size, 3)
		assert.Equal(t, want, le.Uint32(f.VLR[chunkSizeAt:]))
		assert.Equal(t, records, kit.Must(f.read(t)))
	}
}

func TestImpossibleRecordsAreRefused(t *testing.T) {
	t.Parallel()
	require.ErrorContains(t, kit.Err(Compress(11, 70, 1, inPieces(nil, 1))), "no point format 11")
	require.ErrorContains(t, kit.Err(Compress(6, 29, 1, inPieces(nil, 1))), "make up 30 bytes")
}

// It is not parallel, so that no other test is packing.
func TestNoGoroutineOutlivesAnError(t *testing.T) {
	errStopped := errors.New("stopped")
	_, err := compress(6, 30, 10_000, 4, func(w io.Writer) error {
		kit.Must(w.Write(drifting(kit.Seeded(1), 30, 30_000)))
		return errStopped
	})
	stacks := make([]byte, 1<<20)
	stacks = stacks[:runtime.Stack(stacks, true)]
	require.ErrorIs(t, err, errStopped)
	require.NotContains(t, string(stacks), "(*ring)")
}

func FuzzRoundTrip(f *testing.F) {
	for _, name := range []string{"format5", "format10", "format3_random", "format8_steady"} {
		seed := fixture(name)
		extra := seed.RecordSize - standardSizes[seed.PointFormat]
		f.Add(kit.Must(seed.read(f))[:40*seed.RecordSize], uint8(seed.PointFormat), uint8(extra), uint8(25))
	}
	f.Fuzz(func(t *testing.T, records []byte, format, extra, chunkPoints uint8) {
		format %= uint8(len(standardSizes))
		size := standardSizes[format] + int(extra)
		requireRoundTrip(t, int(format), size, int(chunkPoints)+1, records[:len(records)/size*size])
	})
}

// BenchmarkRecords decodes and encodes a fixture, and the LAZ files that LATTICE_BENCH_FILES lists, on one goroutine.
func BenchmarkRecords(b *testing.B) {
	listed := filepath.SplitList(os.Getenv("LATTICE_BENCH_FILES"))
	for _, path := range append([]string{"testdata/format0_long.laz"}, listed...) {
		f := load(path)
		records := inPieces(kit.Must(f.read(b)), 1<<17)
		f.Threads = 1
		run := func(way string, do func()) {
			b.Run("file="+filepath.Base(path)+"/way="+way, func(b *testing.B) {
				for b.Loop() {
					do()
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(f.Count), "ns/point")
			})
		}
		run("decode", func() { require.NoError(b, f.each(func([]byte) {})) })
		run("encode", func() { kit.Must(Compress(f.PointFormat, f.RecordSize, 1, records)).Close() })
	}
}
