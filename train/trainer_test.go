package train_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/tensorfile"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/tensor"
	"github.com/golattice/go-lattice/train"
)

// worked is batch norm and a linear layer, fitted to three rows.
type worked struct {
	*train.Trainer
	x    *lattice.Tensor
	loss train.Loss
}

func newWorked(d *tensor.Device, c train.Config) worked {
	m := nn.Sequential{nn.NewBuilder(d, 1).BatchNorm(2), &nn.Linear{Weight: kit.Dense(d, []float32{0.5, -0.25}, 2, 1), Bias: kit.Dense(d, []float32{0.1})}}
	x := kit.Sparse{Cells: []kit.Cell{{0, 2, 0, 0}, {0, 1, 0, 0}, {0, 3, 0, 0}}, Channels: 2, Features: []float32{1, 2, 3, -1, 0.5, 4}}
	c.Schedule, c.ClipNorm = train.Cosine(0.1, 5), 2.5
	return worked{kit.Must(train.New(kit.Must(graph.Trace(m, graph.Input{Device: d, Channels: 2})), c)), x.On(d), train.MeanSquaredError{Target: kit.Dense(d, []float32{1, 0, 2}, 3, 1)}}
}

func (w worked) steps(t *testing.T, n int) (losses []float64) {
	for range n {
		losses = append(losses, kit.Must(w.Step(t.Context(), w.loss, w.x)))
	}
	return losses
}

func (w worked) output(t *testing.T) (values []float64) {
	for _, v := range kit.Host(kit.Must(kit.Must(w.Graph()).Compile()).Run(t.Context(), w.x)).Features {
		values = append(values, float64(v))
	}
	return values
}

// The expected values are PyTorch's, with its cosine schedule and its clipping. The output is in
// evaluation mode, so it checks the running statistics.
func TestFourStepsEqualPyTorchs(t *testing.T) {
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		for optimizer, want := range map[train.Optimizer][2][]float64{
			train.SGD{Momentum: 0.9, WeightDecay: 0.1}: {{3.210285, 2.109359, 0.93553, 0.358396}, {0.964813, -0.284791, 1.660187}},
			train.AdamW{WeightDecay: 0.1}:              {{3.210285, 2.222847, 1.61098, 1.295108}, {0.524707, 0.720046, 0.499711}},
		} {
			w := newWorked(d, train.Config{Optimizer: optimizer})
			kit.RequireWithin(t, want[0], w.steps(t, 4), 2e-5)
			kit.RequireWithin(t, want[1], w.output(t), 2e-5)
		}
	})
}

func TestAFrozenNormUsesItsStoredStatistics(t *testing.T) {
	w := newWorked(kit.CPU(), train.Config{Optimizer: train.SGD{}, Frozen: func(name string) bool { return name != "0.bias" }})
	// The outputs are 0.1, 1.85 and −0.65, so the bias, whose gradient is −17/15·(0.5, −0.25), adds 0.1·17/15·5/16.
	assert.InDelta(t, (0.81+3.4225+7.0225)/3, w.steps(t, 1)[0], 1e-4)
	assert.InDelta(t, 0.1+17.0/480, w.output(t)[0], 1e-4)
}

func TestAStepThatIsNotFiniteChangesNothing(t *testing.T) {
	d := kit.CPU()
	w, untouched := newWorked(d, train.Config{}), newWorked(d, train.Config{})
	bad := train.MeanSquaredError{Target: kit.Dense(d, []float32{1, float32(math.NaN()), 2}, 3, 1)}
	require.ErrorIs(t, kit.Err(w.Step(t.Context(), bad, w.x)), train.ErrNotFinite)
	assert.Equal(t, untouched.steps(t, 2), w.steps(t, 2))
	assert.Equal(t, untouched.output(t), w.output(t))
}

func TestACheckpointOfVersion1GoesOnAsItsRunWould(t *testing.T) {
	w, path := newWorked(kit.CPU(), train.Config{Optimizer: train.AdamW{WeightDecay: 0.1}}), kit.Testdata("checkpoint_v1.safetensors")
	var extra string
	require.Equal(t, 2, kit.Must(train.Inspect(path, &extra)))
	assert.Equal(t, "two steps", extra)
	require.NoError(t, w.Restore(path))
	kit.RequireWithin(t, []float64{1.61098, 1.295108}, w.steps(t, 2), 2e-5)
	kit.RequireWithin(t, []float64{0.524707, 0.720046, 0.499711}, w.output(t), 2e-5)
}

