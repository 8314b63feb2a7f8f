package graph_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/dense"
	"github.com/golattice/go-lattice/feature"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/tensor"
)

// views is a batch of images that are large enough for the CPU's shortcuts.
type views struct {
	channels, height, width int
	values                  []float32
}

// randomViews makes an image for each share of pixels that differ from its background.
func randomViews(r kit.Random, channels, height, width int, shares ...float64) views {
	v, area := views{channels: channels, height: height, width: width}, height*width
	for _, share := range shares {
		image, background := r.Floats(channels*area), r.Floats(channels)
		for pixel := range area {
			if r.Float64() >= share {
				for c, value := range background {
					image[c*area+pixel] = value
				}
			}
		}
		v.values = append(v.values, image...)
	}
	return v
}

func (v views) on(d *tensor.Device) *tensor.Tensor {
	return kit.Dense(d, v.values, len(v.values)/(v.channels*v.height*v.width), v.channels, v.height, v.width)
}

func (v views) trace(d *tensor.Device, layer nn.ImageLayer) *graph.Graph {
	return kit.Must(graph.Trace(layer, graph.Input{Device: d, Channels: v.channels, Size: [3]int{v.height, v.width}}))
}

func (v views) through(t *testing.T, g *graph.Graph, d *tensor.Device, opts ...graph.Option) []float32 {
	plan := kit.Must(g.Compile(append(opts, graph.OnDevice(d))...))
	return kit.Must(op.DownloadAs[float32](ir.Unwrap(kit.Must(plan.RunAll(t.Context(), v.on(d)))[0])))
}

// neck has each kind of layer and of epilogue. One residual is overwritten by its sum, and one layer reads
// and writes columns of a cat.
func neck(d *tensor.Device, in, wide, padding int) nn.ImageFunc {
	b, same := nn.NewBuilder(d, 1), dense.Square(3).WithPadding(1)
	relu, tanh := nn.ImageFunc(feature.ReLU[*tensor.Tensor]), nn.ImageFunc(feature.Tanh[*tensor.Tensor])
	biased := b.Conv2D(in, wide, dense.Square(3).WithPadding(padding))
	biased.Bias = b.Filled(0.25, wide)
	first := nn.ImageSequential{biased, b.BatchNorm2D(wide), relu}
	shortcut, second, third := b.Conv2D(in, wide, dense.Square(3).WithPadding(padding)), b.Conv2D(wide, wide, same), b.Conv2D(wide, 48, same)
	downAndUp := nn.ImageSequential{
		b.Conv2D(wide+48, 48, same.WithStride(2)), relu, b.TransposedConv2D(48, 8, dense.Square(2).WithStride(2)), tanh,
	}
	return func(x *tensor.Tensor) (*tensor.Tensor, error) {
		residual := kit.Must(shortcut.Forward(x))
		y := kit.Must(second.Forward(kit.Must(first.Forward(x))))
		y = kit.Must(tanh(kit.Must(feature.Add(y, residual))))
		return downAndUp.Forward(kit.Must(dense.Cat(1, y, kit.Must(third.Forward(y)))))
	}
}

func onEachCPU(t *testing.T, test func(*tensor.Device)) {
	for name, d := range kit.Devices(t) {
		if strings.HasPrefix(name, "cpu-") && name != "cpu-hash" {
			test(d)
		}
	}
}

func TestShortcutsForImagesGiveTheDirectResult(t *testing.T) {
	t.Parallel()
	ref := kit.Ref()
	for seed, c := range []struct {
		in, wide, height, width, padding int
		shares                           []float64
	}{
		{48, 48, 21, 22, 1, []float64{0.004}},
		{45, 47, 19, 18, 0, []float64{1, 0}},
		{48, 48, 1, 8, 7, []float64{0.5}},
	} {
		v := randomViews(kit.Seeded(seed), c.in, c.height, c.width, c.shares...)
		g := v.trace(ref, neck(ref, c.in, c.wide, c.padding))
		want := v.through(t, g, ref)
		onEachCPU(t, func(d *tensor.Device) { kit.RequireClose(t, want, v.through(t, g, d), 1e-5) })

		cpu := kit.CPU()
		kit.RequireClose(t, want, v.through(t, g, cpu, graph.WithPrecision(tensor.Float16)), 0.005)
		kit.RequireClose(t, want, v.through(t, g, cpu, graph.WithPrecision(tensor.BFloat16)), 0.03)
		calibrator := kit.Must(graph.NewCalibrator(v.trace(cpu, neck(cpu, c.in, c.wide, c.padding))))
		require.NoError(t, calibrator.Observe(t.Context(), v.on(cpu)))
		kit.RequireClose(t, want, v.through(t, g, cpu, graph.WithInt8(kit.Must(calibrator.Calibration()))), 0.04)
	}
}

