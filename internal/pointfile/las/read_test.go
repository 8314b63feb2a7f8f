package las_test

import (
	"encoding/binary"
	"fmt"
	"math"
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

var (
	open = filekit.Open(las.Open)
	le   = binary.LittleEndian
)

// fixture returns a file of 40 made-up points that laspy 2.7.0 wrote, with lazrs for LAZ.
func fixture(name string) []byte { return kit.Must(os.ReadFile(filepath.Join("testdata", name))) }

func read(tb testing.TB, data []byte) (*pointfile.Batch, *pointfile.Header) {
	tb.Helper()
	b, h, err := open.Read(tb, data, pointfile.Options{})
	require.NoError(tb, err)
	return b, h
}

func values[T pointfile.Number](tb testing.TB, b *pointfile.Batch, name string) []T {
	tb.Helper()
	v, ok := pointfile.Values[T](b.Find(name))
	require.True(tb, ok, "%s among %v", name, filekit.Describe(b))
	return v
}

// madeUp is the value that the fixtures have in a standard field.
func madeUp(a pointfile.Attribute, format, i int) float64 {
	k := 0
	for _, letter := range a.Name {
		k += int(letter)
	}
	v, t := (i*7+k)*(i+k)/3, a.Values.Type()
	if t.IsFloat() {
		return float64(v) / 4
	} else if t.IsSigned() {
		return float64(v%180 - 90)
	}
	bits := map[string]int{
		"return_number": 4, "number_of_returns": 4, "scanner_channel": 2,
		"scan_direction_flag": 1, "edge_of_flight_line": 1, "synthetic": 1, "key_point": 1, "withheld": 1, "overlap": 1,
	}
	if format < 6 {
		bits["return_number"], bits["number_of_returns"], bits["classification"] = 3, 3, 5
	}
	if bits[a.Name] == 0 {
		bits[a.Name] = min(8*t.Size(), 32)
	}
	return float64(v % (1 << bits[a.Name]))
}

func TestEveryFieldOfEveryFormat(t *testing.T) {
	t.Parallel()
	for format, attributes := range []int{12, 13, 15, 16, 20, 23, 15, 18, 19, 22, 26} {
		data := fixture(fmt.Sprintf("format%d.las", format))
		require.True(t, las.Recognizes(data))
		b, h := read(t, data)
		assert.Equal(t, "las", h.Format)
		assert.Equal(t, fmt.Sprintf("LAS 1.%d, point format %d", data[25], format), h.Detail)
		assert.Empty(t, h.Notes)
		require.Len(t, b.Attributes, attributes)
		require.Len(t, b.Points, 40)
		for i, p := range b.Points {
			require.Equal(t, [3]float64{float64(float64(i*1001-7000)*0.01) + 500000, float64(float64(i*i)*0.001) + 4000000, -10 - float64(i)/4}, p)
			for _, a := range b.Attributes {
				require.InDelta(t, madeUp(a, format, i), a.Values.At(i), 0, "format %d, %s", format, a.Name)
			}
		}
	}
}

func TestExtraBytes(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"las", "laz"} {
		b, h := read(t, fixture("extra."+format))
		assert.Equal(t, format, h.Format)
		assert.Equal(t, []string{
			"amplitude float64", "normal_0 float32", "normal_1 float32", "normal_2 float32",
			"intensity_1 int8", "id uint64", "tick float64", "tick_raw int64",
		}, filekit.Describe(b)[18:])
		assert.InDelta(t, 40, b.Find("amplitude").At(3), 1e-12)
		assert.InDelta(t, 9, b.Find("normal_2").At(3), 0)
		assert.Equal(t, int8(-3), values[int8](t, b, "intensity_1")[3])
		assert.Equal(t, uint64(1<<63+3), values[uint64](t, b, "id")[3])
		assert.InEpsilon(t, 0x1p60*1e-9, b.Find("tick").At(3), 1e-15)
		assert.Equal(t, "Made-up grid", las.CoordinateSystem(h.Survey))
	}
}

func TestOddFilesAreRead(t *testing.T) {
	t.Parallel()
	old, recent := fixture("format3.las"), fixture("format6.las")
	for name, c := range map[string]struct {
		clean, odd []byte
		note       string
	}{
		"signature of 1.0":    {old, patch(insert(old, 227, []byte{0xcc, 0xdd}), 25, uint8(0)), ""},
		"large header":        {old, patch(insert(old, 227, []byte("vendor")), 94, uint16(233)), ""},
		"short header":        {old, patch(old, 25, uint8(3)), "too short for LAS 1.3"},
		"stale VLR count":     {old, patch(old, 100, uint32(math.MaxUint32)), "only 0 fit"},
		"overlong VLR":        {old, patch(withVLR(old, "x", 1, nil), 227+20, uint16(9)), "only 0 fit"},
		"stale LASzip record": {old, withVLR(old, "laszip encoded", 22204, make([]byte, 46)), ""},
		"stale description":   {old, withVLR(old, "LASF_Spec", 4, describe("gone", 9)), "does not match"},
		"unfinished header":   {old, patch(old, 107, uint32(0)), "the 40 that follow"},
		"padding":             {old, slices.Concat(old, make([]byte, 100)), "100 bytes after the last point"},
		"wrong legacy count":  {recent, patch(recent, 107, uint32(7)), "both 40 and 7"},
		"wrong count":         {recent, patch(patch(recent, 107, uint32(40)), 247, uint64(7)), "40 are read"},
		"legacy count only":   {recent, patch(patch(recent, 107, uint32(40)), 247, uint64(0)), ""},
		"stale EVLR count":    {recent, patch(patch(recent, 243, uint32(2)), 235, uint64(len(recent))), "the file has 0"},
		"stale EVLR pointer":  {recent, patch(patch(recent, 243, uint32(1)), 235, uint64(405)), "the file has 0"},
		"stale waveforms":     {recent, patch(recent, 227, uint64(405)), "not in the file"},
		"LAS 1.5":             {recent, patch(patch(insert(recent, 375, make([]byte, 18)), 94, uint16(393)), 25, uint8(5)), "read as 1.4"},
	} {
		t.Run(name, func(t *testing.T) {
			want, _ := read(t, c.clean)
			got, h := read(t, c.odd)
			filekit.RequireSame(t, want, got)
			assert.Equal(t, c.note == "", len(h.Notes) == 0, h.Notes)
			assert.Contains(t, strings.Join(h.Notes, "\n"), c.note)
			again, _ := read(t, writeQuietly(t, got))
			filekit.RequireSame(t, want, again)
		})
	}
}

