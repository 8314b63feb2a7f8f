package graph_test

import (
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/conv"
	"github.com/golattice/go-lattice/feature"
	"github.com/golattice/go-lattice/graph"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/tensor"
)

func subgraphs(g *graph.Graph) (names []string) {
	for _, match := range regexp.MustCompile(`(?m)^graph (\S+) on`).FindAllStringSubmatch(g.String(), -1) {
		names = append(names, match[1])
	}
	return names
}

// gate announces its own calls, takes two inputs and gives two outputs.
type gate struct{ mix *nn.Linear }

func (g *gate) Forward(x, y *lattice.Tensor) (sum, product *lattice.Tensor, err error) {
	defer nn.Enter(g, &x, &y)()
	x = kit.Must(g.mix.Forward(x))
	return kit.Must(lattice.Add(x, y)), kit.Must(lattice.Mul(x, y)), nil
}

// quiet does not announce itself.
type quiet struct{ Inner nn.Linear }

func (q *quiet) Forward(x *lattice.Tensor) (*lattice.Tensor, error) { return q.Inner.Forward(x) }

type custom struct {
	Gate     gate
	Direct   *quiet
	InSeries nn.Sequential
	Twice    *nn.Linear `lattice:"same"`
	Other    *nn.Linear `lattice:"same"`
}

func newCustom(d *tensor.Device) *custom {
	b := nn.NewBuilder(d, 1)
	return &custom{
		gate{b.Linear(2, 2)}, &quiet{*b.Linear(2, 2)},
		nn.Sequential{nn.ReLU{}, &quiet{*b.Linear(2, 2)}, nn.ReLU{}, nn.Sequential{}}, b.Linear(2, 2), b.Linear(2, 2),
	}
}

func (c *custom) Forward(x, y *lattice.Tensor) (*lattice.Tensor, *tensor.Tensor, error) {
	x, y, _ = c.Gate.Forward(x, y)
	for _, m := range []nn.Module{c.Direct, c.InSeries, c.Twice, c.Twice, c.Other, nn.Tanh{}} {
		x = kit.Must(m.Forward(x))
	}
	return x, kit.Must(conv.GlobalSumPool(y)), nil
}

func twoInputs(d *tensor.Device) []graph.Input {
	return []graph.Input{{Device: d, Channels: 2}, {Device: d, Channels: 2}}
}

func TestEachCallIsASubgraphNamedByItsPath(t *testing.T) {
	d := kit.CPU()
	g := kit.Must(graph.Trace(newCustom(d), twoInputs(d)...))
	assert.Equal(t, []string{
		"forward", "gate", "gate.mix", "direct.inner", "in_series", "in_series.0", "in_series.1", "in_series.1.inner", "in_series.2", "in_series.3",
		"same", "same_1", "same_2", "tanh",
	}, subgraphs(g))
	assert.Contains(t, g.String(), "%2 %3 = call gate [%0 %1] -> sparse float32(?,2), sparse float32(?,2)\n")
	assert.Contains(t, g.String(), `graph gate on cpu
  %0 = input -> sparse float32(?,2)
  %1 = input -> sparse float32(?,2)
  %2 = call gate.mix [%0] -> sparse float32(?,2)
  %3 = add [%2 %1] -> sparse float32(?,2)
  %4 = mul [%2 %1] -> sparse float32(?,2)
  return %3 %4
`)
	assert.Contains(t, g.String(), "linear [%0 gate.mix.weight gate.mix.bias]")
	assert.Equal(t, []graph.Output{
		{Name: "output_0", Device: d, Channels: 2, DType: tensor.Float32, Stride: [3]int{1, 1, 1}},
		{Name: "output_1", Device: d, Channels: 2, DType: tensor.Float32},
	}, g.Outputs())
	assert.Equal(t, "x_1", g.Inputs()[1].Name)

	drawing := g.Graphviz()
	assert.Equal(t, len(subgraphs(g))-1, strings.Count(drawing, "subgraph cluster"))
	assert.Equal(t, strings.Count(drawing, "{"), strings.Count(drawing, "}"))
	assert.Contains(t, drawing, `label="gate.mix on cpu"`)
	const operands, outputs = 6 + 2 + 2 + 3 + 1, 2 // of the linear layers, add, mul, activations and the pool
	assert.Equal(t, operands+outputs, strings.Count(drawing, " -> "))
}

