package lattice_test

import (
	"errors"
	"fmt"
	"log"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/tensor"
)

func voxelize(d *tensor.Device, xyz, features []float32, channels int, size float64) (*lattice.Tensor, *lattice.Points, error) {
	n := len(xyz) / 3
	return lattice.Voxelize(kit.Dense(d, xyz, n, 3), kit.Dense(d, features, n, channels), lattice.Cubes(size))
}

func TestVoxelsAndTheWayBack(t *testing.T) {
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	xyz := []float32{0.6, 0, 0 /**/, -0.1, 0, -0.5 /**/, nan, 0, 0 /**/, 0.5, 0.4, 0 /**/, 1e30, 0, -inf}
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		x, points, err := voxelize(d, xyz, []float32{2, 5, 100, 6, 100}, 1, 0.5)
		require.NoError(t, err)
		assert.Equal(t, kit.Sparse{Cells: []kit.Cell{{0, -1, 0, -1}, {0, 1, 0, 0}}, Channels: 1, Features: []float32{5, 4}}, kit.Host(x, nil))
		assert.Equal(t, []int32{1, 0, -1, 1, -1}, kit.Must(tensor.Values[int32](points.Rows())))
		assert.Equal(t, 2, points.Skipped())
		for _, x := range []*lattice.Tensor{x, kit.Cast(x, tensor.BFloat16)} {
			kit.RequireClose(t, []float32{4, 5, nan, 4, nan}, kit.Must(tensor.Values[float32](kit.Must(points.Gather(x)))), 0)
		}
		sampled := kit.Must(lattice.DevoxelizeNearest(x, kit.Dense(d, xyz, 5, 3), lattice.Cubes(0.5)))
		kit.RequireClose(t, []float32{4, 0, nan, 0, nan}, kit.Must(tensor.Values[float32](sampled)), 0)
		require.ErrorIs(t, kit.Err(points.Gather(kit.Seeded(1).Sparse([]kit.Cell{{}}, 1).On(d))), tensor.ErrArgument)
	})
}

func TestCellsComeFromAFloat32Division(t *testing.T) {
	// In float64, 0.25 over float32(0.05) is just under 5. Multiplying by the
	// reciprocal would put 0.65 in cell 13.
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		x, _, err := voxelize(d, []float32{0.25, 0.65, -0.05}, []float32{1}, 1, 0.05)
		assert.Equal(t, []kit.Cell{{0, 5, 12, -1}}, kit.Host(x, err).Cells)
	})
}

func TestVoxelizeEqualsTheReference(t *testing.T) {
	for seed, c := range []struct {
		points int
		size   float64
	}{{0, 1}, {1, 1}, {500, 10}, {20_000, 0.1}, {3000, 0.001}, {300, 1e-9}} {
		r := kit.Seeded(seed)
		channels := []int{3, 19, 5}[(seed+1)%3]
		xyz, features := r.Floats(3*c.points), r.Floats(channels*c.points)
		for range seed % 2 * 9 {
			xyz[r.IntN(len(xyz))] = float32(math.NaN())
		}
		want, wantPoints, err := voxelize(kit.Ref(), xyz, features, channels, c.size)
		require.NoError(t, err)
		kit.OnFastDevices(t, func(t *testing.T, d *tensor.Device) {
			got, points, err := voxelize(d, xyz, features, channels, c.size)
			kit.RequireSame(t, kit.Host(want, nil), kit.Host(got, err), 0)
			require.Equal(t, kit.Must(tensor.Values[int32](wantPoints.Rows())), kit.Must(tensor.Values[int32](points.Rows())))
			require.Equal(t, wantPoints.Skipped(), points.Skipped())
		})
	}
}

func TestVoxelizeRejectsBadInput(t *testing.T) {
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		for _, size := range []float64{0, -1, math.NaN(), math.Inf(1), 1e-60, 1e60} {
			_, _, err := voxelize(d, []float32{0, 0, 0}, []float32{1}, 1, size)
			require.ErrorIs(t, err, tensor.ErrArgument)
			require.ErrorContains(t, err, "voxel size")
		}
		for _, far := range []float32{1 << 30, -1<<30 - 128, math.MaxFloat32} {
			_, _, err := voxelize(d, []float32{0, -1 << 30, 1<<30 - 64, 0, far, 0, far, 0, 0}, []float32{1, 1, 1}, 1, 0.5)
			require.ErrorIs(t, err, tensor.ErrRange)
			require.ErrorContains(t, err, "point 1 is beyond int32")
		}
		_, _, err := lattice.Voxelize(kit.Dense(d, make([]float32, 6), 2, 3), kit.Dense(d, []float32{1}, 1, 1), lattice.Cubes(1))
		require.ErrorIs(t, err, tensor.ErrShape)
	})
}

func Example() {
	d, err := tensor.Open("cpu")
	if err != nil {
		log.Fatal(err)
	}
	xyz, errXYZ := tensor.New(d, []float32{0.1, 0, 0, 2.5, 0, 0, 0.9, 0, 0}, 3, 3)
	intensity, errIntensity := tensor.New(d, []float32{2, 9, 4}, 3, 1)
	if err := errors.Join(errXYZ, errIntensity); err != nil {
		log.Fatal(err)
	}
	x, points, err := lattice.Voxelize(xyz, intensity, lattice.Cubes(1))
	if err != nil {
		log.Fatal(err)
	}
	means, err := points.Gather(x)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(x)
	fmt.Println(tensor.Values[float32](means))
	// Output:
	// sparse float32(2,1), stride [1 1 1]
	// [3 9 3] <nil>
}
