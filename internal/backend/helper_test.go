package backend_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/tensor"

	kit "github.com/golattice/go-lattice/internal/testkit"
)

var floatTypes = []backend.DType{backend.Float32, backend.Float16, backend.BFloat16, backend.Float64}

// rig is a back end under test, with ways to get values in and out.
type rig struct {
	backend.Backend
	t *testing.T
}

func rigOf(t *testing.T, d *tensor.Device) rig { return rig{(*op.Device)(d).Backend(), t} }

func onEachBackend(t *testing.T, test func(*testing.T, rig)) {
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) { test(t, rigOf(t, d)) })
}

func (r rig) empty(dtype backend.DType, rows, cols int) backend.Matrix {
	return kit.Must(backend.NewMatrix(r, dtype, rows, cols))
}

func upload[T any](r rig, dtype backend.DType, cols int, values []T) backend.Matrix {
	m := r.empty(dtype, len(values)/cols, cols)
	require.NoError(r.t, r.Upload(m, hostmem.As[byte](values)))
	return m
}

func (r rig) cast(m backend.Matrix, dtype backend.DType) backend.Matrix {
	result := r.empty(dtype, m.Rows, m.Cols)
	require.NoError(r.t, r.Pointwise(result, m, backend.Epilogue{}))
	return result
}

// floats uploads values, rounded to dtype.
func (r rig) floats(dtype backend.DType, cols int, values []float32) backend.Matrix {
	return r.cast(upload(r, backend.Float32, cols, values), dtype)
}

func (r rig) bytes(m backend.Matrix) []byte {
	bytes := make([]byte, m.Bytes())
	require.NoError(r.t, r.Download(bytes, m))
	return bytes
}

func (r rig) values(m backend.Matrix) []float64 {
	return hostmem.As[float64](r.bytes(r.cast(m, backend.Float64)))
}
