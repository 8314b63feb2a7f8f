package cpu

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/golattice/go-lattice/internal/backend"
)

func TestACopyOfFewLongRowsHasJobsForManyThreads(t *testing.T) {
	for _, rows := range []int{1, 2, 256} {
		p := planCopy(rows, 256*200*176*4/rows)
		assert.Greater(t, p.bands*p.pieces, 100, "%d rows", rows)
	}
}

func TestATranspositionGoesInSquaresOnManyThreads(t *testing.T) {
	const channels, places = 256, 200 * 176
	for _, axes := range [][]backend.Axis{
		{{Size: places, Stride: 1}, {Size: channels, Stride: places}},
		{{Size: channels, Stride: 1}, {Size: places, Stride: channels}},
	} {
		p := planPatches(axes)
		assert.Equal(t, [2]int{patchSide, patchSide}, [2]int{p.height, p.width})
		assert.Greater(t, p.patches()/p.patchesInJob(), 100)
	}
}
