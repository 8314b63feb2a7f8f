package graph_test

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/conv"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/op"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/tensor"
)

func calibrated(t *testing.T, f function, x *lattice.Tensor) (*graph.Graph, *graph.Calibration) {
	g := kit.Must(graph.Trace(f, graph.Input{Device: x.Device(), Channels: x.Channels()}))
	c := kit.Must(graph.NewCalibrator(g))
	require.NoError(t, c.Observe(t.Context(), x))
	return g, kit.Must(c.Calibration())
}

func TestInt8IsNearFloat32AndAlikeOnEveryBackEnd(t *testing.T) {
	t.Parallel()
	devices, ref := kit.Devices(t), kit.Ref()
	require.True(t, (*op.Device)(kit.CPU()).HasIntegers())
	for seed := range 25 {
		r := kit.Seeded(seed)
		host := r.Sparse(r.Cells(1+r.IntN(700), 2), 17+r.IntN(30))
		g, calibration := calibrated(t, program(ref, seed), host.On(ref))
		run := func(d *tensor.Device, precision graph.Option) kit.Sparse {
			return kit.Host(kit.Must(g.Compile(graph.OnDevice(d), precision)).Run(t.Context(), host.On(d)))
		}
		want := run(ref, graph.WithInt8(calibration))
		kit.RequireSame(t, run(ref, graph.WithPrecision(tensor.Float32)), want, 0.04)
		for _, d := range devices {
			if (*op.Device)(d).HasIntegers() {
				kit.RequireSame(t, want, run(d, graph.WithInt8(calibration)), 0.01) // a code may round the other way
			}
		}
	}
}

func TestTheLargestCodesDoNotSaturateASum(t *testing.T) {
	const channels = 512
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		if !(*op.Device)(d).HasIntegers() {
			t.Skip("it has no int8")
		}
		b := nn.NewBuilder(d, 1)
		x := kit.Must(lattice.New(kit.Coords(d, []kit.Cell{{0, 0, 0, 0}, {0, 0, 0, 1}}), b.Filled(1, 2, channels)))
		for _, weight := range []float32{1, -1} {
			w := b.Filled(weight, 27, channels, 3)
			g, calibration := calibrated(t, func(x *lattice.Tensor) (*lattice.Tensor, error) { return conv.Submanifold(x, w, kmap.Cube(3)) }, x)
			plan := kit.Must(g.Compile(graph.WithInt8(calibration)))
			require.Contains(t, plan.String(), "int8 submanifold")
			assert.InEpsilon(t, 2*channels*weight, kit.Host(plan.Run(t.Context(), x)).Features[0], 1e-5)
		}
	})
}

func TestFeaturesStayIn8BitsBetweenLayers(t *testing.T) {
	d, r := kit.CPU(), kit.Seeded(1)
	g, calibration := calibrated(t, nn.NewBuilder(d, 1).ResUNet42(4, 0.125).Forward, r.Sparse(r.Cells(200, 1), 4).On(d))
	listing := kit.Must(g.Compile(graph.WithInt8(calibration))).String()
	assert.Equal(t, 1, strings.Count(listing, "encode to 8 bits"), "after the first layer, which stays in float32")
	assert.Equal(t, len(calibration.Layers)-1, strings.Count(listing, " int8 "))
}

func TestBadCalibrations(t *testing.T) {
	d, r := kit.CPU(), kit.Seeded(1)
	host, layer := r.Sparse(r.Cells(9, 1), 20), nn.NewBuilder(d, 1).Linear(20, 2)
	g, good := calibrated(t, layer.Forward, host.On(d))
	with := func(c graph.Coding) *graph.Calibration { return &graph.Calibration{Layers: []graph.Layer{{Input: &c}}} }
	scales := good.Layers[0].Input.Scales
	for _, bad := range []*graph.Calibration{
		nil, {}, with(graph.Coding{Scales: scales[1:]}), with(graph.Coding{Scales: make([]float32, 20)}), with(graph.Coding{Scales: scales, Zeros: []int{1}}),
	} {
		require.ErrorIs(t, kit.Err(g.Compile(graph.WithInt8(bad))), graph.ErrCalibration)
	}
	c := kit.Must(graph.NewCalibrator(g))
	require.ErrorContains(t, kit.Err(c.Calibration()), "no rows have reached")
	host.Features[3] = float32(math.NaN())
	require.NoError(t, c.Observe(t.Context(), host.On(d)))
	require.ErrorContains(t, kit.Err(c.Calibration()), "not all finite")
	assert.ErrorContains(t, kit.Err(g.Compile(graph.WithInt8(good), graph.OnDevice(kit.Must(tensor.Open("cudasim"))))), "no int8 kernels")
}
