package cuda

import (
	"github.com/golattice/go-lattice/internal/backend"
)

var _ backend.Scatterer = (*Backend)(nil)

var (
	groupOfRows   = kernel{"scatter", "group_of_rows"}
	sumEntries    = kernel{"scatter", "sum_entries"}
	countMembers  = kernel{"scatter", "count_members"}
	findWinners   = kernel{"scatter", "find_winners"}
	shareOut      = kernel{"scatter", "share_out"}
	findPositions = kernel{"scatter", "find_positions"}
	collectMaxima = kernel{"scatter", "collect_maxima"}
)

// GroupOfRows implements backend.Scatterer.
func (b *Backend) GroupOfRows(dst backend.Matrix, g backend.Groups) (err error) {
	t := b.begin()
	defer t.End(&err)
	t.Fill(span(dst), 0xFF)
	t.each(groupOfRows, dst.Rows*dst.Cols, dst, g.Order, g.Starts, g.Starts.Rows-1)
	return nil
}

// ScatterSum implements backend.Scatterer.
func (b *Backend) ScatterSum(dst, src, groupOf, shares backend.Matrix) (err error) {
	t := b.begin()
	defer t.End(&err)
	g := t.group(groupOf, dst.Rows, backend.Matrix{})
	t.eachElement(sumEntries, dst, matrix(dst), matrix(src), g.Order, g.Starts, groupOf.Cols, matrix(shares))
	return nil
}

// ScatterGradient implements backend.Scatterer.
func (b *Backend) ScatterGradient(dx, dy, x, y, groupOf backend.Matrix, r backend.Reduction) (err error) {
	t := b.begin()
	defer t.End(&err)
	var sizes, winners backend.Matrix
	switch r {
	case backend.Max:
		winners = t.zeros(backend.Int32, dy.Rows, dy.Cols)
		t.eachElement(findWinners, x, winners, matrix(x), matrix(y), groupOf)
	case backend.Mean:
		sizes = t.zeros(backend.Int32, dy.Rows, 1)
		t.each(countMembers, dx.Rows, sizes, groupOf)
	}
	t.eachElement(shareOut, dx, matrix(dx), matrix(dy), groupOf, sizes, winners)
	return nil
}

// MaxPoolGradient implements backend.Scatterer.
func (b *Backend) MaxPoolGradient(dx, dy, x backend.Matrix, m, inverse backend.Map) (err error) {
	t := b.begin()
	defer t.End(&err)
	positions := t.alloc(backend.Int32, dy.Rows, dy.Cols)
	t.eachElement(findPositions, dy, positions, matrix(x), m.(*tiledMap).entries, m.Volume())
	t.eachElement(collectMaxima, dx, matrix(dx), matrix(dy), positions, inverse.(*tiledMap).entries, m.Volume())
	return nil
}
