package cuda

import (
	"sync"

	"github.com/golattice/go-lattice/hashmap/gpu"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/cuda/device"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/parallel"
)

var (
	listCells        = kernel{"cells", "list_cells"}
	listOutputs      = kernel{"cells", "list_outputs"}
	findBatches      = kernel{"cells", "find_batches"}
	countDifferences = kernel{"cells", "count_differences"}
)

type cells struct {
	coords  backend.Matrix
	inOrder bool
	// around holds them all. If it is tight, they touch each of its sides.
	around extent
	tight  bool

	// The two ways to find a cell's row, each built when a map first needs it.
	mu     sync.Mutex
	table  *gpu.CellTable
	sorted list

	foreseen []foreseen // under mu too
}

func (t *task) newCells(n int) *cells {
	c := &cells{coords: t.alloc(backend.Int32, n, 4)}
	t.keep(c.coords)
	return c
}

func (c *cells) Coords() backend.Matrix { return c.coords }

func (c *cells) Free() {
	for _, f := range c.foreseen {
		f.cells.Free()
	}
	c.table.Free()
	freeAll(c.coords, c.sorted.keys, c.sorted.rows)
}

func freeAll(matrices ...backend.Matrix) {
	for _, m := range matrices {
		m.Free()
	}
}

// Index implements backend.Indexer.
func (b *Backend) Index(coords backend.Matrix) (_ backend.Cells, err error) {
	t := b.begin()
	defer t.End(&err)
	c := t.newCells(coords.Rows)
	t.copy(c.coords, coords)
	found := t.zeros(backend.Int32, 1, len(c.around))
	t.each(boundCells, coords.Rows, c.coords, backend.Matrix{}, found)
	table, onCard := gpu.NewCellTable(t.Task, span(c.coords))
	repeats := t.ReadLater(onCard)
	c.table, c.around, c.tight = table, read[extent](t, found), true
	t.Do(func() error {
		count, err := repeats.Bytes()
		if err == nil && hostmem.As[int32](count)[0] >= 0 {
			err = b.firstDuplicate(coords)
		}
		return err
	})
	return c, nil
}

// firstDuplicate looks on the host, since the call is failing anyway.
func (b *Backend) firstDuplicate(coords backend.Matrix) error {
	host, seen := make([]backend.Cell, coords.Rows), map[backend.Cell]int{}
	if err := b.Download(hostmem.As[byte](host), coords); err != nil {
		return err
	}
	for row, cell := range host {
		if first, ok := seen[cell]; ok {
			return &fault.DuplicateError{Cell: cell, First: first, Second: row}
		}
		seen[cell] = row
	}
	return device.Faulty("it has found a duplicate cell where there is none")
}

// Outputs implements backend.Indexer.
func (b *Backend) Outputs(in backend.Cells, r backend.Reach) (_ backend.Cells, err error) {
	rule := r.Rule()
	if c := in.(*cells).take(rule, nil); c != nil {
		return c, nil
	}
	t := b.begin()
	defer t.End(&err)
	_, choices := choicesOf(r.Geometry, r.Transposed)
	l := t.newList(in.Coords().Rows * choices[0] * choices[1] * choices[2])
	t.each(listOutputs, l.n, l.keys, l.rows, in.Coords(), reach(r.Geometry, r.Transposed, rule.Within))
	c, _, _ := t.distinct(l, 1)
	return c, nil
}

// reach passes a REACH.
func reach(g backend.Geometry, transposed bool, within backend.Box) []any {
	period, choices := choicesOf(g, transposed)
	e := extentAround(within, 0, 1)
	lo, hi := e.bounds()
	return []any{g.Size, g.Stride, g.Padding, g.Dilation, period, choices, transposed, [3]int32(lo[1:]), [3]int32(hi[1:])}
}

// choicesOf returns two fields of Reach in reach.cuh.
func choicesOf(g backend.Geometry, transposed bool) (period, choices [3]int) {
	for axis, stride := range g.Stride {
		if period[axis] = 1; !transposed {
			period[axis] = stride / gcd(stride, g.Dilation[axis])
		}
		choices[axis] = parallel.Chunks(g.Size[axis], period[axis])
	}
	return period, choices
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// Bounds implements backend.SetAlgebra.
func (b *Backend) Bounds(of backend.Cells) (lo, hi backend.Cell, err error) {
	t, c := b.begin(), of.(*cells)
	defer t.End(&err)
	around := c.around
	if !c.tight {
		found := t.zeros(backend.Int32, 1, len(around))
		t.each(boundCells, c.coords.Rows, c.coords, backend.Matrix{}, found)
		around = read[extent](t, found)
	}
	lo, hi = around.bounds()
	return lo, hi, nil
}

// Batches implements backend.SetAlgebra.
func (b *Backend) Batches(c backend.Cells, count int) (_ backend.Groups, err error) {
	t := b.begin()
	defer t.End(&err)
	sorted := list{keys: c.Coords()}
	if !c.(*cells).inOrder {
		sorted = t.listCells(c.Coords())
		t.sort(sorted, c.(*cells).around.keyBits())
	}
	g, starts := backend.Groups{Order: sorted.rows, Starts: t.alloc(backend.Int32, count+1, 1)}, make([]int32, count+1)
	t.keep(g.Order, g.Starts)
	t.each(findBatches, len(starts), g.Starts, sorted.keys, c.Coords().Rows)
	t.Do(func() error { return b.Download(hostmem.As[byte](starts), g.Starts) })
	g.Sizes = backend.SizesOf(starts)
	return g, nil
}

// Equal implements backend.SetAlgebra.
func (b *Backend) Equal(left, right backend.Cells) (_ bool, err error) {
	l, r := left.Coords(), right.Coords()
	if l.Rows != r.Rows {
		return false, nil
	}
	t := b.begin()
	defer t.End(&err)
	count := t.zeros(backend.Int32, 1, 1)
	t.each(countDifferences, l.Rows, l, r, count)
	return read[int32](t, count) == 0, nil
}

// Join implements backend.SetAlgebra.
func (b *Backend) Join(left, right backend.Cells, kind backend.Join) (_ backend.Cells, err error) {
	least := 1
	if kind == backend.Intersection {
		least = 2
	} else if c := left.(*cells).take(backend.Keeping(backend.Everywhere()), right.(*cells)); c != nil {
		return c, nil
	}
	t := b.begin()
	defer t.End(&err)
	c, _, _ := t.distinct(t.listCells(left.Coords(), right.Coords()), least)
	return c, nil
}

// listCells lists the rows of the matrices, numbered one after the other.
func (t *task) listCells(parts ...backend.Matrix) list {
	n := 0
	for _, part := range parts {
		n += part.Rows
	}
	l, first := t.newList(n), 0
	for _, part := range parts {
		t.each(listCells, part.Rows, l.keys, l.rows, part, first)
		first += part.Rows
	}
	return l
}
