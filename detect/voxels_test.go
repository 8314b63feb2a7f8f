package detect

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/golattice/go-lattice/internal/detector"
)

func voxelize(in detector.Input, points ...[3]float64) *voxels {
	in.Features = []string{"x", "y", "z"}
	v := newVoxelizer(&in, len(points))
	for _, p := range points {
		v.add(p, nil)
	}
	return v.finish()
}

func TestTheFirstPointsAndVoxelsAreKept(t *testing.T) {
	t.Parallel()
	in := detector.Input{Range: [6]float64{0, 0, 0, 4, 4, 4}, VoxelSize: [3]float64{1, 1, 1}, PointsInVoxel: 2}
	points := [][3]float64{{3.5, 0, 0}, {1, 2, 3}, {0, 0, 0}, {3, 0, 0}, {3.9, 0, 0}, {4, 0, 0}, {0, -0.01, 0}, {0.5, 0, 0}}
	v := voxelize(in, points...)
	assert.Equal(t, [][4]int32{{0, 0, 0, 0}, {0, 1, 2, 3}, {0, 3, 0, 0}}, v.cells)
	assert.Equal(t, []float32{0.25, 0, 0, 1, 2, 3, 3.25, 0, 0}, v.means)
	assert.Equal(t, 2, v.outside)

	in.MaxVoxels = 2 // the third to come is refused, and the first still takes points
	v = voxelize(in, points...)
	assert.Equal(t, []float32{1, 2, 3, 3.25, 0, 0}, v.means)
	assert.Equal(t, 2, v.dropped)
}

func TestCellsAreFoundInFloat32(t *testing.T) {
	t.Parallel()
	// In float64, 0.3/0.1 is under 3. The last voxel along y hangs over the range.
	in := detector.Input{Range: [6]float64{0, 0, 0, 1, 0.36, 1}, VoxelSize: [3]float64{0.1, 0.1, 1}}
	assert.Equal(t, [][4]int32{{0, 3, 3, 0}}, voxelize(in, [3]float64{0.3, 0.36, 0}, [3]float64{0, 0.37, 0}).cells)
}
