package cells

import (
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/op"
)

// Merged is new cells, and the old rows that went into each.
type Merged struct {
	*op.Support
	Groups backend.Groups
}

// Free frees both.
func (m Merged) Free() {
	m.Support.Free()
	m.Groups.Free()
}

// Merge sends row i to the cell places[i], and visits the rows in the order given. The new cells are
// sorted, or else in the order that they first occur.
func Merge(d *op.Device, places []backend.Cell, visits []int32, l op.Layout, sorted bool) (m Merged, err error) {
	var distinct []backend.Cell
	rows := map[backend.Cell]int32{}
	for _, place := range places {
		if _, seen := rows[place]; !seen {
			rows[place] = int32(len(distinct))
			distinct = append(distinct, place)
		}
	}
	if sorted {
		slices.SortFunc(distinct, backend.CompareCells)
		for row, place := range distinct {
			rows[place] = int32(row)
		}
	}
	groupOf := make([]int32, len(places))
	for i, place := range places {
		groupOf[i] = rows[place]
	}
	if m.Support, err = op.IndexHost(d, distinct, l); err != nil {
		return m, err
	}
	if m.Groups, err = op.GroupRows(d, visits, groupOf, len(distinct)); err != nil {
		m.Support.Free()
	}
	return m, err
}

// MergeDuplicates makes a sparse value in which the rows that share a cell are reduced, in the place
// of the first.
func MergeDuplicates(coords, features *op.Value, l op.Layout, r backend.Reduction) (*op.Value, error) {
	places, err := op.Download[backend.Cell](coords)
	if err != nil {
		return nil, err
	}
	m, err := Merge(features.Device(), places, op.Counting(len(places)), l, false)
	if err != nil {
		return nil, err
	}
	defer m.Groups.Free()
	return op.Compute(features.Type().On(m.Support), func(dst backend.Matrix) error {
		return features.Backend().Reduce(dst, features.Data(), m.Groups, r)
	})
}
