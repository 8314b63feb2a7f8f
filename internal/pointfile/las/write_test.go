package las_test

import (
	"fmt"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/pointfile"
	"github.com/golattice/go-lattice/internal/pointfile/las"
	"github.com/golattice/go-lattice/internal/testkit/filekit"
)

func threePoints() *pointfile.Batch {
	return &pointfile.Batch{Points: [][3]float64{{1, 2, 3}, {4, 5, 6}, {7, 8, -9}}}
}

func TestNewFile(t *testing.T) {
	t.Parallel()
	b := threePoints()
	set[float32](b, "intensity", 258)
	set[uint8](b, "classification", 200)
	set[int16](b, "ring", -2)
	data := writeQuietly(t, b)
	assert.Equal(t, []uint8{16, 1, 4, 6}, []uint8{data[6], data[24], data[25], data[104]})
	assert.Equal(t, make([]byte, 24), data[107:131], "legacy counts")
	assert.Equal(t, patch(make([]byte, 24), 0, []uint64{3, 3, 0}), data[247:271])
	assert.Equal(t, []byte{1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0, 2, 1, 0x11, 0, 200, 30: 0xfe, 0xff}, pointRecords(data)[:32])
	assert.Equal(t, describe("ring", 4), otherRecords(data)[0][54:])

	set[uint8](b, "green", 255)
	assert.Equal(t, uint8(7), writeQuietly(t, b)[104])
	set[uint16](b, "nir", 9)
	data = writeQuietly(t, b)
	assert.Equal(t, uint8(8), data[104])
	assert.Equal(t, []byte{0, 0, 255, 255, 0, 0, 9, 0}, pointRecords(data)[30:38])

	b.Resize(0)
	assert.Empty(t, requireKept(t, &pointfile.Batch{}, writeQuietly(t, b)).Points)
}

func TestManyBlocks(t *testing.T) {
	t.Parallel()
	b := &pointfile.Batch{}
	for i := range 20000 {
		b.Points = append(b.Points, [3]float64{float64(i), float64(-i), 0})
	}
	set[uint8](b, "return_number", 1, 2, 4)
	set[int64](b, "id", 1, 2, 3, 4, 5, 6, math.MinInt64)
	assert.Equal(t, b.Points, requireKept(t, b, writeQuietly(t, b)).Points)
}

func TestChosenScale(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		a, b, scale, offset float64
		rounded             bool
	}{
		{0, 17, 1, 0, false},
		{-0.25, 12.5, 0.01, 0, false},
		{5412345.678, 5412999.001, 0.001, 5e6, false},
		{-122.1234567, -122.1, 1e-7, 0, false},
		{-80, float64(float32(79.1)), 1e-7, 0, true},
		{5412345 + math.Pi, 5412999, 1e-6, 5413000, true},
		{-1e12, 1e12 + 1, 1000, 0, true},
	} {
		data, warnings := write(t, &pointfile.Batch{Points: [][3]float64{{c.a}, {c.b}}})
		assert.Equal(t, patch(make([]byte, 48), 0, []float64{c.scale, 1, 1, c.offset, 0, 0}), data[131:179], "%v", c)
		assert.Equal(t, c.rounded, strings.Contains(warnings, "x_exact"), "%v", c)
		got, _ := read(t, data)
		assert.InDelta(t, c.a, got.Points[0][0], math.Abs(c.a)*1e-15)
		assert.InDelta(t, c.b, got.Points[1][0], math.Abs(c.b)*1e-15)
	}
}

func TestValuesThatDoNotFit(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name   string
		values pointfile.Column
		want   []float64
	}{
		{"intensity", pointfile.ColumnOf([]float32{0, 0.25, 1}), []float64{0, 16384, 65535}},
		{"intensity", pointfile.ColumnOf([]int32{-2047, 5, 70000}), []float64{0, 5, 65535}},
		{"intensity", pointfile.ColumnOf([]float64{math.NaN(), 2.6, math.Inf(1)}), []float64{0, 3, 65535}},
		{"return_number", pointfile.ColumnOf([]uint8{1, 15, 16}), []float64{1, 15, 15}},
		{"scan_angle", pointfile.ColumnOf([]float32{-1e6, -1.25, 1e6}), []float64{-32768, -1, 32767}},
		{"gps_time", pointfile.ColumnOf([]int64{0, -1, 1700000000123456789}), []float64{0, -1, 1700000000123456768}},
		{"gps_time", pointfile.ColumnOf([]uint64{0, 1, 1<<60 + 1}), []float64{0, 1, 1 << 60}},
	} {
		b := threePoints()
		b.Attributes = []pointfile.Attribute{{Name: c.name, Values: c.values}}
		set[int8](b, c.name+"_exact", 5)
		data, warnings := write(t, b)
		assert.Contains(t, warnings, c.name+"_exact_1")
		got := requireKept(t, b, data)
		assert.Len(t, got.Attributes, 16)
		again, _ := write(t, got)
		assert.Equal(t, data, again)

		// Other programs do not know the mark.
		plain, _ := read(t, []byte(strings.Replace(string(data), "go-lattice: ", "some-other: ", 1)))
		field := plain.Find(c.name)
		assert.Equal(t, c.want, []float64{field.At(0), field.At(1), field.At(2)})

		set[uint8](got, c.name, 1)
		replaced, h := read(t, writeQuietly(t, got))
		assert.Equal(t, filekit.Describe(plain)[:16], filekit.Describe(replaced))
		assert.InDelta(t, 1, replaced.Find(c.name).At(2), 0)
		assert.Empty(t, h.Notes)
	}
}

func TestColoursAreScaledAlike(t *testing.T) {
	t.Parallel()
	b := threePoints()
	set[float32](b, "red", 1)
	set[float32](b, "green", 0.25)
	set[float32](b, "blue", 0)
	data, _ := write(t, b)
	assert.Equal(t, []byte{255, 255, 0, 64, 0, 0}, pointRecords(data)[30:36])
	requireKept(t, b, data)
}

func TestAwkwardNames(t *testing.T) {
	t.Parallel()
	b, long := threePoints(), strings.Repeat("a", 31)
	for _, name := range []string{long + "é1", long + "é2", "X", "Intensity", "a\x00b", " "} {
		set[uint8](b, name, 1)
	}
	data, warnings := write(t, b)
	assert.Equal(t, 6, strings.Count(warnings, "is written as"))
	_, h := read(t, data)
	for i, want := range []string{long, long[1:] + "_1", "X_1", "Intensity_1", "a_b", "unnamed"} {
		assert.Equal(t, want, h.Attributes[15+i].Name)
	}
}

func TestUnwritable(t *testing.T) {
	t.Parallel()
	wide := threePoints()
	for i := range 342 {
		set[uint8](wide, fmt.Sprint("a", i), 1)
	}
	for want, b := range map[string]*pointfile.Batch{
		"has 2, the first at index 1; leave them out with Cloud.Finite": {Points: [][3]float64{{}, {0, math.NaN()}, {math.Inf(-1)}}},
		"cannot reach":     {Points: [][3]float64{{-math.MaxFloat64}, {math.MaxFloat64}}},
		"can describe 341": wide,
	} {
		_, err := las.Write(io.Discard, b)
		require.ErrorIs(t, err, pointfile.ErrUnsupported)
		require.ErrorContains(t, err, want)
	}
}
