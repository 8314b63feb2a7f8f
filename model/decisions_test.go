package model_test

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/backend/cpu"
	"github.com/golattice/go-lattice/internal/cuda/sim"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/sysmem"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/tensor"
)

func TestPredictRunsAFrameOfAGigabyteWhole(t *testing.T) {
	t.Parallel()
	if sysmem.Limit() < 4e9 {
		t.Skip("too little memory is free")
	}
	d := kit.CPU()
	b := nn.NewBuilder(d, 1)
	m := kit.Must(model.New(d, nn.Sequential{b.Linear(1, 8000), nn.Tanh{}, b.Linear(8000, 2)}, model.WithFeatures("one")))
	c := &cloud.Cloud{Points: make([][3]float64, 1.2e9/m.EstimateMemory(1000)*1000)}
	for i := range c.Points { // in few voxels, so it takes far less
		c.Points[i] = [3]float64{float64(i % 10 * 100), float64(i / 10 % 10 * 100)}
	}
	require.Greater(t, m.EstimateMemory(len(c.Points)), int64(1e9))
	assert.Equal(t, 1, kit.Must(m.Predict(t.Context(), c)).Tiles)
}

func TestPredictTilesACloudThatDoesNotFit(t *testing.T) {
	t.Parallel()
	c := strip(kit.Seeded(1), 40_000, 40)
	want := kit.Must(small(kit.CPU()).Predict(t.Context(), c))
	got := kit.Must(small(kit.CPU(), model.WithMaxMemory(4<<20)).Predict(t.Context(), c))
	assert.True(t, slices.Equal(bits(want.Features), bits(got.Features)))
	assert.Equal(t, []int{1, want.Voxels, 1}, []int{want.Tiles, got.Voxels, got.Skipped})
	assert.Greater(t, got.Tiles, 2)

	global := kit.Must(model.New(kit.CPU(), &nn.InstanceNorm{}, model.WithMaxMemory(4<<20)))
	require.ErrorIs(t, kit.Err(global.Predict(t.Context(), c)), tensor.ErrNoMemory)
	require.ErrorIs(t, kit.Err(global.PredictTiled(t.Context(), c.Chunks(), model.TileOptions{})), model.ErrNotLocal)
	assert.Equal(t, 1, kit.Must(global.PredictTiled(t.Context(), street().Chunks(), model.TileOptions{})).Tiles)
}

// crowded is a back end that notes whether two frames were ever voxelizing at once.
type crowded struct {
	*cpu.Backend
	inside     atomic.Int32
	overlapped atomic.Bool
}

func (b *crowded) Voxelize(p backend.Points, features backend.Matrix, r backend.Reduction) (backend.Voxels, error) {
	defer b.inside.Add(-1)
	if b.inside.Add(1) > 1 {
		b.overlapped.Store(true)
	}
	for waited := 0; waited < 30 && !b.overlapped.Load(); waited++ {
		time.Sleep(time.Millisecond)
	}
	return b.Backend.Voxelize(p, features, r)
}

func TestConcurrentFramesShareTheLimit(t *testing.T) {
	c := strip(kit.Seeded(1), 5000, 10)
	one := small(kit.CPU()).EstimateMemory(len(c.Points))
	for limit, together := range map[int64]bool{one * 3 / 2: false, one * 8: true} {
		b := &crowded{Backend: cpu.New(backend.Config{})}
		m := small(kit.Wrap(b), model.WithMaxMemory(limit))
		var group sync.WaitGroup
		for range 4 {
			group.Go(func() { assert.Equal(t, 1, kit.Must(m.Predict(t.Context(), c)).Tiles) })
		}
		group.Wait()
		assert.Equal(t, together, b.overlapped.Load())
	}
}

func TestTheCPUTakesOverFromACardThatAutoChose(t *testing.T) {
	t.Parallel()
	c := strip(kit.Seeded(1), 100_000, 5)
	want := kit.Must(kit.Must(model.New(kit.CPU(), &nn.InstanceNorm{})).Predict(t.Context(), c))
	card := kit.Wrap(kit.Sim(t, sim.Config{Memory: 1 << 20}, backend.Config{}))
	require.ErrorIs(t, kit.Err(kit.Must(model.New(card, &nn.InstanceNorm{})).Predict(t.Context(), c)), tensor.ErrNoMemory)

	(*op.Device)(card).SetSpare((*op.Device)(kit.CPU()))
	var note string
	m := kit.Must(model.New(card, &nn.InstanceNorm{}, model.WithNotes(func(text string) { note = text })))
	assert.True(t, slices.Equal(bits(want.Features), bits(kit.Must(m.Predict(t.Context(), c)).Features)))
	assert.Contains(t, note, "using cpu")
	assert.Equal(t, "cpu", kit.Must(m.PredictTiled(t.Context(), c.Chunks(), model.TileOptions{})).Device.Name())
	assert.Equal(t, tensor.Int8, kit.Must(model.Load(card, kit.Testdata("model_v1_int8"), model.WithPrecision(tensor.Int8))).Precision())
}

func TestAReceiptTellsTF32FromFloat32(t *testing.T) {
	t.Parallel()
	receipt := func(d *tensor.Device) model.Receipt { return small(d).Receipt("cloud", "") }
	onCard := func(config backend.Config) *tensor.Device { return kit.Wrap(kit.Sim(t, sim.Config{}, config)) }
	assert.Equal(t, receipt(kit.CPU()), receipt(onCard(backend.Config{})))
	assert.NotEqual(t, receipt(kit.CPU()), receipt(onCard(backend.Config{TF32: true})))
}

func TestAReceiptMatchesOnlyTheSameWork(t *testing.T) {
	t.Parallel()
	out := filepath.Join(t.TempDir(), "out")
	require.NoError(t, os.WriteFile(out, []byte("result"), 0o600))
	receipt := func(seed uint64, opts ...model.Option) model.Receipt {
		return kit.Must(model.Compile(quantizable(seed), opts...)).Receipt("cloud", "flags")
	}
	assert.False(t, receipt(1).Matches(out))
	require.NoError(t, receipt(1).Attach(out))
	assert.True(t, receipt(1, model.WithMaxMemory(1<<30)).Matches(out))
	m := kit.Must(model.Compile(quantizable(1)))
	for i, other := range []model.Receipt{
		receipt(2), receipt(1, model.WithVoxelSize(1)), receipt(1, model.WithKeep()), receipt(1, model.WithPrecision(tensor.Float16)),
		m.Receipt("another", "flags"), m.Receipt("cloud", "others"), m.Receipt("", "flags"),
	} {
		assert.False(t, other.Matches(out), i)
	}
	require.NoError(t, os.WriteFile(out, []byte("edited"), 0o600))
	assert.False(t, receipt(1).Matches(out))
}
