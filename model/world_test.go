package model_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/hostmem"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/latticetest"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/nn"
)

// exact compiles a module as training leaves one, on voxels of 0.2.
func exact(module nn.Module, features string, opts ...model.Option) *model.Model {
	a := kit.Must(model.Define(kit.CPU(), module, model.WithVoxelSize(0.2), model.WithFeatures(features)))
	a.Metadata.ExactCells = true
	return kit.Must(model.Compile(a, opts...))
}

func anyLocalNetwork(seed int) nn.Module {
	return latticetest.Func[*lattice.Tensor](func(x *lattice.Tensor) (*lattice.Tensor, error) {
		return detour(kit.Seeded(seed), nn.NewBuilder(x.Device(), 1), x, 3), nil
	})
}

// patch has whole centimetres, as LAS stores them: steps of a scale from an offset.
func patch(seed int, scale float64, offset [3]float64) *cloud.Cloud {
	r, corner := kit.Seeded(seed), [3]float64{770_550, 6_277_500, -1}
	c := &cloud.Cloud{Points: make([][3]float64, 1500)}
	for i := range c.Points {
		for axis, side := range []int{900, 400, 150} {
			steps := math.Round((corner[axis] + float64(r.IntN(side))/100 - offset[axis]) / scale)
			c.Points[i][axis] = offset[axis] + float64(steps*scale)
		}
	}
	return c
}

func withPoints(c *cloud.Cloud, more ...[3]float64) *cloud.Cloud {
	return &cloud.Cloud{Points: slices.Concat(c.Points, more)}
}

func bits(values []float32) []uint32 { return hostmem.As[uint32](values) }

func TestAPointsResultDependsOnItsNeighbourhoodAlone(t *testing.T) {
	t.Parallel()
	t.Run("a few", func(t *testing.T) { checkNeighbourhoodsOfLocalNetworks(t, 6) })
	t.Run("many", func(t *testing.T) {
		kit.Slow(t)
		checkNeighbourhoodsOfLocalNetworks(t, 25)
	})
}

func checkNeighbourhoodsOfLocalNetworks(t *testing.T, networks int) {
	for seed := range networks {
		r, m := kit.Seeded(seed), exact(anyLocalNetwork(seed), "one,offset_x,offset_y,offset_z")
		c := patch(seed, 0.01, [3]float64{})
		want := kit.Must(m.Predict(t.Context(), c)).Features
		require.Len(t, want, 4*len(c.Points))
		p, far := c.Points[0], func() float64 { return math.Copysign(math.Pow(10, 2+7*r.Float64()), r.NormFloat64()) }
		noisy := withPoints(c, p, [3]float64{p[0], p[1], -30}, c.Points[9])
		flags := func(last ...uint8) []uint8 { return append(make([]uint8, len(c.Points)), last...) }
		noisy = noisy.With(cloud.NewAttribute("classification", flags(7, 18, 2))).With(cloud.NewAttribute("withheld", flags(0, 0, 1)))
		for name, other := range map[string]*cloud.Cloud{
			"a stray at 0":  withPoints(c, [3]float64{}),
			"far points":    withPoints(c, [3]float64{p[0] + far(), p[1], p[2]}, [3]float64{p[0], p[1] + far(), far()}, [3]float64{p[0], p[1], far()}),
			"another scale": patch(seed, 0.001, [3]float64{770_000, 6_000_000, 100}),
			"an odd offset": patch(seed, 0.00025, [3]float64{770_123.45, 6_277_001.01, -3.33}),
			"noise":         noisy,
		} {
			got := kit.Must(m.Predict(t.Context(), other)).Features
			require.True(t, slices.Equal(bits(want), bits(got[:len(want)])), "seed %d: %s", seed, name)
			inTiles, _ := tiled(t, m, other, model.TileOptions{Side: 5})
			require.True(t, slices.Equal(bits(want), inTiles[:len(want)]), "seed %d, in tiles: %s", seed, name)
		}
	}
}

func TestAPointOnAFaceIsInTheCellAboveIt(t *testing.T) {
	t.Parallel()
	c := &cloud.Cloud{Points: [][3]float64{{0.6, 6_277_500.6, -0.6}, {0.59, 6_277_500.7, -0.61}}}
	r := kit.Must(exact(nn.Sequential{}, "offset_x,offset_y,offset_z").Predict(t.Context(), c))
	require.Len(t, r.Features, 6) // InDeltaSlice would pass with fewer
	assert.InDeltaSlice(t, []float32{-0.5, -0.5, -0.5, 0.45, 0, 0.45}, r.Features, 1e-4)
}

