package cuda_test

import (
	"errors"
	"maps"
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/backend/cuda"
	"github.com/golattice/go-lattice/internal/cuda/driver"
	"github.com/golattice/go-lattice/internal/cuda/ptx"
	"github.com/golattice/go-lattice/internal/cuda/sim"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/tensor"

	kit "github.com/golattice/go-lattice/internal/testkit"
)

var errPlanted = errors.New("planted failure")

// spy is the interpreter's driver, with a log of transfers, and one call that
// can be made to fail.
type spy struct {
	*sim.Driver
	uploads, downloads []int
	allocations        int
	calls, failAt      int
}

func open(t *testing.T, machine sim.Config) (*spy, *cuda.Backend, *tensor.Device) {
	s := &spy{Driver: sim.New(machine)}
	b := kit.Must(cuda.New(cuda.SimName, s, backend.Config{}))
	t.Cleanup(func() {
		require.NoError(t, b.Close())
		assert.Zero(t, s.InUse())
	})
	return s, b, kit.Wrap(b)
}

func (s *spy) call(do func() error) error {
	if s.calls++; s.calls == s.failAt {
		return errPlanted
	}
	return do()
}

func (s *spy) Alloc(bytes int) (p driver.Ptr, err error) {
	s.allocations++
	err = s.call(func() (err error) {
		p, err = s.Driver.Alloc(bytes)
		return err
	})
	return p, err
}

func (s *spy) Upload(dst driver.Ptr, src []byte, on driver.Stream) error {
	s.uploads = append(s.uploads, len(src))
	return s.call(func() error { return s.Driver.Upload(dst, src, on) })
}

func (s *spy) Download(dst []byte, src driver.Ptr, on driver.Stream) error {
	s.downloads = append(s.downloads, len(dst))
	return s.call(func() error { return s.Driver.Download(dst, src, on) })
}

func (s *spy) Fill(dst driver.Ptr, value byte, bytes int) error {
	return s.call(func() error { return s.Driver.Fill(dst, value, bytes) })
}

func (s *spy) Launch(f driver.Function, grid [2]int, threads int, args []uint64) error {
	return s.call(func() error { return s.Driver.Launch(f, grid, threads, args) })
}

func (s *spy) Wait(e driver.Event) error { return s.call(func() error { return s.Driver.Wait(e) }) }

func (s *spy) Sync() error { return s.call(s.Driver.Sync) }

func line(n int) *cloud.Cloud {
	c := &cloud.Cloud{}
	for i := range n {
		c.Points = append(c.Points, [3]float64{float64(i) * 0.03, 0, 0})
	}
	return c
}

func downAndUp(d *tensor.Device) *model.Model {
	b, halve := nn.NewBuilder(d, 1), kmap.Cube(2).WithStride(2)
	return kit.Must(model.New(d, nn.Sequential{b.StridedConv(1, 2, halve), b.TransposedConv(2, 1, halve)}, model.WithFeatures("x")))
}

// withoutCollector keeps the garbage collector from hiding a leak.
func withoutCollector(t *testing.T) {
	percent := debug.SetGCPercent(-1)
	t.Cleanup(func() { debug.SetGCPercent(percent) })
}

// everyKind has a layer of each kind that is meant to stay on the card.
func everyKind(d *tensor.Device, c int) nn.Sequential {
	b, halve := nn.NewBuilder(d, 1), kmap.Cube(2).WithStride(2)
	normalized := b.GenerativeConv(c, c, halve)
	normalized.Normalize = 1e-8
	return nn.Sequential{
		b.GroupedConv(c, c, c, kmap.Cube(3)), b.BatchNorm(c), nn.GELU{}, nn.MaxPool{Geometry: halve}, &nn.LayerNorm{}, normalized,
		&nn.InstanceNorm{}, nn.MeanPool{Geometry: halve}, nn.Upsample{Stride: halve.Stride},
		&nn.Parallel{Left: nn.Softmax{}, Right: b.StridedConv(c, c, kmap.Cube(2)), Join: lattice.Mul},
	}
}

func TestFeaturesAndCellsStayOnTheCard(t *testing.T) {
	s, _, d := open(t, sim.Config{})
	const channels = 4
	net, r := everyKind(d, channels), kit.Seeded(1)
	crossings := func(rows int) [2][]int {
		x := r.Sparse(r.Cells(rows, 2), channels).On(d)
		s.uploads, s.downloads = nil, nil
		kit.Must(nn.GlobalMeanPool{}.Forward(kit.Must(net.Forward(x))))
		return [2][]int{s.uploads, s.downloads}
	}
	crossings(10) // moves the weights
	// Only counts, bounds and constants cross: nothing that grows with the rows.
	assert.Equal(t, crossings(20), crossings(45))
}

