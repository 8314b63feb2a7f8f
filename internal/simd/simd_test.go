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

// guard surrounds and separates the rows that a routine may write.
const guard = 12345

// matrix has small whole numbers, so that sums are exact in any order, and
// starts at an odd alignment.
func matrix(r *rand.Rand, rows, cols int) (m Rows, whole []float32) {
	stride, margin := cols+r.IntN(3), 8+r.IntN(8)
	whole = slices.Repeat([]float32{guard}, margin+rows*stride+margin)
	m = Rows{whole[margin:], stride}
	for i := range rows {
		for c := range cols {
			m.Row(i, cols)[c] = float32(r.IntN(15) - 7)
		}
	}
	return m, whole
}

// twin returns a copy of a matrix and of its guards.
func twin(m Rows, whole []float32) (Rows, []float32) {
	clone := slices.Clone(whole)
	return Rows{clone[len(whole)-len(m.Data):], m.Stride}, clone
}

func eachISA(t *testing.T, test func(*testing.T, *Kernels, *rand.Rand)) {
	for _, k := range Available() {
		t.Run(k.ISA, func(t *testing.T) { test(t, k, rand.New(rand.NewPCG(1, 2))) })
	}
}

func TestFinishEqualsThePlainLoop(t *testing.T) {
	eachISA(t, func(t *testing.T, k *Kernels, r *rand.Rand) {
		for trial := range 160 {
			rows, cols, floor := r.IntN(5), 1+trial/4, []float32{0, float32(math.Inf(-1))}[trial%2]
			src, _ := matrix(r, rows, cols)
			vectors, _ := matrix(r, 2, cols)
			scale, shift := vectors.Row(0, cols), vectors.Row(1, cols)
			dst, got := matrix(r, rows, cols)
			plain, want := twin(dst, got)
			residual := []Rows{{}, dst}[trial/2%2]
			for i := range rows {
				for c, v := range src.Row(i, cols) {
					v = v*scale[c] + shift[c]
					if residual.Data != nil {
						v += residual.Row(i, cols)[c]
					}
					plain.Row(i, cols)[c] = max(v, floor)
				}
			}
			k.Finish(dst, src, residual, scale, shift, floor, rows)
			require.Equal(t, want, got, "%d rows of %d", rows, cols)
		}
	})
}

func TestFinishKeepsNaN(t *testing.T) {
	eachISA(t, func(t *testing.T, k *Kernels, _ *rand.Rand) {
		values := Rows{slices.Repeat([]float32{float32(math.NaN())}, 11), 11}
		ones := slices.Repeat([]float32{1}, 11)
		k.Finish(values, values, Rows{}, ones, ones, 0, 1)
		for _, v := range values.Data {
			require.True(t, math.IsNaN(float64(v)))
		}
	})
}

func TestConvertersEqualTheirTwins(t *testing.T) {
	eachISA(t, func(t *testing.T, k *Kernels, r *rand.Rand) {
		const n = 1<<16 + 3
		for name, c := range map[string][2]Converter{"f16": {k.F16, portableF16}, "bf16": {k.BF16, portableBF16}} {
			bits, floats := make([]uint16, n), make([]float32, n)
			for i := range bits {
				// Every exponent, with tails on and beside both formats' ties.
				tail := []uint32{0, 0x1000, 0x3000, 0x0FFF, 0x1001, 0x8000, 0x7FFF, 0x8001}[r.IntN(8)]
				bits[i], floats[i] = uint16(i), math.Float32frombits(uint32(i)<<16|tail)
			}
			var wide [2][]float32
			var narrow [2][]uint16
			for i := range c {
				wide[i], narrow[i] = make([]float32, n+lanes), make([]uint16, n+lanes)
				c[i].Widen(wide[i], bits)
				c[i].Narrow(narrow[i], floats)
			}
			require.True(t, slices.Equal(hostmem.As[uint32](wide[0]), hostmem.As[uint32](wide[1])), "widen %s", name)
			require.True(t, slices.Equal(narrow[0], narrow[1]), "narrow %s", name)
		}
	})
}

