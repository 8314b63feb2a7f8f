package aerial_test

import (
	"context"
	"fmt"
	"log"
	"os"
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

func TestARealTileThatItWasNotTrainedOn(t *testing.T) {
	t.Parallel()
	s := score(t, kit.Must(cloud.ReadFile(kit.Shared(t, "aerial/test/ign_77060_627755.laz"))))
	assert.GreaterOrEqual(t, s.Accuracy(), 0.92)
	assert.InDelta(t, 0.730, s.MeanIoU(), 0.002, "the figure in docs/aerial.md")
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
