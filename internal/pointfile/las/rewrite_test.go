package las_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/pointfile"
	"github.com/golattice/go-lattice/internal/pointfile/las"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/internal/testkit/filekit"
)

func write(tb testing.TB, b *pointfile.Batch) (data []byte, warnings string) {
	tb.Helper()
	var buf bytes.Buffer
	list, err := las.Write(&buf, b)
	require.NoError(tb, err)
	return buf.Bytes(), strings.Join(list, "\n")
}

func writeQuietly(tb testing.TB, b *pointfile.Batch) []byte {
	tb.Helper()
	data, warnings := write(tb, b)
	require.Empty(tb, warnings)
	return data
}

func remove(b *pointfile.Batch, name string) {
	b.Attributes = slices.DeleteFunc(b.Attributes, func(a pointfile.Attribute) bool { return a.Name == name })
}

// set gives an attribute the values, over and over.
func set[T pointfile.Number](b *pointfile.Batch, name string, values ...T) {
	remove(b, name)
	b.Attributes = append(b.Attributes, pointfile.Attribute{Name: name, Values: pointfile.ColumnOf(slices.Repeat(values, len(b.Points))[:len(b.Points)])})
}

// requireKept checks that a file gives back each attribute of b, and returns all that it gives.
func requireKept(tb testing.TB, b *pointfile.Batch, data []byte) *pointfile.Batch {
	tb.Helper()
	got, _ := read(tb, data)
	kept := &pointfile.Batch{Points: b.Points}
	for _, a := range b.Attributes {
		require.NotNil(tb, got.Find(a.Name), a.Name)
		kept.Attributes = append(kept.Attributes, pointfile.Attribute{Name: a.Name, Values: got.Find(a.Name)})
	}
	filekit.RequireSame(tb, b, kept)
	return got
}

// intactFiles has every point format, and every part that a file can have.
func intactFiles() [][]byte {
	waves := append(recordHead(60, "LASF_Spec", 65535, []byte("waves")), "waves"...)
	scaledFloat := patch(patch(patch(describe("f", 9), 3, uint8(24)), 112, 0.1), 136, 1e9)
	files := [][]byte{
		fixture("extra.las"), widen(fixture("format1.las"), 3),
		patch(slices.Concat(fixture("format4.las"), waves), 227, uint64(len(fixture("format4.las")))),
		patch(insert(fixture("format2.las"), 227, []byte("vendor, gap")), 94, uint16(233)),
		widen(withVLR(withVLR(fixture("format6.las"), "LASF_Spec", 4, scaledFloat), "LASF_Spec", 4, patch(describe("synthetic", 0), 3, uint8(1))), 6),
	}
	for format := range 11 {
		files = append(files, fixture(fmt.Sprintf("format%d.las", format)))
	}
	return files
}

func TestFilesAreWrittenBackUnchanged(t *testing.T) {
	t.Parallel()
	for i, data := range intactFiles() {
		b, _ := read(t, data)
		require.Equal(t, data, writeQuietly(t, b), "file %d", i)
	}
	b, _ := read(t, fixture("extra.laz"))
	require.Equal(t, fixture("extra.las"), writeQuietly(t, b))
}

func TestRealFilesAreWrittenBack(t *testing.T) {
	t.Parallel()
	paths := kit.Must(filepath.Glob(filepath.Join(kit.Shared(t, "formats"), "la?", "*.la?")))
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			data := kit.Must(os.ReadFile(path))
			b, h := read(t, data)
			assert.Empty(t, h.Notes)
			assert.Equal(t, strings.Contains(path, "copc"), strings.HasSuffix(h.Detail, ", COPC"))
			written := writeQuietly(t, b)
			assert.Equal(t, data[:94], written[:94])
			assert.Equal(t, data[131:179], written[131:179])
			assert.Equal(t, otherRecords(data), otherRecords(written))
			again, _ := read(t, written)
			filekit.RequireSame(t, b, again)
			twin := filepath.Join(filepath.Dir(path), "..", "las", strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))+".las")
			if plain, err := os.ReadFile(twin); err == nil {
				assert.True(t, bytes.Equal(pointRecords(plain), pointRecords(written)), "the points differ")
			}
		})
	}
}

func TestNewClassesChangeNothingElse(t *testing.T) {
	t.Parallel()
	want := fixture("format3.las")
	b, _ := read(t, want)
	set[uint8](b, "classification", 31)
	for record := range slices.Chunk(pointRecords(want), 34) {
		record[15] |= 31
	}
	require.Equal(t, want, writeQuietly(t, b))
}

