package activation

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestValuesAndSlopesAtTheEdges(t *testing.T) {
	inputs := []float64{math.Inf(-1), -1, math.Copysign(0, -1), 0, 1, math.Inf(1), math.NaN()}
	table := func(f func(float64) float64) string {
		var results []float64
		for _, x := range inputs {
			results = append(results, f(x))
		}
		return fmt.Sprint(results)
	}
	for f, want := range map[Func][2]string{
		{Kind: Sqrt}:                           {"[NaN NaN -0 0 1 +Inf NaN]", "[NaN NaN -Inf +Inf 0.5 0 NaN]"},
		{Kind: Log}:                            {"[NaN NaN -Inf -Inf 0 +Inf NaN]", "[-0 -1 -Inf +Inf 1 0 NaN]"},
		{Kind: Abs}:                            {"[+Inf 1 0 0 1 +Inf NaN]", "[-1 -1 0 0 1 1 0]"},
		{Kind: Reciprocal}:                     {"[-0 -1 -Inf +Inf 1 0 NaN]", "[-0 -1 -Inf -Inf -1 -0 NaN]"},
		{Kind: Clamp, Alpha: -1, Threshold: 0}: {"[-1 -1 -0 0 0 0 NaN]", "[0 1 1 1 0 0 0]"},
		{Kind: ELU, Alpha: 2}:                  {"[-2 -1.2642411176571153 -0 0 1 +Inf NaN]", "[0 0.7357588823428847 2 2 1 1 1]"},
		{Kind: Above}:                          {"[0 0 0 0 1 1 0]", "[0 0 0 0 0 0 0]"},
	} {
		assert.Equal(t, want, [2]string{table(f.At), table(f.Slope)}, f.String())
	}
}

func TestSlopesAreDerivatives(t *testing.T) {
	const step = 1e-6
	for kind := range Above + 1 {
		f := Func{Kind: kind, Alpha: 0.5, Threshold: 2}
		for _, x := range []float64{0.3, 1.2, 4.4} {
			assert.InDelta(t, (f.At(x+step)-f.At(x-step))/(2*step), f.Slope(x), 1e-6, "%v at %g", f, x)
		}
	}
}

func TestOnlyBoundsMayBeInfinite(t *testing.T) {
	inf := math.Inf(1)
	for f, allowed := range map[Func]bool{
		{Kind: Clamp, Alpha: -inf, Threshold: inf}: true,
		{Kind: Clamp, Alpha: 1, Threshold: 1}:      true,
		{Kind: Above, Alpha: inf}:                  true,
		{Kind: Clamp, Alpha: 2, Threshold: 1}:      false,
		{Kind: Clamp, Alpha: math.NaN()}:           false,
		{Kind: Clamp, Threshold: math.NaN()}:       false,
		{Kind: Above, Alpha: math.NaN()}:           false,
		{Kind: LeakyReLU, Alpha: inf}:              false,
		{Kind: Softplus}:                           false,
	} {
		assert.Equal(t, allowed, f.Check() == nil, "%#v", f)
	}
}

func TestFloat32MeetsARoundedBound(t *testing.T) {
	tenth := float64(float32(0.1))
	above := Func{Kind: Above, Alpha: 0.1}
	assert.NotZero(t, above.At(tenth))
	assert.Zero(t, above.InFloat32().At(tenth))
	assert.NotZero(t, Func{Kind: Clamp, Threshold: 0.1}.InFloat32().Slope(tenth))
}
