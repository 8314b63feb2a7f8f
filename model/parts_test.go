package model_test

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/bench/simulate"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/nn"
)

func TestAFinishedPartHoldsLittleMemory(t *testing.T) { // not parallel, since it weighs the heap
	const count, side = 40, 90
	parts := make([]model.Part, count)
	for i := range parts {
		x := 1000 * float64(i)
		c := kit.Must(simulate.Survey(simulate.SurveyOptions{Width: side, Length: side, Density: 1, Origin: [3]float64{x, 5e6, 0}}))
		parts[i] = model.Part{Chunks: c.Chunks(), Points: len(c.Points), Bounds: model.Bounds{
			Min: [3]float64{x - side, 5e6 - side}, Max: [3]float64{x + 2*side, 5e6 + 2*side}, Units: kit.Must(c.Units()),
		}}
	}
	d := kit.Threads(1) // so nothing is read or written meanwhile
	m := kit.Must(model.Compile(kit.Must(model.Define(d, nn.NewBuilder(d, 1).SlicedUNet(1, 3, 2, 4, 4, 4),
		model.WithVoxelSize(0.5), model.WithFeatures("offset_z")))))
	var heaps []int
	require.NoError(t, m.PredictParts(t.Context(), model.Bounds{}, parts, model.TileOptions{Side: 500}, func(_ int, _ *model.TiledResult, err error) {
		assert.NoError(t, err)
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // the second empties sync.Pools
		runtime.ReadMemStats(&stats)
		heaps = append(heaps, int(stats.HeapAlloc))
	}))
	require.Len(t, heaps, count)
	assert.Less(t, (heaps[count-5]-heaps[4])/(count-9), 40_000, "bytes for each part")
}
