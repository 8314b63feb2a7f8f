package segment

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/cloud"
	kit "github.com/golattice/go-lattice/internal/testkit"
)

// field is a square of 128 m with so many points to its side, of which one in a hundred is a building.
func field(side int) Survey {
	c, labels := &cloud.Cloud{}, make([]uint8, side*side)
	for i := range labels {
		c.Points = append(c.Points, [3]float64{128 * float64(i/side) / float64(side), 128 * float64(i%side) / float64(side), 0})
		if labels[i] = 2; i%100 == 0 {
			labels[i], c.Points[i][2] = 6, 10
		}
	}
	return Survey{Chunks: c.With(cloud.NewAttribute("classification", labels)).Chunks()}
}

func filled(t *testing.T, o *Options, surveys ...Survey) *dataset {
	o.Holdout, o.Augmentation = 0, Augmentation{}
	require.NoError(t, o.complete(t.Context(), surveys))
	d := newDataset(o)
	t.Cleanup(d.disk.Close)
	require.NoError(t, d.fill(t.Context(), surveys, o, false))
	return d
}

func TestNeitherADenseFileNorACommonClassDominates(t *testing.T) {
	t.Parallel()
	o := Defaults()
	d := filled(t, &o, field(100), field(500)) // the second does not fit in the spool's buffer
	var dense, buildings float64
	const draws = 1000
	for i := range draws {
		s, centre := d.centre(cropRandom(0, i, 0))
		dense += float64(slices.Index(d.sources, s)) / draws
		buildings += float64(centre.label()) / draws
	}
	assert.InDelta(t, 0.5, dense, 0.05)
	assert.Greater(t, buildings, 0.3)

	var c crop
	for i := range 20 {
		require.NoError(t, c.cut(d, &o, cropRandom(0, i, 0)))
		assert.InDelta(t, 0.65*cropPoints, c.own, 0.45*cropPoints, "a corner leaves a quarter")
		for k, p := range c.points {
			require.InDelta(t, 10*c.labels[k], p[2], 0, "a label has left its point")
		}
	}
}

func TestHeightsSeeBeyondACrop(t *testing.T) {
	t.Parallel()
	c := kit.Must(field(128).Chunks.Collect())
	labels, _ := cloud.Values[uint8](kit.Must(c.Attribute("classification")))
	for i, p := range c.Points {
		if labels[i], c.Points[i][2] = 2, 0; min(p[0], p[1]) > 50 && max(p[0], p[1]) < 78 {
			labels[i], c.Points[i][2] = 6, 10
		}
	}
	o := Defaults()
	o.Crop, o.Metadata.Features = 2, []string{"above_opening_128"}
	d := filled(t, &o, Survey{Chunks: c.Chunks()})
	var cut crop
	var roofs, seen float64
	for i := range 200 {
		if require.NoError(t, cut.cut(d, &o, cropRandom(0, i, 0))); cut.labels[0] == 1 {
			roofs++
			seen += float64(min(cut.features[0], 1))
		}
	}
	assert.Greater(t, seen/roofs, 0.9)
}
