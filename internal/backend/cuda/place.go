package cuda

import (
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/cuda/device"
	"github.com/golattice/go-lattice/internal/cuda/kernels"
)

var (
	countFlags    = kernel{"place", "count_flags"}
	rankFlags     = kernel{"place", "rank_flags"}
	flagCells     = kernel{"place", "flag_cells"}
	keepCells     = kernel{"place", "keep_cells"}
	numberCells   = kernel{"place", "number_cells"}
	placeRows     = kernel{"place", "place_rows"}
	listFlattened = kernel{"place", "list_flattened"}
	findGroups    = kernel{"place", "find_groups"}
	reduceMembers = kernel{"place", "reduce_members"}
)

var _ backend.Placer = (*Backend)(nil)

// axes passes whole numbers as AXES.
func axes(v [3]int) []any { return []any{v[0], v[1], v[2]} }

// Enclosure implements backend.Placer.
func (*Backend) Enclosure(c backend.Cells) (lo, hi backend.Cell) { return c.(*cells).around.bounds() }

// rank counts the flags that are set before each of a column of uint8, and in one more row, all of them.
func (t *task) rank(flags backend.Matrix) backend.Matrix {
	items := flags.Rows + 1
	blocks := device.BlocksFor(items)
	counts, before := t.alloc(backend.Int32, blocks, 1), t.alloc(backend.Int32, items, 1)
	t.each(countFlags, items, flags, counts)
	t.launch(sumCounts, [2]int{1, 1}, kernels.Threads, counts, blocks)
	t.each(rankFlags, items, flags, counts, before)
	return before
}

// Filter implements backend.Placer.
func (b *Backend) Filter(from backend.Cells, box backend.Box, mask backend.Matrix) (_ backend.Cells, _ backend.Matrix, err error) {
	all := from.(*cells)
	var kept *cells
	if !mask.Present() {
		kept = all.take(backend.Keeping(box), nil) // for its count: its order may not be that of all
	}
	defer kept.freeIfFailed(&err)
	t := b.begin()
	defer t.End(&err)
	n := all.coords.Rows
	flags := t.alloc(backend.Uint8, n, 1)
	t.each(flagCells, n, flags, all.coords, axes(box.Lo), axes(box.Hi), mask)
	before := t.rank(flags)
	if kept == nil {
		kept = t.newCells(t.counted(read[int32](t, before.Row(n)), n))
		kept.around = all.around
	}
	kept.inOrder = all.inOrder
	rows := t.alloc(backend.Int32, kept.coords.Rows, 1)
	t.keep(rows)
	t.each(keepCells, n, kept.coords, rows, all.coords, before)
	return kept, rows, nil
}

// Number implements backend.Placer.
func (b *Backend) Number(dst backend.Matrix, c backend.Cells, n backend.Numbering) (err error) {
	t := b.begin()
	defer t.End(&err)
	t.each(numberCells, c.Coords().Rows, dst, c.Coords(), axes(n.Lo), axes(n.Hi), n.RowStep, n.BatchStep, axes(n.Steps))
	return nil
}

// RowsAt implements backend.Placer.
func (b *Backend) RowsAt(dst, places backend.Matrix) (err error) {
	t := b.begin()
	defer t.End(&err)
	t.Fill(span(dst), 0xFF)
	t.each(placeRows, places.Column().Rows, dst, places)
	return nil
}

// inOrder is Backend.sorted as a step. For nil it is a list with no rows.
func (t *task) inOrder(c backend.Cells) (sorted list) {
	if c != nil {
		t.Do(func() (err error) {
			sorted, err = t.b.sorted(c.(*cells))
			return err
		})
	}
	return sorted
}

// Group implements backend.Placer.
func (b *Backend) Group(of backend.Matrix, c backend.Cells, count int) (_ backend.Groups, err error) {
	t := b.begin()
	defer t.End(&err)
	g := t.group(of, count, t.inOrder(c).rows)
	t.keep(g.Order, g.Starts)
	return g, nil
}

// Flatten implements backend.Placer.
func (b *Backend) Flatten(c backend.Cells, axis, stride int) (_ backend.Cells, _ backend.Groups, err error) {
	flat := c.(*cells).take(backend.Flattening(axis, stride), nil)
	defer flat.freeIfFailed(&err)
	t := b.begin()
	defer t.End(&err)
	sorted := t.inOrder(c)
	l := t.newList(sorted.n)
	t.each(listFlattened, l.n, l.keys, l.rows, sorted.keys, sorted.rows, axis, stride)
	if flat == nil {
		flat, _, _ = t.distinct(l, 1)
	} else {
		t.sort(l, flat.around.keyBits())
	}
	g := backend.Groups{Order: l.rows, Starts: t.alloc(backend.Int32, flat.coords.Rows+1, 1)}
	t.keep(g.Order, g.Starts)
	t.each(findGroups, g.Starts.Rows, g.Starts, flat.coords, l.keys, l.n)
	return flat, g, nil
}
