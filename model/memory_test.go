package model_test

import (
	"errors"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/bench/simulate"
	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/backend"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/tensor"
)

var errNoMemory = errors.New("no memory")

// flaky is a back end on which one allocation can be made to fail.
type flaky struct {
	backend.Backend
	calls, failAt int
}

func (a *flaky) Alloc(bytes int) (backend.Buffer, error) {
	if a.calls++; a.calls == a.failAt {
		return nil, errNoMemory
	}
	return a.Backend.Alloc(bytes)
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func allocatedBy(work func()) int64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return int64(after.TotalAlloc - before.TotalAlloc)
}

func TestAFailedAllocationLeavesTheModelUsable(t *testing.T) {
	t.Parallel()
	b := &flaky{Backend: kit.CPUBackend()}
	m, c := small(kit.Wrap(b)), randomCloud(kit.Seeded(1), 60)
	want := kit.Must(m.Predict(t.Context(), c))
	for nth := 1; nth <= 3; nth++ { // the points, the arena, the output
		b.failAt = b.calls + nth
		require.ErrorIs(t, kit.Err(m.Predict(t.Context(), c)), errNoMemory)
		assert.Equal(t, want.Features, kit.Must(m.Predict(t.Context(), c)).Features)
	}
}

func TestMemoryAndGoroutinesStayFlatOverTenThousandFrames(t *testing.T) {
	const workers, framesEach = 8, 1250
	m, r := small(kit.CPU()), kit.Seeded(1)
	var clouds []*cloud.Cloud
	for n := 0; n < 9000; n += 1 + n/20 { // the largest take several threads
		clouds = append(clouds, randomCloud(r, n))
	}
	goroutines := runtime.NumGoroutine()
	soak := func(frames int) int64 {
		var group sync.WaitGroup
		for range workers {
			r := kit.Seeded(r.Int())
			group.Go(func() {
				var result model.Result
				for range frames {
					assert.NoError(t, m.PredictInto(t.Context(), &result, clouds[r.IntN(len(clouds))]))
				}
			})
		}
		group.Wait()
		return liveHeap()
	}
	// The pool holds what the frames that ran at one time needed, which chance can still raise a little.
	warm := soak(framesEach / 5)
	assert.Less(t, soak(framesEach), warm+warm/2)
	assert.Eventually(t, func() bool { return runtime.NumGoroutine() <= goroutines+1 }, time.Minute, time.Millisecond)
	runtime.KeepAlive(m)
}

func TestAFrameLeavesNothingBehind(t *testing.T) {
	m, r := small(kit.Threads(1)), kit.Seeded(1)
	var result model.Result
	after := func(frames int) int64 {
		for range frames {
			require.NoError(t, m.PredictInto(t.Context(), &result, randomCloud(r, r.IntN(60))))
		}
		return liveHeap()
	}
	warm := after(500)
	assert.Less(t, after(4000)-warm, int64(128<<10))
	runtime.KeepAlive(m)
}

func TestTheLimitHoldsAndTheEstimateIsNear(t *testing.T) {
	c := kit.Must(simulate.Survey(simulate.SurveyOptions{Width: 80, Length: 80}))
	a := kit.Must(model.DefineResUNet42(kit.CPU(), 0.125, model.WithVoxelSize(0.2)))
	m := kit.Must(model.Compile(a))
	taken := allocatedBy(func() { kit.Must(m.Predict(t.Context(), c)) })
	assert.InEpsilon(t, taken, m.EstimateMemory(len(c.Points)), 0.3)

	require.NoError(t, kit.Err(kit.Must(model.Compile(a, model.WithMaxMemory(taken+taken/5))).Predict(t.Context(), c)))
	for _, limit := range []int64{1, taken / 4, taken * 2 / 3} {
		m := kit.Must(model.ResUNet42(kit.CPU(), 0.125, model.WithVoxelSize(0.2), model.WithMaxMemory(limit)))
		// A profile is of one frame, so it cannot turn to tiles.
		assert.Less(t, allocatedBy(func() { require.ErrorIs(t, kit.Err(m.Profile(t.Context(), c)), tensor.ErrNoMemory) }), limit+limit/5+1<<16)
	}
}

func TestAWarmFrameReusesItsBuffers(t *testing.T) {
	m, c := kit.Must(model.ResUNet42(kit.Threads(1), 0.125)), kit.Must(cloud.ReadFile(kit.Testdata("clouds/street.bin")))
	var result model.Result
	allocated := func() int64 {
		return allocatedBy(func() { require.NoError(t, m.PredictInto(t.Context(), &result, c)) })
	}
	cold := allocated()
	assert.Less(t, min(allocated(), allocated(), allocated()), cold/20)
}

func TestHalfPrecisionHalvesWeightsAndActivations(t *testing.T) {
	c := randomCloud(kit.Seeded(1), 4000)
	build := func(dtype tensor.DType, inner int) *model.Model {
		d := kit.Threads(1)
		b := nn.NewBuilder(d, 1)
		net := nn.Sequential{b.Linear(4, 1024), b.Linear(1024, inner), b.Linear(inner, 1)}
		return kit.Must(model.New(d, net, model.WithPrecision(dtype), model.WithVoxelSize(0.01)))
	}
	held := func(dtype tensor.DType) (weights, frame float64) {
		for range 3 { // another test's pool may be let go meanwhile
			start, m := liveHeap(), build(dtype, 4096) // far more than the scratch, whose size follows the processor's cache
			weights = max(weights, float64(liveHeap()-start))
			runtime.KeepAlive(m)
		}
		m := build(dtype, 1024)
		return weights, float64(allocatedBy(func() { kit.Must(m.Predict(t.Context(), c)) }))
	}
	weights, frame := held(tensor.Float32)
	for _, dtype := range []tensor.DType{tensor.Float16, tensor.BFloat16} {
		halfWeights, halfFrame := held(dtype)
		assert.InDelta(t, 0.5, halfWeights/weights, 0.1)
		assert.InDelta(t, 0.5, halfFrame/frame, 0.1)
	}
}
