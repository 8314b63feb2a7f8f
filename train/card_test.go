package train_test

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/bev"
	"github.com/golattice/go-lattice/conv"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/cuda/sim"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/tensorfile"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/precision"
	"github.com/golattice/go-lattice/tensor"
	"github.com/golattice/go-lattice/train"
)

func card(t *testing.T) *tensor.Device { return kit.Card(t, backend.Config{}) }

// labelled is a cloud with four features and three classes, and every term that a cross-entropy can have.
type labelled struct {
	xyz, features *tensor.Tensor
	loss          train.CrossEntropy
}

func newLabelled(d *tensor.Device, points int) labelled {
	r := kit.Seeded(points)
	xyz := r.Floats(3 * points)
	xyz[0] = float32(math.NaN())
	loss := train.CrossEntropy{Ignore: []int32{4}, Weights: []float64{1, 0.5, 2}, Sets: [][]int32{{0, 2}}}
	for range points {
		loss.Labels, loss.Emphasis = append(loss.Labels, r.Int32N(6)-1), append(loss.Emphasis, float32(r.IntN(4)))
	}
	return labelled{kit.Dense(d, xyz, points, 3), kit.Dense(d, r.Floats(4*points), points, 4), loss}
}

func (l labelled) step(t *testing.T, trainer *train.Trainer) (float64, error) {
	x, points, err := lattice.Voxelize(l.xyz, l.features, lattice.Cubes(0.4))
	require.NoError(t, err)
	l.loss.RowsOnDevice = points.Rows()
	defer x.FreeCells()
	defer x.Free()
	defer points.Rows().Free()
	return trainer.Step(t.Context(), l.loss, x)
}

func (l labelled) steps(t *testing.T, trainer *train.Trainer, n int) (losses []float64) {
	for range n {
		losses = append(losses, kit.Must(l.step(t, trainer)))
	}
	return losses
}

func traced(d *tensor.Device, m any) *graph.Graph {
	return kit.Must(graph.Trace(m, graph.Input{Device: d, Channels: 4}))
}

// twoLevels uses one of its norms twice.
func twoLevels(d *tensor.Device) *graph.Graph {
	b, halve := nn.NewBuilder(d, 1), kmap.Cube(2).WithStride(2)
	shared := b.BatchNorm(6)
	return traced(d, nn.Sequential{
		b.SubmanifoldConv(4, 6, kmap.Geometry{Size: [3]int{1, 3, 3}}), b.BatchNorm(6), nn.ReLU{},
		b.StridedConv(6, 6, halve), shared, nn.Tanh{}, b.TransposedConv(6, 6, halve), shared, b.Linear(6, 3),
	})
}

func saved(t *testing.T, trainer *train.Trainer) (path string) {
	path = filepath.Join(t.TempDir(), "checkpoint")
	require.NoError(t, trainer.Save(path, nil))
	return path
}

func savedBytes(t *testing.T, trainer *train.Trainer) []byte {
	return kit.Must(os.ReadFile(saved(t, trainer)))
}

// memoryOf returns the weights, the running statistics and the moments.
func memoryOf(t *testing.T, trainer *train.Trainer) map[string][]float32 {
	all := map[string][]float32{}
	kit.EditTensors(t, saved(t, trainer), func(entries map[string]*tensorfile.Entry) {
		for name, e := range entries {
			if e.DType == tensorfile.F32 {
				all[name] = append(all[name], hostmem.As[float32](e.Data)...)
			}
		}
	})
	return all
}