func TestRowRoutinesEqualThePlainLoop(t *testing.T) {
	eachISA(t, func(t *testing.T, k *Kernels, r *rand.Rand) {
		for cols := 1; cols < 30; cols++ {
			x, _ := matrix(r, 4, cols)
			w, _ := matrix(r, 1, cols)
			sums, _ := matrix(r, 4, Padded(cols))
			largest, _ := matrix(r, 4, Padded(cols))
			x.Data[0], largest.Row(1, 1)[0] = float32(math.NaN()), float32(math.NaN())
			pairs := []Pair{{In: 0, Out: 3}, {In: 3, Out: 1}}
			var want, got []float32
			for _, p := range pairs {
				for c, v := range x.Row(int(p.In), cols) {
					want = append(want, sums.Row(int(p.Out), cols)[c]+v*w.Data[c], max(largest.Row(int(p.Out), cols)[c], v*w.Data[c])+0)
				}
			}
			k.ScaleAdd(sums, x, pairs, w.Row(0, cols))
			k.ScaleMax(largest, x, pairs, w.Row(0, cols))
			for _, p := range pairs {
				for c := range cols {
					got = append(got, sums.Row(int(p.Out), cols)[c], largest.Row(int(p.Out), cols)[c]+0)
				}
			}
			require.Equal(t, fmt.Sprint(want), fmt.Sprint(got))
		}
	})
}

func TestGroupAddEqualsItsTwin(t *testing.T) {
	eachISA(t, func(t *testing.T, k *Kernels, r *rand.Rand) {
		pairs := []Pair{{In: 0, Out: 3}, {In: 3, Out: 1}, {In: 2, Out: 0}}
		for _, size := range []int{2, 4} {
			for cols := size; cols <= 32; cols += size {
				x, _ := matrix(r, 4, cols)
				w, _ := matrix(r, 1, size*cols)
				acc, got := matrix(r, 4, Padded(cols))
				plain, want := twin(acc, got)
				portable().GroupAdd(plain, x, pairs, w.Row(0, size*cols), size)
				k.GroupAdd(acc, x, pairs, w.Row(0, size*cols), size)
				require.Equal(t, want, got, "%d columns in groups of %d", cols, size)
			}
		}
	})
}

func TestVectorRoutinesEqualTheirTwins(t *testing.T) {
	eachISA(t, func(t *testing.T, k *Kernels, r *rand.Rand) {
		for n := range 35 {
			x, _ := matrix(r, 1, n)
			dst, got := matrix(r, 1, n)
			plain, want := twin(dst, got)
			run := func(v Vector, dst []float32) string {
				v.AddScaled(dst, x.Row(0, n), 3)
				v.Rescale(dst, dst, 100, 0.5) // all negative, so that a masked zero would show
				sum, squares := v.Moments(dst)
				return fmt.Sprint(sum, squares, v.Largest(dst), v.Largest(append([]float32{float32(math.NaN())}, dst...)))
			}
			require.Equal(t, run(portableVector, plain.Row(0, n)), run(k.Vector, dst.Row(0, n)))
			require.Equal(t, want, got)
		}
	})
}

func TestActivationsEqualTheirDefinitions(t *testing.T) {
	inputs := []float32{0, float32(math.NaN()), float32(math.Inf(1)), float32(math.Inf(-1)), 1e30, -1e30, 0.5, 1.5, -2.5}
	for v := float32(1e-12); v < 200; v *= 1.01 {
		inputs = append(inputs, v, -v)
	}
	eachISA(t, func(t *testing.T, k *Kernels, _ *rand.Rand) {
		for kind := range activation.Above + 1 {
			f, got := activation.Func{Kind: kind, Alpha: 2, Threshold: 5}, slices.Clone(inputs)
			k.Activate(got, f)
			for i, x := range inputs {
				want := float32(f.At(float64(x)))
				allowed := 4e-7*math.Abs(float64(want)) + 1e-36
				if kind >= activation.GELU && kind <= activation.GELUFast { // their tails are right only beside x
					allowed = 4e-7 * math.Abs(float64(x))
				}
				if fmt.Sprint(want) != fmt.Sprint(got[i]) {
					require.InDelta(t, want, got[i], allowed, "%v of %g", f, x)
				}
			}
		}
	})
}

func TestPlaceFloorsAndMarksWhatHasNoCell(t *testing.T) {
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	eachISA(t, func(t *testing.T, k *Kernels, _ *rand.Rand) {
		xyz, cells := []float32{1, 0.9, -0.1, nan, inf, -inf, 3e9, 1, -9e9, 2.75, -3, 8}, make([]Cell, 4)
		bounds := k.Place(cells, Rows{xyz, 3}, [3]float32{1, 1, 0}, [3]float32{0.5, 1, 4})
		require.Equal(t, []Cell{{0, 0, -1, -1}, {0, NoCell, NoCell, NoCell}, {0, NoCell, 0, NoCell}, {0, 3, -4, 2}}, cells)
		require.Equal(t, [2]Cell{{0, NoCell, NoCell, NoCell}, {0, 3, 0, 2}}, bounds)
	})
}
