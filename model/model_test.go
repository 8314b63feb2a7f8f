package model_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/cloud"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/tensor"
)

func street() *cloud.Cloud { return kit.Must(cloud.ReadFile(kit.Testdata("clouds/street_2k.bin"))) }

// echo is a model that returns the features of each point's voxel.
func echo(d *tensor.Device, opts ...model.Option) *model.Model {
	return kit.Must(model.New(d, nn.Sequential{}, opts...))
}

// small is a model with one coarser level.
func small(d *tensor.Device, opts ...model.Option) *model.Model {
	b, halve := nn.NewBuilder(d, 1), kmap.Cube(2).WithStride(2)
	return kit.Must(model.New(d, nn.Sequential{b.StridedConv(4, 4, halve), b.Residual(4, 4), b.TransposedConv(4, 4, halve)}, opts...))
}

func randomCloud(r kit.Random, n int) *cloud.Cloud {
	c := &cloud.Cloud{Attributes: []cloud.Attribute{cloud.NewAttribute("intensity", r.Floats(n))}}
	for range n {
		c.Points = append(c.Points, [3]float64{r.Float64(), r.Float64(), r.Float64() / 10})
	}
	return c
}

func TestResUNet42EqualsTheReference(t *testing.T) {
	c := street()
	want := kit.Must(kit.Must(model.ResUNet42(kit.Ref(), 0.25)).Predict(t.Context(), c))
	require.Equal(t, 24, want.Channels)
	kit.OnFastDevices(t, func(t *testing.T, d *tensor.Device) {
		if kit.Interpreted(d) {
			t.Skip("slow; the command's tests run this network once on the interpreter")
		}
		for dtype, tolerance := range map[tensor.DType]float64{tensor.Float32: 1e-5, tensor.Float16: 1e-2, tensor.BFloat16: 8e-2} {
			got := kit.Must(kit.Must(model.ResUNet42(d, 0.25, model.WithPrecision(dtype))).Predict(t.Context(), c))
			require.Equal(t, want.Voxels, got.Voxels)
			kit.RequireClose(t, want.Features, got.Features, tolerance)
		}
	})
}

func TestTheKITTIScanHasItsKnownSize(t *testing.T) {
	t.Parallel()
	c, d := kit.Must(cloud.ReadFile(kit.Shared(t, "clouds/kitti_000000.bin"))), kit.CPU()
	assert.Len(t, c.Points, 124_668)
	assert.Equal(t, 91_767, kit.Must(echo(d, model.WithOrigin(0, 0, 0)).Predict(t.Context(), c)).Voxels)
	assert.InDelta(t, 230.513e9, kit.Must(kit.Must(model.ResUNet42(d, 1)).FLOP(t.Context(), c)), 0.0005e9)
}

func TestFeaturesOriginAndUnusablePoints(t *testing.T) {
	nan, east, north := float32(math.NaN()), 770_550.0, 6_277_500.0
	c := &cloud.Cloud{
		Points: [][3]float64{
			{east + 0.125, north + 0.125, 5}, {east, north, 5}, {math.Inf(-1), 0, 0},
			{east, north + 0.375, 5}, {east, north, 5}, {0, math.NaN(), 0},
		},
		Attributes: []cloud.Attribute{
			cloud.NewAttribute("intensity", []uint16{1000, 3000, 0, 500, 0, 0}),
			cloud.NewAttribute("range", []float64{0, 0, 0, 0, math.NaN(), 0}),
		},
	}
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		r := kit.Must(echo(d, model.WithVoxelSize(0.25), model.WithMinimumOrigin(), model.WithFeatures("one/2, Intensity/1000,y,range")).Predict(t.Context(), c))
		assert.Equal(t, []int{4, 2, 3}, []int{r.Channels, r.Voxels, r.Skipped})
		left := []float32{nan, nan, nan, nan}
		for i, want := range [][]float32{{0.5, 2, 0.0625, 0}, {0.5, 2, 0.0625, 0}, left, {0.5, 0.5, 0.375, 0}, left, left} {
			kit.RequireClose(t, want, r.Row(i), 0)
		}
	})
}

func TestCloudsWithNothingToVoxelize(t *testing.T) {
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		m := kit.Must(model.ResUNet42(d, 0.04, model.WithFeatures("one")))
		empty := kit.Must(m.Predict(t.Context(), &cloud.Cloud{}))
		assert.Empty(t, empty.Features)
		assert.Equal(t, 3, empty.Channels)
		r := kit.Must(m.Predict(t.Context(), &cloud.Cloud{Points: [][3]float64{{math.NaN(), 0, 0}}}))
		kit.RequireClose(t, slices.Repeat([]float32{float32(math.NaN())}, 3), r.Features, 0)
	})
}

