package backend

import "math"

// Box is the cells from Lo up to, but not including, Hi, in any batch.
type Box struct{ Lo, Hi [3]int }

// Everywhere returns the box of all cells.
func Everywhere() (b Box) {
	for axis := range b.Lo {
		b = b.Along(axis, math.MinInt32, math.MaxInt32+1)
	}
	return b
}

// Along returns b with other ends on one axis.
func (b Box) Along(axis, lo, hi int) Box {
	b.Lo[axis], b.Hi[axis] = lo, hi
	return b
}

// Empty reports whether b holds no cell.
func (b Box) Empty() bool { return b.Lo[0] >= b.Hi[0] || b.Lo[1] >= b.Hi[1] || b.Lo[2] >= b.Hi[2] }

// Hull returns the least box that holds the cells of both.
func (b Box) Hull(other Box) Box {
	if other.Empty() {
		return b
	}
	if b.Empty() {
		return other
	}
	for axis := range b.Lo {
		b = b.Along(axis, min(b.Lo[axis], other.Lo[axis]), max(b.Hi[axis], other.Hi[axis]))
	}
	return b
}

// Holds reports whether c is in b.
func (b *Box) Holds(c Cell) bool {
	for axis, v := range c[1:] {
		if int(v) < b.Lo[axis] || int(v) >= b.Hi[axis] {
			return false
		}
	}
	return true
}

// Numbering gives the cells in a box their places in an array. A place grows by a step with each row, with
// each batch, and with each cell from Lo along an axis.
type Numbering struct {
	Box
	RowStep, BatchStep int
	Steps              [3]int
}

// Of returns the place of a row's cell, or -1 if that is outside the box.
func (n *Numbering) Of(row int, c Cell) int32 {
	if !n.Holds(c) {
		return -1
	}
	place := row*n.RowStep + int(c[0])*n.BatchStep
	for axis, v := range c[1:] {
		place += (int(v) - n.Lo[axis]) * n.Steps[axis]
	}
	return int32(place)
}

// Placer is a Core that works out where rows go, so that their cells need not travel to the host.
// Its matrices are contiguous, and all but a mask are int32. Its groups have no Sizes.
type Placer interface {
	// Enclosure returns bounds that cost nothing, and may be wider than the cells. There is at least one cell.
	Enclosure(c Cells) (lo, hi Cell)
	// Filter returns the cells in a box, in their order, and a column of their rows. It leaves out those whose
	// float64 in mask is 0, if that is present.
	Filter(c Cells, box Box, mask Matrix) (kept Cells, rows Matrix, err error)
	// Number sets dst[i] to the place of row i.
	Number(dst Matrix, c Cells, n Numbering) error
	// RowsAt sets dst[places[i]] to i, and the rest of dst to -1. Places that are not negative are distinct.
	RowsAt(dst, places Matrix) error
	// Group puts row i in the group of[i], which is below count, or in none if that is negative. Within
	// a group the rows go in the order of their cells, or if c is nil, in their own.
	Group(of Matrix, c Cells, count int) (Groups, error)
	// Flatten sets one axis of each cell to 0, and divides the others by stride, rounding down. It returns the
	// sorted cells that come of that, and the rows that meet in each, in the order of their own cells.
	Flatten(c Cells, axis, stride int) (Cells, Groups, error)
}
