package cuda

import (
	"math"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/cuda/device"
	"github.com/golattice/go-lattice/internal/cuda/kernels"
	"github.com/golattice/go-lattice/internal/ints"
)

var listLevels = kernel{"cells", "list_levels"}

// stride equals Stride in cells.cu.
type stride struct{ size, step, padding, lo, hi int64 }

// after returns a box around the cells that a layer makes of those in e.
func (e *extent) after(layer []stride) extent {
	lo, hi := e.bounds()
	for axis, s := range layer {
		lo[1+axis] = int32(max(ints.FloorDiv(int64(lo[1+axis])+s.padding-s.size+s.step, s.step), s.lo))
		hi[1+axis] = int32(min(ints.FloorDiv(int64(hi[1+axis])+s.padding, s.step), s.hi))
	}
	return extentOf(lo, hi)
}

// foreseen is the cells that a layer is about to ask for.
type foreseen struct {
	reach backend.Reach
	cells *cells
}

// takeForeseen returns nil unless these are the outputs that were foreseen.
func (c *cells) takeForeseen(r backend.Reach) *cells {
	c.mu.Lock()
	defer c.mu.Unlock()
	next := c.next
	if next == nil || r.Transposed || r.Geometry != next.reach.Geometry || r.Lo != next.reach.Lo || r.Hi != next.reach.Hi {
		return nil
	}
	c.next = nil
	return next.cells
}

// stridesOf describes the first layers of a chain that list_levels can follow. choices is the most cells on each axis
// that one input leads to, at any of their levels.
func stridesOf(chain []backend.Reach) (strides []stride, choices [3]int) {
	const mostChoices = 8
	widths := [3]int{1, 1, 1}
	for _, r := range chain[:min(len(chain), mostLevels)] {
		wider, layer := choices, [3]stride{}
		for axis, size := range r.Size {
			widths[axis] = (widths[axis]+size-2)/r.Stride[axis] + 1
			wider[axis] = max(wider[axis], widths[axis])
			layer[axis] = stride{int64(size), int64(r.Stride[axis]), int64(r.Padding[axis]), int64(r.Lo[axis]), int64(r.Hi[axis])}
		}
		if r.Transposed || r.Dilation != backend.Point().Dilation || wider[0]*wider[1]*wider[2] > mostChoices {
			break
		}
		strides, choices = append(strides, layer[:]...), wider
	}
	return strides, choices
}

// Foresee implements backend.Foreseer. Every level comes straight from the input, so one sort makes them all.
func (b *Backend) Foresee(from backend.Cells, chain []backend.Reach) (err error) {
	in := from.(*cells)
	strides, choices := stridesOf(chain)
	lo, hi := in.around.bounds()
	levels, batches, each := len(strides)/3, int(hi[0])-int(lo[0])+1, in.coords.Rows*choices[0]*choices[1]*choices[2]
	in.mu.Lock()
	defer in.mu.Unlock()
	if levels < 2 || each == 0 || in.next != nil || max(each, batches) > math.MaxInt32/levels {
		return nil
	}
	t := b.begin()
	defer t.End(&err)
	g := groups{list: t.newList(levels * each), least: 1, levels: levels, levelBatches: batches}
	onCard := upload(t, strides)
	t.launch(listLevels, [2]int{device.BlocksFor(each), levels}, kernels.Threads, each, g.keys, g.rows, in.coords, onCard, choices, int(lo[0]), batches)
	t.count(&g)

	var top *foreseen
	link, first, around := &top, 0, in.around
	for level, n := range g.counted.cells[:levels] {
		c := t.newCells(int(n))
		around = around.after(strides[3*level:][:3])
		c.inOrder, c.around = true, around
		t.each(writeGroups, g.n, g.keys, g.rows, g.least, g.before, first, int(n), int(lo[0])-level*batches, c.coords, backend.Matrix{})
		*link = &foreseen{chain[level], c}
		link, first = &c.next, first+int(n)
	}
	if !t.Failed() {
		in.next = top
	}
	return nil
}