func TestEachKindOfLayerCopiesOnlyWhatRepeats(t *testing.T) {
	t.Parallel()
	ref, cpu := kit.Ref(), kit.CPU()
	b, same := nn.NewBuilder(ref, 1), dense.Square(3).WithPadding(1)
	dilated := b.Conv2D(64, 64, dense.Square(3).WithDilation(2).WithPadding(2))
	for seed, c := range []struct {
		channels, side int
		layer          nn.ImageLayer
	}{
		{16, 17, b.Conv2D(16, 261, same)}, // in several blocks
		{256, 16, b.Conv2D(256, 128, dense.Square(1))},
		{256, 9, b.TransposedConv2D(256, 128, dense.Square(2).WithStride(2))},
		{64, 17, nn.ImageFunc(func(x *tensor.Tensor) (*tensor.Tensor, error) {
			spread := kit.Must(dense.MaxPool(x, dense.Square(5).WithPadding(2))) // it differs where the windows do not
			return feature.Add(kit.Must(dilated.Forward(x)), spread)
		})},
	} {
		v := randomViews(kit.Seeded(seed), c.channels, c.side, c.side, 0.015)
		g := v.trace(ref, c.layer)
		want := v.through(t, g, ref)
		kit.RequireClose(t, want, v.through(t, g, cpu), 1e-5)
		kit.RequireClose(t, want, v.through(t, g, cpu, graph.WithPrecision(tensor.Float64)), 1e-6)
	}
}

func TestTheHeadsOnAnImageRunAsOneLayer(t *testing.T) {
	t.Parallel()
	const channels = 512
	ref, cpu := kit.Ref(), kit.CPU()
	v := randomViews(kit.Seeded(4), channels, 16, 18, 0.2)
	b := nn.NewBuilder(cpu, 1)
	head := func(out int, bias float32) *nn.Conv2D {
		return &nn.Conv2D{Window: dense.Square(1), Weight: b.Conv2D(channels, out, dense.Square(1)).Weight, Bias: b.Filled(bias, out)}
	}
	heads := []nn.ImageLayer{
		head(18, 1), head(35, -1), head(12, 0.5),
		b.Conv2D(channels, 3, dense.Square(1)), // it has no bias, and stays apart
		nn.ImageSequential{head(5, 0.1), b.BatchNorm2D(5), nn.ImageFunc(feature.ReLU[*tensor.Tensor])},
		nn.ImageSequential{head(2, 0.2), b.BatchNorm2D(2), nn.ImageFunc(feature.ReLU[*tensor.Tensor])},
	}
	g := v.trace(cpu, nn.ImageFunc(func(x *tensor.Tensor) (*tensor.Tensor, error) {
		x = kit.Must(dense.MaxPool(x, dense.Square(1)))
		var parts []*tensor.Tensor
		for _, h := range heads {
			parts = append(parts, kit.Must(h.Forward(x)))
		}
		return dense.Cat(1, parts[0], parts[1:]...)
	}))
	require.Equal(t, 3, strings.Count(kit.Must(g.Compile()).String(), "strided conv"))
	want := v.through(t, g, ref)
	kit.RequireClose(t, want, v.through(t, g, cpu), 1e-5)
	kit.RequireClose(t, want, v.through(t, g, cpu, graph.WithPrecision(tensor.Float16)), 0.005)
	calibrator := kit.Must(graph.NewCalibrator(g))
	require.NoError(t, calibrator.Observe(t.Context(), v.on(cpu)))
	kit.RequireClose(t, want, v.through(t, g, cpu, graph.WithInt8(kit.Must(calibrator.Calibration()))), 0.04)
}

func TestAnImagesBitsDependOnNeitherThreadsNorBatch(t *testing.T) {
	t.Parallel()
	d := kit.Threads(1)
	v := randomViews(kit.Seeded(2), 48, 37, 41, 1, 0.01, 0.003)
	g := v.trace(d, neck(d, 48, 48, 1))
	want := v.through(t, g, d)
	require.True(t, slices.Equal(want, v.through(t, g, kit.Threads(3))))
	v.values = v.values[len(v.values)/3*2:]
	require.True(t, slices.Equal(want[len(want)/3*2:], v.through(t, g, d)))
}

func TestWhatIsNotFiniteReachesOnlyItsNeighbours(t *testing.T) {
	t.Parallel()
	const channels, side = 48, 17
	ref, r := kit.Ref(), kit.Seeded(3)
	v := randomViews(r, channels, side, side, 1, 0.02)
	for i := range 12 {
		v.values[r.IntN(len(v.values))] = float32([]float64{math.NaN(), math.Inf(1), math.Inf(-1)}[i%3])
	}
	weights := r.Floats(9 * channels * channels)
	for _, corner := range []float32{1, float32(math.Inf(1))} {
		weights[5] = corner
		g := v.trace(ref, &nn.Conv2D{Window: dense.Square(3).WithPadding(1), Weight: kit.Dense(ref, weights, 9, channels, channels)})
		want := v.through(t, g, ref)
		onEachCPU(t, func(d *tensor.Device) { kit.RequireClose(t, want, v.through(t, g, d), 1e-5) })
	}
}