func TestAWarmStepBringsBackOnlyItsLossAndCounts(t *testing.T) {
	t.Parallel()
	type test struct {
		network func(*tensor.Device, *nn.Builder) *graph.Graph
		config  train.Config
		points  int
		slow    bool
	}
	uNet := func(channels ...int) func(*tensor.Device, *nn.Builder) *graph.Graph {
		return func(d *tensor.Device, b *nn.Builder) *graph.Graph {
			return traced(d, b.SegmentationUNet(4, 3, channels...))
		}
	}
	for name, c := range map[string]test{
		"U-Net":      {network: uNet(4, 4, 4), points: 12},
		"more of it": {network: uNet(16, 24, 32, 32, 32, 32, 32), points: 2000, slow: true},
		"fine-tuning": {
			network: func(d *tensor.Device, b *nn.Builder) *graph.Graph { return traced(d, b.SlicedUNet(4, 3, 2, 4, 4, 4)) },
			config:  train.Config{Settled: func(int) bool { return true }, Optimizer: train.SGD{}, Precision: tensor.BFloat16}, points: 12,
		},
		"ResUNet42": {network: func(d *tensor.Device, _ *nn.Builder) *graph.Graph {
			return kit.Must(model.DefineResUNet42(d, 0.25, model.WithFeatures("x,y,z,one"))).Graph
		}, points: 12, slow: true},
	} {
		t.Run(name, func(t *testing.T) {
			if c.slow {
				kit.Slow(t)
			} else {
				t.Parallel()
			}
			d := kit.Wrap(kit.Sim(t, sim.Config{}, backend.Config{}))
			g, batch := c.network(d, nn.NewBuilder(d, 1)), newLabelled(d, c.points)
			c.config.ClipNorm, batch.loss.Weights = 1, nil
			trainer := kit.Must(train.New(g, c.config))
			batch.steps(t, trainer, 2)
			calls := kit.Must(d.CountCalls(func() error { return kit.Err(batch.step(t, trainer)) }))
			t.Logf("%+v", calls)
			assert.LessOrEqual(t, calls.Waits, int64(4), "the voxels, the levels, the loss and the gradient's norm")
			assert.Less(t, calls.BytesDown, int64(400))
			tensors := len((*ir.Handle)(g).Graph().WeightNames)
			assert.Less(t, calls.BytesUp, int64(8*c.points+100*tensors+2000), "labels and tables, but no weights")
		})
	}
}

func TestACardLearnsWhatTheReferenceDoes(t *testing.T) {
	t.Parallel()
	for _, c := range []train.Config{
		{Optimizer: train.AdamW{WeightDecay: 0.1, Eps: 1e-3}, ClipNorm: 0.25, Settled: func(step int) bool { return step >= 2 }},
		{Optimizer: train.SGD{Momentum: 0.9, WeightDecay: 0.1}, Frozen: func(name string) bool { return strings.HasPrefix(name, "1.") }},
	} {
		c.Schedule = train.Cosine(0.1, 5)
		run := func(d *tensor.Device) ([]float64, map[string][]float32) {
			trainer := kit.Must(train.New(twoLevels(d), c))
			return newLabelled(d, 300).steps(t, trainer, 4), memoryOf(t, trainer)
		}
		wantLosses, want := run(kit.Ref())
		losses, got := run(card(t))
		kit.RequireWithin(t, wantLosses, losses, 1e-5)
		require.Len(t, got, len(want))
		for name := range want {
			kit.RequireWithin(t, want[name], got[name], 1e-5, name)
		}
	}
}

func TestACardKeepsTheDigitsOfFloat64(t *testing.T) {
	t.Parallel()
	run := func(d *tensor.Device) []float64 {
		b, r := nn.NewBuilder(d, 1), kit.Seeded(1)
		m := kit.Must(precision.Convert(nn.Sequential{b.BatchNorm(4), nn.ReLU{}, b.Linear(4, 2)}, tensor.Float64))
		g, x := kit.Must(graph.Trace(m, graph.Input{Device: d, Channels: 4, DType: tensor.Float64})), r.Sparse(r.Cells(5, 1), 4).On(d)
		result := kit.Must(train.Differentiate(t.Context(), g, train.CrossEntropy{Labels: []int32{0, 1, 1, 0, 1}}, kit.Cast(x, tensor.Float64)))
		return append(kit.Must(tensor.Values[float64](result.Inputs[0])), result.Loss)
	}
	kit.RequireWithin(t, run(kit.Ref()), run(card(t)), 1e-13)
}