func floats(v graph.Value) []float32 {
	if x, ok := v.(*lattice.Tensor); ok {
		v = x.Features()
	}
	return kit.Must(tensor.Values[float32](v.(*tensor.Tensor)))
}

func TestGoroutinesTraceAndRunOneModuleWithSeveralInputsAndOutputs(t *testing.T) {
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		m := newCustom(d)
		first := kit.Must(graph.Trace(m, twoInputs(d)...))
		plan := kit.Must(first.Compile())
		var group sync.WaitGroup
		for seed := range 6 {
			group.Go(func() {
				assert.Equal(t, first.String(), kit.Must(graph.Trace(m, twoInputs(d)...)).String())
				r := kit.Seeded(seed)
				x, y := r.Sparse(r.Cells(10*seed, 2), 2).On(d), r.Sparse(r.Cells(40, 2), 2).On(d)
				sparse, dense, _ := m.Forward(x, y)
				got := kit.Must(plan.RunAll(t.Context(), x, y))
				kit.RequireWithin(t, floats(sparse), floats(got[0]), 1e-6)
				assert.Equal(t, floats(dense), floats(got[1]))
			})
		}
		group.Wait()
	})
}

func TestOneTraceCanBeSharedByGoroutines(t *testing.T) {
	d, r := kit.CPU(), kit.Seeded(1)
	b := nn.NewBuilder(d, 1)
	branches := []nn.Module{b.Residual(2, 2), b.Residual(2, 3), b.Residual(2, 4), b.Residual(2, 5)}
	f := func(x *lattice.Tensor) (*lattice.Tensor, error) {
		results := make([]*lattice.Tensor, len(branches))
		var group sync.WaitGroup
		for i, m := range branches {
			group.Go(func() { results[i] = kit.Must(m.Forward(x)) })
		}
		group.Wait()
		return lattice.Cat(results[0], results[1:]...)
	}
	x := r.Sparse(r.Cells(30, 1), 2).On(d)
	for range 10 {
		kit.RequireSame(t, kit.Host(f(x)), kit.Host(compile(d, 2, f).Run(t.Context(), x)), 1e-6)
	}
}

// tap keeps what passes through it, and adds a value that it was not passed.
type tap struct{ seen, extra *lattice.Tensor }

func (p *tap) Forward(x *lattice.Tensor) (*lattice.Tensor, error) {
	p.seen = kit.Must(feature.Tanh(x))
	return lattice.Add(x, p.extra)
}

func TestValuesThatBypassACallBecomeItsInputsAndOutputs(t *testing.T) {
	d, r := kit.CPU(), kit.Seeded(1)
	f := func(x *lattice.Tensor) (*lattice.Tensor, error) {
		inner := &tap{extra: kit.Must(feature.Exp(x))}
		y := kit.Must(nn.Sequential{nn.Sequential{nn.Sigmoid{}, inner}}.Forward(x))
		return lattice.Cat(y, inner.seen)
	}
	assert.Contains(t, kit.Must(graph.Trace(f, graph.Input{Device: d, Channels: 2})).String(), "%2 %3 = call sequential [%0 %1]")
	x := r.Sparse(r.Cells(30, 1), 2).On(d)
	kit.RequireSame(t, kit.Host(f(x)), kit.Host(compile(d, 2, f).Run(t.Context(), x)), 0)
}

