package ref

import (
	"maps"
	"math"
	"slices"

	"github.com/golattice/go-lattice/hashmap"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
)

type cells struct {
	coords backend.Matrix
	list   []backend.Cell
	rows   map[backend.Cell]int32
}

func (c *cells) Coords() backend.Matrix { return c.coords }
func (c *cells) Free()                  { c.coords.Free() }

func (b *Backend) newCells(list []backend.Cell) (*cells, error) {
	c := &cells{coords: b.Matrix(backend.Int32, len(list), 4), rows: map[backend.Cell]int32{}}
	c.list = backend.Host[backend.Cell](c.coords)
	copy(c.list, list)
	for row, cell := range list {
		if first, ok := c.rows[cell]; ok {
			return nil, &fault.DuplicateError{Cell: cell, First: int(first), Second: row}
		}
		c.rows[cell] = int32(row)
	}
	return c, nil
}

func (b *Backend) sortedCells(set map[backend.Cell]bool) (*cells, error) {
	return b.newCells(slices.SortedFunc(maps.Keys(set), backend.CompareCells))
}

// Hash implements backend.Hasher.
func (*Backend) Hash(dst, coords backend.Matrix, offsets [][3]int32) error {
	hashes := backend.Host[int64](dst)
	for k, o := range offsets {
		for i, c := range backend.Host[backend.Cell](coords) {
			hashes[k*coords.Rows+i] = hashmap.Hash(backend.Cell{c[0], c[1] + o[0], c[2] + o[1], c[3] + o[2]})
		}
	}
	return nil
}

// Query implements backend.Hasher.
func (*Backend) Query(dst, queries, references backend.Matrix) error {
	rows := map[int64]int64{}
	for row, key := range backend.Host[int64](references) {
		rows[key] = int64(row)
	}
	found := backend.Host[int64](dst)
	for i, key := range backend.Host[int64](queries) {
		found[i] = -1
		if row, ok := rows[key]; ok {
			found[i] = row
		}
	}
	return nil
}

// Index implements backend.Indexer.
func (b *Backend) Index(coords backend.Matrix) (backend.Cells, error) {
	return b.newCells(backend.Host[backend.Cell](coords))
}

// Outputs implements backend.Indexer.
func (b *Backend) Outputs(in backend.Cells, r backend.Reach) (backend.Cells, error) {
	set := map[backend.Cell]bool{}
	for _, i := range in.(*cells).list {
		for position := range r.Volume() {
			o, ok := i, true
			for axis, offset := range r.Offset(position) {
				from, stride := int64(i[axis+1]), int64(r.Stride[axis])
				to := from*stride + offset
				if !r.Transposed {
					to = (from - offset) / stride
					ok = ok && to*stride+offset == from
				}
				o[axis+1], ok = int32(to), ok && int64(r.Lo[axis]) <= to && to <= int64(r.Hi[axis])
			}
			if ok {
				set[o] = true
			}
		}
		if err := r.Admit(len(set)); err != nil {
			return nil, err
		}
	}
	return b.sortedCells(set)
}

func fitsInt32[T int64 | float64](v T) bool { return math.MinInt32 <= v && v <= math.MaxInt32 }

// Bounds implements backend.SetAlgebra.
func (*Backend) Bounds(c backend.Cells) (lo, hi backend.Cell, _ error) {
	list := c.(*cells).list
	lo, hi = list[0], list[0]
	for _, cell := range list {
		for i, v := range cell {
			lo[i], hi[i] = min(lo[i], v), max(hi[i], v)
		}
	}
	return lo, hi, nil
}

// Batches implements backend.SetAlgebra.
func (b *Backend) Batches(of backend.Cells, count int) (backend.Groups, error) {
	c := of.(*cells)
	g := backend.Groups{Order: b.Matrix(backend.Int32, len(c.list), 1), Starts: b.Matrix(backend.Int32, count+1, 1), Sizes: make([]int32, count)}
	for rank, cell := range slices.SortedFunc(maps.Keys(c.rows), backend.CompareCells) {
		backend.Host[int32](g.Order)[rank] = c.rows[cell]
		g.Sizes[cell[0]]++
	}
	starts := backend.Host[int32](g.Starts)
	starts[0] = 0
	for batch, size := range g.Sizes {
		starts[batch+1] = starts[batch] + size
	}
	return g, nil
}

// Equal implements backend.SetAlgebra.
func (*Backend) Equal(a, b backend.Cells) (bool, error) {
	return slices.Equal(a.(*cells).list, b.(*cells).list), nil
}

// Join implements backend.SetAlgebra.
func (b *Backend) Join(left, right backend.Cells, kind backend.Join) (backend.Cells, error) {
	l, r := left.(*cells), right.(*cells)
	set := map[backend.Cell]bool{}
	for _, cell := range slices.Concat(l.list, r.list) {
		_, inLeft := l.rows[cell]
		_, inRight := r.rows[cell]
		if kind == backend.Union || inLeft && inRight {
			set[cell] = true
		}
	}
	return b.sortedCells(set)
}
