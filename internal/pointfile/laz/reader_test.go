package laz

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	kit "github.com/golattice/go-lattice/internal/testkit"
)

// digests maps each fixture to the SHA-256 of the made-up records that were compressed.
func digests() map[string]string {
	table := map[string]string{}
	for _, line := range strings.Split(strings.TrimSpace(string(kit.Must(os.ReadFile("testdata/digests.tsv")))), "\n")[1:] {
		row := strings.Split(line, "\t")
		table[row[0]] = row[len(row)-1]
	}
	return table
}

func requireDigest(t *testing.T, name string, f file) {
	records, err := f.read(t)
	require.NoError(t, err)
	require.Equal(t, digests()[name], fmt.Sprintf("%x", sha256.Sum256(records)))
}

// tableOffset returns what the start of the points says.
func (f file) tableOffset() int64 { return int64(le.Uint64(f.data[f.PointOffset:])) }

func TestFixtures(t *testing.T) {
	t.Parallel()
	require.NotEmpty(t, digests())
	require.Len(t, digests(), len(kit.Must(filepath.Glob("testdata/*.laz"))))
	for name := range digests() {
		t.Run(name, func(t *testing.T) { requireDigest(t, name, fixture(name)) })
	}
}

func TestRealFilesMatchTheirUncompressedTwins(t *testing.T) {
	t.Parallel()
	folder, twins := kit.Shared(t, "formats"), 0
	for _, path := range kit.Must(filepath.Glob(filepath.Join(folder, "laz", "*.laz"))) {
		records, err := load(path).read(t)
		require.NoError(t, err, path)
		twin := filepath.Join(folder, "las", strings.TrimSuffix(filepath.Base(path), ".laz")+".las")
		if _, err := os.Stat(twin); err == nil {
			plain := load(twin)
			assert.True(t, bytes.Equal(plain.data[plain.PointOffset:][:int(plain.Count)*plain.RecordSize], records), path)
			twins++
		}
	}
	require.Positive(t, twins)
}

func TestTablesAreFound(t *testing.T) {
	t.Parallel()
	for name, want := range map[string][]int64{
		"format5":          {250, 250, 100},
		"format2_streamed": {40, 40, 10},
		"format1_varying":  {1, 70, 2, 127},
		"format7_varying":  {1, 70, 2, 127},
		"format6_empty":    nil,
	} {
		var counts []int64
		for _, c := range kit.Must(fixture(name).open()).chunks {
			counts = append(counts, c.count)
		}
		assert.Equal(t, want, counts, name)
	}
}

func TestChunksAreReadInOrderWithoutATable(t *testing.T) {
	t.Parallel()
	for damage, edit := range map[string]func(f *file){
		"cut off":        func(f *file) { f.data = f.data[:f.tableOffset()] },
		"cut short":      func(f *file) { f.data = f.data[:f.tableOffset()+9] },
		"never written":  func(f *file) { le.PutUint64(f.data[f.PointOffset:], uint64(f.PointOffset)) },
		"no last offset": func(f *file) { le.PutUint64(f.data[f.PointOffset:], 1<<64-1) },
		"new version":    func(f *file) { f.data[f.tableOffset()] = 1 },
		"too long":       func(f *file) { le.PutUint32(f.data[f.tableOffset()+4:], 1<<32-1) },
		"too short":      func(f *file) { le.PutUint32(f.data[f.tableOffset()+4:], 1) },
		"garbled":        func(f *file) { f.data[f.tableOffset()+9] ^= 0x55 },
	} {
		for _, name := range []string{"format5", "format10", "format8_steady"} {
			t.Run(damage+"/"+name, func(t *testing.T) {
				f := fixture(name)
				edit(&f)
				requireDigest(t, name, f)
			})
		}
	}
}

func TestLayeredChunksOfVaryingSizeNeedNoTable(t *testing.T) {
	t.Parallel()
	f := fixture("format10")
	f.data = f.data[:f.tableOffset()]
	le.PutUint32(f.VLR[12:], 1<<32-1)
	requireDigest(t, "format10", f)
}

func TestALargeChunkComesInPieces(t *testing.T) {
	t.Parallel()
	largest := 0
	require.NoError(t, fixture("format6_constant").each(func(records []byte) { largest = max(largest, cap(records)) }))
	require.Less(t, largest, 1<<20)
}

func TestEndIsRepeated(t *testing.T) {
	t.Parallel()
	r := kit.Must(fixture("format3_random").open())
	require.Len(t, kit.Must(r.Next()), 60*34)
	require.Equal(t, io.EOF, kit.Err(r.Next()))
	require.Equal(t, io.EOF, kit.Err(r.Next()))
}

func TestPlanRound(t *testing.T) {
	t.Parallel()
	const megabyte = 1 << 20 / 32 // in points
	usual := chunk{end: 1 << 18, count: megabyte}
	many := slices.Repeat([]chunk{usual}, 1000)
	for _, c := range []struct {
		name          string
		threads, want int
		chunks        []chunk
	}{
		{"one goroutine", 1, 0, many},
		{"equal shares", 3, 12, many},
		{"bounded", 100, 128, many},
		{"enough to offset a large chunk", 2, 12, append([]chunk{{end: 1 << 20, count: 10 * megabyte}}, many...)},
		{"stops before a huge chunk", 2, 2, []chunk{usual, usual, {end: 1 << 30, count: 1e8}}},
		{"stops before a suspect chunk", 2, 2, []chunk{usual, usual, {end: 100, count: megabyte}}},
	} {
		r := Reader{scheme: &scheme{recordSize: 32}, unpackers: make([]*unpacker, c.threads), chunks: c.chunks}
		assert.Equal(t, c.want, r.planRound(), c.name)
	}
}
