package simulate_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/bench/simulate"
	"github.com/golattice/go-lattice/cloud"
)

const (
	ground   = 2
	building = 6
)

func street(tb testing.TB, o simulate.StreetOptions) *cloud.Cloud {
	tb.Helper()
	c, err := simulate.Street(o)
	require.NoError(tb, err)
	return c
}

func survey(tb testing.TB, o simulate.SurveyOptions) *cloud.Cloud {
	tb.Helper()
	c, err := simulate.Survey(o)
	require.NoError(tb, err)
	return c
}

func values[T cloud.Number](t *testing.T, c *cloud.Cloud, name string) []T {
	t.Helper()
	a, err := c.Attribute(name)
	require.NoError(t, err)
	v, ok := cloud.Values[T](a)
	require.True(t, ok, "%s has another type", name)
	return v
}

func distinct(v []uint8) []uint8 { return slices.Compact(slices.Sorted(slices.Values(v))) }

func TestSeedDecidesTheCloud(t *testing.T) {
	t.Parallel()
	for name, scan := range map[string]func(uint64) *cloud.Cloud{
		"street": func(s uint64) *cloud.Cloud { return street(t, simulate.StreetOptions{Seed: s, Beams: 8, Columns: 200}) },
		"survey": func(s uint64) *cloud.Cloud { return survey(t, simulate.SurveyOptions{Seed: s, Density: 1}) },
	} {
		first := scan(7)
		assert.Equal(t, first, scan(7), name)
		assert.NotEqual(t, first.Points, scan(8).Points, name)
	}
}

func TestStreet(t *testing.T) {
	t.Parallel()
	c := street(t, simulate.StreetOptions{Range: 30})
	classes := values[uint8](t, c, "classification")
	assert.Equal(t, []uint8{1, 2, 3, 4, 5, 6}, distinct(classes))
	assert.Equal(t, []uint8{1}, distinct(values[uint8](t, c, "return_number")))
	assert.Equal(t, []uint8{1}, distinct(values[uint8](t, c, "number_of_returns")))

	intensity := values[float32](t, c, "intensity")
	assert.GreaterOrEqual(t, slices.Min(intensity), float32(0))
	assert.LessOrEqual(t, slices.Max(intensity), float32(1))

	var ranges, groundZ []float64
	for i, p := range c.Points {
		ranges = append(ranges, math.Sqrt(p[0]*p[0]+p[1]*p[1]+p[2]*p[2]))
		if classes[i] == ground {
			groundZ = append(groundZ, p[2])
		}
	}
	assert.LessOrEqual(t, slices.Max(ranges), 30.0)
	assert.Greater(t, slices.Max(ranges), 29.0)
	slices.Sort(groundZ)
	assert.InDelta(t, -1.73, groundZ[len(groundZ)/3], 0.005, "the road")
	assert.InDelta(t, -1.73+0.12, groundZ[len(groundZ)*9/10], 0.02, "behind the kerb")
}

func TestSurveyReturns(t *testing.T) {
	t.Parallel()
	c := survey(t, simulate.SurveyOptions{Width: 80, Length: 40})
	classes := values[uint8](t, c, "classification")
	number, total := values[uint8](t, c, "return_number"), values[uint8](t, c, "number_of_returns")
	assert.Equal(t, []uint8{1, 2, 3, 4, 5, 6}, distinct(classes))
	assert.Equal(t, []uint8{1, 2, 3, 4, 5}, distinct(total))
	assert.Greater(t, slices.Max(values[uint16](t, c, "intensity")), uint16(20_000))

	pulses := 0
	for first := 0; first < len(number); first += int(total[first]) {
		pulses++
		require.True(t, total[first] >= 1 && total[first] <= 5)
		for k := range total[first] {
			i := first + int(k)
			p := c.Points[i]
			require.True(t, p[0] >= 0 && p[0] < 80 && p[1] >= 0 && p[1] < 40, "%v is outside the tile", p)
			require.Equal(t, [2]uint8{k + 1, total[first]}, [2]uint8{number[i], total[i]})
			if k > 0 {
				require.Less(t, p[2], c.Points[i-1][2]-0.7, "returns fall, and are apart")
				require.NotContains(t, []uint8{ground, building}, classes[i-1], "a solid surface ends a pulse")
			}
		}
	}
	assert.InEpsilon(t, 80*40*10, pulses, 0.06)
}

