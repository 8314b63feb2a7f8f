package cuda_test

import (
	"errors"
	"math"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/conv"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/backend/cuda"
	"github.com/golattice/go-lattice/internal/cuda/sim"
	"github.com/golattice/go-lattice/internal/op"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/tensor"
)

// The counts do not depend on the points, but for the layers that are split, and with few points all of those are.
func TestAWarmFrameOfResUNet42MakesFewCalls(t *testing.T) {
	t.Parallel()
	width := 0.25
	if kit.RunsSlow() {
		width = 1
	}
	d := kit.Card(t, backend.Config{})
	const points = 20
	m := kit.Must(model.ResUNet42(d, width, model.WithPrecision(tensor.Float16), model.WithFeatures("x,y,z,one")))
	var r *model.TiledResult
	frame := func() (err error) {
		r, err = m.PredictTiled(t.Context(), line(points).Chunks(), model.TileOptions{})
		return err
	}
	require.NoError(t, frame()) // this fills the pool of memory
	calls := kit.Must(d.CountCalls(frame))
	t.Logf("%+v", calls)
	assert.LessOrEqual(t, calls.Launches, int64(140))
	assert.LessOrEqual(t, calls.Waits, int64(3))
	assert.Less(t, calls.BytesDown, int64(2*points*r.Channels+400), "float16 is widened on the host")
	assert.Positive(t, r.FLOP)
}

func TestClassifyingBringsBackOneByteForEachPoint(t *testing.T) {
	t.Parallel()
	card := kit.Card(t, backend.Config{})
	c := line(600)
	c.Points[7][0] = math.NaN()
	compile := func(d *tensor.Device, opts ...model.Option) *model.Model {
		b := nn.NewBuilder(d, 1)
		net := nn.Sequential{b.SubmanifoldConv(2, 5, kmap.Cube(3)), nn.Tanh{}, b.Linear(5, 6)}
		return kit.Must(model.New(d, net, append(opts, model.WithFeatures("x,offset_x"))...))
	}
	want := kit.Must(compile(card).Predict(t.Context(), c))
	var got *model.Result
	m := compile(card, model.WithClassesOnly())
	kit.Must(m.Predict(t.Context(), c)) // a card is checked first
	calls := kit.Must(card.CountCalls(func() (err error) {
		got, err = m.Predict(t.Context(), c)
		return err
	}))
	assert.Less(t, calls.BytesDown, int64(len(c.Points)+200))
	sure := kit.Must(compile(card, model.WithClassesOnly(), model.WithConfidence()).Predict(t.Context(), c))
	onHost := kit.Must(compile(kit.CPU(), model.WithClassesOnly(), model.WithConfidence()).Predict(t.Context(), c))
	seen := map[int]bool{}
	for i := range c.Points {
		seen[want.Class(i)] = true
		require.Equal(t, [3]int{want.Class(i), want.Class(i), want.Class(i)}, [3]int{got.Class(i), sure.Class(i), onHost.Class(i)})
		require.InDelta(t, want.Confidence(i), sure.Confidence(i), 1e-5)
		require.InDelta(t, want.Confidence(i), onHost.Confidence(i), 1e-5)
	}
	assert.True(t, seen[-1] && len(seen) > 2, "%v", seen)
}

func convolved(d *tensor.Device, dtype tensor.DType, cin, cout int) []float32 {
	r := kit.Seeded(3)
	x := kit.Must(lattice.New(kit.Coords(d, r.Cells(30, 1)), kit.Must(kit.Dense(d, r.Floats(30*cin), 30, cin).Cast(dtype))))
	w := kit.Must(kit.Dense(d, r.Floats(27*cin*cout), 27, cin, cout).Cast(dtype))
	return kit.Must(tensor.Values[float32](kit.Must(conv.Submanifold(x, w, kmap.Cube(3))).Features()))
}

func TestASplitLayerGivesTheSameBits(t *testing.T) {
	t.Parallel()
	var results [2][]float32
	var launches [2]int64
	for i, multiprocessors := range []int{-1, 100} {
		_, b, d := open(t, sim.Config{Multiprocessors: multiprocessors})
		results[i], launches[i] = convolved(d, tensor.Float16, 128, 100), b.Calls().Launches
	}
	assert.Equal(t, launches[0]+1, launches[1])
	assert.Equal(t, results[0], results[1])
	assert.InDeltaSlice(t, convolved(kit.CPU(), tensor.Float16, 128, 100), results[0], 0.05)
}

