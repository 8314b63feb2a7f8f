package train_test

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/conv"
	"github.com/golattice/go-lattice/feature"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/ir"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/tensor"
	"github.com/golattice/go-lattice/train"
)

func floats(t *tensor.Tensor) []float32 { return kit.Must(tensor.Values[float32](t)) }

// gradients returns those of a cross-entropy whose labels follow the cells, with the input's in the
// order of sorted.
func gradients(t *testing.T, m any, x, sorted *lattice.Tensor) map[string][]float32 {
	g := kit.Must(graph.Trace(m, graph.Input{Device: x.Device(), Channels: x.Channels()}))
	var labels []int32
	for _, cell := range kit.CellsOf(kit.Must(x.Coords())) {
		labels = append(labels, (cell[1]+cell[3])&1)
	}
	result, all := kit.Must(train.Differentiate(t.Context(), g, train.CrossEntropy{Labels: labels}, x)), map[string][]float32{}
	var learnt []string
	for _, name := range (*ir.Handle)(g).Graph().WeightNames {
		if !strings.Contains(name, "running_") {
			learnt = append(learnt, name)
		}
	}
	require.ElementsMatch(t, learnt, slices.Collect(maps.Keys(result.Weights)))
	for name, gradient := range result.Weights {
		all[name] = floats(gradient)
	}
	all["input"] = kit.Host(lattice.Reindex(kit.Must(x.WithFeatures(result.Inputs[0])), sorted, 0)).Features
	return all
}

func TestTheKernelsOfTheWeightGradientOnEveryShape(t *testing.T) {
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		r := kit.Seeded(1)
		for _, c := range []struct{ in, out, groups, size, rows int }{
			{3, 5, 1, 3, kit.Scaled(d, 4500, 600)}, {16, 24, 1, 1, kit.Scaled(d, 4500, 1100)}, {70, 40, 1, 3, kit.Scaled(d, 300, 12)},
			{18, 20, 2, 3, 30}, {10, 10, 10, 3, 30}, {4, 8, 4, 3, 30},
		} {
			host := r.Sparse(r.Cells(c.rows, 2), c.in)
			on := func(d *tensor.Device) map[string][]float32 {
				return gradients(t, nn.NewBuilder(d, 1).GroupedConv(c.in, c.out, c.groups, kmap.Geometry{Size: [3]int{1, c.size, c.size}}), host.On(d), host.On(d))
			}
			want, got := on(kit.Ref()), on(d)
			kit.RequireClose(t, want["weight"], got["weight"], 2e-5)
			kit.RequireClose(t, want["input"], got["input"], 2e-5)
		}
	})
}

func TestGradientsHaveTheSameBitsForAnyThreadsAndOrderOfRows(t *testing.T) {
	run := func(t *testing.T, d *tensor.Device, rows, channels, order int) map[string][]float32 {
		r, b := kit.Seeded(1), nn.NewBuilder(d, 1)
		x := r.Sparse(r.Cells(rows, 2), channels).On(d)
		pooled := func(x *lattice.Tensor) (*lattice.Tensor, error) {
			return conv.MaxPool(x, kmap.Cube(3).WithPadding(1), conv.Onto(x))
		}
		network, norm := b.SegmentationUNet(channels, 2, channels, 8), &nn.LayerNorm{Weight: b.Uniform(1, channels)}
		return gradients(t, func(x *lattice.Tensor) (*lattice.Tensor, error) {
			return network.Forward(kit.Must(pooled(kit.Must(norm.Forward(x)))))
		}, kit.Must(lattice.Prune(x, kit.Seeded(order).Perm(rows))), x)
	}
	want := run(t, kit.Threads(1), 5000, 32, 0)
	for _, threads := range []int{2, 7} {
		require.Equal(t, want, run(t, kit.Threads(threads), 5000, 32, threads))
	}
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		if testing.Short() && kit.Interpreted(d) {
			t.Skip("slow under the race detector")
		}
		require.Equal(t, run(t, d, 16, 3, 1), run(t, d, 16, 3, 2))
	})
}

func TestCrossEntropyEqualsPyTorchs(t *testing.T) {
	scores := kit.Dense(kit.CPU(), []float32{1, 2, 0.5, 3, -1, 0, 0.5, 4, 1}, 3, 3)
	loss := train.CrossEntropy{Labels: []int32{2, 0, 1, 7, -1, 1}, Rows: []int32{0, 0, 1, 2, 2, -1}, Ignore: []int32{7}, Weights: []float64{1, 2, 3}}
	value, gradient, err := loss.Evaluate([]graph.Value{scores})
	require.NoError(t, err)
	assert.InDelta(t, 2.5815406, value, 1e-6)
	kit.RequireWithin(t, []float32{-0.01251742, 0.41902113, -0.40650377, 0.31207985, -0.3276174, 0.01553754, 0, 0, 0}, floats(gradient[0]), 1e-6)

	value, gradient, _ = train.CrossEntropy{Labels: []int32{-1, -1, -1}}.Evaluate([]graph.Value{scores})
	assert.Equal(t, fmt.Sprint(0, make([]float32, 9)), fmt.Sprint(value, floats(gradient[0])))
}

