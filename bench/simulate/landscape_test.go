package simulate

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/cloud"
)

// heightsByClass returns how far the points are above the ground.
func heightsByClass(t *testing.T, o LandscapeOptions) (map[uint8][]float64, *cloud.Cloud) {
	o.Side, o.Density = 80, 1
	c, err := Landscape(o)
	require.NoError(t, err)
	classes, err := c.Attribute("classification")
	require.NoError(t, err)
	heights, land := map[uint8][]float64{}, newLandform(o)
	for i, p := range c.Points {
		class := uint8(classes.At(i))
		heights[class] = append(heights[class], p[2]-land.height(p[0], p[1]))
	}
	return heights, c
}

func TestEachOptionOfALandscapeShowsInItsPoints(t *testing.T) {
	t.Parallel()
	bare, _ := heightsByClass(t, LandscapeOptions{Slope: 1})
	require.Len(t, bare, 1)
	assert.InDelta(t, 6400, len(bare[classGround]), 300)
	assert.Less(t, slices.Max(bare[classGround]), 0.3)

	hall, _ := heightsByClass(t, LandscapeOptions{Hall: 50, NoWalls: true})
	assert.Greater(t, len(hall[classBuilding]), 50*30*9/10)
	assert.Greater(t, slices.Min(hall[classBuilding]), 2.8, "no wall has points")

	forest, _ := heightsByClass(t, LandscapeOptions{Canopy: 1})
	assert.Greater(t, len(forest[classHighVegetation]), 3*len(forest[classGround]))

	river, _ := heightsByClass(t, LandscapeOptions{Channel: 6})
	assert.InDelta(t, 6, slices.Max(river[classOther]), 0.3, "the bridge")

	noisy, _ := heightsByClass(t, LandscapeOptions{LowNoise: 0.02})
	assert.Less(t, slices.Max(noisy[classOther]), -0.8)

	strips, _ := heightsByClass(t, LandscapeOptions{StripGap: 2})
	assert.InDelta(t, 2, slices.Max(strips[classGround])-slices.Min(strips[classGround]), 0.4)

	_, single := heightsByClass(t, LandscapeOptions{Canopy: 1, SingleReturn: true})
	counts, err := single.Attribute("number_of_returns")
	require.NoError(t, err)
	values, _ := cloud.Values[uint8](counts)
	assert.EqualValues(t, 1, slices.Max(values))
}

func TestStepsAreMostlyLevel(t *testing.T) {
	t.Parallel()
	land := newLandform(LandscapeOptions{Side: 80, Slope: 0.5, Step: 10})
	var slopes []float64
	for i := range 1000 {
		x, y, z := 0.37*float64(i), 0.21*float64(i), land.height(0.37*float64(i), 0.21*float64(i))
		slopes = append(slopes, 100*math.Hypot(land.height(x+0.01, y)-z, land.height(x, y+0.01)-z))
	}
	slices.Sort(slopes)
	assert.Less(t, slopes[500], 0.25)
	assert.Greater(t, slopes[990], 1.0)
}

func TestRandomLandscapesAreValidAndOthersAreRefused(t *testing.T) {
	t.Parallel()
	for seed := range uint64(500) {
		require.NoError(t, RandomLandscape(seed).check())
	}
	for _, o := range []LandscapeOptions{{}, {Side: 2000, Density: 1000}, {Side: 10, Density: 1, Slope: math.NaN()}} {
		_, err := Landscape(o)
		assert.ErrorContains(t, err, "it must be")
	}
}
