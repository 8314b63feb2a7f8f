package train

import (
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/activation"
	"github.com/golattice/go-lattice/internal/simd"
)

// exponentials sets each row of dst to exp(score − top), and totals[row] to that top and the row's sum.
// There is a total for each row.
type exponentials[T float32 | float64] func(k *simd.Kernels, dst, scores []T, totals []rowTotal)

// rowTotal is what a softmax divides by: sum·exp(top).
type rowTotal struct{ top, sum float64 }

func exponentials64(_ *simd.Kernels, dst, scores []float64, totals []rowTotal) {
	classes := len(scores) / len(totals)
	for i := range totals {
		row := scores[i*classes:][:classes]
		totals[i] = rowTotal{top: slices.Max(row)}
		for c, v := range row {
			dst[i*classes+c] = math.Exp(v - totals[i].top)
			totals[i].sum += dst[i*classes+c]
		}
	}
}

func exponentials32(k *simd.Kernels, dst, scores []float32, totals []rowTotal) {
	classes := len(scores) / len(totals)
	for i := range totals {
		row := scores[i*classes:][:classes]
		top := k.Largest(row)
		k.Rescale(dst[i*classes:][:classes], row, top, 1)
		totals[i].top = float64(top)
	}
	k.Activate(dst, activation.Func{Kind: activation.Exp})
	for i := range totals {
		totals[i].sum, _ = k.Moments(dst[i*classes:][:classes])
	}
}