func TestAWeightOfSeveralBlocksIsClippedAndUpdatedWhole(t *testing.T) {
	t.Parallel()
	run := func(d *tensor.Device) map[string][]float32 {
		b, r := nn.NewBuilder(d, 1), kit.Seeded(1)
		g := traced(d, nn.Sequential{b.Linear(4, 70), b.Linear(70, 130), b.Linear(130, 2)})
		trainer := kit.Must(train.New(g, train.Config{Optimizer: train.SGD{}, ClipNorm: 0.01, Schedule: func(int) float64 { return 100 }}))
		kit.Must(trainer.Step(t.Context(), train.MeanSquaredError{Target: kit.Dense(d, r.Floats(6), 3, 2)}, r.Sparse(r.Cells(3, 1), 4).On(d)))
		return memoryOf(t, trainer)
	}
	got := run(card(t))
	for name, want := range run(kit.Ref()) {
		kit.RequireClose(t, want, got[name], 1e-5)
	}
}

func TestTheLossesOnACardAreThoseOfTheHost(t *testing.T) {
	t.Parallel()
	const rows, labels = 300, 1500
	r := kit.Seeded(1)
	scores, target, of := r.Floats(3*rows), r.Floats(3*rows), make([]int32, labels)
	scores[0], scores[2] = -900, -901 // so that the probability of a set underflows
	for i := range of {
		of[i] = r.Int32N(rows+1) - 1
	}
	entropy := func(change func(*train.CrossEntropy, *tensor.Device)) func(*tensor.Device) train.Loss {
		return func(d *tensor.Device) train.Loss {
			l := newLabelled(d, labels).loss
			l.Labels[0], l.Emphasis[0], of[0] = 3, 1, 0
			l.Rows = of
			change(&l, d)
			return l
		}
	}
	onDevice := func(l *train.CrossEntropy, d *tensor.Device) { l.Rows, l.RowsOnDevice = nil, kit.Dense(d, l.Rows) }
	for name, c := range map[string]struct {
		loss func(*tensor.Device) train.Loss
		err  error
	}{
		"rows on the host":   {loss: entropy(func(*train.CrossEntropy, *tensor.Device) {})},
		"rows on the device": {loss: entropy(onDevice)},
		"no rows": {loss: entropy(func(l *train.CrossEntropy, _ *tensor.Device) {
			l.Rows, l.Labels, l.Emphasis = nil, l.Labels[:rows], nil
		})},
		"nothing counts": {loss: entropy(func(l *train.CrossEntropy, _ *tensor.Device) { clear(l.Emphasis) })},
		"squares": {loss: func(d *tensor.Device) train.Loss {
			return train.MeanSquaredError{Target: kit.Dense(d, target, rows, 3)}
		}},

		"a label too great": {entropy(func(l *train.CrossEntropy, _ *tensor.Device) { l.Labels[0] = 5 }), tensor.ErrRange},
		"a row too great":   {entropy(func(l *train.CrossEntropy, d *tensor.Device) { of[0] = rows; onDevice(l, d) }), tensor.ErrRange},
		"too few rows":      {entropy(func(l *train.CrossEntropy, d *tensor.Device) { l.Rows = of[1:]; onDevice(l, d) }), tensor.ErrShape},
		"both kinds of row": {entropy(func(l *train.CrossEntropy, d *tensor.Device) { l.RowsOnDevice = kit.Dense(d, of) }), tensor.ErrArgument},
	} {
		var losses [2]float64
		var gradients [2][]*tensor.Tensor
		for i, d := range []*tensor.Device{kit.CPU(), card(t)} {
			loss, y := c.loss(d), kit.Dense(d, scores, rows, 3)
			calls, err := d.CountCalls(func() (err error) {
				losses[i], gradients[i], err = loss.Evaluate([]graph.Value{y})
				return err
			})
			require.ErrorIs(t, err, c.err, name)
			if calls != nil && err == nil {
				assert.LessOrEqual(t, calls.BytesDown, int64(16), name)
			}
		}
		if c.err == nil {
			assert.InDelta(t, losses[0], losses[1], 1e-6*losses[0], name)
			kit.RequireWithin(t, floats(gradients[0][0]), floats(gradients[1][0]), 1e-8, name)
		}
	}
}

