package simd

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/hostmem"
)

// random returns a matrix with gaps between its rows, of values that are mostly lo or hi.
func random[T float32 | int32 | int8 | uint8](r *rand.Rand, rows, cols, lo, hi int) Matrix[T] {
	m := Matrix[T]{Stride: cols + r.IntN(3)}
	for range rows*m.Stride + lanes {
		m.Data = append(m.Data, T([]int{lo, hi, hi, lo + r.IntN(hi-lo+1)}[r.IntN(4)]))
	}
	return m
}

const testRows = 20

// checkProduct runs three lists, one of them empty, for every size of a last group. term is one
// product of an input row with a list's weights.
func checkProduct[X any, S float32 | int32](t *testing.T, r *rand.Rand, p *Product[X, S], x Matrix[X], w []S, term func(list, in, c int) S) {
	for count := range testRows - 2 {
		acc, l, overwrite := random[S](r, testRows, Padded(p.cols), -9, 9), Lists{Pairs: make([]Pair, 1), Starts: []int32{1}}, count%3 == 0
		want := Matrix[S]{slices.Clone(acc.Data), acc.Stride}
		for list, n := range []int{count, 0, r.IntN(testRows)} {
			for _, out := range r.Perm(testRows)[:n] {
				in, row := r.IntN(testRows), want.Row(out, Padded(p.cols))
				if l.Pairs = append(l.Pairs, Pair{In: int32(in), Out: int32(out)}); overwrite {
					clear(row)
				}
				for c := range p.cols {
					row[c] += term(list, in, c)
				}
			}
			l.Starts = append(l.Starts, int32(len(l.Pairs)))
		}
		p.MulAdd(acc, x, l, w, overwrite)
		require.True(t, slices.Equal(want.Data, acc.Data), "%d pairs, %d steps, %d columns", count, p.steps, p.cols)
	}
}

var testWidths = []int{1, 8, 9, 16, 23, 24, 32, 40, 48, 56, 64, 72, 88, 96, 128, 200}

func TestFloatProductsEqualThePlainLoop(t *testing.T) {
	eachISA(t, func(t *testing.T, k *Kernels, r *rand.Rand) {
		for i, cols := range testWidths {
			depth := 1 + (i*5)%13
			x, w, p := random[float32](r, testRows, depth, -7, 7), random[float32](r, 3*depth, cols, -7, 7), k.Floats(depth, cols)
			packed := slices.Repeat([]float32{guard}, 3*p.Size())
			for list := range 3 {
				Pack(&p, packed[list*p.Size():], Rows{w.Data[list*depth*w.Stride:], w.Stride})
			}
			checkProduct(t, r, &p, x, packed, func(list, in, c int) (sum float32) {
				for d, v := range x.Row(in, depth) {
					sum += v * w.Row(list*depth+d, cols)[c]
				}
				return sum
			})
		}
	})
}

// Most codes and weights are at their limits, where a sum in 16 bits would saturate.
func TestIntegerProductsAreExact(t *testing.T) {
	eachISA(t, func(t *testing.T, k *Kernels, r *rand.Rand) {
		for i, cols := range testWidths {
			depth := 1 + (i*11)%41
			x, w, p := random[uint8](r, testRows, depth, 0, 255), random[int8](r, 3*depth, cols, -64, 64), k.Integers(depth, cols)
			zeros, packed := random[uint8](r, 1, depth, 0, 255).Row(0, depth), slices.Repeat([]int32{guard}, 3*p.Size())
			for list := range 3 {
				k.PackIntegers(&p, packed[list*p.Size():], Matrix[int8]{w.Data[list*depth*w.Stride:], w.Stride}, zeros)
			}
			checkProduct(t, r, &p, x, packed, func(list, in, c int) (sum int32) {
				for d, code := range x.Row(in, depth) {
					sum += (int32(code) - int32(zeros[d])) * int32(w.Row(list*depth+d, cols)[c])
				}
				return sum
			})
		}
	})
}

