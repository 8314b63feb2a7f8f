package cuda

import (
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/hostmem"
)

// placing filters a patch, sums it by columns, and flattens it. The CPU is no Placer, so there it is all done by loops.
func placing(t *trial) {
	const columns = 7
	c, _ := t.patch()
	x := t.noise(backend.Float32, trialRows, 1)
	byColumn := backend.Numbering{Box: backend.Everywhere().Along(0, 0, columns).Along(2, 1, 5), Steps: [3]int{1}}
	b, ok := t.tried.(backend.Placer)
	if !ok {
		placeByLoops(t, c, x, byColumn, columns)
		return
	}
	var rows backend.Matrix
	own(t, func() (kept backend.Cells, err error) {
		kept, rows, err = b.Filter(c, byColumn.Box, backend.Matrix{})
		return kept, err
	})
	t.made = append(t.made, rows)
	t.show(rows)
	t.compute(backend.Int32, trialRows, 1, func(dst backend.Matrix) error { return b.RowsAt(dst, rows) })

	places := t.matrix(backend.Int32, trialRows, 1)
	t.do(func() error { return b.Number(places, c, byColumn) })
	groups := own(t, func() (backend.Groups, error) { return b.Group(places, c, columns) })
	t.compute(x.DType, columns, 1, func(dst backend.Matrix) error { return t.Reduce(dst, x, groups, backend.Sum) })

	var merged backend.Groups
	own(t, func() (flat backend.Cells, err error) {
		flat, merged, err = b.Flatten(c, 1, trialRows)
		return flat, err
	})
	t.made = append(t.made, merged)
	t.compute(x.DType, 1, 1, func(dst backend.Matrix) error { return t.Reduce(dst, x, merged, backend.Sum) })
}

func placeByLoops(t *trial, c backend.Cells, x backend.Matrix, n backend.Numbering, columns int) {
	list, values := make([]backend.Cell, trialRows), t.floats(x)
	t.do(func() error { return t.Download(hostmem.As[byte](list), c.Coords()) })
	ranks, sums := make([]float64, trialRows), make([]float64, columns+1)
	for row, cell := range list {
		ranks[row] = -1
		sums[columns] += float64(values[row])
		if place := n.Of(row, cell); place >= 0 {
			ranks[row] = float64(len(t.values))
			t.values = append(t.values, float64(row))
			sums[place] += float64(values[row])
		}
	}
	t.values = append(append(t.values, ranks...), sums...)
}
