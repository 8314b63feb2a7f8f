package segment_test

import (
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/cloud"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/tensor"
	"github.com/golattice/go-lattice/train/segment"
)

func trained(t *testing.T, c *cloud.Cloud, o segment.Options) (*model.Model, *segment.History) {
	a, history, err := segment.Train(t.Context(), kit.CPU(), []*cloud.Cloud{c}, o)
	require.NoError(t, err)
	return kit.Must(model.Compile(a)), history
}

func labelsOf(c *cloud.Cloud) []uint8 {
	labels, _ := cloud.Values[uint8](kit.Must(c.Attribute("classification")))
	return labels
}

func TestNoiseAndUnitsDoNotChangeARun(t *testing.T) {
	t.Parallel()
	clean, o := tile(1, 30)[0], small(3)
	o.Metadata.Classes = nil
	m, want := trained(t, clean, o)
	assert.Equal(t, "m", m.Metadata().Unit)

	n := len(clean.Points)
	indices := []int{5, 6, 7}
	for i := range n {
		indices = append(indices, i)
	}
	noisy := kit.Must(clean.Select(indices)).With(cloud.NewAttribute("withheld", append([]uint8{0, 0, 1}, make([]uint8, n)...)))
	copy(labelsOf(noisy), []uint8{7, 18, 9})
	for i := range 3 {
		noisy.Points[i][2] -= 20
	}
	other, got := trained(t, noisy, o)
	assert.Equal(t, want, got)
	assert.Equal(t, m.Metadata(), other.Metadata())

	halves := kit.Must(clean.Select(indices[3:])) // a unit that loses nothing to rounding
	halves.Source.Units = cloud.Units{XY: cloud.Metre, Z: cloud.Metre / 2}
	for i := range halves.Points {
		halves.Points[i][2] *= 2
	}
	_, got = trained(t, halves, o)
	assert.Equal(t, want, got)
}

func TestTheHeldOutPartHasLabels(t *testing.T) {
	t.Parallel()
	c, o := tile(1, 30)[0], small(2)
	labels := labelsOf(c)
	for i, p := range c.Points {
		if p[0] > 770_020 {
			labels[i] = 0
		}
	}
	_, history := trained(t, c, o)
	require.Len(t, history.Validations, 2)
	assert.Equal(t, []string{"building", "ground", "vegetation"}, slices.Sorted(maps.Keys(history.Validations[0].IoU)))

	clear(labels)
	labels[0], labels[1] = 2, 6
	var notes []string
	o.Note = func(note string) { notes = append(notes, note) }
	_, history = trained(t, c, o)
	assert.Empty(t, history.Validations)
	assert.Equal(t, []string{"too few points are labelled to hold any back, so there is no validation"}, notes)
}

func TestAModelLearnsCoordinatesInTheFrameThatItIsRunIn(t *testing.T) {
	t.Parallel()
	// The class is which side of a line a point is on, which only its x can tell.
	c := &cloud.Cloud{}
	var labels []uint8
	for i := range 60 * 20 {
		c.Points = append(c.Points, [3]float64{770_000.5 + float64(i/20), float64(i % 20), 0})
		labels = append(labels, uint8(2+i/600*4))
	}
	o := small(60)
	o.Metadata.Features, o.Channels, o.Holdout, o.Crop, o.Batch = []string{"x/30", "one"}, []int{8}, 0, 40, 4
	m, _ := trained(t, c.With(cloud.NewAttribute("classification", labels)), o)
	part := (&cloud.Cloud{Points: c.Points[400:]}).With(cloud.NewAttribute("classification", labels[400:]))
	var s segment.Score
	require.NoError(t, s.Add(t.Context(), m, part))
	assert.Greater(t, s.Accuracy(), 0.9)
}

func TestRunsThatAreRefusedAtTheStart(t *testing.T) {
	t.Parallel()
	for says, c := range map[string]struct {
		change func(*segment.Options)
		kind   error
	}{
		"none to go on from":    {func(o *segment.Options) { o.Resume = true }, segment.ErrCheckpoint},
		"a training step needs": {func(o *segment.Options) { o.Batch, o.MaxMemory = 500, 200<<20 }, tensor.ErrNoMemory},
		"Options.Channels":      {func(o *segment.Options) { o.Channels, o.MaxMemory = slices.Repeat([]int{2000}, 4), 1<<30 }, tensor.ErrNoMemory},
	} {
		o := small(2)
		o.Checkpoint = filepath.Join(t.TempDir(), "checkpoint")
		o.Progress = func(*segment.History) { t.Error("it took a step") }
		c.change(&o)
		_, _, err := segment.Train(t.Context(), kit.CPU(), tile(1, 30), o)
		require.ErrorIs(t, err, c.kind)
		require.ErrorContains(t, err, says)
	}
}