func TestARealCardGivesTheSameBitsWithAndWithoutASplit(t *testing.T) {
	if !kit.HasCard(t) {
		t.Skip("no card")
	}
	const few, many, channels = 500, 100_000, 128
	d, r := kit.Card(t, backend.Config{}), kit.Seeded(4)
	features, weights := r.Floats(many*channels), kit.Dense(d, r.Floats(27*channels*channels), 27, channels, channels)
	firstRows := func(rows int) []float32 {
		cells := make([]kit.Cell, rows)
		for i := range cells {
			cells[i] = kit.Cell{int32(i / few), int32(i % few / 20), int32(i % 20)}
		}
		x := kit.Must(lattice.New(kit.Coords(d, cells), kit.Dense(d, features[:rows*channels], rows, channels)))
		return kit.Must(tensor.Values[float32](kit.Must(conv.Submanifold(x, weights, kmap.Cube(3))).Features()))[:few*channels]
	}
	assert.Equal(t, firstRows(few), firstRows(many))
}

func TestTF32RoundsTheFactorsFromSM80(t *testing.T) {
	t.Parallel()
	want := convolved(kit.CPU(), tensor.Float32, 20, 40)
	for capability, within := range map[int][2]float64{75: {0, 1e-5}, 80: {1e-4, 1e-2}} {
		b := kit.Must(cuda.New(cuda.SimName, sim.New(sim.Config{Capability: capability}), backend.Config{TF32: true}))
		worst := 0.0
		for i, v := range convolved(kit.Wrap(b), tensor.Float32, 20, 40) {
			worst = max(worst, float64(v-want[i]), float64(want[i]-v))
		}
		assert.True(t, worst >= within[0] && worst < within[1], "sm_%d: %g", capability, worst)
		require.NoError(t, b.Close())
	}
}

func TestLargeTransfersRunOnStreamsOfTheirOwnWithNoRace(t *testing.T) {
	t.Parallel()
	d := kit.Card(t, backend.Config{})
	var wg sync.WaitGroup
	for g := range 4 {
		wg.Go(func() {
			for round := range 12 {
				values := kit.Seeded(100*g + round).Floats(17_000 + 9_000*(round%3))
				x := kit.Dense(d, values)
				if round%2 == 0 {
					assert.Equal(t, values, kit.Must(tensor.Values[float32](x)))
				}
				x.Free()
			}
		})
	}
	wg.Wait()
}

func TestTheCardsPeaksAreMeasuredInEachPrecision(t *testing.T) {
	t.Parallel()
	for _, config := range []backend.Config{{}, {TF32: true}} {
		b := kit.Must(cuda.New(cuda.SimName, sim.New(sim.Config{Multiprocessors: 1, Memory: 1 << 24}), config))
		for _, dtype := range []backend.DType{backend.Float32, backend.Float16, backend.BFloat16} {
			limits := b.MeasureLimits(dtype)
			assert.Positive(t, limits.FloatOps)
			assert.Positive(t, limits.Bytes)
		}
		require.NoError(t, b.Close())
	}
}

func TestAWarmUploadDoesNotWait(t *testing.T) {
	t.Parallel()
	d := kit.Card(t, backend.Config{})
	large := make([]float32, 30_000)
	for range 8 { // as weights do, these leave many lanes
		kit.Dense(d, large).Free()
	}
	frame := func() error {
		x := kit.Dense(d, large)
		defer x.Free()
		return kit.Err(tensor.Values[float32](x))
	}
	require.NoError(t, frame())
	(*op.Device)(d).Backend().Core().(*cuda.Backend).Device.Drain()
	require.NoError(t, errors.Join(frame(), frame()))
	assert.EqualValues(t, 1, kit.Must(d.CountCalls(frame)).Waits)
}

func TestRepeatedWorkFindsAllOfItsSmallBuffersInThePool(t *testing.T) {
	t.Parallel()
	for seed := range 10 {
		card := kit.Sim(t, sim.Config{}, backend.Config{})
		work := func() {
			r, held := kit.Seeded(seed), make([]backend.Buffer, 40)
			for i := range held {
				held[i] = kit.Must(card.Alloc(1 + r.IntN(30_000)))
			}
			for range 200 {
				i := r.IntN(len(held))
				held[i].Free()
				held[i] = kit.Must(card.Alloc(1 + r.IntN(30_000)))
			}
			for _, buffer := range held {
				buffer.Free()
			}
		}
		work()
		before := card.Calls()
		work()
		assert.Equal(t, before, card.Calls())
	}
}