func TestEveryOutputIsTheCallersOwn(t *testing.T) {
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		r, b := kit.Seeded(1), nn.NewBuilder(d, 1)
		layer, fixed, x := b.SubmanifoldConv(2, 2, kmap.Cube(3)), b.Uniform(1, 3), r.Sparse(r.Cells(30, 1), 2).On(d)
		f := func(x *lattice.Tensor) ([]*lattice.Tensor, []*tensor.Tensor, error) {
			y := kit.Must(layer.Forward(x))
			sum := kit.Must(lattice.Add(y, kit.Must(layer.Forward(x))))
			return []*lattice.Tensor{x, y, y, sum, kit.Must(lattice.Cat(y, sum))}, []*tensor.Tensor{y.Features(), fixed}, nil
		}
		sparse, dense, _ := f(x)
		plan := kit.Must(kit.Must(graph.Trace(f, graph.Input{Device: d, Channels: 2})).Compile())
		for range 2 {
			outputs := kit.Must(plan.RunAll(t.Context(), x))
			require.Len(t, outputs, len(sparse)+len(dense))
			for i, got := range outputs {
				if i < len(sparse) {
					kit.RequireClose(t, floats(sparse[i]), floats(got), 1e-6)
				} else {
					kit.RequireClose(t, floats(dense[i-len(sparse)]), floats(got), 1e-6)
				}
				got.Free()
			}
		}
		require.ErrorContains(t, kit.Err(plan.Run(t.Context(), x)), "RunAll")
		require.ErrorContains(t, kit.Err(plan.RunAll(t.Context(), x, x)), "takes 1 inputs")
		require.ErrorContains(t, kit.Err(plan.RunAll(t.Context(), x.Features())), "must be sparse")
	})
}

func TestPointsAreVoxelizedInsideAGraphAtFullPrecision(t *testing.T) {
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		r, b, grid := kit.Seeded(1), nn.NewBuilder(d, 1), lattice.Cubes(0.01)
		lift, block, shift := b.Linear(3, 4), b.Residual(4, 4), b.Linear(3, 3)
		f := func(xyz *tensor.Tensor) (*tensor.Tensor, error) {
			moved := kit.Must(feature.Linear(xyz, shift.Weight, shift.Bias))
			x, _, err := lattice.Voxelize(moved, kit.Must(feature.Linear(xyz, lift.Weight, lift.Bias)), grid)
			require.NoError(t, err)
			return lattice.DevoxelizeLinear(kit.Must(block.Forward(x)), moved, grid)
		}
		g := kit.Must(graph.Trace(f, graph.Input{Device: d, Channels: 3}))
		for dtype, tolerance := range map[tensor.DType]float64{tensor.Float32: 1e-5, tensor.Float16: 3e-3} {
			plan := kit.Must(g.Compile(graph.WithPrecision(dtype)))
			for _, n := range []int{0, 50} {
				xyz := kit.Dense(d, r.Floats(3*n), n, 3)
				kit.RequireClose(t, floats(kit.Must(f(xyz))), floats(kit.Must(plan.RunAll(t.Context(), xyz))[0]), tolerance)
			}
		}
	})
}

func TestABackboneGivesEveryStage(t *testing.T) {
	d := kit.CPU()
	g := kit.Must(graph.Trace(nn.NewBuilder(d, 1).SparseResNet21D(4), graph.Input{Device: d, Channels: 4}))
	require.Len(t, g.Outputs(), 5)
	assert.Equal(t, [3]int{8, 16, 8}, g.Outputs()[4].Stride)
}

func TestWhatCannotBeTracedOrCompiled(t *testing.T) {
	in := graph.Input{Device: kit.CPU(), Channels: 1}
	for says, module := range map[string]any{
		"no Forward":       nn.Linear{},
		"is nil":           (*nn.Linear)(nil),
		"cannot be traced": nn.Prune{},
		"takes 2 inputs":   nn.Reindex{},
		"no tensors":       nn.Stages{},
	} {
		err := kit.Err(graph.Trace(module, in))
		require.ErrorIs(t, err, tensor.ErrArgument, says)
		require.ErrorContains(t, err, says)
	}
	layer := nn.NewBuilder(in.Device, 1).Linear(1, 1)
	g := kit.Must(graph.Trace(nn.Sequential{layer}, in))
	require.NoError(t, g.Verify())
	layer.Weight.Free()
	require.ErrorContains(t, kit.Err(g.Compile()), "graph 0: %1: linear: invalid argument: the operand has been freed")
	assert.ErrorIs(t, kit.Err((&graph.Graph{}).Compile()), tensor.ErrArgument)
}
