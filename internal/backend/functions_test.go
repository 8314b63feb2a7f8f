package backend_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/activation"
	"github.com/golattice/go-lattice/internal/backend"

	kit "github.com/golattice/go-lattice/internal/testkit"
)

var (
	inf   = math.Inf(1)
	edges = []float32{
		0, float32(math.Copysign(0, -1)), float32(inf), float32(-inf), float32(math.NaN()),
		0.1, -0.1, 1, -1, 1.0000001, 0.99999994, 2.5, -2.5, 7, 1e-40, -1e-40, 1e-10, 3e38, -3e38,
	}
	functions = []activation.Func{
		{Kind: activation.Sqrt},
		{Kind: activation.Log},
		{Kind: activation.Abs},
		{Kind: activation.Reciprocal},
		{Kind: activation.ELU, Alpha: 1.5},
		{Kind: activation.Clamp, Alpha: -0.1, Threshold: 0.1},
		{Kind: activation.Clamp, Alpha: 0, Threshold: inf},
		{Kind: activation.Clamp, Alpha: -inf, Threshold: 2.5},
		{Kind: activation.Clamp, Alpha: 1, Threshold: 1},
		{Kind: activation.Above},
		{Kind: activation.Above, Alpha: 0.1},
		{Kind: activation.Above, Alpha: -inf},
		{Kind: activation.Above, Alpha: inf},
	}
)

// requireMaps checks that got is f of each input, as its dtype holds it, to the sign of a zero.
func requireMaps(r rig, got backend.Matrix, inputs []float64, f func(float64) float64, name any) {
	for i, value := range r.values(got) {
		want := f(inputs[i])
		tolerance := 1e-14
		if got.DType == backend.Float32 {
			want = float64(float32(want))
			tolerance = 4e-7
		}
		switch {
		case math.IsNaN(want):
			require.True(r.t, math.IsNaN(value), "%#v of %g is %g", name, inputs[i], value)
		case want == 0 || math.IsInf(want, 0):
			require.Equal(r.t, math.Float64bits(want), math.Float64bits(value), "%#v of %g", name, inputs[i])
		default:
			require.InEpsilon(r.t, want, value, tolerance, "%#v of %g", name, inputs[i])
		}
	}
}

func TestActivationsAndSlopesAtTheEdges(t *testing.T) {
	onEachBackend(t, func(t *testing.T, r rig) {
		for _, dtype := range []backend.DType{backend.Float32, backend.Float64} {
			x := r.floats(dtype, len(edges), edges)
			ones := r.floats(dtype, len(edges), slices.Repeat([]float32{1}, len(edges)))
			dst := r.empty(dtype, 1, len(edges))
			for _, f := range functions {
				definition := f
				if dtype == backend.Float32 {
					definition = f.InFloat32()
				}
				require.NoError(t, r.Pointwise(dst, x, backend.Epilogue{Activation: f}))
				requireMaps(r, dst, r.values(x), definition.At, f)
				require.NoError(t, r.Slope(dst, ones, x, f))
				requireMaps(r, dst, r.values(x), definition.Slope, f)
			}
		}
	})
}

func TestActivationsAfterAConvolution(t *testing.T) {
	onEachBackend(t, func(t *testing.T, r rig) {
		x := r.floats(backend.Float32, 1, slices.Delete(slices.Clone(edges), 1, 2)) // a sum loses the sign of −0
		one := kit.Must(r.Pack(r.floats(backend.Float32, 1, []float32{1}), 1, 1))
		dst := r.empty(backend.Float32, x.Rows, 1)
		for _, f := range functions {
			require.NoError(t, r.Conv(t.Context(), dst, x, one, nil, backend.Epilogue{Activation: f}))
			requireMaps(r, dst, r.values(x), f.InFloat32().At, f)
		}
	})
}

func TestActivationsAfterAConvolutionOfCodes(t *testing.T) {
	onEachBackend(t, func(t *testing.T, r rig) {
		integer, ok := r.Core().(backend.Integer)
		if !ok {
			t.Skip("no int8 kernels")
		}
		const zero, step = 100, float32(0.1)
		codes := []uint8{0, 99, 100, 101, 110, 255}
		var inputs []float64
		for _, code := range codes {
			inputs = append(inputs, float64((float32(code)-zero)*step))
		}
		x := upload(r, backend.Uint8, 1, codes)
		one := kit.Must(integer.PackCodes([]int8{1}, 1, []uint8{zero}))
		dst := r.empty(backend.Float32, x.Rows, 1)
		for _, f := range functions {
			e := backend.CodeEpilogue{Scale: []float32{step}, Shift: []float32{0}, Activation: f}
			require.NoError(t, integer.ConvCodes(t.Context(), dst, x, one, nil, e))
			requireMaps(r, dst, inputs, f.InFloat32().At, f)
		}
	})
}

func TestDivisionIsCorrectlyRounded(t *testing.T) {
	var left, right []float32
	for _, l := range edges {
		left = append(left, slices.Repeat([]float32{l}, len(edges))...)
		right = append(right, edges...)
	}
	onEachBackend(t, func(t *testing.T, r rig) {
		for _, dtype := range floatTypes {
			a := r.floats(dtype, len(edges), left)
			b := r.floats(dtype, len(edges), right)
			quotients := r.values(a)
			for i, divisor := range r.values(b) {
				quotients[i] /= divisor
			}
			want := r.values(r.cast(upload(r, backend.Float64, len(edges), quotients), dtype))

			require.NoError(t, r.Combine(a, a, b, backend.Div))
			for i, got := range r.values(a) {
				same := math.Float64bits(got) == math.Float64bits(want[i]) || math.IsNaN(got) && math.IsNaN(want[i])
				assert.True(t, same, "%v: %g/%g is %g, not %g", dtype, left[i], right[i], got, want[i])
			}
		}
	})
}
