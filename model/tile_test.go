package model_test

import (
	"context"
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/conv"
	"github.com/golattice/go-lattice/internal/hostmem"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/latticetest"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/tensor"
)

// detour takes x through random cells and geometries, and back to its own.
func detour(r kit.Random, b *nn.Builder, x *lattice.Tensor, depth int) *lattice.Tensor {
	if depth == 0 {
		return x
	}
	g := kmap.Geometry{Size: [3]int{1 + r.IntN(3), 1 + r.IntN(3), 2}, Stride: [3]int{1 + r.IntN(3), 1 + r.IntN(2), 1}, Padding: [3]int{r.IntN(2), r.IntN(3), 0}}
	w, opts := b.Uniform(0.5, g.Volume(), 4, 4), []conv.Option{conv.WithBias(b.Uniform(1, 4)), conv.Clipped()}[:1+r.IntN(2)]
	switch r.IntN(5) {
	case 0:
		return kit.Must(conv.Transposed(detour(r, b, kit.Must(conv.Strided(x, w, g, opts...)), depth-1), w, g))
	case 1:
		g = g.WithDilation(1 + r.IntN(2))
		return kit.Must(conv.TransposedPool(detour(r, b, kit.Must(conv.MaxPool(x, g)), depth-1), g, conv.Onto(x)))
	case 2:
		grown := kit.Must(conv.Generative(detour(r, b, kit.Must(conv.Strided(x, w, g)), depth-1), w, g))
		return kit.Must(lattice.Reindex(detour(r, b, grown, 1), x, 1))
	case 3:
		return kit.Must(lattice.Add(x, detour(r, b, detour(r, b, x, depth-1), depth-1)))
	}
	return kit.Must(conv.Submanifold(x, b.Uniform(0.5, 15, 4, 4), kmap.Geometry{Size: [3]int{5, 3, 1}}.WithDilation(1+r.IntN(2))))
}

// strip is a cloud in no order, with points that are not finite, and several to a voxel of 0.05.
func strip(r kit.Random, n int, length float64) *cloud.Cloud {
	c := randomCloud(r, n)
	for i := range c.Points {
		c.Points[i][0] = c.Points[i][0]*length - 1
	}
	c.Points[n/2][1] = math.NaN()
	return c
}

func tiled(t *testing.T, m *model.Model, c *cloud.Cloud, o model.TileOptions) (bits []uint32, _ *model.TiledResult) {
	result := kit.Must(m.PredictTiled(t.Context(), c.Chunks(), o))
	defer result.Close()
	require.NoError(t, result.Each(func(part *cloud.Cloud, r *model.Result) error {
		require.Len(t, r.Features, len(part.Points)*r.Channels)
		bits = append(bits, hostmem.As[uint32](r.Features)...)
		return nil
	}))
	require.Len(t, bits, len(c.Points)*result.Channels)
	return bits, result
}

func TestTilesGiveTheBitsOfTheWholeForAnyLocalNetwork(t *testing.T) {
	t.Parallel()
	t.Run("a few", func(t *testing.T) { checkTilesOfLocalNetworks(t, 16) })
	t.Run("many", func(t *testing.T) {
		kit.Slow(t)
		checkTilesOfLocalNetworks(t, 60)
	})
}

func checkTilesOfLocalNetworks(t *testing.T, networks int) {
	differed := 0
	for seed := range networks {
		r, d := kit.Seeded(seed), kit.CPU()
		net := latticetest.Func[*lattice.Tensor](func(x *lattice.Tensor) (*lattice.Tensor, error) {
			return detour(r, nn.NewBuilder(d, 1), x, 3), nil
		})
		m := kit.Must(model.New(d, net, []model.Option{model.WithOrigin(2, 0.5, 0), model.WithMinimumOrigin()}[seed%2]))
		c := strip(r, 2500, 5)
		want := kit.Must(m.Predict(t.Context(), c))
		got, result := tiled(t, m, c, model.TileOptions{Side: 0.2 + r.Float64()})
		require.True(t, slices.Equal(hostmem.As[uint32](want.Features), got), "seed %d", seed)
		assert.Equal(t, []int{want.Voxels, 1, 0}, []int{result.Voxels, result.Skipped, result.Overflowed})
		assert.Greater(t, result.Tiles, 2)

		if short, result := tiled(t, m, c, model.TileOptions{Side: 0.5, Halo: new(0.0)}); !slices.Equal(short, got) {
			differed++
			assert.Contains(t, result.Notes[0], "may differ")
		}
	}
	assert.Greater(t, differed, networks*3/4)
}

func TestTheHaloIsNoWiderThanItMustBe(t *testing.T) {
	t.Parallel()
	m, c := small(kit.CPU()), strip(kit.Seeded(1), 3000, 2)
	halo := kit.Must(m.Halo())
	assert.InDelta(t, 2*2*0.05, halo, 1e-9, "two cells of the coarser level")
	want, _ := tiled(t, m, c, model.TileOptions{Side: 0.5})
	got, _ := tiled(t, m, c, model.TileOptions{Side: 0.5, Halo: new(halo - 0.05)})
	assert.False(t, slices.Equal(want, got))
}

func TestTilesRunOnEveryBackEnd(t *testing.T) {
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		m, c := small(d), strip(kit.Seeded(1), 200, 1.5)
		got, _ := tiled(t, m, c, model.TileOptions{Side: 1})
		assert.Equal(t, hostmem.As[uint32](kit.Must(m.Predict(t.Context(), c)).Features), got)
	})
}

