package cpu

import (
	"math"
	"slices"
	"sort"
	"sync/atomic"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/ints"
	"github.com/golattice/go-lattice/internal/parallel"
)

type cells struct {
	b      *Backend
	coords backend.Matrix
	list   []backend.Cell // the memory of coords
	bounds box
	order  []int32 // the rows in sorted order, or nil if that is their order

	origin origin // set if the cells came with their map
}

func (b *Backend) newCells(n int, bounds box) *cells {
	coords := b.Matrix(backend.Int32, n, 4)
	return &cells{b: b, coords: coords, list: backend.Host[backend.Cell](coords), bounds: bounds}
}

func (c *cells) Coords() backend.Matrix { return c.coords }

func (c *cells) Free() {
	c.coords.Free()
	put(c.b, c.order)
	c.list, c.order = nil, nil
	c.origin.free()
}

// sorted returns the cell of rank i.
func (c *cells) sorted(i int) *backend.Cell { return &c.list[rowAt(c.order, i)] }

// slabs cuts the ranks into jobs of about the given size, and returns where each starts and the last
// ends. A slab is the cells of one batch that have the same (x+shift)/width. No cut goes through one.
func (c *cells) slabs(size int, shift, width int64) []int {
	slab := func(rank int) [2]int64 {
		cell := c.sorted(rank)
		return [2]int64{int64(cell[0]), ints.FloorDiv(int64(cell[1])+shift, width)}
	}
	cuts := make([]int, 1, len(c.list)/size+2)
	for at := 0; at < len(c.list); {
		at = min(at+size, len(c.list))
		last := slab(at - 1)
		at += sort.Search(len(c.list)-at, func(i int) bool { return slab(at+i) != last })
		cuts = append(cuts, at)
	}
	return cuts
}

// rowAt applies an order, of which nil is the identity.
func rowAt[T int | int32](order []int32, i T) int32 {
	if order == nil {
		return int32(i)
	}
	return order[i]
}

// Index implements backend.Indexer.
func (b *Backend) Index(coords backend.Matrix) (backend.Cells, error) {
	list := backend.Host[backend.Cell](coords)
	c := b.newCells(len(list), box{})
	var unsorted atomic.Bool
	c.bounds = b.eachBox(len(list), func(lo, hi int) box {
		if copy(c.list[lo:hi], list[lo:hi]); !strictlySorted(list[max(lo-1, 0):hi]) {
			unsorted.Store(true)
		}
		return boundsOf(list[lo:hi])
	})
	if !unsorted.Load() {
		return c, nil
	}
	g := b.group(list, c.bounds)
	c.order = g.order
	defer put(b, g.starts)
	if g.len() == len(list) {
		return c, nil
	}
	defer c.Free()
	earliest := &fault.DuplicateError{Second: len(list)}
	for i := range g.len() {
		if rows := g.rows(i); len(rows) > 1 && int(rows[1]) < earliest.Second {
			*earliest = fault.DuplicateError{Cell: list[rows[0]], First: int(rows[0]), Second: int(rows[1])}
		}
	}
	return nil, earliest
}

func strictlySorted(list []backend.Cell) bool {
	halves := func(c *backend.Cell) (high, low int64) {
		return int64(c[0])<<32 + (int64(c[1]) - math.MinInt32), int64(c[2])<<32 + (int64(c[3]) - math.MinInt32)
	}
	sorted := 1
	for i := 1; i < len(list); i++ {
		h0, l0 := halves(&list[i-1])
		h1, l1 := halves(&list[i])
		sorted &= ints.One(h0 < h1) | ints.One(h0 == h1)&ints.One(l0 < l1)
	}
	return sorted == 1
}

// distinct returns the sorted cells that occur in list at least the given
// number of times. Their bounds are those of the whole list.
func (b *Backend) distinct(list []backend.Cell, times int) *cells {
	bounds := b.boundsOf(list)
	g := b.group(list, bounds)
	defer g.free(b)
	kept := g.starts[:g.len()]
	if times > 1 {
		kept = kept[:0] // written behind the place that is being read
		for i := range g.len() {
			if len(g.rows(i)) >= times {
				kept = append(kept, g.starts[i])
			}
		}
	}
	c := b.newCells(len(kept), bounds)
	parallel.Ranges(b.threads, len(kept), chunk, func(lo, hi int) {
		groups{g.order, kept[lo:hi]}.gatherCells(c.list[lo:hi], list)
	})
	return c
}

// Bounds implements backend.SetAlgebra.
func (b *Backend) Bounds(c backend.Cells) (lo, hi backend.Cell, _ error) {
	exact := b.boundsOf(c.(*cells).list)
	for i := range lo {
		lo[i], hi[i] = int32(exact.lo[i]), int32(exact.hi[i])
	}
	return lo, hi, nil
}

// Batches implements backend.SetAlgebra.
func (b *Backend) Batches(of backend.Cells, count int) (backend.Groups, error) {
	c, g := of.(*cells), backend.Groups{Starts: b.Matrix(backend.Int32, count+1, 1)}
	if c.order != nil {
		g.Order = b.Matrix(backend.Int32, len(c.order), 1)
		copy(backend.Host[int32](g.Order), c.order)
	}
	starts := backend.Host[int32](g.Starts)
	for batch := range starts {
		starts[batch] = int32(sort.Search(len(c.list), func(i int) bool { return int(c.sorted(i)[0]) >= batch }))
	}
	g.Sizes = backend.SizesOf(starts)
	return g, nil
}

// Equal implements backend.SetAlgebra.
func (*Backend) Equal(a, b backend.Cells) (bool, error) {
	return slices.Equal(a.(*cells).list, b.(*cells).list), nil
}

// Join implements backend.SetAlgebra.
func (b *Backend) Join(left, right backend.Cells, kind backend.Join) (backend.Cells, error) {
	l, r := left.(*cells).list, right.(*cells).list
	if err := backend.CheckResultRows(len(l) + len(r)); err != nil {
		return nil, err
	}
	both := append(append(get[backend.Cell](b, len(l)+len(r))[:0], l...), r...)
	defer put(b, both)
	return b.distinct(both, 1+ints.One(kind == backend.Intersection)), nil
}