type lossFunc func([]graph.Value) (float64, []*tensor.Tensor, error)

func (f lossFunc) Evaluate(outputs []graph.Value) (float64, []*tensor.Tensor, error) {
	return f(outputs)
}

func TestALossCanGiveAnOutputAsItsGradient(t *testing.T) {
	d := kit.CPU()
	g := kit.Must(graph.Trace(feature.Softmax[*tensor.Tensor], graph.Input{Device: d, Channels: 2}))
	halfSquares := lossFunc(func(y []graph.Value) (float64, []*tensor.Tensor, error) {
		return 0, []*tensor.Tensor{y[0].(*tensor.Tensor)}, nil
	})
	got := kit.Must(train.Differentiate(t.Context(), g, halfSquares, kit.Dense(d, []float32{0, 1.0986123}, 1, 2))) // 1/4 and 3/4
	kit.RequireWithin(t, []float32{-3.0 / 32, 3.0 / 32}, floats(got.Inputs[0]), 1e-6)
}

func TestBadArguments(t *testing.T) {
	d, r := kit.CPU(), kit.Seeded(1)
	layer, x := nn.NewBuilder(d, 1).Linear(2, 2), r.Sparse(r.Cells(2, 1), 2).On(d)
	g := kit.Must(graph.Trace(layer, graph.Input{Device: d, Channels: 2}))
	with := func(loss train.Loss) error { return kit.Err(train.Differentiate(t.Context(), g, loss, x)) }
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for says, err := range map[string]error{
		"the loss is nil":     with(nil),
		"1 labels for 2 rows": with(train.CrossEntropy{Labels: []int32{0}}),
		"label 1 is 2":        with(train.CrossEntropy{Labels: []int32{0, 2}}),
		"must be 2 numbers":   with(train.CrossEntropy{Labels: []int32{0, 1}, Weights: []float64{1}}),
		"but the target is":   with(train.MeanSquaredError{Target: layer.Bias}),
		"gradient must be (2,2)": with(lossFunc(func([]graph.Value) (float64, []*tensor.Tensor, error) {
			return 0, []*tensor.Tensor{kit.Dense(d, []float32{1})}, nil
		})),
		"canceled":            kit.Err(train.Differentiate(cancelled, g, train.CrossEntropy{}, x)),
		"takes 1 inputs":      kit.Err(train.Differentiate(t.Context(), g, train.CrossEntropy{})),
		"trace it in float32": kit.Err(train.New(kit.Must(graph.Trace(nn.ReLU{}, graph.Input{Device: d, Channels: 1, DType: tensor.Float16})), train.Config{})),
		"optimizer settings":  kit.Err(train.New(g, train.Config{Optimizer: train.SGD{Momentum: 1}})),
		"never traced":        kit.Err(train.New(nil, train.Config{})),
	} {
		assert.ErrorContains(t, err, says)
	}
}

func TestAPartialLabelIsScoredByTheSumOfItsClasses(t *testing.T) {
	t.Parallel()
	values := []float64{0.5, -1, 2, -900, 0, -901}
	loss := train.CrossEntropy{
		Labels: []int32{3, 1, 3}, Rows: []int32{0, 0, 1}, Sets: [][]int32{{2, 0}}, Weights: []float64{2, 1, 3}, Emphasis: []float32{1, 3, 0.5},
	}
	evaluate := func(values []float64) (float64, []float64) {
		value, gradients, err := loss.Evaluate([]graph.Value{kit.Dense(kit.Ref(), values, 2, 3)})
		require.NoError(t, err)
		return value, kit.Must(tensor.Values[float64](gradients[0]))
	}
	all := math.Exp(0.5) + math.Exp(-1) + math.Exp(2)
	want := -(2*math.Log((math.Exp(0.5)+math.Exp(2))/all) + 3*math.Log(math.Exp(-1)/all) + (-900 + math.Log1p(math.Exp(-1)))) / 6
	got, gradient := evaluate(values)
	assert.InDelta(t, want, got, 1e-9)
	for i := range values {
		moved := slices.Clone(values)
		moved[i] += 1e-6
		after, _ := evaluate(moved)
		assert.InDelta(t, (after-got)/1e-6, gradient[i], 1e-5)
	}
	loss.Sets = [][]int32{{3}}
	_, _, err := loss.Evaluate([]graph.Value{kit.Dense(kit.Ref(), values, 2, 3)})
	assert.ErrorIs(t, err, tensor.ErrRange)
}
