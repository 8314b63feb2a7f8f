package graph_test

import (
	"math"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/bev"
	"github.com/golattice/go-lattice/conv"
	"github.com/golattice/go-lattice/dense"
	"github.com/golattice/go-lattice/feature"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/op"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/tensor"
)

// completion goes two levels down, and then generates cells on the way up, keeping those that score well.
func completion(d *tensor.Device, keep func(x *lattice.Tensor, scores *tensor.Tensor) (*lattice.Tensor, error)) function {
	const c = 8
	b, halve := nn.NewBuilder(d, 1), kmap.Cube(2).WithStride(2)
	stem := nn.Sequential{b.SubmanifoldConv(2, c, kmap.Cube(3)), b.Residual(c, c)}
	down := nn.Sequential{b.StridedConv(c, c, halve), nn.ReLU{}, b.StridedConv(c, c, halve)}
	var ups, scorers []nn.Module
	for range 2 {
		ups = append(ups, nn.Sequential{b.GenerativeConv(c, c, halve), nn.Tanh{}, b.Residual(c, c)})
		scorers = append(scorers, &nn.Linear{Weight: b.Uniform(1, c, 1)})
	}
	head := b.Residual(2*c, c)
	return func(x *lattice.Tensor) (*lattice.Tensor, error) {
		skip := kit.Must(stem.Forward(x))
		y := kit.Must(down.Forward(skip))
		for level, up := range ups {
			y = kit.Must(up.Forward(y))
			y = kit.Must(keep(y, kit.Must(scorers[level].Forward(y)).Features()))
		}
		return head.Forward(kit.Must(lattice.Cat(y, kit.Must(lattice.Reindex(skip, y, 0)))))
	}
}

func above(threshold float64) func(*lattice.Tensor, *tensor.Tensor) (*lattice.Tensor, error) {
	return func(x *lattice.Tensor, scores *tensor.Tensor) (*lattice.Tensor, error) {
		return lattice.Where(x, kit.Must(feature.Above(scores, threshold)))
	}
}

func topCells(k int) func(*lattice.Tensor, *tensor.Tensor) (*lattice.Tensor, error) {
	return func(x *lattice.Tensor, scores *tensor.Tensor) (*lattice.Tensor, error) {
		return lattice.TopK(x, scores, k)
	}
}

func compiled(f any, d *tensor.Device) *graph.Plan {
	return kit.Must(kit.Must(graph.Trace(f, graph.Input{Device: d, Channels: 2})).Compile())
}

func TestAGraphThatPrunesEqualsItsModule(t *testing.T) {
	t.Parallel()
	r := kit.Seeded(1)
	host := r.Sparse(r.Cells(14, 2), 2)
	kit.OnFastDevices(t, func(t *testing.T, d *tensor.Device) {
		x := host.On(d)
		for _, f := range []function{completion(d, topCells(20)), completion(d, above(math.Inf(1)))} {
			plan := compiled(f, d)
			kit.RequireSame(t, kit.Host(f(x)), kit.Host(plan.Run(t.Context(), x)), 1e-5)

			_, counted, err := plan.RunAndCount(t.Context(), x)
			require.NoError(t, err)
			var profiled int64
			for _, step := range kit.Must(plan.Profile(t.Context(), x)) {
				profiled += step.FLOP
			}
			assert.Positive(t, counted)
			assert.Equal(t, []int64{counted, counted}, []int64{profiled, kit.Must(plan.FLOP(t.Context(), x))})
		}
	})
}

// counting adds up the bytes that are allocated through it.
type counting struct {
	backend.Backend
	bytes int64
}

func (c *counting) Alloc(bytes int) (backend.Buffer, error) {
	c.bytes += int64(bytes)
	return c.Backend.Alloc(bytes)
}

// scan returns the voxels of a simulated street.
func scan(d *tensor.Device) *lattice.Tensor {
	rows := hostmem.As[float32](kit.Must(os.ReadFile(kit.Testdata("clouds/street.bin"))))
	points := kit.Dense(d, rows, len(rows)/4, 4)
	x, _, err := lattice.Voxelize(kit.Must(feature.Channels(points, 0, 3)), kit.Must(feature.Channels(points, 2, 4)), lattice.Cubes(0.1))
	return kit.Must(x, err)
}

