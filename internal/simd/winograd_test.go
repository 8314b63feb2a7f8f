package simd

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWinogradTransformsEqualTheirTwins(t *testing.T) {
	eachISA(t, func(t *testing.T, k *Kernels, r *rand.Rand) {
		for _, cols := range []int{8, 16, 72} {
			src, _ := matrix(r, WinogradInputs, cols)
			got, gotWhole := matrix(r, WinogradInputs, cols)
			want, wantWhole := twin(got, gotWhole)
			k.Interpolate(got, src, cols)
			interpolateGo(want.Data, want.Stride, src.Data, src.Stride, cols)
			require.Equal(t, wantWhole, gotWhole)
			k.Evaluate(got, src, cols)
			evaluateGo(want.Data, want.Stride, src.Data, src.Stride, cols)
			require.Equal(t, wantWhole, gotWhole)
		}
	})
}

func TestWinogradTransformsMakeAConvolution(t *testing.T) {
	eachISA(t, func(t *testing.T, k *Kernels, r *rand.Rand) {
		const cols = 16
		src, _ := matrix(r, WinogradInputs, cols)
		atPoints, _ := matrix(r, WinogradInputs, cols)
		got, _ := matrix(r, WinogradOutputs, cols)
		g := [3]float64{r.NormFloat64(), r.NormFloat64(), r.NormFloat64()}
		k.Evaluate(atPoints, src, cols)
		for point, factor := range EvaluateFilter(g[0], g[1], g[2]) {
			k.Rescale(atPoints.Row(point, cols), atPoints.Row(point, cols), 0, float32(factor))
		}
		k.Interpolate(got, atPoints, cols)
		for i := range WinogradOutputs {
			for c, v := range got.Row(i, cols) {
				want := 0.0
				for tap, weight := range g {
					want += weight * float64(src.Row(i+tap, cols)[c])
				}
				require.InDelta(t, want, v, 2e-5)
			}
		}
	})
}
