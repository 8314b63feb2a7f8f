package las_test

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/crs"
	"github.com/golattice/go-lattice/internal/pointfile"
	"github.com/golattice/go-lattice/internal/pointfile/las"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/internal/testkit/filekit"
)

const feetWKT = `LOCAL_CS["Site",UNIT["foot",0.3048]]`

func evlr(user string, id uint16, payload string) []byte {
	return append(recordHead(60, user, id, []byte(payload)), payload...)
}

func encoded(numbers ...any) (data []byte) {
	for _, number := range numbers {
		data = kit.Must(binary.Append(data, le, number))
	}
	return data
}

func TestNoDataIsMissing(t *testing.T) {
	t.Parallel()
	nan := math.NaN()
	for name, c := range map[string]struct {
		code                  uint8
		scale                 float64
		noData                any // widened to 8 bytes
		missing, other, third any
		want                  [2]float64
		columns               []string
	}{
		"uint8":           {1, 0, uint64(255), uint8(255), uint8(5), uint8(0), [2]float64{5, 0}, []string{"a float64"}},
		"int16":           {4, 0, int64(-9999), int16(-9999), int16(5), int16(-1), [2]float64{5, -1}, []string{"a float64"}},
		"int32, unsigned": {6, 0, uint64(1 << 31), int32(math.MinInt32), int32(5), int32(0), [2]float64{5, 0}, []string{"a float64"}},
		"scaled":          {3, 0.5, uint64(0), uint16(0), uint16(5), uint16(2), [2]float64{2.5, 1}, []string{"a float64"}},
		"int64":           {8, 0, int64(-1), int64(-1), int64(5), int64(1<<60 + 1), [2]float64{5, 1 << 60}, []string{"a float64", "a_raw int64"}},
		"float32":         {9, 0, -9999.9, float32(-9999.9), float32(5), float32(nan), [2]float64{5, nan}, []string{"a float32"}},
		"float64":         {10, 0, math.MaxFloat64, math.MaxFloat64, 5.0, nan, [2]float64{5, nan}, []string{"a float64"}},
	} {
		t.Run(name, func(t *testing.T) {
			d := patch(patch(describe("a", c.code), 3, uint8(1)), 40, c.noData)
			if c.scale != 0 {
				d = patch(patch(d, 3, uint8(9)), 112, c.scale)
			}
			size := len(encoded(c.missing))
			data := widen(withVLR(fixture("format0.las"), "LASF_Spec", 4, d), size)
			for i, v := range []any{c.missing, c.other, c.third} {
				copy(pointRecords(data)[i*(20+size)+20:], encoded(v))
			}
			b, _ := read(t, data)
			a := b.Find("a")
			assert.Equal(t, c.columns, filekit.Describe(b)[12:])
			assert.InDeltaSlice(t, []float64{nan, c.want[0], c.want[1]}, []float64{a.At(0), a.At(1), a.At(2)}, 0)
			require.Equal(t, data, writeQuietly(t, b))
		})
	}
}

func TestAValueIsNotWrittenAsNoData(t *testing.T) {
	t.Parallel()
	for code, noData := range map[uint8]any{3: uint64(7), 10: 7.0} {
		d := patch(patch(describe("a", code), 3, uint8(1)), 40, noData)
		b, _ := read(t, widen(withVLR(fixture("format0.las"), "LASF_Spec", 4, d), map[uint8]int{3: 2, 10: 8}[code]))
		set(b, "a", 7.0, 8.0)
		data, _ := write(t, b)
		requireKept(t, b, data)
	}
}

func TestColoursFillSixteenBits(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		values pointfile.Column
		want   []uint16
		exact  bool
	}{
		"bytes":           {pointfile.ColumnOf([]uint8{0, 1, 255}), []uint16{0, 257, 65535}, false},
		"text":            {pointfile.ColumnOf([]float64{0, 128, 255}), []uint16{0, 32896, 65535}, false},
		"integers":        {pointfile.ColumnOf([]int32{0, 128, 200}), []uint16{0, 32896, 51400}, false},
		"averaged":        {pointfile.ColumnOf([]float32{0, 1.25, 255}), []uint16{0, 321, 65535}, true},
		"16 bits in text": {pointfile.ColumnOf([]float64{0, 128, 256}), []uint16{0, 128, 256}, false},
		"dark 16 bits":    {pointfile.ColumnOf([]uint16{0, 128, 255}), []uint16{0, 128, 255}, false},
	} {
		b := threePoints()
		for _, colour := range []string{"red", "green", "blue", "nir"} {
			b.Attributes = append(b.Attributes, pointfile.Attribute{Name: colour, Values: c.values})
		}
		data, warnings := write(t, b)
		assert.Equal(t, c.exact, warnings != "", name)
		records := pointRecords(data)
		for i, want := range c.want {
			assert.Equal(t, encoded(want, want, want, want), records[i*len(records)/3+30:][:8], name)
		}
	}
}