func TestEveryFailedCallIsReportedAndLeaksNothing(t *testing.T) {
	s, b, d := open(t, sim.Config{})
	m, r := downAndUp(d), kit.Seeded(1)
	cells := r.Cells(5, 1)
	keys, coords, features := kit.Dense(d, r.Keys(5)), kit.Coords(d, cells), kit.Dense(d, r.Floats(5), 5, 1)
	table, other := kit.Dense(d, []int32{1, 0}, 2, 1), r.Sparse(r.Cells(5, 1), 1).On(d)
	plan := kit.Must(kit.Must(graph.Trace(everyKind(d, 1)[4:7].Forward, graph.Input{Device: d, Channels: 1, Stride: [3]int{2, 2, 2}})).Compile())
	freed := func(result *tensor.Tensor, err error) error {
		result.Free()
		return err
	}
	works := map[string]func() error{
		"frame":   func() error { return kit.Err(m.Predict(t.Context(), line(5))) },
		"query":   func() error { return freed(kmap.Query(keys, keys)) },
		"hash":    func() error { return freed(kmap.Hash(coords)) },
		"outputs": func() error { return freed(kmap.Outputs(coords, kmap.Cube(2))) },
		"invert":  func() error { return freed(kmap.Invert(table, 2)) },
		"layers": func() error {
			x, err := lattice.New(coords, features, lattice.WithStride(2, 2, 2))
			if err != nil {
				return err
			}
			defer x.FreeCells()
			y, err := plan.Run(t.Context(), x)
			y.Free()
			return err
		},
		"add": func() error {
			x, err := lattice.New(coords, features)
			if err != nil {
				return err
			}
			defer x.FreeCells()
			sum, err := lattice.Add(x, other)
			sum.Free()
			return err
		},
	}
	maps.Copy(works, placingWorks(b, d))
	withoutCollector(t)
	for name, work := range works {
		require.NoError(t, work())
		b.Device.Drain()
		before, start := s.InUse(), s.calls
		require.NoError(t, work())
		for nth := range s.calls - start {
			b.Device.Drain()
			s.failAt = s.calls + 1 + nth
			// A block that an earlier collection frees only now can save an allocation, and so the last calls.
			if err := work(); s.calls >= s.failAt || nth == 0 {
				require.ErrorIs(t, err, errPlanted, "%s, call %d", name, nth)
			} else {
				require.NoError(t, err)
				s.failAt = 0
			}
			b.Device.Drain()
			require.LessOrEqual(t, s.InUse(), before, "%s, call %d", name, nth)
		}
	}
	runtime.KeepAlive(works)
}

func TestDeviceMemoryStaysFlat(t *testing.T) {
	s, _, d := open(t, sim.Config{})
	withoutCollector(t)
	m, r := downAndUp(d), kit.Seeded(1)
	frames := func(n int) {
		for range n {
			kit.Must(m.Predict(t.Context(), line(r.IntN(150))))
		}
	}
	frames(60)
	warm := s.InUse()
	frames(140)
	assert.LessOrEqual(t, s.InUse(), warm+warm/4)

	same := func() { kit.Must(m.Predict(t.Context(), line(100))) }
	same()
	same()
	s.allocations = 0
	same()
	assert.Zero(t, s.allocations, "a warm frame takes all its memory from the pool")
}

func TestRunningOutOfMemory(t *testing.T) {
	const memory = 1 << 20
	_, _, d := open(t, sim.Config{Memory: memory})
	m := downAndUp(d)
	want := kit.Must(m.Predict(t.Context(), line(10)))

	tiled := kit.Must(m.Predict(t.Context(), line(memory/32)))
	assert.Greater(t, tiled.Tiles, 1, "a frame that is too large for the card is cut up")

	_, err := m.FLOP(t.Context(), line(memory/32))
	require.ErrorIs(t, err, tensor.ErrNoMemory)
	require.ErrorContains(t, err, "use larger voxels")
	assert.Equal(t, want.Features, kit.Must(m.Predict(t.Context(), line(10))).Features)

	withoutCollector(t)
	for range 6 { // these are never freed, but two never fit
		require.NoError(t, kit.Err(tensor.New(d, make([]float32, memory/7))))
	}
}

func TestACardThatCannotWorkIsRefusedWithTheReason(t *testing.T) {
	for says, machine := range map[string]sim.Config{
		"sm_61, and the kernels need sm_75":                               {Capability: 61},
		"CUDA 11.8, and the kernels need 12.2: install NVIDIA driver 535": {Version: 11080},
		"not enough memory": {Memory: 600},
	} {
		d := sim.New(machine)
		err := kit.Err(cuda.New(cuda.Name, d, backend.Config{}))
		require.ErrorIs(t, err, tensor.ErrUnavailable)
		require.ErrorContains(t, err, says)
		assert.Zero(t, d.InUse())
	}
}

func TestThePoolHidesNoFaultFromTheInterpreter(t *testing.T) {
	_, b, _ := open(t, sim.Config{})
	used := kit.Must(backend.NewMatrix(b, backend.Uint8, 8, 1))
	require.NoError(t, b.Upload(used, make([]byte, 8)))
	require.ErrorIs(t, b.Download(make([]byte, 9), used), ptx.OutOfBounds)
	used.Free()
	require.ErrorIs(t, b.Download(make([]byte, 8), kit.Must(backend.NewMatrix(b, backend.Uint8, 8, 1))), ptx.Unwritten)
}
