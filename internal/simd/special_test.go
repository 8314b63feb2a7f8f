package simd

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/activation"
	"github.com/golattice/go-lattice/internal/hostmem"
)

// specials are the values on which instruction sets tend to differ.
var specials = hostmem.As[float32]([]uint32{
	0, 0x80000000, // zeros
	1, 0x80000001, 0x007FFFFF, // subnormal
	0x7F7FFFFF, 0xFF7FFFFF, // the largest
	0x7F800000, 0xFF800000, // infinite
	0x7FC00000, 0xFFC00000, 0x7F800001, // NaN, of which the last signals
	0x3F800000, 0xC0200000, // 1 and −2.5
	0x4F000000, 0xCF000000, 0x4EFFFFFF, 0xCEFFFFFF, // the ends of int32
})

func someSpecials(r *rand.Rand, n int) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = specials[r.IntN(len(specials))]
	}
	return values
}

// Results are compared as text, in which every NaN is the same and the zeros differ.
func TestRoutinesEqualTheirTwinsOnSpecialValues(t *testing.T) {
	eachISA(t, func(t *testing.T, k *Kernels, r *rand.Rand) {
		for trial := range 200 {
			n := 1 + trial%25
			a, b, points := someSpecials(r, n), someSpecials(r, n), someSpecials(r, 3*n)
			run := func(k *Kernels) map[string]string {
				results := map[string]string{}
				update := func(name string, routine func(dst []float32)) {
					dst := append(slices.Clone(a), guard)
					routine(dst[:n])
					results[name] = fmt.Sprint(dst)
				}
				update("Rescale", func(dst []float32) { k.Rescale(dst, b, 0, -0.5) })
				update("AddScaled", func(dst []float32) { k.AddScaled(dst, b, -1) })
				update("Gate", func(dst []float32) { k.Gate(dst, dst, b, -0.5) })
				results["Largest"] = fmt.Sprint(k.Largest(a) + 0) // either zero may win

				sums := slices.Repeat([]float64{guard}, Padded(n)+1)
				products := slices.Clone(sums)
				k.ColumnSums(sums, products, Rows{points, n}, Rows{b, 0}, 3, n)
				results["ColumnSums"] = fmt.Sprint(sums, products)

				cells := make([]Cell, n)
				bounds := k.Place(cells, Rows{points, 3}, [3]float32{}, [3]float32{1, 0.5, 3})
				results["Place"] = fmt.Sprint(cells, bounds)
				return results
			}
			require.Equal(t, run(portable()), run(k), "of %v and %v", a, b)
		}
	})
}

func TestExactActivationsKeepSpecialValues(t *testing.T) {
	exact := []activation.Kind{
		activation.LeakyReLU, activation.Round, activation.Sqrt, activation.Abs,
		activation.Reciprocal, activation.Clamp, activation.Above,
	}
	eachISA(t, func(t *testing.T, k *Kernels, _ *rand.Rand) {
		for _, kind := range exact {
			for _, alpha := range []float64{0, 0.5} {
				f := activation.Func{Kind: kind, Alpha: alpha, Threshold: 6}
				want, got := slices.Clone(specials), slices.Clone(specials)
				portable().Activate(want, f)
				k.Activate(got, f)
				require.Equal(t, fmt.Sprint(want), fmt.Sprint(got), "%v", f)
			}
		}
	})
}

func TestConvertersTakeAnyLength(t *testing.T) {
	eachISA(t, func(t *testing.T, k *Kernels, r *rand.Rand) {
		for n := range 25 {
			values := someSpecials(r, n)
			for i := 0; i < n; i += 2 {
				values[i] = float32(math.Exp(5 * r.NormFloat64()))
			}
			run := func(c Converter) string {
				narrow, wide := slices.Repeat([]uint16{guard}, n+lanes), slices.Repeat([]float32{guard}, n+lanes)
				c.Narrow(narrow[1:], values)
				c.Widen(wide[1:], narrow[1:][:n])
				return fmt.Sprint(narrow, wide)
			}
			require.Equal(t, run(portableF16), run(k.F16))
			require.Equal(t, run(portableBF16), run(k.BF16))
		}
	})
}
