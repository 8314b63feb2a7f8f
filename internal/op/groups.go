package op

import (
	"cmp"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
)

// Counting returns 0, 1, 2 and so on, up to n.
func Counting(n int) []int32 {
	rows := make([]int32, n)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}

// NoRows returns n times -1, which stands for no row.
func NoRows(n int) []int32 { return slices.Repeat([]int32{-1}, n) }

// UploadRows returns row numbers as a column.
func UploadRows(d *Device, rows []int32) (*Value, error) {
	return Upload(d.rowsType(len(rows)), rows)
}

// UploadGroups makes groups from the fields of backend.Groups. order may be nil.
func UploadGroups(d *Device, order, starts []int32) (backend.Groups, error) {
	g := backend.Groups{Sizes: backend.SizesOf(starts)}
	v, err := UploadRows(d, starts)
	g.Starts = v.Data()
	if err == nil && order != nil {
		v, err = UploadRows(d, order)
		g.Order = v.Data()
	}
	if err != nil {
		g.Free()
	}
	return g, err
}

// GroupRows puts row i in group groupOf[i], or in none if that is negative. Within a group, rows go
// as they do in visits, which lists each once.
func GroupRows(d *Device, visits, groupOf []int32, groups int) (backend.Groups, error) {
	starts := make([]int32, groups+1)
	for _, group := range groupOf {
		if group >= 0 {
			starts[group+1]++
		}
	}
	for group := range groups {
		starts[group+1] += starts[group]
	}
	order := make([]int32, starts[groups])
	next := slices.Clone(starts)
	for _, row := range visits {
		if group := groupOf[row]; group >= 0 {
			order[next[group]] = row
			next[group]++
		}
	}
	return UploadGroups(d, order, starts)
}

// Members returns the rows of each group.
func Members(b backend.Backend, g backend.Groups) ([][]int32, error) {
	if g.Sizes == nil {
		starts, err := DownloadMatrix[int32](b, g.Starts)
		if err != nil {
			return nil, err
		}
		g.Sizes = backend.SizesOf(starts)
	}
	order, err := orderOf(b, g)
	if err != nil {
		return nil, err
	}
	members := make([][]int32, len(g.Sizes))
	for group, size := range g.Sizes {
		members[group] = order[:size]
		order = order[size:]
	}
	return members, nil
}

func orderOf(b backend.Backend, g backend.Groups) ([]int32, error) {
	if g.Order.Present() {
		return DownloadMatrix[int32](b, g.Order)
	}
	rows := 0
	for _, size := range g.Sizes {
		rows += int(size)
	}
	return Counting(rows), nil
}

// Greatest sorts rows so that the k with the greatest scores come first, best first, and returns those.
// Of equal scores the earlier in rows wins, and NaN comes last.
func Greatest(rows []int32, scores []float64, k int) []int32 {
	slices.SortStableFunc(rows, func(a, b int32) int { return cmp.Compare(scores[b], scores[a]) })
	return rows[:min(k, len(rows))]
}
