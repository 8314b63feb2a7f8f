package model

import (
	"maps"
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/ints"
	"github.com/golattice/go-lattice/internal/parallel"
	"github.com/golattice/go-lattice/lattice"
)

// frameReach is the most cells along one side of a frame. They go to the device as float32, which holds
// each whole number up to this.
const frameReach = 1 << 24

// table is the input of one frame.
type table struct {
	cells []channels.Cell // in the world
	// values has a row for each cell: its place in the frame, which localize fills in, and then its features.
	values []float32
	width  int
	box    box // around the cells
}

// newTable has room for that many rows, or more. It can go back to the model with freeTable.
func (m *Model) newTable(room int) table {
	cells, values := hostmem.Get[channels.Cell](&m.staging, room), hostmem.Get[float32](&m.staging, room*m.width())
	return table{cells: cells[:0], values: values[:0], width: m.width(), box: noCells}
}

func (m *Model) freeTable(t table) {
	hostmem.Put(&m.staging, t.cells)
	hostmem.Put(&m.staging, t.values)
}

func (t *table) rows() channels.Rows {
	return channels.Rows{Cells: t.cells, Features: t.values[min(3, len(t.values)):], Stride: t.width}
}

func (t *table) findBox() {
	t.box = noCells
	for i := range t.cells {
		t.box.include(&t.cells[i])
	}
}

func (t *table) slice(lo, hi int) table {
	return table{cells: t.cells[lo:hi], values: t.values[lo*t.width : hi*t.width], width: t.width}
}

func (t *table) features(row int) []float32 { return t.values[row*t.width+3:][:t.width-3] }

func (t *table) leaveOut(row int) {
	t.cells[row][0] = channels.NoCell
	clear(t.features(row))
}

func (t *table) add(cell *channels.Cell, features []float32) {
	t.cells = append(t.cells, *cell)
	t.values = append(append(t.values, 0, 0, 0), features...)
	t.box.include(cell)
}

// box is the cells from lo to hi, both included.
type box struct{ lo, hi channels.Cell }

var noCells = box{
	lo: channels.Cell{math.MaxInt64, math.MaxInt64, math.MaxInt64},
	hi: channels.Cell{math.MinInt64, math.MinInt64, math.MinInt64},
}

func (b *box) include(cell *channels.Cell) {
	b.lo[0], b.hi[0] = min(b.lo[0], cell[0]), max(b.hi[0], cell[0])
	b.lo[1], b.hi[1] = min(b.lo[1], cell[1]), max(b.hi[1], cell[1])
	b.lo[2], b.hi[2] = min(b.lo[2], cell[2]), max(b.hi[2], cell[2])
}

func (b *box) join(other box) {
	if other != noCells {
		b.include(&other.lo)
		b.include(&other.hi)
	}
}

// shift takes one axis of the world's cells into a frame. It moves them by multiples of the network's
// total stride, and never brings two within sight of each other, so it changes no result.
type shift struct {
	base int64
	// If the cells are too far apart for one base, each stretch of them has its own.
	stretch int64
	bases   map[int64]int64
}

func (s *shift) apply(cell int64) int64 {
	if s.bases != nil {
		return cell - s.bases[ints.FloorDiv(cell, s.stretch)]
	}
	return cell - s.base
}

// shiftFor leaves a margin below the lowest cell, so that a layer that clips at 0 drops nothing, unless
// the grid has its wall there.
func (m *Model) shiftFor(t *table, axis int, walled bool) (shift, error) {
	if m.anchored {
		return shift{}, m.checkUnshifted(t.box.lo[axis], t.box.hi[axis])
	}
	s := shift{stretch: m.margin(axis)}
	s.base = (ints.FloorDiv(t.box.lo[axis], s.stretch) - 1) * s.stretch
	if walled {
		s.base = max(s.base, 0)
	}
	if t.box.hi[axis]-s.base < frameReach {
		return s, nil
	}
	s.bases = map[int64]int64{}
	for _, cell := range t.cells {
		if cell[0] != channels.NoCell {
			s.bases[ints.FloorDiv(cell[axis], s.stretch)] = 0
		}
	}
	stretches, base := slices.Sorted(maps.Keys(s.bases)), s.base
	for i, at := range stretches {
		if i > 0 { // of the empty stretches in a gap, one stays
			base += max(at-stretches[i-1]-2, 0) * s.stretch
		}
		s.bases[at] = base
	}
	if s.apply(t.box.hi[axis]) >= frameReach {
		return s, fault.New(fault.ErrRange, "the points are strewn over more than %d voxels along one axis; "+
			"give a larger size with model.WithVoxelSize", frameReach)
	}
	return s, nil
}

// checkUnshifted checks the cells on one axis, for a network that needs them where they are.
func (m *Model) checkUnshifted(lo, hi int64) error {
	const cause = "the network reads where its cells lie, as a crop or a bird's-eye view does"
	switch {
	case max(-lo, hi) >= frameReach:
		return fault.New(fault.ErrRange, "%s, and the points are more than %d voxels from its origin; "+
			"say where training put that with model.WithOrigin", cause, frameReach)
	case lo < 0 && m.clips:
		return fault.New(fault.ErrRange, "%s, and it would drop the points below its origin; "+
			"give the box that it was trained on with model.WithRange", cause)
	}
	return nil
}

// localize gives each row its place in the frame, and returns the layout of the frame's cells.
func (f *frame) localize(t *table) ([]lattice.Option, error) {
	m, where, shifts := f.Model, f.where, &f.shifts
	var size [3]int
	for axis := range shifts {
		stride := m.totalStride[axis]
		size[axis] = int(max(2*frameReach/stride, 1) * stride) // beyond every cell
		if t.box == noCells {
			continue
		}
		var err error
		if shifts[axis], err = m.shiftFor(t, axis, where.walled); err != nil {
			return nil, err
		}
		if toWall := where.size[axis] - t.box.hi[axis]; where.walled && toWall <= frameReach {
			size[axis] = int(shifts[axis].apply(t.box.hi[axis]) + max(toWall, 1))
		}
	}
	parallel.Ranges(m.threads(), len(t.cells), pointsInJob, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			cell, place := &t.cells[i], (*[3]float32)(t.values[i*t.width:])
			if cell[0] == channels.NoCell {
				*place = [3]float32{float32(math.NaN())} // voxelizing leaves it out
				continue
			}
			place[0] = float32(shifts[0].apply(cell[0]))
			place[1] = float32(shifts[1].apply(cell[1]))
			place[2] = float32(shifts[2].apply(cell[2]))
		}
	})
	s := m.input.Stride
	layout := []lattice.Option{lattice.WithStride(s[0], s[1], s[2])}
	if m.clips || m.anchored && where.walled {
		layout = append(layout, lattice.WithRange(size[0], size[1], size[2]))
	}
	return layout, nil
}

func (m *Model) threads() int { return m.device.Backend().Info().Threads }