func TestCoordinatesAreMeasuredFromTheOrigin(t *testing.T) {
	t.Parallel()
	c := &cloud.Cloud{Points: [][3]float64{{-10, 4, -2}, {30, -8, 1}}}
	for want, opts := range map[[6]float32][]model.Option{
		{-10, 4, -2, 30, -8, 1}:   nil,
		{-11, 2, -5, 29, -10, -2}: {model.WithOrigin(1, 2, 3)},
		{0, 12, 0, 40, 0, 3}:      {model.WithMinimumOrigin()},
	} {
		m := echo(kit.CPU(), append(opts, model.WithFeatures("x,y,z"))...)
		assert.Equal(t, want[:], kit.Must(m.Predict(t.Context(), c)).Features)
	}
}

func TestAModelThatRecordsNoOriginRefusesASurvey(t *testing.T) {
	t.Parallel()
	a := kit.Must(model.Define(kit.CPU(), nn.Sequential{}, model.WithFeatures("one")))
	a.Metadata.Origin = nil
	survey := patch(1, 0.01, [3]float64{})
	require.ErrorContains(t, kit.Err(kit.Must(model.Compile(a)).Predict(t.Context(), survey)), "model.WithMinimumOrigin")
	require.NoError(t, kit.Err(kit.Must(model.Compile(a)).Predict(t.Context(), street())))
	require.NoError(t, kit.Err(kit.Must(model.Compile(a, model.WithOrigin(0, 0, 0))).Predict(t.Context(), survey)))
	require.ErrorIs(t, kit.Err(model.Compile(&artifact.Artifact{Graph: a.Graph})), model.ErrUnrecorded)
}

func TestARangeCropsAndIsSaved(t *testing.T) {
	t.Parallel()
	d, dir, nan := kit.CPU(), t.TempDir(), float32(math.NaN())
	box := model.WithRange([3]float64{-1, 0.25, 0}, [3]float64{1, 2.25, 1})
	kit.Must(kit.Must(model.Define(d, nn.ReLU{}, model.WithVoxelSize(1), model.WithFeatures("y"), box)).Save(dir))
	m := kit.Must(model.Load(d, dir))
	// The first two share a cell only if the grid starts at the range's corner.
	c := &cloud.Cloud{Points: [][3]float64{{-1, 0.5, 0}, {-0.5, 1, 0.5}, {1, 1, 0}, {0, 0.2, 0}, {0, 2, -0.1}, {0.9, 2, 0.9}, {1e30, 0, 0}}}
	r := kit.Must(m.Predict(t.Context(), c))
	kit.RequireClose(t, []float32{0.75, 0.75, nan, nan, nan, 2, nan}, r.Features, 0)
	assert.Equal(t, []int{4, 4, 0}, []int{r.Skipped, r.Outside, r.Overflowed()})
	inTiles, result := tiled(t, m, c, model.TileOptions{Side: 1})
	assert.Equal(t, bits(r.Features), inTiles)
	assert.Equal(t, r.Notes, result.Notes)
	assert.ErrorContains(t, kit.Err(m.Predict(t.Context(), patch(1, 0.01, [3]float64{}))), "all 1500 points are outside")
}

func TestVoxelsCanHaveAShapeAndACorner(t *testing.T) {
	t.Parallel()
	d, dir := kit.CPU(), t.TempDir()
	a := kit.Must(model.Define(d, nn.ReLU{}, model.WithVoxelSize(1), model.WithFeatures("z")))
	a.Metadata.VoxelShape, a.Metadata.Corner = []float64{1, 0.5, 4}, []float64{0, 0, 1}
	kit.Must(a.Save(dir))
	c := &cloud.Cloud{Points: [][3]float64{{0, 0, 0.5}, {0.9, 0.4, 1}, {0, 0, 4}, {0, 0.5, 4}, {0, 0, 5}}}
	m := kit.Must(model.Load(d, dir))
	whole := kit.Must(m.Predict(t.Context(), c)).Features
	assert.Equal(t, []float32{0.5, 2.5, 2.5, 4, 5}, whole)
	inTiles, _ := tiled(t, m, c, model.TileOptions{Side: 0.5})
	assert.Equal(t, bits(whole), inTiles)
	for _, bad := range []artifact.Metadata{{VoxelShape: []float64{1, 2}}, {VoxelShape: []float64{1, 0, 1}}, {Corner: []float64{1}}} {
		assert.Error(t, bad.Check(), bad)
	}
}

func TestTilesOfAnExportedModelAgree(t *testing.T) {
	t.Parallel()
	c := &cloud.Cloud{Points: make([][3]float64, 3000)}
	for i, r := 0, kit.Seeded(1); i < len(c.Points); i++ {
		c.Points[i] = [3]float64{8*r.Float64() - 1, 7*r.Float64() - 1, 3 * r.Float64()}
	}
	for _, library := range []string{"spconv", "minkowski", "torchsparse"} {
		m := kit.Must(model.Load(kit.CPU(), kit.Testdata("exported/"+library), model.WithFeatures("x,y,z,one")))
		got, _ := tiled(t, m, c, model.TileOptions{Side: 2})
		assert.True(t, slices.Equal(bits(kit.Must(m.Predict(t.Context(), c)).Features), got), library)
	}
}

