package model_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/bench/simulate"
	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/hostmem"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/nn"
)

func TestHeightsAreTheSameInTiles(t *testing.T) {
	t.Parallel()
	d := kit.CPU()
	a := kit.Must(model.Define(d, nn.NewBuilder(d, 1).SlicedUNet(5, 3, 2, 4, 4, 4),
		model.WithVoxelSize(0.5), model.WithFeatures("offset_z,above_plane_4,above_opening_8,raised_2,enclosed_4")))
	a.Metadata.VoxelShape = []float64{1, 1, 0.5}
	m := kit.Must(model.Compile(a))
	c := kit.Must(simulate.Landscape(simulate.LandscapeOptions{Side: 100, Density: 0.7, Slope: 0.3, Step: 3, Built: 0.2, Canopy: 0.2, LowNoise: 0.01}))
	got, result := tiled(t, m, c, model.TileOptions{Side: 30})
	assert.Greater(t, result.Tiles, 9)
	assert.Equal(t, hostmem.As[uint32](kit.Must(m.Predict(t.Context(), c)).Features), got)
}

// hosted is a back end whose memory counts against the host's limit.
type hosted struct{ *flaky }

func (hosted) Trim() {}

// Most of such a model's halo is only for its heights, and takes far less memory than what the network sees.
func TestNoTileIsStartedThatCannotFit(t *testing.T) {
	t.Parallel()
	c := kit.Must(simulate.Survey(simulate.SurveyOptions{Width: 200, Length: 200, Density: 1}))
	run := func(limit int64) (tiles, allocations int) {
		b := &flaky{Backend: kit.CPUBackend()}
		d := kit.Wrap(hosted{b})
		a := kit.Must(model.Define(d, nn.NewBuilder(d, 1).SlicedUNet(2, 3, 2, 32, 32),
			model.WithVoxelSize(0.5), model.WithFeatures("offset_z,raised_8"), model.WithMinimumOrigin())) // a frame for each tile
		m := kit.Must(model.Compile(a, model.WithMaxMemory(limit)))
		b.calls = 0
		result := kit.Must(m.PredictTiled(t.Context(), c.Chunks(), model.TileOptions{}))
		defer result.Close()
		return result.Tiles, b.calls
	}
	_, inAFrame := run(1e9)
	require.Positive(t, inAFrame)
	for _, limit := range []int64{5e6, 7e6, 10e6, 14e6} {
		tiles, allocations := run(limit)
		assert.Greater(t, tiles, 1)
		assert.Equal(t, tiles*inAFrame, allocations, "in %d bytes", limit)
	}
}

func TestAModelForSurveysRefusesOnlyWhatIsPlainlyNone(t *testing.T) {
	t.Parallel()
	d := kit.CPU()
	a := kit.Must(model.Define(d, nn.NewBuilder(d, 1).Linear(1, 2), model.WithVoxelSize(1), model.WithFeatures("one")))
	a.Metadata.Airborne = true
	survey := func(width, length, density float64) *cloud.Cloud {
		return kit.Must(simulate.Survey(simulate.SurveyOptions{Width: width, Length: length, Density: density}))
	}
	withStrays, twoPlots := survey(30, 30, 10), &cloud.Cloud{Points: survey(30, 30, 10).Points}
	withStrays.Points[0][0], withStrays.Points[9][1] = 1e4, -1e5
	for _, p := range survey(15, 15, 10).Points {
		twoPlots.Points = append(twoPlots.Points, [3]float64{p[0] + 300, p[1], p[2]})
	}
	for name, c := range map[string]struct {
		cloud *cloud.Cloud
		says  string
	}{
		"a tile": {survey(40, 40, 5), ""}, "a strip": {survey(80, 4, 20), ""}, "from a drone": {survey(6, 6, 800), ""},
		"with strays": {withStrays, ""}, "two plots": {twoPlots, ""},
		"a room":           {survey(2, 2, 9000), "as dense as those of a room"},
		"a cropped street": {kit.Must(cloud.ReadFile(kit.Testdata("clouds/street.bin"))), "a blind circle at the origin"},
		"a street":         {kit.Must(simulate.Street(simulate.StreetOptions{})), "a scanner on the ground"},
		"centred":          {kit.Must(simulate.Survey(simulate.SurveyOptions{Width: 30, Length: 30, Origin: [3]float64{-15, -15, 0}})), ""},
	} {
		for _, o := range []model.TileOptions{{}, {Side: 1000}} {
			result, err := kit.Must(model.Compile(a)).PredictTiled(t.Context(), c.cloud.Chunks(), o)
			if c.says == "" {
				require.NoError(t, err, name)
				result.Close()
				continue
			}
			require.ErrorIs(t, err, model.ErrNotAirborne, name)
			require.ErrorContains(t, err, c.says)
		}
		require.NoError(t, kit.Err(kit.Must(model.Compile(a, model.WithoutChecks())).Predict(t.Context(), c.cloud)))
	}
}

func TestConfidenceIsTheProbabilityOfTheClass(t *testing.T) {
	t.Parallel()
	d := kit.CPU()
	layer := &nn.Linear{Weight: kit.Dense(d, []float32{0, 1}, 1, 2)} // the scores are 0 and z
	m := kit.Must(model.New(d, layer, model.WithFeatures("z"), model.WithConfidence()))
	c := &cloud.Cloud{Points: [][3]float64{{0, 0, math.Log(3)}, {0, 0, -math.Log(9)}, {0, 0, 1000}, {math.NaN()}}}
	classified := kit.Must(m.Classified(c, kit.Must(m.Predict(t.Context(), c))))
	got, _ := cloud.Values[float32](kit.Must(classified.Attribute("confidence")))
	assert.InDeltaSlice(t, []float64{0.75, 0.9, 1, math.NaN()}, got, 1e-6)
}