func TestDecodeAndEncodeEqualTheirTwins(t *testing.T) {
	eachISA(t, func(t *testing.T, k *Kernels, r *rand.Rand) {
		for cols := 1; cols < 36; cols++ {
			sums, vectors, floor := random[int32](r, 3, cols, -1<<25, 1<<25), Rows{make([]float32, 3*cols), cols}, []float32{0, -1e9, -1e9}[cols%3]
			for i := range vectors.Data {
				vectors.Data[i] = r.Float32() / float32(int(1)<<r.IntN(20))
			}
			residual := []Matrix[uint8]{{}, random[uint8](r, 3, cols, 0, 255)}[cols%2]
			run := func(k *Kernels) string {
				values, codes := Rows{make([]float32, 3*(cols+1)), cols + 1}, Matrix[uint8]{make([]uint8, 3*(cols+2)), cols + 2}
				k.Decode(values, sums, residual, vectors.Row(0, cols), vectors.Row(1, cols), vectors.Row(2, cols), floor, 3)
				k.Encode(codes, values, vectors.Row(1, cols), vectors.Row(2, cols), 3)
				return fmt.Sprint(values, codes)
			}
			require.Equal(t, run(portable()), run(k))
		}
	})
}

func TestEncodeRoundsToEvenAndClips(t *testing.T) {
	eachISA(t, func(t *testing.T, k *Kernels, _ *rand.Rand) {
		inf := float32(math.Inf(1))
		values, codes := []float32{0.5, 1.5, 254.6, 40000, 1e20, inf, -inf, float32(math.NaN())}, make([]uint8, lanes)
		k.Encode(Matrix[uint8]{codes, lanes}, Rows{values, lanes}, slices.Repeat([]float32{1}, lanes), make([]float32, lanes), 1)
		assert.Equal(t, []uint8{0, 2, 255, 255, 255, 255, 0, 0}, codes)
	})
}

func TestTheSelfCheckPassesEverySetAndCatchesAFault(t *testing.T) {
	for _, k := range append(native(), portable()) {
		assert.True(t, k.agreesWithGo(), k.ISA)
		assert.Equal(t, 5*k.IntegerPeak()(1), k.IntegerPeak()(5))
		assert.Positive(t, k.FloatPeak(false)(1))
		if k.ISA == "avx512-bf16" {
			assert.Equal(t, 2*k.FloatPeak(false)(1), k.FloatPeak(true)(1), "an instruction takes a pair")
		}
		k.codeBias++
		assert.False(t, k.agreesWithGo(), k.ISA)
		k.codeBias--
		sound := k.floats[0].routine
		k.floats[0].routine = func(acc []float32, accStride int, x []float32, xStride int, pairs []Pair, starts []int32, w []float32, wStride, depth, panels int, _ bool) {
			sound(acc, accStride, x, xStride, pairs, starts, w, wStride, depth, panels, true)
		}
		assert.False(t, k.agreesWithGo(), k.ISA)
	}
}

// An emulated processor must get the kernels that it was started to test.
func TestTheExpectedSetIsChosen(t *testing.T) {
	want := os.Getenv("LATTICE_EXPECT_ISA")
	if want == "" {
		t.Skip("LATTICE_EXPECT_ISA is not set")
	}
	assert.Equal(t, want, Named("").ISA)
}

// BenchmarkMulAdd runs from cache, so it shows what the register shapes can do.
func BenchmarkMulAdd(b *testing.B) {
	for _, k := range Available() {
		for _, c := range []int{8, 16, 24, 32, 48, 64, 96, 128} {
			b.Run(fmt.Sprintf("isa=%s/type=f32/channels=%d", k.ISA, c), func(b *testing.B) { benchmarkProduct(b, k.Floats(c, c)) })
			b.Run(fmt.Sprintf("isa=%s/type=int8/channels=%d", k.ISA, c), func(b *testing.B) { benchmarkProduct(b, k.Integers(c, c)) })
		}
	}
}

