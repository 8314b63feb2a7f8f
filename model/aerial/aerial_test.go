package aerial_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/bench/simulate"
	"github.com/golattice/go-lattice/cloud"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/model/aerial"
	"github.com/golattice/go-lattice/tensor"
	"github.com/golattice/go-lattice/train/segment"
)

func score(t *testing.T, c *cloud.Cloud) *segment.Score {
	s := &segment.Score{}
	require.NoError(t, s.Add(t.Context(), kit.Must(aerial.New(kit.CPU())), c))
	return s
}

func TestItsSizeAndClasses(t *testing.T) {
	t.Parallel()
	size := int64(0)
	for _, entry := range kit.Must(os.ReadDir("files")) {
		size += kit.Must(entry.Info()).Size()
	}
	assert.Less(t, size, int64(3_000_000))
	assert.Equal(t, kit.Must(segment.ParseClasses("other=*:1,ground=2,vegetation=3+4+5,building=6")), kit.Must(aerial.Load(kit.CPU())).Metadata.Classes)
}

func TestRealSurveysThatItWasNotTrainedOn(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("slow without the assembly")
	}
	m := kit.Must(aerial.New(kit.CPU()))
	var scores []*segment.Score
	for _, survey := range kit.Must(segment.ReadTable(kit.Shared(t, "aerial/surveys.tsv"))) {
		if filepath.Base(filepath.Dir(survey.Name)) == "test" {
			scores = append(scores, &segment.Score{})
			require.NoError(t, scores[len(scores)-1].AddSurvey(t.Context(), m, survey))
		}
	}
	means := segment.MeanOverClouds(scores)
	assert.GreaterOrEqual(t, means["ground"], 0.93)
	assert.GreaterOrEqual(t, means["vegetation"], 0.87)
	assert.InDelta(t, 0.822, means["building"], 0.005, "the figure in docs/aerial.md")
}

func TestSimulatedCountryThatIsHardToClassify(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("slow without the assembly")
	}
	for name, c := range map[string]struct {
		simulate.LandscapeOptions
		class string
	}{
		"a hillside": {simulate.LandscapeOptions{Slope: 0.6}, "ground"}, "terraces": {simulate.LandscapeOptions{Slope: 0.2, Step: 3}, "ground"},
		"two strips": {simulate.LandscapeOptions{StripGap: 0.3}, "ground"}, "low noise": {simulate.LandscapeOptions{LowNoise: 0.001}, "ground"},
		"a flat roof": {simulate.LandscapeOptions{Hall: 40, NoWalls: true}, "building"},
	} {
		c.Seed, c.Side, c.Density = 1000, 130, 2
		assert.Greater(t, score(t, kit.Must(simulate.Landscape(c.LandscapeOptions))).IoUByName()[c.class], 0.95, name)
	}
	wide := kit.Must(simulate.Landscape(simulate.LandscapeOptions{Seed: 1000, Side: 130, Density: 2, Hall: 80, NoWalls: true}))
	assert.InDelta(t, 0.83, score(t, wide).IoUByName()["building"], 0.01, "the failure in docs/aerial.md")
}

func TestInt8LosesAtMostAPointOfAccuracy(t *testing.T) {
	t.Parallel()
	m, s := kit.Must(aerial.New(kit.CPU(), model.WithPrecision(tensor.Int8))), segment.Score{}
	assert.Equal(t, tensor.Float32, kit.Must(aerial.New(kit.CPU())).Precision())
	other := kit.Must(simulate.Survey(simulate.SurveyOptions{Seed: 5, Width: 40, Length: 40}))
	require.NoError(t, s.Add(t.Context(), m, other))
	assert.Equal(t, tensor.Int8, m.Precision())
	assert.InDelta(t, score(t, other).Accuracy(), s.Accuracy(), 0.01)
}

func TestItFindsSimulatedBuildingsAtAnyDensityAndWithoutAttributes(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("slow without the assembly")
	}
	for _, density := range []float64{4, 30} {
		c := kit.Must(simulate.Survey(simulate.SurveyOptions{Seed: 11, Width: 70, Length: 70, Density: density}))
		bare := (&cloud.Cloud{Points: c.Points}).With(kit.Must(c.Attribute("classification")))
		for _, c := range []*cloud.Cloud{c, bare} {
			iou := score(t, c).IoUByName()
			assert.Greater(t, iou["building"], 0.75, density)
			assert.Greater(t, iou["ground"], 0.9, density)
		}
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func Example() {
	m := must(aerial.New(must(tensor.Open("auto"))))
	tile := must(cloud.ReadFile("../../testdata/clouds/town.las"))
	result := must(m.Predict(context.Background(), tile))
	fmt.Println("the first point is", m.Metadata().Classes[result.Class(0)].Name) // m.Classified gives a cloud to write
	// Output: the first point is ground
}