func TestGPSTimeType(t *testing.T) {
	t.Parallel()
	for last, standard := range map[float64]uint8{0: 0, 604800: 0, 604801: 1, 3e8: 1, -5e7: 1} {
		b := threePoints()
		set(b, "gps_time", 1, 0.1234567890123, last)
		set[int64](b, "stamp", 1700000000123456789)
		set(b, "seconds", 1700000000.1234567)
		data := writeQuietly(t, b)
		assert.Equal(t, standard, data[6]&1, last)
		requireKept(t, b, data)
	}
}

func TestClassesThatDoNotFitAreRefused(t *testing.T) {
	t.Parallel()
	for want, classes := range map[string]pointfile.Column{
		"has 256": pointfile.ColumnOf([]uint16{0, 255, 256}),
		"has -1":  pointfile.ColumnOf([]int8{0, -1, 2}),
		"has 0.5": pointfile.ColumnOf([]float32{0, 0.5, 1}),
		"has NaN": pointfile.ColumnOf([]float64{0, math.NaN(), 1}),
	} {
		survey, _ := read(t, fixture("format0.las"))
		for _, b := range []*pointfile.Batch{threePoints(), {Points: survey.Points[:3], Survey: survey.Survey}} {
			b.Attributes = []pointfile.Attribute{{Name: "classification", Values: classes}}
			_, err := las.Write(io.Discard, b)
			require.ErrorIs(t, err, pointfile.ErrUnsupported)
			assert.Contains(t, strings.ToLower(err.Error()), strings.ToLower(want))
		}
	}
}

func TestFineCoordinatesAreKept(t *testing.T) {
	t.Parallel()
	for extraBytes, points := range map[int][][3]float64{
		4 + 4: {{float64(float32(79.1)), float64(float32(1e-9)), 0}, {-80, 70, 1.5}},
		8 + 8: {{500000 + math.Pi, 5400000 + math.E, 0}, {509000, 5409000, 1.5}},
	} {
		data, _ := write(t, &pointfile.Batch{Points: points})
		assert.Len(t, pointRecords(data), 2*(30+extraBytes))
		got, _ := read(t, data)
		assert.Equal(t, points, got.Points)
		assert.Len(t, got.Attributes, 15)
		again, _ := write(t, got)
		assert.Equal(t, data, again)

		// Another program moves the cloud by its offset, and knows nothing of the extra bytes.
		offset := math.Float64frombits(le.Uint64(data[155:]))
		moved, _ := read(t, patch(data, 155, offset+10))
		assert.InDelta(t, points[0][0]+10, moved.Points[0][0], 1e-5)
	}
}

func TestPointsBeyondTheCountAreRead(t *testing.T) {
	t.Parallel()
	old, recent := fixture("format3.las"), fixture("format6.las")
	system := evlr("LASF_Projection", 2112, feetWKT)
	for name, c := range map[string]struct{ clean, odd []byte }{
		"one more":        {old, patch(old, 107, uint32(39))},
		"most":            {recent, patch(recent, 247, uint64(1))},
		"then padding":    {old, slices.Concat(patch(old, 107, uint32(30)), make([]byte, 1000))},
		"cut short":       {old, slices.Concat(patch(old, 107, uint32(0)), pointRecords(old)[:9])},
		"then a record":   {recent, slices.Concat(patch(recent, 247, uint64(10)), system)},
		"nothing updated": {recent, slices.Concat(patch(recent, 247, uint64(0)), system)},
	} {
		t.Run(name, func(t *testing.T) {
			want, _ := read(t, c.clean)
			got, h := read(t, c.odd)
			filekit.RequireSame(t, want, got)
			assert.Contains(t, strings.Join(h.Notes, "\n"), "are read too")
		})
	}
}

func TestWhatFollowsThePoints(t *testing.T) {
	t.Parallel()
	data := fixture("format0.las")
	b, _ := read(t, slices.Concat(data, bytes.Repeat([]byte("text "), 9)))
	assert.Len(t, b.Points, 40)
	_, _, err := open.Read(t, slices.Concat(data, bytes.Repeat([]byte("text "), 8)), pointfile.Options{})
	require.ErrorIs(t, err, pointfile.ErrCorrupt)
	require.ErrorContains(t, err, "2 more follow")
}

