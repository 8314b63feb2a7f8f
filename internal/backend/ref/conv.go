package ref

import (
	"context"

	"github.com/golattice/go-lattice/internal/backend"
)

// weights holds a row of Cout values for each kernel position and each input
// channel of a group.
type weights struct {
	rows   [][]float64
	groups int
}

func (weights) Free() {}

// Pack implements backend.Convolver.
func (*Backend) Pack(w backend.Matrix, _, groups int) (backend.Weights, error) {
	rows := make([][]float64, w.Rows)
	for i := range rows {
		rows[i] = load(w, i)
	}
	return weights{rows, groups}, nil
}

// Conv implements backend.Convolver.
func (b *Backend) Conv(ctx context.Context, dst, src backend.Matrix, packed backend.Weights, m backend.Map, e backend.Epilogue) error {
	inputsOf, err := b.inputsOf(m, dst.Rows)
	if err != nil {
		return err
	}
	w := packed.(weights)
	groupIn, groupOut := src.Cols/w.groups, dst.Cols/w.groups
	for o := 0; o < dst.Rows && ctx.Err() == nil; o++ {
		sum := make([]float64, dst.Cols)
		for position, i := range inputsOf(o) {
			if i < 0 {
				continue
			}
			for ci, x := range load(src, int(i)) {
				row, first := w.rows[position*groupIn+ci%groupIn], ci/groupIn*groupOut
				for co := first; co < first+groupOut; co++ {
					sum[co] += x * row[co]
				}
			}
		}
		finish(dst, o, sum, e)
	}
	return ctx.Err()
}

// inputsOf returns a function that gives an output's row of m. A nil m relates each row to itself.
func (b *Backend) inputsOf(m backend.Map, outputs int) (func(o int) []int32, error) {
	if m == nil {
		return func(o int) []int32 { return []int32{int32(o)} }, nil
	}
	t, err := b.tableOf(m, outputs)
	if err != nil {
		return nil, err
	}
	return t.row, nil
}

// Pool implements backend.Pooler.
func (b *Backend) Pool(dst, src backend.Matrix, m backend.Map, r backend.Reduction, shares backend.Matrix) error {
	t, err := b.tableOf(m, dst.Rows)
	if err != nil {
		return err
	}
	for o := range dst.Rows {
		store(dst, o, reduce(src, t.row(o), backend.Host[float32](shares), r))
	}
	return nil
}

// Reduce implements backend.Pooler.
func (*Backend) Reduce(dst, src backend.Matrix, g backend.Groups, r backend.Reduction) error {
	for group := range g.Sizes {
		store(dst, group, reduce(src, members(g, group), nil, r))
	}
	return nil
}

func members(g backend.Groups, group int) []int32 {
	rows := make([]int32, g.Sizes[group])
	for i := range rows {
		if rows[i] = backend.Host[int32](g.Starts)[group] + int32(i); g.Order.Present() {
			rows[i] = backend.Host[int32](g.Order)[rows[i]]
		}
	}
	return rows
}

// reduce skips negative rows. shares may be nil, for ones.
func reduce(src backend.Matrix, rows []int32, shares []float32, r backend.Reduction) []float64 {
	result, total := make([]float64, src.Cols), 0.0
	for i, row := range rows {
		if row < 0 {
			continue
		}
		share := 1.0
		if shares != nil {
			share = float64(shares[i])
		}
		for c, x := range load(src, int(row)) {
			if r == backend.Max && total > 0 {
				result[c] = max(result[c], x)
			} else {
				result[c] += share * x
			}
		}
		total += share
	}
	if r == backend.Mean && total > 0 {
		for c := range result {
			result[c] /= total
		}
	}
	return result
}