func TestATileNeedsOnlyItsDescriptionAndItsWindow(t *testing.T) {
	t.Parallel()
	c, whole := strip(kit.Seeded(1), 3000, 3), model.Bounds{Min: [3]float64{-1, 0, 0}, Max: [3]float64{2, 1, 0.1}}
	c.Points[0] = whole.Min
	want, seen := kit.Must(small(kit.CPU()).Predict(t.Context(), c)), 0
	for planned := range kit.Must(small(kit.CPU()).Tiles(whole, model.TileOptions{Side: 0.7})) {
		worker := small(kit.CPU())
		var tile model.Tile
		require.NoError(t, json.Unmarshal(kit.Must(json.Marshal(planned)), &tile))
		var sent []int
		for i, p := range c.Points {
			if w := worker.Window(tile); p[0] >= w.Min[0] && p[0] <= w.Max[0] && p[1] >= w.Min[1] && p[1] <= w.Max[1] {
				sent = append(sent, i)
			}
		}
		assert.Less(t, len(sent), len(c.Points)/2)
		indices, got, err := worker.PredictTile(t.Context(), tile, kit.Must(c.Select(sent)))
		require.NoError(t, err)
		for row, index := range indices {
			require.Equal(t, want.Row(sent[index]), got.Row(row))
		}
		seen += len(indices)
	}
	assert.Equal(t, len(c.Points)-1, seen)
}

func TestTilesAreHalvedToFitAndStrayPointsCostNothing(t *testing.T) {
	t.Parallel()
	c, dir := strip(kit.Seeded(1), 300_000, 300), t.TempDir() // more than the spools keep in memory
	c.Points[7] = [3]float64{9e6, 9e6, 0}
	blind := model.WithFeatures("one,offset_x,offset_z,intensity")
	want, done := kit.Must(small(kit.CPU(), blind).Predict(t.Context(), c)), 0
	o := model.TileOptions{TempDir: dir, Progress: func(points, total int) { done = total - points }}
	got, result := tiled(t, small(kit.CPU(), blind, model.WithMaxMemory(20<<20)), c, o)
	assert.True(t, slices.Equal(hostmem.As[uint32](want.Features), got))
	assert.InDelta(t, 12, result.Tiles, 8)
	assert.Zero(t, done)
	assert.Empty(t, kit.Must(os.ReadDir(dir)))
	require.ErrorContains(t, result.Each(nil), "closed")

	o.TempDir, o.Side = dir+"/missing", 100
	require.ErrorContains(t, kit.Err(small(kit.CPU(), blind).PredictTiled(t.Context(), c.Chunks(), o)), "temporary file in "+o.TempDir)
	_, err := small(kit.CPU(), model.WithMaxMemory(1000)).PredictTiled(t.Context(), street().Chunks(), model.TileOptions{})
	require.ErrorIs(t, err, tensor.ErrNoMemory)
	assert.ErrorContains(t, err, "the smallest tile")
}

func TestAPointWithNoClassKeepsALargeCodeInEveryChunk(t *testing.T) {
	t.Parallel()
	m, c := small(kit.CPU()), strip(kit.Seeded(1), 140_000, 100)
	c = c.With(cloud.NewAttribute("classification", slices.Repeat([]uint16{259}, len(c.Points))))
	result := kit.Must(m.PredictTiled(t.Context(), c.Chunks(), model.TileOptions{Side: 60}))
	defer result.Close()
	want := kit.Must(kit.Must(m.Classified(c, kit.Must(m.Predict(t.Context(), c)))).Attribute("classification"))
	assert.True(t, assert.ObjectsAreEqual(want, kit.Must(kit.Must(result.Classified().Collect()).Attribute("classification"))))
	assert.Equal(t, 259, int(want.At(70_000)))
}

func TestWhatCannotBeTiled(t *testing.T) {
	t.Parallel()
	c, d := strip(kit.Seeded(1), 500, 3), kit.CPU()
	global := kit.Must(model.New(d, nn.Sequential{nn.ReLU{}, &nn.InstanceNorm{}}))
	_, err := global.PredictTiled(t.Context(), c.Chunks(), model.TileOptions{Side: 1})
	require.ErrorIs(t, err, model.ErrNotLocal)
	require.ErrorContains(t, err, "statistics from the whole cloud")

	m := small(d)
	for _, o := range []model.TileOptions{{Side: -1}, {Side: math.NaN()}, {Side: 1, Halo: new(-1.0)}} {
		require.ErrorIs(t, kit.Err(m.PredictTiled(t.Context(), c.Chunks(), o)), tensor.ErrArgument)
	}
	ctx, cancel := context.WithCancel(t.Context())
	tiles := 0
	_, err = m.PredictTiled(ctx, c.Chunks(), model.TileOptions{Side: 0.5, Progress: func(int, int) { tiles++; cancel() }})
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, 1, tiles)

	shrinking := func(visit func(*cloud.Cloud) error) error {
		c = kit.Must(c.Select([]int{0, 1, 2, 3, 4, 5, 6, 7, 8}[:min(len(c.Points)-1, 9)]))
		return visit(c)
	}
	require.ErrorContains(t, kit.Err(small(d, model.WithMaxMemory(1000)).PredictTiled(t.Context(), shrinking, model.TileOptions{})), "another number of points")
	bits, empty := tiled(t, m, randomCloud(kit.Seeded(1), 0), model.TileOptions{Side: 1})
	assert.Equal(t, []int{0, 0}, []int{len(bits), empty.Tiles})
}