func TestTilesAgreeAtTheWallsOfARange(t *testing.T) {
	t.Parallel()
	for seed := range 15 {
		m := kit.Must(model.New(kit.CPU(), anyLocalNetwork(seed), model.WithRange([3]float64{-0.5, 0.1, 0}, [3]float64{2.85, 0.75, 0.1})))
		c := strip(kit.Seeded(seed), 2000, 5)
		got, _ := tiled(t, m, c, model.TileOptions{Side: 0.6})
		require.True(t, slices.Equal(bits(kit.Must(m.Predict(t.Context(), c)).Features), got), "seed %d", seed)
	}
}

func TestACloudIsConvertedToTheModelsUnit(t *testing.T) {
	t.Parallel()
	in := func(units cloud.Units) *cloud.Cloud {
		return &cloud.Cloud{Points: [][3]float64{{1000, 2000, 100}}, Source: cloud.Source{Units: units}}
	}
	feet, mixed := cloud.Units{XY: cloud.Foot}, cloud.Units{XY: cloud.Metre, Z: cloud.USFoot}
	for _, c := range []struct {
		units cloud.Units
		unit  string
		want  []float32
	}{
		{feet, "m", []float32{304.8, 609.6, 30.48}},
		{mixed, "m", []float32{1000, 2000, 30.480061}},
		{mixed, "ft", []float32{3280.84, 6561.68, 100.0002}},
		{cloud.Units{}, "ft", []float32{1000, 2000, 100}},
		{feet, artifact.CloudUnit, []float32{1000, 2000, 100}},
	} {
		m := echo(kit.CPU(), model.WithFeatures("x,y,z"), model.WithUnit(c.unit))
		assert.InEpsilonSlice(t, c.want, kit.Must(m.Predict(t.Context(), in(c.units))).Features, 3e-7)
		inTiles, _ := tiled(t, m, in(c.units), model.TileOptions{Side: 10})
		assert.InEpsilonSlice(t, c.want, hostmem.As[float32](inTiles), 3e-7)
	}

	byHand := exact(nn.Sequential{}, "x", model.WithVoxelSize(0.656)) // its own 0.2 m, in feet
	assert.Equal(t, []float32{1000}, kit.Must(byHand.Predict(t.Context(), in(feet))).Features, "it is not converted twice")
	_, _, err := exact(nn.Sequential{}, "one").PredictTile(t.Context(), model.Tile{}, in(feet))
	assert.ErrorContains(t, err, "Bounds.Units")
}

func TestDegreesAreRefusedWholeAndInTiles(t *testing.T) {
	t.Parallel()
	c := kit.Must(cloud.ReadFile(kit.Testdata("clouds/town.las")))
	degrees := &cloud.Cloud{}
	for _, p := range c.Points {
		degrees.Points = append(degrees.Points, [3]float64{2.3 + (p[0]-c.Points[0][0])/73e3, 48.8 + (p[1]-c.Points[0][1])/111e3, p[2]})
	}
	m := exact(nn.Sequential{}, "one")
	require.ErrorIs(t, kit.Err(m.Predict(t.Context(), degrees)), cloud.ErrNotProjected)
	require.ErrorIs(t, kit.Err(m.PredictTiled(t.Context(), degrees.Chunks(), model.TileOptions{Side: 9})), cloud.ErrNotProjected)
}

func TestReturnsThatAreNotNumberedCountAsOnlyReturns(t *testing.T) {
	t.Parallel()
	pairs := map[[2]uint8][]float32{
		{0, 1}: {1, 1, 1, 1}, {0, 0}: {1, 1, 1, 1}, {1, 0}: {1, 1, 1, 1}, {2, 1}: {1, 1, 1, 1}, {0, 3}: {1, 1, 1, 1},
		{1, 1}: {1, 1, 1, 1}, {1, 2}: {0, 0, 1, 2}, {2, 2}: {1, 0, 2, 2}, {3, 2}: {1, 0, 3, 2},
	}
	m := echo(kit.CPU(), model.WithFeatures("last_return,only_return,return_number,number_of_returns"))
	for pair, want := range pairs {
		c := &cloud.Cloud{Points: [][3]float64{{}}, Attributes: []cloud.Attribute{
			cloud.NewAttribute("return_number", pair[:1]), cloud.NewAttribute("number_of_returns", pair[1:]),
		}}
		r := kit.Must(m.Predict(t.Context(), c))
		assert.Equal(t, want, r.Features, pair)
		assert.Equal(t, pair[1] == 0 || pair == [2]uint8{0, 3}, len(r.Notes) == 1, "a note for %v", pair)
	}
}