func TestBadFiles(t *testing.T) {
	t.Parallel()
	old, recent := fixture("format3.las"), fixture("extra.las")
	for _, c := range []struct {
		data []byte
		kind error
		want string
	}{
		{patch(old, 0, uint8('X')), pointfile.ErrCorrupt, "starts with"},
		{patch(old, 24, uint8(2)), pointfile.ErrUnsupported, "LAS 2.2"},
		{patch(old, 94, uint16(100)), pointfile.ErrCorrupt, "size of 100 bytes"},
		{patch(old, 96, uint32(100)), pointfile.ErrCorrupt, "inside the header"},
		{patch(old, 96, uint32(math.MaxUint32)), pointfile.ErrCorrupt, "before its points"},
		{patch(old, 104, uint8(11)), pointfile.ErrUnsupported, "point format is 11"},
		{patch(old, 104, uint8(0x83)), pointfile.ErrCorrupt, "no LASzip record"},
		{patch(old, 105, uint16(33)), pointfile.ErrCorrupt, "needs 34"},
		{patch(patch(old, 105, uint16(60000)), 107, uint32(0)), pointfile.ErrUnsupported, "at most 4096"},
		{patch(old, 107, uint32(math.MaxUint32)), pointfile.ErrCorrupt, "declares 4294967295 points"},
		{patch(old, 139, 0.0), pointfile.ErrCorrupt, "no y coordinates"},
		{patch(old, 171, math.NaN()), pointfile.ErrCorrupt, "no z coordinates"},
		{patch(recent, 247, uint64(41)), pointfile.ErrCorrupt, "declares 41 points"},
		{patch(recent, 247, uint64(math.MaxUint64)), pointfile.ErrCorrupt, "truncated"},
		{patch(fixture("extra.laz"), 247, uint64(1<<63)), pointfile.ErrCorrupt, "compressed bytes"},
	} {
		_, _, err := open.Read(t, c.data, pointfile.Options{})
		require.ErrorIs(t, err, c.kind, c.want)
		require.ErrorContains(t, err, c.want)
	}
}

func TestTruncatedFiles(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"format0.las", "extra.las", "extra.laz"} {
		data := fixture(name)
		for size := len(data) - 1; size >= 0; size -= 23 {
			_, _, err := open.Read(t, data[:size], pointfile.Options{})
			require.ErrorIs(t, err, pointfile.ErrCorrupt, "%s cut to %d bytes", name, size)
		}
	}
}

func TestTextIsNotRecognized(t *testing.T) {
	t.Parallel()
	assert.False(t, las.Recognizes([]byte("LASF export of the north field\n1 2 3\n")))
	assert.False(t, las.Recognizes(nil))
}

func TestCoordinateSystem(t *testing.T) {
	t.Parallel()
	assert.Empty(t, las.CoordinateSystem(nil))
	for want, keys := range map[string][]uint16{
		"":                {1024, 0, 1, 1, 2048, 0, 1, 4269, 3073, 34737, 9, 500},
		"user-defined":    {3072, 0, 1, 32767},
		"EPSG:4326":       {1024, 0, 1, 2, 2048, 0, 1, 4326},
		"EPSG:26910":      {2048, 0, 1, 4269, 3072, 0, 1, 26910},
		"EPSG:26910+5703": {3072, 0, 1, 26910, 4096, 0, 1, 5703},
		"Our grid":        {1026, 34737, 99, 4, 2048, 0, 1, 4269, 3072, 0, 1, 32767},
	} {
		directory := kit.Must(binary.Append(nil, le, append([]uint16{1, 1, 0, uint16(len(keys) / 4)}, keys...)))
		data := withVLR(withVLR(fixture("format0.las"), "LASF_Projection", 34735, directory), "LASF_Projection", 34737, []byte("NAD|Our\ngrid|"))
		_, h := read(t, data)
		assert.Equal(t, want, las.CoordinateSystem(h.Survey))
	}
}

func TestRealFiles(t *testing.T) {
	t.Parallel()
	open.EachExpected(t, "las")
	open.EachExpected(t, "laz")
}

func FuzzRead(f *testing.F) {
	for _, name := range []string{"format0.las", "format5.las", "format10.las", "extra.las", "extra.laz"} {
		f.Add(fixture(name))
	}
	open.Fuzz(f, 1<<14)
}