func TestCheckpointsThatDoNotFit(t *testing.T) {
	w, path := newWorked(kit.CPU(), train.Config{}), filepath.Join(t.TempDir(), "checkpoint")
	require.NoError(t, newWorked(kit.CPU(), train.Config{Optimizer: train.SGD{}}).Save(path, nil))
	require.ErrorIs(t, w.Restore(path), tensor.ErrShape)
	require.ErrorIs(t, w.Restore(kit.Testdata("model_v1/weights.safetensors")), artifact.ErrCorrupt)
	kit.EditTensors(t, path, func(e map[string]*tensorfile.Entry) {
		e["training"].Data = []byte(strings.Replace(string(e["training"].Data), `"version":1`, `"version":3`, 1))
	})
	assert.ErrorContains(t, w.Restore(path), "newer")
}

func TestOneCycleRisesToItsPeakAndFallsToNothing(t *testing.T) {
	rate := train.OneCycle(1, 100)
	kit.RequireWithin(t, []float64{0.04, 0.52, 1, 0.5, 0, 0}, []float64{rate(0), rate(5), rate(10), rate(55), rate(100), rate(999)}, 1e-12)
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

// Teach a convolution to tell the cells that have a neighbour above from those that do not.
func Example() {
	d := must(tensor.Open("cpu"))
	b := nn.NewBuilder(d, 1)
	module := nn.Sequential{b.SubmanifoldConv(1, 4, kmap.Cube(3)), nn.Tanh{}, b.Linear(4, 2)}
	trainer := must(train.New(must(graph.Trace(module, graph.Input{Device: d, Channels: 1})), train.Config{Schedule: train.OneCycle(0.1, 50)}))

	x := must(lattice.New(must(tensor.New(d, []int32{0, 0, 0, 0, 0, 0, 0, 1, 0, 5, 5, 5}, 3, 4)), b.Filled(1, 3, 1)))
	for trainer.Steps() < 50 {
		must(trainer.Step(context.Background(), train.CrossEntropy{Labels: []int32{1, 0, 0}}, x))
	}
	y := must(must(must(trainer.Graph()).Compile()).Run(context.Background(), x))
	scores := must(tensor.Values[float32](y.Features()))
	fmt.Println(scores[1] > scores[0], scores[3] > scores[2], scores[5] > scores[4])
	// Output: true false false
}

func FuzzRestore(f *testing.F) {
	f.Add(kit.Must(os.ReadFile(kit.Testdata("checkpoint_v1.safetensors"))))
	path := filepath.Join(f.TempDir(), "checkpoint")
	f.Fuzz(func(t *testing.T, data []byte) {
		require.NoError(t, os.WriteFile(path, data, 0o600))
		w := newWorked(kit.Ref(), train.Config{Optimizer: train.AdamW{}})
		if before := w.output(t); w.Restore(path) != nil {
			assert.Equal(t, before, w.output(t))
		} else {
			assert.Equal(t, kit.Must(train.Inspect(path, nil)), w.Steps())
		}
	})
}

func TestASettledStepHasTheLossOfARun(t *testing.T) {
	t.Parallel()
	d, r := kit.CPU(), kit.Seeded(1)
	b, x := nn.NewBuilder(d, 1), r.Sparse(r.Cells(20, 1), 3).On(d)
	g := kit.Must(graph.Trace(nn.Sequential{b.Linear(3, 2), b.BatchNorm(2)}, graph.Input{Device: d, Channels: 3}))
	trainer := kit.Must(train.New(g, train.Config{Settled: func(step int) bool { return step >= 1 }}))
	loss := train.CrossEntropy{Labels: make([]int32, x.Len())}
	for step := range 3 {
		outputs := kit.Must(kit.Must(kit.Must(trainer.Graph()).Compile()).RunAll(t.Context(), x))
		ofRun, _, err := loss.Evaluate(outputs)
		require.NoError(t, err)
		assert.Equal(t, step >= 1, math.Abs(ofRun-kit.Must(trainer.Step(t.Context(), loss, x))) < 1e-5, step)
	}
}
