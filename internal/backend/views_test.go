package backend_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/activation"
	"github.com/golattice/go-lattice/internal/backend"

	kit "github.com/golattice/go-lattice/internal/testkit"
)

const viewRows, viewCols = 5, 11

// viewOperands are what the kernels below read. a and b are features.
type viewOperands struct{ a, b, order backend.Matrix }

type viewKernel func(r rig, dst backend.Matrix, in viewOperands) error

func combining(f backend.Binary) viewKernel {
	return func(r rig, dst backend.Matrix, in viewOperands) error { return r.Combine(dst, in.a, in.b, f) }
}

func reducing(reduction backend.Reduction) viewKernel {
	return func(r rig, dst backend.Matrix, in viewOperands) error {
		starts := []int32{0, 3, 3, 4, 4, 5}
		g := backend.Groups{
			Order:  upload(r, backend.Int32, 1, []int32{4, 0, 2, 1, 3}),
			Starts: upload(r, backend.Int32, 1, starts),
			Sizes:  backend.SizesOf(starts),
		}
		return r.Reduce(dst, in.a, g, reduction)
	}
}

var viewKernels = map[string]viewKernel{
	"copy": func(r rig, dst backend.Matrix, in viewOperands) error {
		return r.Pointwise(dst, in.a, backend.Epilogue{})
	},
	"residual": func(r rig, dst backend.Matrix, in viewOperands) error {
		return r.Pointwise(dst, in.a, backend.Epilogue{Residual: in.b, Activation: activation.Func{Kind: activation.Abs}})
	},
	"gather": func(r rig, dst backend.Matrix, in viewOperands) error { return r.Gather(dst, in.a, in.order, 3) },
	"add":    combining(backend.Add),
	"div":    combining(backend.Div),
	"mean":   reducing(backend.Mean),
	"max":    reducing(backend.Max),
}

// inWider returns a copy of m as some columns of a wider matrix of sevens, and that matrix.
func (r rig) inWider(m backend.Matrix) (view, wide backend.Matrix) {
	cols := m.Cols + 3
	wide = r.floats(m.DType, cols, slices.Repeat([]float32{7}, m.Rows*cols))
	view = wide.Columns(1, m.Cols)
	require.NoError(r.t, r.Pointwise(view, m, backend.Epilogue{}))
	return view, wide
}

// requireSameOnViews checks that a kernel gives the same on views as on plain matrices of their
// values, and leaves the columns beside its result alone.
func requireSameOnViews(r rig, plain, views viewOperands) {
	for name, kernel := range viewKernels {
		result := r.empty(plain.a.DType, viewRows, viewCols)
		require.NoError(r.t, kernel(r, result, plain))
		var want []float64
		for row := range slices.Chunk(r.values(result), viewCols) {
			want = slices.Concat(want, []float64{7}, row, []float64{7, 7})
		}

		dst, wide := r.inWider(r.floats(result.DType, viewCols, make([]float32, viewRows*viewCols)))
		require.NoError(r.t, kernel(r, dst, views))
		require.Equal(r.t, want, r.values(wide), "%s of %v", name, dst.DType)
	}
}

func TestKernelsTakeColumnsOfWiderMatrices(t *testing.T) {
	onEachBackend(t, func(_ *testing.T, r rig) {
		random := kit.Seeded(1)
		for _, dtype := range floatTypes {
			plain := viewOperands{
				a:     r.floats(dtype, viewCols, random.Floats(viewRows*viewCols)),
				b:     r.floats(dtype, viewCols, random.Floats(viewRows*viewCols)),
				order: upload(r, backend.Int32, 1, []int32{4, -1, 0, 0, 2}),
			}
			var views viewOperands
			views.a, _ = r.inWider(plain.a)
			views.b, _ = r.inWider(plain.b)
			views.order, _ = r.inWider(plain.order)
			requireSameOnViews(r, plain, views)
		}
	})
}

// repeated returns a matrix whose rows all hold the values, written out and with Stride 0.
func (r rig) repeated(dtype backend.DType, row []float32) (plain, view backend.Matrix) {
	view = r.floats(dtype, len(row), row)
	view.Rows = viewRows
	view.Stride = 0
	return r.floats(dtype, len(row), slices.Repeat(row, viewRows)), view
}

func TestKernelsTakeARepeatedRow(t *testing.T) {
	onEachBackend(t, func(t *testing.T, r rig) {
		random := kit.Seeded(1)
		for _, dtype := range floatTypes {
			var plain, views viewOperands
			plain.a, views.a = r.repeated(dtype, random.Floats(viewCols))
			plain.b, views.b = r.repeated(dtype, random.Floats(viewCols))
			plain.order, views.order = r.repeated(backend.Int32, []float32{3})
			requireSameOnViews(r, plain, views)
			require.Equal(t, r.values(r.cast(plain.a, backend.Float16)), r.values(r.cast(views.a, backend.Float16)))
		}
	})
}

func TestLongRowsAreCopiedWhole(t *testing.T) {
	const cols = 150_001
	r := rigOf(t, kit.Threads(3))
	values := kit.Seeded(1).Floats(2 * cols)
	src, _ := r.inWider(upload(r, backend.Float32, cols, values))
	dst := r.empty(backend.Float32, 3, cols)
	require.NoError(t, r.Gather(dst, src, upload(r, backend.Int32, 1, []int32{1, -1, 0}), 3))

	want := slices.Concat(values[cols:], slices.Repeat([]float32{3}, cols), values[:cols])
	require.True(t, slices.Equal(r.bytes(upload(r, backend.Float32, cols, want)), r.bytes(dst)))
}