func TestASmallFrameSetsNoCap(t *testing.T) {
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		m := small(d, model.WithFeatures("one,one,one,one"), model.WithVoxelSize(1))
		var r model.Result
		var last []float32
		for _, n := range []int{10, kit.Scaled(d, 100_001, 1001)} {
			c := &cloud.Cloud{}
			for i := range n {
				c.Points = append(c.Points, [3]float64{float64(i) * 64, 0, 0}) // alone at every level
			}
			require.NoError(t, m.PredictInto(t.Context(), &r, c))
			require.Equal(t, n, r.Voxels)
			if last != nil {
				assert.Equal(t, last, r.Row(n-1))
			}
			last = slices.Clone(r.Row(n - 1))
		}
	})
}

func TestEightGoroutinesShareOneModel(t *testing.T) {
	check := func(t *testing.T, d *tensor.Device) {
		m, alone := small(d), small(d)
		var wg sync.WaitGroup
		start := make(chan struct{})
		for seed := range 8 {
			c := randomCloud(kit.Seeded(seed), (1+seed)*kit.Scaled(d, 400, 10))
			want := kit.Must(alone.Predict(t.Context(), c))
			wg.Go(func() {
				<-start
				for range 2 {
					assert.True(t, slices.Equal(want.Features, kit.Must(m.Predict(t.Context(), c)).Features))
				}
			})
		}
		close(start)
		wg.Wait()
	}
	check(t, kit.Threads(3))
	kit.OnEachDevice(t, check)
}

func TestBadInput(t *testing.T) {
	t.Parallel()
	d, ctx := kit.CPU(), t.Context()
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	point := func(x float64) *cloud.Cloud { return &cloud.Cloud{Points: [][3]float64{{}, {x, 0, 0}}} }
	short := &cloud.Cloud{Points: point(1).Points, Attributes: []cloud.Attribute{cloud.NewAttribute("intensity", []uint8{1})}}
	b := nn.NewBuilder(d, 1)
	grown := kit.Must(model.New(d, b.StridedConv(4, 1, kmap.Cube(2))))
	halved := kit.Must(model.New(d, nn.MaxPool{Geometry: kmap.Cube(2).WithStride(2)}))
	for _, c := range []struct {
		err, want error
		says      string
	}{
		{kit.Err(model.ResUNet42(d, 1, model.WithVoxelSize(0))), tensor.ErrArgument, "voxel size 0"},
		{kit.Err(model.ResUNet42(d, 1, model.WithOrigin(0, math.NaN(), 0))), tensor.ErrArgument, "origin"},
		{kit.Err(model.ResUNet42(d, 1, model.WithFeatures("x,,y"))), tensor.ErrArgument, "no name"},
		{kit.Err(model.ResUNet42(d, 1, model.WithFeatures("x/0"))), tensor.ErrArgument, "divisor"},
		{kit.Err(model.ResUNet42(nil, 1)), tensor.ErrDevice, "tensor.Open"},
		{kit.Err(model.New(d, nil)), tensor.ErrArgument, "nil"},
		{kit.Err(model.New(d, b.Linear(3, 1))), tensor.ErrShape, "the input has 4 channels"},
		{kit.Err(echo(d).Predict(ctx, nil)), tensor.ErrArgument, "nil"},
		{kit.Err(echo(d).Predict(ctx, point(1))), cloud.ErrNoAttribute, `"intensity"`},
		{kit.Err(echo(d).Predict(ctx, short)), cloud.ErrCorrupt, "1 values for 2 points"},
		{kit.Err(echo(d, model.WithFeatures("x")).Predict(ctx, point(1e9))), tensor.ErrRange, "model.WithOrigin"},
		{kit.Err(echo(d, model.WithFeatures("x")).Predict(ctx, point(1e300))), tensor.ErrRange, "point 1, at"},
		{kit.Err(echo(d, model.WithFeatures("one")).Predict(ctx, point(1e300))), tensor.ErrRange, "too far out for any grid"},
		{kit.Err(model.ResUNet42(d, 1, model.WithUnit("yd"))), tensor.ErrArgument, `unit "yd"`},
		{kit.Err(model.ResUNet42(d, 1, model.WithRange([3]float64{}, [3]float64{1, 1, 0}))), tensor.ErrArgument, "range"},
		{kit.Err(grown.Predict(ctx, street())), model.ErrNotPerPoint, "is not on its input's cells"},
		{kit.Err(halved.Predict(ctx, street())), model.ErrNotPerPoint, "has stride [2 2 2]"},
		{kit.Err(echo(d).Predict(cancelled, street())), context.Canceled, "canceled"},
	} {
		require.ErrorIs(t, c.err, c.want, c.says)
		require.ErrorContains(t, c.err, c.says)
	}
}

func Example() {
	d, err := tensor.Open("auto")
	if err != nil {
		log.Fatal(err)
	}
	m, err := model.ResUNet42(d, 0.25)
	if err != nil {
		log.Fatal(err)
	}
	scan, err := cloud.ReadFile("../testdata/clouds/street_2k.bin")
	if err != nil {
		log.Fatal(err)
	}
	result, err := m.Predict(context.Background(), scan)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(scan.Points), "points in", result.Voxels, "voxels,", result.Channels, "channels each")
	// Output: 2243 points in 1993 voxels, 24 channels each
}