func TestHighClassesUpgradeTheFormat(t *testing.T) {
	t.Parallel()
	for format, want := range []uint8{6, 6, 7, 7, 9, 10} {
		data := fixture(fmt.Sprintf("format%d.las", format))
		b, _ := read(t, data)
		set[uint8](b, "classification", 2, 64)
		written, warnings := write(t, b)
		assert.Contains(t, warnings, "no classes above 31")
		assert.Equal(t, []uint8{4, want, 16}, []uint8{written[25], written[104], written[6] & 16})
		got := requireKept(t, b, written)
		assert.Equal(t, b.Points, got.Points)
		assert.InDelta(t, b.Find("scan_angle_rank").At(5), got.Find("scan_angle").At(5)*0.006, 0.003)
		set[uint8](b, "classification", 2)
		assert.Equal(t, data[:227], writeQuietly(t, b)[:227], "the survey is shared, and must not change")
	}
}

func TestUpgradeKeepsTheCoordinateSystem(t *testing.T) {
	t.Parallel()
	data := withVLR(fixture("format1.las"), "LASF_Projection", 34735, patch(make([]byte, 16), 0, []uint16{1, 1, 0, 1, 3072, 0, 1, 26910}))
	b, _ := read(t, data)
	set[uint8](b, "classification", 64)
	_, err := las.Write(io.Discard, b)
	require.ErrorIs(t, err, pointfile.ErrUnsupported)
	require.ErrorContains(t, err, "convert the input to LAS 1.4, point format 6 first")

	b, _ = read(t, withVLR(data, "liblas", 2112, []byte(`LOCAL_CS["Ours"]`)))
	set[uint8](b, "classification", 64)
	written, _ := write(t, b)
	_, h := read(t, written)
	assert.Equal(t, "Ours", las.CoordinateSystem(h.Survey))
}

func TestRemovedPointsAreRecounted(t *testing.T) {
	t.Parallel()
	data := fixture("format4.las")
	b, _ := read(t, patch(slices.Concat(data, recordHead(60, "LASF_Spec", 65535, nil), []byte("waves")), 227, uint64(len(data))))
	b.Resize(3)
	set[uint8](b, "return_number", 1, 5, 5)
	written := writeQuietly(t, b)
	assert.Equal(t, patch(make([]byte, 24), 0, []uint32{3, 1, 0, 0, 0, 2}), written[107:131])
	assert.Equal(t, patch(make([]byte, 16), 0, []float64{-10, -10.5}), written[211:227])
	assert.Equal(t, "waves", string(written[le.Uint64(written[227:])+60:]))
}

func TestChangedAttributes(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*pointfile.Batch){
		"added":             func(b *pointfile.Batch) { set[float32](b, "score", 0.5, 2) },
		"removed":           func(b *pointfile.Batch) { remove(b, "id"); remove(b, "extra_byte_0") },
		"part of an array":  func(b *pointfile.Batch) { remove(b, "normal_1") },
		"off the grid":      func(b *pointfile.Batch) { set(b, "amplitude", 0.12345) },
		"another type":      func(b *pointfile.Batch) { set[int32](b, "intensity_1", 1000); set[int32](b, "extra_byte_1", -1) },
		"not its raw value": func(b *pointfile.Batch) { set(b, "tick", 1.0) },
		"too wide":          func(b *pointfile.Batch) { set[uint8](b, "return_number", 200) },
	} {
		t.Run(name, func(t *testing.T) {
			for _, data := range [][]byte{fixture("extra.las"), widen(fixture("format1.las"), 3)} {
				b, _ := read(t, data)
				change(b)
				written, _ := write(t, b)
				assert.Len(t, requireKept(t, b, written).Attributes, len(b.Attributes))
			}
		})
	}
}

func TestMovedPoints(t *testing.T) {
	t.Parallel()
	b, _ := read(t, fixture("format0.las"))
	b.Points[7][2] += 0.1
	data, warnings := write(t, b)
	assert.Contains(t, warnings, "z_exact")
	assert.Equal(t, b.Points, requireKept(t, b, data).Points)
	b.Points[7][1] = 0
	_, err := las.Write(io.Discard, b)
	require.ErrorIs(t, err, pointfile.ErrUnsupported)
	require.ErrorContains(t, err, "point 7 has y = 0")
}

// FuzzRewrite checks that whatever is read can be written, and then reads the same.
func FuzzRewrite(f *testing.F) {
	f.Add(fixture("extra.las"))
	f.Add(widen(fixture("format4.las"), 2))
	f.Fuzz(func(t *testing.T, data []byte) {
		b, _, err := open.Read(t, data, pointfile.Options{})
		if err != nil {
			return
		}
		var buf bytes.Buffer
		warnings, err := las.Write(&buf, b)
		if err != nil {
			require.ErrorIs(t, err, pointfile.ErrUnsupported)
			return
		}
		if got, _ := read(t, buf.Bytes()); len(warnings) == 0 {
			filekit.RequireSame(t, b, got)
		}
	})
}
