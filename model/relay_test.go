package model_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/bench/simulate"
	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/conv"
	"github.com/golattice/go-lattice/internal/hostmem"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/latticetest"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/model/aerial"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/tensor"
)

// uNet goes down by random kernels, some of which overlap and so reach cells that have no points.
func uNet(r kit.Random, b *nn.Builder, x *lattice.Tensor, levels int) *lattice.Tensor {
	wide := func(x *lattice.Tensor, dilation int) *lattice.Tensor {
		return kit.Must(conv.Submanifold(x, b.Uniform(0.5, 9, 4, 4), kmap.Geometry{Size: [3]int{3, 3, 1}}.WithDilation(dilation)))
	}
	x = wide(x, 1)
	if levels == 0 {
		return wide(wide(x, 4), 4)
	}
	size := 2 + r.IntN(2)
	g := kmap.Geometry{Size: [3]int{size, size, 2}, Stride: [3]int{2, 2, 1 + r.IntN(2)}, Padding: [3]int{size - 2, r.IntN(2), 0}}
	w := b.Uniform(0.5, g.Volume(), 4, 4)
	below := uNet(r, b, kit.Must(conv.Strided(x, w, g, conv.WithBias(b.Uniform(1, 4)))), levels-1)
	return kit.Must(lattice.Add(x, kit.Must(conv.Transposed(below, w, g))))
}

// requireRelayed compares the whole with tiles of small pieces, which must take less work than a frame for each tile.
func requireRelayed(t *testing.T, m *model.Model, c *cloud.Cloud, side float64) {
	t.Helper()
	want, one := tiled(t, m, c, model.TileOptions{})
	require.True(t, m.SetPiecePoints(len(c.Points)))
	_, framed := tiled(t, m, c, model.TileOptions{Side: side})
	m.SetPiecePoints(len(c.Points) / 12)
	got, relayed := tiled(t, m, c, model.TileOptions{Side: side})
	require.True(t, slices.Equal(want, got))
	assert.Equal(t, []int{1, one.Voxels, framed.Tiles}, []int{one.Tiles, relayed.Voxels, relayed.Tiles})
	assert.Greater(t, relayed.Tiles, 1)
	assert.Less(t, relayed.FLOP, framed.FLOP)
}

func TestARelayGivesTheBitsOfTheWhole(t *testing.T) {
	t.Parallel()
	for seed := range 6 {
		r, d := kit.Seeded(seed), kit.CPU()
		c := randomCloud(r, 6000)
		for i, p := range c.Points {
			c.Points[i] = [3]float64{p[0]*p[0]*60 - 7, p[1] * 12, p[2]}
		}
		net := latticetest.Func[*lattice.Tensor](func(x *lattice.Tensor) (*lattice.Tensor, error) {
			return uNet(kit.Seeded(seed), nn.NewBuilder(d, 1), x, 3), nil
		})
		precision := model.WithPrecision([]tensor.DType{tensor.Float32, tensor.Float16}[seed%2])
		requireRelayed(t, kit.Must(model.New(d, net, precision)), c, 10)
	}
}

func TestAerialIsRelayedWithItsHeights(t *testing.T) {
	t.Parallel()
	c := kit.Must(simulate.Landscape(simulate.LandscapeOptions{Side: 400, Density: 0.2, Slope: 0.3, Step: 3, Built: 0.2, Canopy: 0.2, LowNoise: 0.01}))
	a := kit.Must(aerial.Load(kit.CPU()))
	for _, dtype := range []tensor.DType{tensor.Float32, tensor.Int8} {
		requireRelayed(t, kit.Must(model.Compile(a, model.WithPrecision(dtype))), c, 140)
	}
}

func TestARelayRunsOnEveryBackEnd(t *testing.T) {
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		net := latticetest.Func[*lattice.Tensor](func(x *lattice.Tensor) (*lattice.Tensor, error) {
			return uNet(kit.Seeded(2), nn.NewBuilder(d, 1), x, 2), nil
		})
		c, m := strip(kit.Seeded(1), 100, 3), kit.Must(model.New(d, net))
		want := kit.Must(m.Predict(t.Context(), c))
		require.True(t, m.SetPiecePoints(40))
		got, _ := tiled(t, m, c, model.TileOptions{Side: 100})
		assert.Equal(t, hostmem.As[uint32](want.Features), got)
	})
}
