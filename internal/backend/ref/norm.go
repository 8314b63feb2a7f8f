package ref

import (
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
)

// NormRows implements backend.Normalizer.
func (*Backend) NormRows(dst, src backend.Matrix, n backend.RowNorm, eps float64, e backend.Epilogue) error {
	for row := range dst.Rows {
		values := load(src, row)
		centre, divisor := 0.0, 0.0
		switch n {
		case backend.LayerNorm:
			centre, divisor = standardize(values, eps)
		case backend.RMSNorm:
			divisor = math.Sqrt(meanSquare(values, 0) + eps)
		case backend.Softmax:
			largest := slices.Max(values)
			for c, v := range values {
				values[c] = math.Exp(v - largest)
				divisor += values[c]
			}
		}
		for c, v := range values {
			values[c] = (v - centre) / divisor
		}
		finish(dst, row, values, e)
	}
	return nil
}

// NormGroups implements backend.Normalizer.
func (*Backend) NormGroups(dst, src backend.Matrix, g backend.Groups, _ backend.Matrix, channels int, eps float64, e backend.Epilogue) error {
	for group := range g.Sizes {
		rows := members(g, group)
		var centres, divisors []float64
		for first := 0; first < src.Cols; first += channels {
			var all []float64
			for _, row := range rows {
				all = append(all, load(src.Columns(first, channels), int(row))...)
			}
			centre, divisor := standardize(all, eps)
			centres, divisors = append(centres, centre), append(divisors, divisor)
		}
		for _, row := range rows {
			values := load(src, int(row))
			for c, v := range values {
				values[c] = (v - centres[c/channels]) / divisors[c/channels]
			}
			finish(dst, int(row), values, e)
		}
	}
	return nil
}

func standardize(values []float64, eps float64) (mean, deviation float64) {
	for _, v := range values {
		mean += v
	}
	mean /= float64(len(values))
	return mean, math.Sqrt(meanSquare(values, mean) + eps)
}

func meanSquare(values []float64, centre float64) (sum float64) {
	for _, v := range values {
		sum += (v - centre) * (v - centre)
	}
	return sum / float64(len(values))
}
