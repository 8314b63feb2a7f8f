package op

import (
	"cmp"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
)

func uploadRows(d *Device, rows []int32) (*Value, error) {
	return Upload(Type{Device: d, DType: backend.Int32, Shape: []int{len(rows), 1}}, rows)
}

func uploadGroups(d *Device, order, starts []int32) (backend.Groups, error) {
	g := backend.Groups{Sizes: backend.SizesOf(starts)}
	v, err := uploadRows(d, starts)
	if g.Starts = v.Data(); err == nil && order != nil {
		v, err = uploadRows(d, order)
		g.Order = v.Data()
	}
	if err != nil {
		g.Free()
	}
	return g, err
}

// groupRows puts row i in group groupOf[i], or in none if that is negative. Within a group, rows go
// in the order of their cells, and then of their numbers, so sums do not depend on the order of rows.
func groupRows(d *Device, cells []backend.Cell, groupOf []int32, groups int) (backend.Groups, error) {
	order, starts := make([]int32, 0, len(cells)), make([]int32, groups+1)
	for row, group := range groupOf {
		if group >= 0 {
			order = append(order, int32(row))
			starts[group+1]++
		}
	}
	for group := range groups {
		starts[group+1] += starts[group]
	}
	slices.SortFunc(order, func(a, b int32) int {
		if groupOf[a] != groupOf[b] {
			return cmp.Compare(groupOf[a], groupOf[b])
		}
		return cmp.Or(backend.CompareCells(cells[a], cells[b]), cmp.Compare(a, b))
	})
	return uploadGroups(d, order, starts)
}

// merged is new cells, and the old rows that went into each.
type merged struct {
	*Support
	groups backend.Groups
}

func (m merged) Free() {
	m.Support.Free()
	m.groups.Free()
}

// merge sends the row with cells[i] to places[i]. The new cells are sorted, or else
// in the order that they first occur.
func merge(d *Device, cells, places []backend.Cell, l Layout, sorted bool) (m merged, err error) {
	var distinct []backend.Cell
	rows := map[backend.Cell]int32{}
	for _, place := range places {
		if _, seen := rows[place]; !seen {
			rows[place], distinct = int32(len(distinct)), append(distinct, place)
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
	if m.Support, err = IndexHost(d, distinct, l); err != nil {
		return m, err
	}
	if m.groups, err = groupRows(d, cells, groupOf, len(distinct)); err != nil {
		m.Support.Free()
	}
	return m, err
}

// MergeDuplicates makes a sparse value in which the rows that share a cell are
// reduced, in the place of the first.
func MergeDuplicates(coords, features *Value, l Layout, r backend.Reduction) (*Value, error) {
	cells, err := Download[backend.Cell](coords)
	if err != nil {
		return nil, err
	}
	t := features.typ
	m, err := merge(t.Device, cells, cells, l, false)
	if err != nil {
		return nil, err
	}
	defer m.groups.Free()
	return Compute(Sparse(m.Support, t.DType, t.Channels()), func(dst backend.Matrix) error {
		return t.Device.backend.Reduce(dst, features.data, m.groups, r)
	})
}