func benchmarkProduct[X, S any](b *testing.B, p Product[X, S]) {
	b.Helper()
	const rows = 240
	var pool hostmem.Pool
	c, l := p.cols, Lists{Starts: []int32{0, rows}}
	for i := range int32(rows) {
		l.Pairs = append(l.Pairs, Pair{In: i, Out: i})
	}
	acc, x, w := Matrix[S]{hostmem.Get[S](&pool, rows*c), c}, Matrix[X]{hostmem.Get[X](&pool, rows*c), c}, hostmem.Get[S](&pool, p.Size())
	for b.Loop() {
		p.MulAdd(acc, x, l, w, false)
	}
	b.ReportMetric(float64(2*rows*c*c)*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
}

func TestProductsOfHalvesEqualThePlainLoop(t *testing.T) {
	eachISA(t, func(t *testing.T, k *Kernels, r *rand.Rand) {
		for i, cols := range testWidths {
			depth, brain := []int{8, 24, deepestHalves, 40, 6}[i%5], i%2 == 0
			x, w := random[float32](r, testRows, depth, -7, 7), random[float32](r, 3*depth, cols, -7, 7)
			term := func(list, in, c int) (sum float32) {
				for d, v := range x.Row(in, depth) {
					sum += v * w.Row(list*depth+d, cols)[c]
				}
				return sum
			}
			if p, ok := k.Halves(brain, depth, cols); ok {
				packed := make([]float32, 3*p.Size())
				for list := range 3 {
					Pack(&p, packed[list*p.Size():], Rows{w.Data[list*depth*w.Stride:], w.Stride})
				}
				checkProduct(t, r, &p, narrowed(x, brain), packed, term)
			}
			if p, ok := k.BrainPairs(depth, cols); ok {
				packed := make([]float32, 3*p.Size())
				for list := range 3 {
					PackBrainPairs(&p, packed[list*p.Size():], narrowed(Rows{w.Data[list*depth*w.Stride:], w.Stride}, true))
				}
				checkProduct(t, r, &p, narrowed(x, true), packed, term)
			}
		}
	})
}

// These sums round, so their order shows. Row 0 is subnormal in both formats.
func TestProductsOfHalvesGiveTheBitsOfWideningFirst(t *testing.T) {
	eachISA(t, func(t *testing.T, k *Kernels, r *rand.Rand) {
		const depth = 40
		for _, cols := range []int{8, 16, 24, 40, 64, 96} {
			for brain, convert := range []Converter{portableF16, portableBF16} {
				halves, ok := k.Halves(brain == 1, depth, cols)
				if !ok {
					t.Skip("this set always widens first")
				}
				floats := k.Floats(depth, cols)
				x, w := Rows{make([]float32, trialRows*depth), depth}, make([]float32, floats.Size())
				for _, values := range [][]float32{x.Data, w} {
					for i := range values {
						values[i] = float32(r.NormFloat64())
					}
				}
				narrow := narrowed(x, brain == 1)
				for i := range depth {
					narrow.Data[i] = uint16(1 + i)
				}
				convert.Widen(x.Data, narrow.Data)
				require.Equal(t, trial(&floats, x, w), trial(&halves, narrow, w), "%d columns", cols)
			}
		}
	})
}

func TestFusedEpiloguesEqualTheirSteps(t *testing.T) {
	eachISA(t, func(t *testing.T, k *Kernels, r *rand.Rand) {
		const rows = 3
		for i, cols := range []int{8, 24, 24, 40, 5} {
			vectors, floor := Rows{make([]float32, 5*cols), cols}, []float32{0, -1e9}[i/2%2]
			for i := range vectors.Data {
				vectors.Data[i] = r.Float32() / 8
			}
			a, b, c := vectors.Row(0, cols), vectors.Row(1, cols), vectors.Row(2, cols)
			sums, residual := random[int32](r, rows, cols, -9999, 9999), []Matrix[uint8]{{}, random[uint8](r, rows, cols, 0, 255)}[i%2]
			values := Rows{make([]float32, rows*cols), cols}
			want, got := Matrix[uint8]{make([]uint8, rows*(cols+2)), cols + 2}, Matrix[uint8]{make([]uint8, rows*(cols+2)), cols + 2}
			codeScale, zero := vectors.Row(3, cols), vectors.Row(4, cols)
			portable().Decode(values, sums, residual, a, b, c, floor, rows)
			portable().Encode(want, values, codeScale, zero, rows)
			k.Recode(got, sums, residual, a, b, c, floor, codeScale, zero, rows)
			require.Equal(t, want, got)

			values.Data[1] = float32(math.NaN())
			added, finished := []Rows{{}, random[float32](r, rows, cols, -7, 7)}[i%2], Rows{make([]float32, rows*(cols+1)), cols + 1}
			k.Finish(finished, values, added, a, b, floor, rows)
			for brain, convert := range map[bool]Converter{false: k.F16, true: k.BF16} {
				got := Matrix[uint16]{make([]uint16, len(finished.Data)), finished.Stride}
				if convert.Finish(got, values, narrowed(added, brain), a, b, floor, rows) {
					require.Equal(t, narrowed(finished, brain), got)
				}
			}
		}
	})
}
