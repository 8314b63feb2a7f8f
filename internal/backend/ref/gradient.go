package ref

import (
	"context"

	"github.com/golattice/go-lattice/internal/activation"
	"github.com/golattice/go-lattice/internal/backend"
)

// WeightGradient implements backend.Differentiator.
func (b *Backend) WeightGradient(ctx context.Context, dst, x, dy backend.Matrix, m backend.Map, groups int) error {
	inputsOf, err := b.inputsOf(m, dy.Rows)
	if err != nil {
		return err
	}
	groupIn, groupOut, sums := x.Cols/groups, dy.Cols/groups, make([]float64, dst.Rows*dst.Cols)
	for o := 0; o < dy.Rows && ctx.Err() == nil; o++ {
		out := load(dy, o)
		for position, i := range inputsOf(o) {
			if i < 0 {
				continue
			}
			for ci, v := range load(x, int(i)) {
				row, first := sums[(position*groupIn+ci%groupIn)*dst.Cols:], ci/groupIn*groupOut
				for co := first; co < first+groupOut; co++ {
					row[co] += v * out[co]
				}
			}
		}
	}
	for row := range dst.Rows {
		store(dst, row, sums[row*dst.Cols:][:dst.Cols])
	}
	return ctx.Err()
}

// Slope implements backend.Differentiator.
func (*Backend) Slope(dst, dy, x backend.Matrix, f activation.Func) error {
	f = activationFor(x.DType, f)
	for row := range dst.Rows {
		values := load(dy, row)
		for c, v := range load(x, row) {
			values[c] *= f.Slope(v)
		}
		store(dst, row, values)
	}
	return nil
}

// ColumnSums implements backend.Differentiator.
func (*Backend) ColumnSums(a, b backend.Matrix) (sums, products []float64, _ error) {
	sums, products = make([]float64, a.Cols), make([]float64, a.Cols)
	for row := range a.Rows {
		other := load(b, row)
		for c, v := range load(a, row) {
			sums[c], products[c] = sums[c]+v, products[c]+v*other[c]
		}
	}
	return sums, products, nil
}
