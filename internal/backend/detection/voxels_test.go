package detection_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/backend/detection"
	"github.com/golattice/go-lattice/internal/op"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/tensor"
)

type voxels struct {
	cells            []backend.Cell
	means, points    []float32
	rows             []int32
	outside, dropped int
}

func voxelize(d *tensor.Device, g detection.Grid, points ...[3]float64) voxels {
	g.Features = 3
	b, s := (*op.Device)(d).Backend(), g.NewSweep(len(points))
	for _, p := range points {
		s.Add(p, nil)
	}
	v := kit.Must(s.Voxelize(b.Core()))
	defer v.Free()
	got := voxels{
		cells: kit.Must(op.DownloadMatrix[backend.Cell](b, v.Cells.Coords())), means: kit.Must(op.DownloadMatrix[float32](b, v.Means)),
		outside: len(points) - s.Len(), dropped: v.Dropped,
	}
	if v.Points.Present() {
		got.points, got.rows = kit.Must(op.DownloadMatrix[float32](b, v.Points)), kit.Must(op.DownloadMatrix[int32](b, v.Rows))
	}
	return got
}

func TestTheFirstPointsAndVoxelsAreKept(t *testing.T) {
	t.Parallel()
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		g := detection.Grid{Hi: [3]float32{4, 4, 4}, Size: [3]float32{1, 1, 1}, Cells: [3]int{4, 4, 4}, PointsInVoxel: 2}
		points := [][3]float64{{3.5, 0, 0}, {1, 2, 3}, {0, 0, 0}, {3, 0, 0}, {3.9, 0, 0}, {4, 0, 0}, {0, -0.01, 0}, {0.5, 0, 0}}
		v := voxelize(d, g, points...)
		assert.Equal(t, []backend.Cell{{0, 0, 0, 0}, {0, 1, 2, 3}, {0, 3, 0, 0}}, v.cells)
		assert.Equal(t, []float32{0.25, 0, 0, 1, 2, 3, 3.25, 0, 0}, v.means)
		assert.Equal(t, 2, v.outside)

		g.MaxVoxels = 2 // the third to come is refused, and the first still takes points
		g.Columns, g.FirstCenter = []detection.Column{{Kind: detection.FromMean}, {Kind: detection.FromCenter, Feature: 2}}, [3]float32{2: 0.5}
		v = voxelize(d, g, points...)
		assert.Equal(t, []float32{1, 2, 3, 3.25, 0, 0}, v.means)
		assert.Equal(t, 2, v.dropped)
		assert.Equal(t, []int32{0, 1, 1, 0}, v.rows, "the voxel that is not full is padded")
		assert.Equal(t, []float32{0, -0.5, 0.25, -0.5, -0.25, -0.5, 0, 0}, v.points)
	})
}

func TestCellsAreFoundInFloat32(t *testing.T) {
	t.Parallel()
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		// In float64, 0.3/0.1 is under 3. The last voxel along y hangs over the range.
		g := detection.Grid{Hi: [3]float32{1, 0.36, 1}, Size: [3]float32{0.1, 0.1, 1}, Cells: [3]int{10, 4, 1}}
		assert.Equal(t, []backend.Cell{{0, 3, 3, 0}}, voxelize(d, g, [3]float64{0.3, 0.36, 0}, [3]float64{0, 0.37, 0}).cells)
	})
}

func TestACardsVoxelsHaveTheBitsOfTheCPUs(t *testing.T) {
	t.Parallel()
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		r := kit.Seeded(1)
		for round := range 6 {
			g := detection.Grid{
				Lo: [3]float32{-1, -0.7, -1}, Hi: [3]float32{1, 0.8, 0.5}, Size: [3]float32{0.1, 0.3, 0.5}, Cells: [3]int{20, 5, 3},
				PointsInVoxel: round % 3 * 2, MaxVoxels: round / 3 * 70, AnyHeight: round%2 == 1, FirstCenter: [3]float32{-0.95, -0.55, -0.75},
			}
			for kind := range detection.Distance + 1 {
				g.Columns = append(g.Columns, detection.Column{Kind: kind, Feature: int32(round % 3)})
			}
			points := make([][3]float64, 300*round) // some lie on the faces of voxels
			for i := range points {
				points[i] = [3]float64{float64(r.IntN(50)-25) / 20, r.NormFloat64() / 2, r.NormFloat64()}
			}
			assert.Equal(t, voxelize(kit.CPU(), g, points...), voxelize(d, g, points...), "round %d", round)
		}
	})
}