func TestAStepOnACardThatIsNotFiniteChangesNothing(t *testing.T) {
	t.Parallel()
	d := card(t)
	w := newWorked(d, train.Config{})
	w.steps(t, 1)
	before := savedBytes(t, w.Trainer)
	bad := train.MeanSquaredError{Target: kit.Dense(d, []float32{1, float32(math.NaN()), 2}, 3, 1)}
	require.ErrorIs(t, kit.Err(w.Step(t.Context(), bad, w.x)), train.ErrNotFinite)
	// The loss and the gradients of these are finite, but not their variance.
	huge := kit.Must(w.x.WithFeatures(kit.Dense(d, []float32{1e30, 2, -1e30, -1, 0, 4}, 3, 2)))
	require.ErrorIs(t, kit.Err(w.Step(t.Context(), w.loss, huge)), train.ErrNotFinite)
	assert.Equal(t, before, savedBytes(t, w.Trainer))

	untouched := newWorked(d, train.Config{})
	assert.Equal(t, untouched.steps(t, 3)[1:], w.steps(t, 2))
	assert.Equal(t, savedBytes(t, untouched.Trainer), savedBytes(t, w.Trainer))
}

func TestGradientsThroughListsOfRowsStayOnTheCard(t *testing.T) {
	t.Parallel()
	const rows, points = 150, 120
	r := kit.Seeded(1)
	host, positions := r.Sparse(r.Cells(rows, 1), 4), make([]float32, 3*points)
	for i, v := range host.Features {
		host.Features[i] = float32(math.Round(2 * float64(v))) // so that maxima tie
	}
	for i, v := range r.Floats(len(positions)) {
		positions[i] = float32(host.Cells[i/3%40][1+i%3]) + 0.5 + v
	}
	type sparse = *lattice.Tensor
	xyz := func(x sparse) *tensor.Tensor { return kit.Dense(x.Device(), positions, points, 3) }
	features := func(x sparse, err error) (*tensor.Tensor, error) { return x.Features(), err }
	sampled := func(sample func(sparse, *tensor.Tensor, lattice.Grid) (*tensor.Tensor, error)) func(sparse) (*tensor.Tensor, error) {
		return func(x sparse) (*tensor.Tensor, error) { return sample(x, xyz(x), lattice.Cubes(1)) }
	}
	for name, module := range map[string]func(sparse) (*tensor.Tensor, error){
		"max pool":    func(x sparse) (*tensor.Tensor, error) { return features(conv.MaxPool(x, kmap.Cube(3).WithStride(2))) },
		"global max":  conv.GlobalMaxPool,
		"global mean": conv.GlobalMeanPool,
		"from above":  func(x sparse) (*tensor.Tensor, error) { return features(bev.Reduce(x, bev.Z)) },
		"own cell":    sampled(lattice.Devoxelize),
		"nearest":     sampled(lattice.DevoxelizeNearest),
		"trilinear":   sampled(lattice.DevoxelizeLinear),
		"gather and scatter": func(x sparse) (*tensor.Tensor, error) {
			found := kit.Must(lattice.Locate(x, xyz(x), lattice.Cubes(1)))
			return features(found.Scatter(kit.Must(found.Gather(x))))
		},
	} {
		var gradients [2][]float32
		for i, d := range []*tensor.Device{kit.Ref(), card(t)} {
			queue, before := (*op.Device)(d).Queue(), int64(0)
			result := kit.Must(train.Differentiate(t.Context(), traced(d, module), lossFunc(func(y []graph.Value) (float64, []*tensor.Tensor, error) {
				if queue != nil {
					before = queue.Calls().BytesDown
				}
				shape := y[0].(*tensor.Tensor).Shape()
				return 0, []*tensor.Tensor{kit.Dense(d, kit.Seeded(2).Floats(shape[0]*shape[1]), shape...)}, nil
			}), host.On(d)))
			if queue != nil {
				assert.Less(t, queue.Calls().BytesDown-before, int64(200), name)
			}
			gradients[i] = floats(result.Inputs[0])
		}
		require.Positive(t, slices.Max(gradients[0]), name)
		kit.RequireWithin(t, gradients[0], gradients[1], 1e-5, name)
	}
}
