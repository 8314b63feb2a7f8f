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

// keep drops the rows for which a function is false.
func (c *coarseRows) keep(stride [3]int64, wanted func(corner channels.Cell) bool) {
	kept := 0
	for i := range c.cells {
		if wanted(c.corner(i, stride)) {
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
	c.keep(f.split.Stride, box.holds)
	return c, nil
}

func (f *frame) base() channels.Cell {
	return channels.Cell{f.shifts[0].base, f.shifts[1].base, f.shifts[2].base}
}

// sendCoarse joins the rows in a box into one value, in the frame's cells. Free its cells too.
func (f *frame) sendCoarse(all []coarseRows, box cellBox, like op.Type, meter *op.Meter) (*op.Value, error) {
	type source struct {
		cell      backend.Cell
		from, row int32
	}
	var sources []source
	stride, base := f.split.Stride, f.base()
	for k := range all {
		for i := 0; all[k].meets(box) && i < len(all[k].cells); i++ {
			if corner := all[k].corner(i, stride); box.holds(corner) {
				s := source{from: int32(k), row: int32(i)}
				for axis := range corner {
					s.cell[1+axis] = int32((corner[axis] - base[axis]) / stride[axis])
				}
				sources = append(sources, s)
			}
		}
	}
	slices.SortFunc(sources, func(a, b source) int { return backend.CompareCells(a.cell, b.cell) })
	const copies = 4 // of the rows: as they were, joined, sent, and as the result
	width := like.Channels() * like.DType.Size()
	if err := meter.Take(int64(len(sources)) * copies * int64(width+hostmem.SizeOf[source]())); err != nil {
		return nil, err
	}
	cells, data := make([]backend.Cell, len(sources)), make([]byte, 0, len(sources)*width)
	for i, s := range sources {
		cells[i], data = s.cell, append(data, all[s.from].row(int(s.row))...)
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
			rest.keep(t.split.Stride, box.holds)
			kept = append(kept, rest)
		}
	}
	t.levels = kept
}