func TestCompressedPointsBeyondTheCountAreRefused(t *testing.T) {
	t.Parallel()
	data := fixture("extra.laz")
	noTable := patch(data, int(le.Uint32(data[96:])), int64(0))
	for _, file := range [][]byte{data, noTable} {
		for _, count := range []uint64{0, 1, 39} {
			_, _, err := open.Read(t, patch(file, 247, count), pointfile.Options{})
			require.ErrorIs(t, err, pointfile.ErrCorrupt, count)
		}
	}
}

func TestLostRecordsAreFound(t *testing.T) {
	t.Parallel()
	records := slices.Concat(evlr("A vendor", 1, "notes"), evlr("LASF_Projection", 2112, feetWKT))
	plain := fixture("format6.las")
	counted := func(data []byte, at, count int) []byte {
		return patch(patch(slices.Concat(data, records), 235, uint64(at)), 243, uint32(count))
	}
	want := counted(plain, len(plain), 2)
	for name, data := range map[string][]byte{
		"no pointer":    counted(plain, 0, 2),
		"stale pointer": counted(plain, 99999, 2),
		"no count":      counted(plain, 0, 0),
		"low count":     counted(plain, len(plain), 1),
	} {
		b, h := read(t, data)
		assert.Contains(t, h.Notes[0], "found after the points", name)
		assert.Equal(t, want, writeQuietly(t, b), name)
	}
	b, _ := read(t, patch(fixture("extra.laz"), 235, uint64(0)))
	assert.Equal(t, fixture("extra.las"), writeQuietly(t, b))
}

func TestWaveformsInsideAreKept(t *testing.T) {
	t.Parallel()
	plain := fixture("format9.las")
	whole := slices.Concat(plain, evlr("LASF_Spec", 65535, "waves"))
	whole = patch(patch(patch(whole, 227, uint64(len(plain))), 235, uint64(len(plain))), 243, uint32(1))
	for name, data := range map[string][]byte{
		"sound":       whole,
		"no length":   patch(whole, len(plain)+20, uint64(0)),
		"no pointers": patch(whole, 227, [20]byte{}),
	} {
		b, _ := read(t, data)
		assert.Equal(t, las.WaveformsInside, las.WaveformsOf(b.Survey), name)
		assert.Equal(t, whole, writeQuietly(t, b), name)
	}
}

func TestWhichRecordGivesTheUnits(t *testing.T) {
	t.Parallel()
	keys := func(data []byte, entries ...uint16) []byte {
		return withVLR(data, "LASF_Projection", 34735, encoded([]uint16{1, 1, 0, uint16(len(entries) / 4)}, entries))
	}
	wkt := func(data []byte, text string) []byte { return withVLR(data, "LASF_Projection", 2112, []byte(text)) }
	old := fixture("format0.las")
	both := wkt(keys(old, 3072, 0, 1, 26910), feetWKT)
	for name, c := range map[string]struct {
		data  []byte
		xy, z float64
		doubt string
	}{
		"keys, by the header": {both, 1, 0, ""},
		"text, by the header": {patch(both, 6, uint16(16)), 0.3048, 0, ""},
		"text, by the format": {wkt(keys(patch(fixture("format6.las"), 6, uint16(0)), 3072, 0, 1, 26910), feetWKT), 0.3048, 0, ""},
		"the only one":        {wkt(old, feetWKT), 0.3048, 0, ""},
		"heights from keys":   {patch(wkt(keys(old, 4099, 0, 1, 9003), "EPSG:26910"), 6, uint16(16)), 1, crs.USFoot, ""},
		"text for a new code": {wkt(keys(old, 3072, 0, 1, 1), feetWKT), 0.3048, 0, ""},
		"two that agree":      {wkt(wkt(old, feetWKT), "EPSG:2992"), 0.3048, 0, ""},
		"two that do not":     {wkt(wkt(old, feetWKT), "EPSG:26910"), 0, 0, "contradict"},
	} {
		_, h := read(t, c.data)
		s := las.System(h.Survey)
		assert.Equal(t, []float64{c.xy, c.z}, []float64{s.XY, s.Z}, name)
		assert.Equal(t, c.doubt == "", s.Doubt() == "", name)
		assert.Contains(t, s.Doubt(), c.doubt, name)
	}
}