func TestRoofsStandAboveRollingGround(t *testing.T) {
	t.Parallel()
	// Wide enough for two flight lines.
	c := survey(t, simulate.SurveyOptions{Seed: 2, Width: 400, Length: 100, Density: 1})
	classes := values[uint8](t, c, "classification")
	square := func(p [3]float64) [2]int { return [2]int{int(p[0] / 25), int(p[1] / 25)} }
	level := map[[2]int]float64{}
	low, high := math.Inf(1), math.Inf(-1)
	for i, p := range c.Points {
		if classes[i] == ground {
			level[square(p)] = p[2]
			low, high = min(low, p[2]), max(high, p[2])
		}
	}
	assert.Len(t, level, 16*4)
	assert.True(t, low > -4 && high < 4 && high-low > 1, "ground from %v to %v", low, high)

	var heights []float64
	for i, p := range c.Points {
		if classes[i] == building {
			heights = append(heights, p[2]-level[square(p)])
		}
	}
	slices.Sort(heights)
	assert.Greater(t, heights[len(heights)/10], 2.0, "all but the points on walls")
	assert.Less(t, heights[len(heights)-1], 17.0)
}

func TestOriginOnlyMovesPoints(t *testing.T) {
	t.Parallel()
	o := simulate.SurveyOptions{Density: 1}
	want := survey(t, o)
	o.Origin = [3]float64{515_000, 4_918_000, -30}
	for i, p := range want.Points {
		want.Points[i] = [3]float64{p[0] + 515_000, p[1] + 4_918_000, p[2] - 30}
	}
	assert.Equal(t, want, survey(t, o))
}

func TestExtremeOptions(t *testing.T) {
	t.Parallel()
	const tiny = math.SmallestNonzeroFloat64
	assert.Empty(t, street(t, simulate.StreetOptions{Beams: 1, Columns: 1, Range: tiny}).Points)
	assert.NotEmpty(t, street(t, simulate.StreetOptions{Beams: 1024, Columns: 4, Range: 500}).Points)
	assert.Empty(t, survey(t, simulate.SurveyOptions{Density: tiny}).Points)
	assert.Empty(t, survey(t, simulate.SurveyOptions{Width: tiny, Length: tiny}).Points)
	assert.NotEmpty(t, survey(t, simulate.SurveyOptions{Width: 20_000, Length: 20_000, Density: 1e-6}).Points)
}

func TestBadOptions(t *testing.T) {
	t.Parallel()
	check := func(field string) func(*cloud.Cloud, error) {
		return func(c *cloud.Cloud, err error) {
			t.Helper()
			assert.Nil(t, c)
			assert.ErrorContains(t, err, field)
		}
	}
	for _, n := range []int{-1, math.MaxInt} {
		check("Beams")(simulate.Street(simulate.StreetOptions{Beams: n}))
		check("Columns")(simulate.Street(simulate.StreetOptions{Columns: n}))
	}
	for _, v := range []float64{-1, 1e12, math.NaN(), math.Inf(1)} {
		check("Range")(simulate.Street(simulate.StreetOptions{Range: v}))
		check("Width")(simulate.Survey(simulate.SurveyOptions{Width: v}))
		check("Length")(simulate.Survey(simulate.SurveyOptions{Length: v}))
		check("Density")(simulate.Survey(simulate.SurveyOptions{Density: v}))
	}
	for _, v := range []float64{1e12, math.NaN(), math.Inf(-1)} {
		check("Origin[1]")(simulate.Survey(simulate.SurveyOptions{Origin: [3]float64{1: v}}))
	}
	check("Width × Length × Density")(simulate.Survey(simulate.SurveyOptions{Width: 10_000, Length: 10_000}))
}

func BenchmarkStreet(b *testing.B) {
	for b.Loop() {
		street(b, simulate.StreetOptions{})
	}
}

func BenchmarkSurvey(b *testing.B) {
	for b.Loop() {
		survey(b, simulate.SurveyOptions{Width: 300, Length: 300})
	}
}
