package fallback_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/activation"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/backend/cpu"
	"github.com/golattice/go-lattice/internal/backend/fallback"
	"github.com/golattice/go-lattice/internal/backend/ref"
	"github.com/golattice/go-lattice/internal/cuda/sim"
	"github.com/golattice/go-lattice/internal/hostmem"

	kit "github.com/golattice/go-lattice/internal/testkit"
)

func lacking(core backend.Core) []backend.Capability {
	b := fallback.Complete(core)
	var missing []backend.Capability
	for _, c := range []backend.Capability{
		backend.Hashing, backend.Voxelizing, backend.CellSets, backend.Pooling,
		backend.Arithmetic, backend.Norms, backend.Gradients, backend.Integers,
	} {
		if !b.Has(c) {
			missing = append(missing, c)
		}
	}
	return missing
}

func TestHasTellsWhatTheCoreLacks(t *testing.T) {
	assert.Empty(t, lacking(ref.New()))
	assert.Empty(t, lacking(cpu.New(backend.Config{})))
	assert.Equal(t, []backend.Capability{backend.Integers}, lacking(kit.Sim(t, sim.Config{}, backend.Config{})))
	assert.Len(t, lacking(kit.Core()), 8)
}

var errPlanted = errors.New("planted failure")

// hashing has one capability, whose kernels only say that they were called.
type hashing struct{ backend.Core }

func (hashing) Hash(_, _ backend.Matrix, _ [][3]int32) error { return errPlanted }
func (hashing) Query(_, _, _ backend.Matrix) error           { return errPlanted }

func TestACoreKeepsTheKernelsThatItHas(t *testing.T) {
	core := hashing{kit.Core()}
	b := fallback.Complete(core)
	assert.Equal(t, backend.Core(core), b.Core())
	assert.True(t, b.Has(backend.Hashing))
	assert.Len(t, lacking(core), 7)
	assert.ErrorIs(t, b.Hash(backend.Matrix{}, backend.Matrix{}, nil), errPlanted)
}

// watched hides a back end's capabilities, lists its buffers, and makes one call fail.
type watched struct {
	backend.Core
	buffers       []backend.Buffer
	calls, failAt int
}

func (w *watched) fails() bool {
	w.calls++
	return w.calls == w.failAt
}

func (w *watched) Alloc(bytes int) (backend.Buffer, error) {
	if w.fails() {
		return nil, errPlanted
	}
	buffer, err := w.Core.Alloc(bytes)
	w.buffers = append(w.buffers, buffer)
	return buffer, err
}

func (w *watched) Upload(dst backend.Matrix, src []byte) error {
	if w.fails() {
		return errPlanted
	}
	return w.Core.Upload(dst, src)
}

func (w *watched) Download(dst []byte, src backend.Matrix) error {
	if w.fails() {
		return errPlanted
	}
	return w.Core.Download(dst, src)
}

func (w *watched) Pointwise(dst, src backend.Matrix, e backend.Epilogue) error {
	if w.fails() {
		return errPlanted
	}
	return w.Core.Pointwise(dst, src, e)
}

func (w *watched) Index(coords backend.Matrix) (backend.Cells, error) {
	if w.fails() {
		return nil, errPlanted
	}
	return w.Core.Index(coords)
}

func upload[T any](b backend.Backend, dtype backend.DType, cols int, values []T) backend.Matrix {
	m := kit.Must(backend.NewMatrix(b, dtype, len(values)/cols, cols))
	return kit.Must(m, b.Upload(m, hostmem.As[byte](values)))
}

// everyKernel returns a call of each kernel that the host stands in for. Features are columns of a
// matrix whose other columns are never written, which the interpreter would refuse to download.
func everyKernel(t *testing.T, b backend.Backend) map[string]func() error {
	const rows, cols = 4, 3
	random := kit.Seeded(1)
	plain := upload(b, backend.Float32, cols, random.Floats(rows*cols))
	wide := kit.Must(backend.NewMatrix(b, backend.Float32, rows, 3*cols))
	x := wide.Columns(0, cols)
	dst := wide.Columns(cols, cols)
	require.NoError(t, b.Pointwise(x, plain, backend.Epilogue{}))

	cells := kit.Must(b.Index(upload(b, backend.Int32, 4, []int32{0, 3, 0, 0, 1, 1, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0})))
	m := kit.Must(b.Map(cells, cells, backend.Point()))
	groups := kit.Must(b.Batches(cells, rows))
	keys := upload(b, backend.Int64, 1, random.Keys(rows))
	zeros := upload(b, backend.Int32, 8, make([]int32, 8)).Column()
	points := backend.Points{XYZ: x, VoxelSize: [3]float32{1, 1, 1}}
	square := upload(b, backend.Float32, cols, make([]float32, cols*cols))
	e := backend.Epilogue{Scale: plain.Row(0), Shift: plain.Row(1), Residual: x}

	return map[string]func() error{
		"Hash":           func() error { return b.Hash(keys, cells.Coords(), make([][3]int32, 1)) },
		"Query":          func() error { return b.Query(keys, keys, keys) },
		"Interpolate":    func() error { return b.Interpolate(dst, x, points, zeros.Slice(0, rows), zeros, false) },
		"Equal":          func() error { return kit.Err(b.Equal(cells, cells)) },
		"Pool":           func() error { return b.Pool(dst, x, m, backend.Max, backend.Matrix{}) },
		"Reduce":         func() error { return b.Reduce(dst, x, groups, backend.Sum) },
		"Combine":        func() error { return b.Combine(dst, x, x, backend.Mul) },
		"Rearrange":      func() error { return b.Rearrange(square, x, []int{cols, cols}, []int{1, x.Stride}) },
		"NormRows":       func() error { return b.NormRows(dst, x, backend.LayerNorm, 1, e) },
		"NormGroups":     func() error { return b.NormGroups(dst, x, groups, cells.Coords(), 1, 1, e) },
		"Slope":          func() error { return b.Slope(plain, plain, plain, activation.Func{}) },
		"WeightGradient": func() error { return b.WeightGradient(t.Context(), square, x, x, m, 1) },
		"ColumnSums": func() error {
			_, _, err := b.ColumnSums(x, x)
			return err
		},
		"Bounds": func() error {
			_, _, err := b.Bounds(cells)
			return err
		},
		"Batches": func() error {
			g, err := b.Batches(cells, rows)
			if err == nil {
				g.Free()
			}
			return err
		},
		"Join": func() error {
			joined, err := b.Join(cells, cells, backend.Union)
			if err == nil {
				joined.Free()
			}
			return err
		},
		"Voxelize": func() error {
			v, err := b.Voxelize(points, x, backend.Mean)
			if err == nil {
				v.Cells.Free()
				v.Features.Free()
				v.Rows.Free()
			}
			return err
		},
	}
}

func TestEveryFailureOfTheCoreIsReportedAndLeaksNothing(t *testing.T) {
	core := &watched{Core: kit.Sim(t, sim.Config{}, backend.Config{})}
	b := fallback.Complete(core)
	for name, kernel := range everyKernel(t, b) {
		core.buffers = nil
		start := core.calls
		require.NoError(t, kernel(), name)
		calls := core.calls - start
		require.Positive(t, calls, name)
		for nth := range calls {
			core.failAt = core.calls + 1 + nth
			require.ErrorIs(t, kernel(), errPlanted, "%s, call %d", name, nth)
		}
		for _, buffer := range core.buffers {
			require.Zero(t, buffer.Len(), name)
		}
	}
	require.NoError(t, b.Close())
	require.Error(t, kit.Err(core.Alloc(1)), "the core is closed too")
}
