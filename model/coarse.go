package model

import (
	"cmp"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/op"
)

// coarseRows is the part of a split plan's coarse level that lies in a box, on the host.
type coarseRows struct {
	cellBox
	// cells are sorted, and count from base. That is in the input's cells.
	cells []backend.Cell
	base  channels.Cell
	dtype backend.DType
	width int // of a row, in bytes
	data  []byte
}

func (c *coarseRows) row(i int) []byte { return c.data[i*c.width:][:c.width] }

// corner returns the first of the input's cells in a coarse one.
func (c *coarseRows) corner(i int, stride [3]int64) (corner channels.Cell) {
	for axis, s := range stride {
		corner[axis] = c.base[axis] + int64(c.cells[i][1+axis])*s
	}
	return corner
}

// keep drops the rows outside a box.
func (c *coarseRows) keep(stride [3]int64, box cellBox) {
	kept := 0
	for i := range c.cells {
		if corner := c.corner(i, stride); box.holds(&corner) {
			c.cells[kept] = c.cells[i]
			copy(c.row(kept), c.row(i))
			kept++
		}
	}
	c.cells, c.data = c.cells[:kept], c.data[:kept*c.width]
}

// fetchCoarse brings those rows of a frame's value to the host that lie in a box.
func (f *frame) fetchCoarse(v *op.Value, box cellBox) (coarseRows, error) {
	cells, errCells := v.Support().OnHost()
	data, errData := op.Download[byte](v)
	c := coarseRows{cellBox: box, cells: cells, base: f.base(), dtype: v.DType(), width: v.Channels() * v.DType().Size(), data: data}
	if err := cmp.Or(errCells, errData); err != nil {
		return c, err
	}
	c.keep(f.split.Stride, box)
	return c, nil
}

func (f *frame) base() channels.Cell {
	return channels.Cell{f.shifts[0].base, f.shifts[1].base, f.shifts[2].base}
}

// column is the rows of one x that follow each other in some coarse rows.
type column struct {
	corner channels.Cell // of the first
	of     *coarseRows
	lo, hi int
}

// columnsIn returns the rows in a box, in the order of their cells. The boxes of the rows do not overlap.
func columnsIn(all []coarseRows, box cellBox, stride [3]int64) (columns []column, rows int) {
	for k := range all {
		c := &all[k]
		for i := 0; c.meets(box) && i < len(c.cells); i++ {
			corner, last := c.corner(i, stride), len(columns)-1
			switch {
			case !box.holds(&corner):
				continue
			case last >= 0 && columns[last].of == c && columns[last].corner[0] == corner[0]:
				columns[last].hi++
			default:
				columns = append(columns, column{corner, c, i, i + 1})
			}
			rows++
		}
	}
	slices.SortFunc(columns, func(a, b column) int { return slices.Compare(a.corner[:], b.corner[:]) })
	return columns, rows
}

// sendCoarse joins the rows in a box into one value, in the frame's cells. Free its cells too.
func (f *frame) sendCoarse(all []coarseRows, box cellBox, like op.Type, meter *op.Meter) (*op.Value, error) {
	const copies = 3 // of the rows: as they were, joined, and sent
	stride, base, width := f.split.Stride, f.base(), like.Channels()*like.DType.Size()
	columns, rows := columnsIn(all, box, stride)
	if err := meter.Take(int64(rows) * copies * int64(width+hostmem.SizeOf[backend.Cell]())); err != nil {
		return nil, err
	}
	cells, data := hostmem.Get[backend.Cell](&f.staging, rows)[:0], hostmem.Get[byte](&f.staging, rows*width)[:0]
	defer hostmem.Put(&f.staging, cells)
	defer hostmem.Put(&f.staging, data)
	for _, c := range columns {
		data = append(data, c.of.data[c.lo*width:c.hi*width]...)
		for _, cell := range c.of.cells[c.lo:c.hi] {
			for axis := range base {
				cell[1+axis] += int32((c.of.base[axis] - base[axis]) / stride[axis])
			}
			cells = append(cells, cell)
		}
	}
	support, err := op.IndexHost(f.device, cells, like.Support.Layout())
	if err != nil {
		return nil, err
	}
	if support.InOrder(); f.onHost() {
		support.SetMeter(meter)
	}
	v, err := op.Upload(like.On(support), data)
	if err != nil {
		support.Free()
	}
	return v, err
}

// on returns the rows for some cells that count from the same base. One that is missing is at the edge of a
// piece's halo, where nothing depends on it, and gets zeros.
func (c *coarseRows) on(s *op.Support) (*op.Value, error) {
	cells, err := s.OnHost()
	if err != nil {
		return nil, err
	}
	data, at := make([]byte, len(cells)*c.width), 0
	for i, cell := range cells {
		found := at < len(c.cells) && c.cells[at] == cell // most follow each other
		if !found {
			at, found = slices.BinarySearchFunc(c.cells, cell, backend.CompareCells)
		}
		if found {
			copy(data[i*c.width:], c.row(at))
			at++
		}
	}
	return op.Upload(op.Sparse(s, c.dtype, c.width/c.dtype.Size()), data)
}

// forget drops the coarse rows in a box that is about to be computed again. An earlier tile had them in its halo.
func (t *tiler) forget(hole cellBox) {
	var kept []coarseRows
	for _, c := range t.levels {
		if !c.meets(hole) {
			kept = append(kept, c)
			continue
		}
		for _, box := range c.without(nil, hole) {
			rest := c
			rest.cellBox, rest.cells, rest.data = box, slices.Clone(c.cells), slices.Clone(c.data)
			rest.keep(t.split.Stride, box)
			kept = append(kept, rest)
		}
	}
	t.levels = kept
}