func TestEstimatesAndLimitsHoldWhereRowsDependOnData(t *testing.T) {
	t.Parallel()
	device := &counting{Backend: kit.CPUBackend()}
	d := kit.Wrap(device)
	b, view := nn.NewBuilder(d, 1), bev.View{Size: [3]int{128, 128, 0}, Offset: [3]int{-64, -64, 0}}
	net, neck := b.ResUNet42(2, 0.25), nn.ImageSequential{b.Conv2D(2, 32, dense.Square(3)), b.Conv2D(32, 32, dense.Square(1))}
	for name, f := range map[string]any{
		"pruning nothing": completion(d, above(math.Inf(-1))),
		"top cells":       completion(d, topCells(9000)),
		"pruning last": func(x *lattice.Tensor) (*lattice.Tensor, error) {
			y := kit.Must(net.Forward(x))
			return above(math.Inf(-1))(y, kit.Must(feature.Channels(y.Features(), 0, 1)))
		},
		"images": func(x *lattice.Tensor) (*tensor.Tensor, error) {
			return neck.Forward(kit.Must(bev.Image(kit.Must(lattice.Crop(x, [3]int{-64, -64, -99}, [3]int{64, 64, 99})), view)))
		},
	} {
		plan := compiled(f, d)
		run := func(limit int64) (allocated int64, meter *op.Meter, err error) {
			x, meter := scan(d), &op.Meter{Limit: limit}
			(*op.Value)(x).Support().SetMeter(meter)
			device.bytes = 0
			_, err = plan.RunAll(t.Context(), x)
			return device.bytes, meter, err
		}
		allocated, meter, err := run(math.MaxInt64)
		require.NoError(t, err)
		estimate := plan.EstimateMemory(scan(d).Len())
		assert.InDelta(t, 0, math.Log2(float64(estimate)/float64(allocated)), 1, "%s: within a factor of two", name)
		assert.Greater(t, float64(meter.Peak), 0.85*float64(allocated), name) // it leaves out what operators need in passing

		for _, limit := range []int64{allocated / 10, allocated / 2} {
			allocated, _, err := run(limit)
			require.ErrorIs(t, err, tensor.ErrNoMemory, name)
			assert.LessOrEqual(t, allocated, limit, name)
		}
	}
}

func TestThePlanSaysWhatRunsOnTheHost(t *testing.T) {
	t.Parallel()
	for d, want := range map[*tensor.Device]int{kit.CPU(): 0, kit.Wrap(kit.Core()): 1} {
		listing := compiled(nn.Sequential{nn.NewBuilder(d, 1).Linear(2, 2), nn.Softmax{}}, d).String()
		assert.Equal(t, want, strings.Count(listing, "on the host"))
		assert.Equal(t, want, strings.Count(listing, "softmax [%1] on the host"))
	}
}

func TestOutputsTakeNames(t *testing.T) {
	t.Parallel()
	d := kit.CPU()
	g := kit.Must(graph.Trace(func(x *lattice.Tensor) (*lattice.Tensor, *tensor.Tensor, error) {
		return kit.Must(conv.MaxPool(x, kmap.Cube(2).WithStride(2))), kit.Must(bev.Image(x, bev.View{Size: [3]int{5, 6, 0}})), nil
	}, graph.Input{Device: d, Channels: 2}))
	assert.Equal(t, []graph.Output{
		{Name: "coarse", Device: d, Channels: 2, DType: tensor.Float32, Stride: [3]int{2, 2, 2}},
		{Name: "image", Device: d, Channels: 2, DType: tensor.Float32, Size: [3]int{5, 6}},
	}, kit.Must(g.WithOutputNames("coarse", "image")).Outputs())
	assert.Equal(t, "output_0", g.Outputs()[0].Name)
	for _, names := range [][]string{{"one"}, {"same", "same"}, {"", "b"}} {
		require.ErrorIs(t, kit.Err(g.WithOutputNames(names...)), tensor.ErrArgument)
	}
}
