package simd

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOuterAddEqualsThePlainLoop(t *testing.T) {
	eachISA(t, func(t *testing.T, k *Kernels, r *rand.Rand) {
		const rows = 20
		for _, cols := range []int{8, 16, 24, 40, 96} {
			for depth := 1; depth < 18; depth++ {
				x, _ := matrix(r, rows, depth)
				dy, _ := matrix(r, rows, cols)
				acc, whole := matrix(r, depth, cols)
				want, wantWhole := twin(acc, whole)
				pairs := make([]Pair, []int{0, 1, 2, 7, outerPairs, 700}[r.IntN(6)])
				for i := range pairs {
					pairs[i] = Pair{r.Int32N(rows), r.Int32N(rows)}
					for in, v := range x.Row(int(pairs[i].In), depth) {
						portableVector.AddScaled(want.Row(in, cols), dy.Row(int(pairs[i].Out), cols), v)
					}
				}
				ahead := NewAhead(x.Data, dy.Data, len(pairs)*depth*cols)
				k.Outer(depth, cols).Add(acc, x, dy, pairs, &ahead)
				require.Equal(t, wantWhole, whole)
			}
		}
	})
}

func TestColumnSumsAndGateEqualThePlainLoops(t *testing.T) {
	eachISA(t, func(t *testing.T, k *Kernels, r *rand.Rand) {
		for cols := 1; cols < 27; cols++ {
			rows := 1 + r.IntN(9)
			a, whole := matrix(r, rows, cols)
			b, _ := matrix(r, rows, cols)
			sums, products := make([]float64, Padded(cols)), make([]float64, Padded(cols))
			k.ColumnSums(sums, products, a, b, rows, cols)
			for i := range rows * cols {
				v := float64(a.Row(i/cols, cols)[i%cols])
				sums[i%cols], products[i%cols] = sums[i%cols]-v, products[i%cols]-v*float64(b.Row(i/cols, cols)[i%cols])
			}
			require.Equal(t, make([]float64, 2*cols), append(sums[:cols], products[:cols]...))

			want, wantWhole := twin(a, whole)
			for c, x := range b.Row(0, cols) {
				if x <= 0 {
					want.Data[c] /= 2
				}
			}
			k.Gate(a.Row(0, cols), a.Row(0, cols), b.Row(0, cols), 0.5)
			require.Equal(t, wantWhole, whole)
		}
	})
}
