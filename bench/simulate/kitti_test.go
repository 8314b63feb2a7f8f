package simulate_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/golattice/go-lattice/bench/simulate"
)

// Counts from a real KITTI scan, 000000.bin. Pairs are those of the 3x3x3
// submanifold kernel map, centre included.
const kittiPoints = 124_668

var kittiLevels = []struct {
	size          float32
	voxels, pairs int
}{
	{0.05, 91_767, 346_221},
	{0.1, 60_152, 363_896},
	{0.2, 31_834, 237_654},
	{0.4, 14_467, 121_951},
	{0.8, 5_925, 54_813},
}

func countVoxels(points [][3]float64, size float32) (voxels int, pairsPerVoxel float64) {
	// A cell packs into one integer, so that a neighbour is one addition away.
	const side = 1 << 20
	cell := func(v float64) int64 { return int64(math.Floor(float64(float32(v) / size))) }
	cells := map[int64]bool{}
	for _, p := range points {
		cells[(cell(p[0])*side+cell(p[1]))*side+cell(p[2])] = true
	}
	pairs := len(cells)
	for c := range cells {
		for k := range int64(13) { // the other 13 offsets mirror these
			if cells[c+((k/9-1)*side+k/3%3-1)*side+k%3-1] {
				pairs += 2
			}
		}
	}
	return len(cells), float64(pairs) / float64(len(cells))
}

func TestStreetResemblesKITTI(t *testing.T) {
	t.Parallel()
	for seed, tolerance := range []float64{0.10, 0.20, 0.20} {
		c := street(t, simulate.StreetOptions{Seed: uint64(seed)})
		assert.InEpsilon(t, kittiPoints, len(c.Points), 0.05)
		for _, want := range kittiLevels {
			voxels, pairs := countVoxels(c.Points, want.size)
			wantPairs := float64(want.pairs) / float64(want.voxels)
			t.Logf("seed %d, %.2f m: %d voxels (KITTI %d), %.2f pairs each (KITTI %.2f)", seed, want.size, voxels, want.voxels, pairs, wantPairs)
			assert.InEpsilon(t, want.voxels, voxels, tolerance)
			assert.InEpsilon(t, wantPairs, pairs, tolerance)
		}
	}
}
