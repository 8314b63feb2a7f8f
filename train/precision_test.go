package train_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/cuda/sim"
	"github.com/golattice/go-lattice/internal/tensorfile"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/tensor"
	"github.com/golattice/go-lattice/train"
)

func onCPUAndCard(t *testing.T, test func(*testing.T, *tensor.Device)) {
	t.Parallel()
	for _, d := range []*tensor.Device{kit.CPU(), card(t)} {
		t.Run(d.Name(), func(t *testing.T) { test(t, d) })
	}
}

// distance is relative to the norm of want.
func distance(want, got []float32) float64 {
	var gap, size float64
	for i, v := range want {
		gap, size = math.Hypot(gap, float64(v-got[i])), math.Hypot(size, float64(v))
	}
	return gap / size
}

// The first moment of SGD is the gradient. That of the first layer has come back through the second.
func TestMixedPrecisionRoundsTheGradientButLosesNeitherASmallOneNorAGreatOne(t *testing.T) {
	onCPUAndCard(t, func(t *testing.T, d *tensor.Device) {
		b, r := nn.NewBuilder(d, 1), kit.Seeded(1)
		row := kmap.Geometry{Size: [3]int{1, 1, 3}}
		g, x := traced(d, nn.Sequential{b.SubmanifoldConv(4, 8, row), nn.Tanh{}, b.SubmanifoldConv(8, 2, row)}), r.Sparse(r.Cells(40, 1), 4).On(d)
		direction := r.Floats(2 * x.Len())
		for size, wantTries := range map[float32]int{1e-8: 1, 6: 4} {
			tries := 0
			loss := lossFunc(func([]graph.Value) (float64, []*tensor.Tensor, error) {
				tries++
				values := make([]float32, len(direction))
				for i, v := range direction {
					values[i] = size * v
				}
				return 1, []*tensor.Tensor{kit.Dense(d, values, x.Len(), 2)}, nil
			})
			gradient := func(precision tensor.DType) []float32 {
				tries = 0
				trainer := kit.Must(train.New(g, train.Config{Optimizer: train.SGD{}, Precision: precision}))
				kit.Must(trainer.Step(t.Context(), loss, x))
				return memoryOf(t, trainer)["moment1/0.weight"]
			}
			want := gradient(tensor.Float32)
			assert.InDelta(t, 5e-3, distance(want, gradient(tensor.BFloat16)), 4e-3)
			assert.InDelta(t, 5e-4, distance(want, gradient(tensor.Float16)), 4e-4)
			assert.Equal(t, wantTries, tries, "6·2^13 is the first to fit float16")
		}
	})
}

func TestEachPrecisionResumesToTheSameBits(t *testing.T) {
	onCPUAndCard(t, func(t *testing.T, d *tensor.Device) {
		g, batch := twoLevels(d), newLabelled(d, 20)
		for precision, version := range map[tensor.DType]int{tensor.Float32: 1, tensor.BFloat16: 2, tensor.Float16: 2} {
			start := func() *train.Trainer { return kit.Must(train.New(g, train.Config{Precision: precision})) }
			whole, resumed := start(), start()
			batch.steps(t, whole, 1)
			path := saved(t, whole)
			batch.steps(t, resumed, 2) // which must leave no trace
			require.NoError(t, resumed.Restore(path))
			assert.Equal(t, batch.steps(t, whole, 2), batch.steps(t, resumed, 2))
			assert.Equal(t, savedBytes(t, whole), savedBytes(t, resumed))
			assert.Contains(t, string(savedBytes(t, whole)), fmt.Sprintf(`{"version":%d,`, version))
		}
	})
}

func TestTheLossScaleGrowsAgainAndIsCheckedInACheckpoint(t *testing.T) {
	t.Parallel()
	w := newWorked(kit.CPU(), train.Config{Precision: tensor.Float16})
	w.steps(t, 200)
	assert.Contains(t, string(savedBytes(t, w.Trainer)), `"precision":"float16","loss_scale":65536`)
	w.steps(t, 1)
	assert.Contains(t, string(savedBytes(t, w.Trainer)), `"loss_scale":131072`)

	path := saved(t, w.Trainer)
	require.ErrorContains(t, newWorked(kit.CPU(), train.Config{}).Restore(path), "precision float16, not float32")
	kit.EditTensors(t, path, func(e map[string]*tensorfile.Entry) {
		e["training"].Data = []byte(strings.Replace(string(e["training"].Data), "131072", "-31072", 1))
	})
	require.ErrorIs(t, w.Restore(path), artifact.ErrCorrupt)
	assert.ErrorIs(t, kit.Err(train.New(twoLevels(kit.CPU()), train.Config{Precision: tensor.Int8})), tensor.ErrArgument)
}

// These values are exact in every type, and so are the sums of their products.
func TestTheTensorCoresGiveTheWeightGradientOnEveryShape(t *testing.T) {
	t.Parallel()
	quarters := func(values []float32) []float32 {
		for i, v := range values {
			values[i] = float32(math.Round(8*float64(v))) / 4
		}
		return values
	}
	for i, c := range []struct {
		in, out, groups, rows, capability int
		precision                         tensor.DType
	}{
		{3, 5, 1, 600, 80, tensor.Float16}, {70, 40, 1, 40, 75, tensor.Float16}, {18, 20, 2, 70, 80, tensor.BFloat16},
		{24, 70, 1, 40, 80, tensor.Float32}, {9, 5, 1, 40, 75, tensor.BFloat16},
	} {
		r := kit.Seeded(i)
		host, dy := r.Sparse(r.Cells(c.rows, 1), c.in), quarters(r.Floats(c.rows*c.out))
		quarters(host.Features)
		gradient := func(d *tensor.Device) []float32 {
			layer := nn.NewBuilder(d, 1).GroupedConv(c.in, c.out, c.groups, kmap.Geometry{Size: [3]int{1, 1, 3}})
			g := kit.Must(graph.Trace(layer, graph.Input{Device: d, Channels: c.in}))
			trainer := kit.Must(train.New(g, train.Config{Optimizer: train.SGD{}, Precision: c.precision}))
			kit.Must(trainer.Step(t.Context(), lossFunc(func([]graph.Value) (float64, []*tensor.Tensor, error) {
				return 0, []*tensor.Tensor{kit.Dense(d, dy, c.rows, c.out)}, nil
			}), host.On(d)))
			return memoryOf(t, trainer)["moment1/weight"]
		}
		want := gradient(kit.Ref())
		require.NotEmpty(t, want)
		if kit.HasCard(t) {
			require.Equal(t, want, gradient(kit.Card(t, backend.Config{TF32: true})), "%+v", c)
		}
		require.Equal(t, want, gradient(kit.Wrap(kit.Sim(t, sim.Config{Capability: c.capability}, backend.Config{TF32: true}))), "%+v", c)
	}
}
