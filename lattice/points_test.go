package lattice_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/graph"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/tensor"
)

func TestARangeLeavesOutThePointsBeyondIt(t *testing.T) {
	nan := float32(math.NaN())
	grid := lattice.Grid{Size: [3]float64{0.5, 0.5, 0.5}, Origin: [3]float64{-1, 0, 0}}
	size := lattice.WithRange(4, 2, 1) // x from -1 to 1, y from 0 to 1, z from 0 to 0.5
	inside := []float32{-1, 0, 0 /**/, 0.99, 0.99, 0.49}
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		for _, outside := range [][]float32{
			{-1.01, 0, 0}, {0, -1e-30, 0}, {0, 0, -0.1}, {1, 0, 0}, {0, 1, 0}, {0, 0, 0.5},
			{1e30, 0, 0}, {0, -3e38, 0}, {0, 0, nan},
		} {
			xyz := kit.Dense(d, append(outside, inside...), 3, 3)
			x, points, err := lattice.Voxelize(xyz, kit.Dense(d, []float32{9, 1, 2}, 3, 1), grid, size)
			want := kit.Sparse{Cells: []kit.Cell{{0, 0, 0, 0}, {0, 3, 1, 0}}, Channels: 1, Features: []float32{1, 2}}
			require.Equal(t, want, kit.Host(x, err), outside)
			assert.Equal(t, []int32{-1, 0, 1}, kit.Must(tensor.Values[int32](points.Rows())))
			assert.Equal(t, 1, points.Skipped())
			assert.Equal(t, []int{1, 4, 2, 1, 1}, kit.Must(lattice.ToDense(x)).Shape())
		}
		xyz := kit.Dense(d, inside, 2, 3)
		x, points, err := lattice.Voxelize(xyz, xyz, grid, lattice.WithRange(0, 0, 0))
		require.NoError(t, err)
		assert.Zero(t, x.Len())
		assert.Equal(t, 2, points.Skipped())
	})
}

func TestDevoxelizeUndoesVoxelize(t *testing.T) {
	const n = 60
	values := kit.Seeded(1).Floats(3 * n)
	for i := range n { // on the faces of cells, where rounding decides
		values[i] = float32(i/3-n/6) * 0.05
	}
	values[n] = float32(math.NaN())
	size, origin := [3]float64{0.05, 0.1, 0.35}, [3]float64{0.3, 0, -7}
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		xyz := kit.Dense(d, values, n, 3)
		x, points, err := nn.Voxelize{Size: size, Origin: origin}.Forward(xyz, xyz, nil)
		require.NoError(t, err)
		want := kit.Must(tensor.Values[float32](kit.Must(points.Gather(x))))
		got := kit.Must(nn.Devoxelize{Size: size, Origin: origin}.Forward(x, xyz, nil))
		kit.RequireClose(t, want, kit.Must(tensor.Values[float32](got)), 0)
	})
}

func TestAGraphOfPointsKeepsItsMeaningWhenItIsSaved(t *testing.T) {
	d := kit.CPU()
	size := [3]float64{1, 1, 1}
	xyz := kit.Dense(d, []float32{0.75, 0, 0 /**/, 1.25, 0, 0}, 2, 3)
	for _, c := range []struct {
		in   nn.Voxelize
		out  nn.Devoxelize
		want []float32
	}{
		{nn.Voxelize{Size: size}, nn.Devoxelize{Size: size}, []float32{0.75, 0, 0, 1.25, 0, 0}},
		{nn.Voxelize{Size: size}, nn.Devoxelize{Size: size, Nearest: true}, []float32{1.25, 0, 0, 1.25, 0, 0}},
		{nn.Voxelize{Size: size, Range: [3]int{1, 1, 1}}, nn.Devoxelize{Size: size}, []float32{0.75, 0, 0, 0, 0, 0}},
	} {
		g := kit.Must(graph.Trace(func(xyz *tensor.Tensor) (*tensor.Tensor, error) {
			x, _, err := c.in.Forward(xyz, xyz, nil)
			if err != nil {
				return nil, err
			}
			return c.out.Forward(x, xyz, nil)
		}, graph.Input{Device: d, Channels: 3}))
		run := func(g *graph.Graph, inputs ...graph.Value) []float32 {
			outputs := kit.Must(kit.Must(g.Compile()).RunAll(t.Context(), inputs...))
			return kit.Must(tensor.Values[float32](outputs[0].(*tensor.Tensor)))
		}
		assert.Equal(t, c.want, run(g, xyz))

		dir := t.TempDir()
		_, err := (&artifact.Artifact{Graph: g}).Save(dir)
		require.NoError(t, err)
		loaded := kit.Must(artifact.Load(d, dir)).Graph
		assert.Equal(t, c.want, run(loaded, xyz))
	}
}
