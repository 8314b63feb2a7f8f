package model

import (
	"math"

	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/ints"
)

// cellBox is the cells from lo to hi in x and y, both included.
type cellBox struct{ lo, hi [2]int64 }

// These are beyond any cell, but can still be added to.
var (
	everywhere = cellBox{[2]int64{math.MinInt64 / 4, math.MinInt64 / 4}, [2]int64{math.MaxInt64 / 4, math.MaxInt64 / 4}}
	nowhere    = cellBox{everywhere.hi, everywhere.lo}
)

func (b *cellBox) holds(cell *channels.Cell) bool {
	return cell[0] >= b.lo[0] && cell[0] <= b.hi[0] && cell[1] >= b.lo[1] && cell[1] <= b.hi[1]
}

func (b *cellBox) meets(other cellBox) bool {
	return b.lo[0] <= other.hi[0] && other.lo[0] <= b.hi[0] && b.lo[1] <= other.hi[1] && other.lo[1] <= b.hi[1]
}

func (b *cellBox) within(other cellBox) bool {
	return other.lo[0] <= b.lo[0] && b.hi[0] <= other.hi[0] && other.lo[1] <= b.lo[1] && b.hi[1] <= other.hi[1]
}

func (b *cellBox) length(axis int) int64 { return b.hi[axis] - b.lo[axis] + 1 }

// cut returns the cells that are in both.
func (b *cellBox) cut(other cellBox) cellBox {
	if !b.meets(other) {
		return nowhere
	}
	return cellBox{
		[2]int64{max(b.lo[0], other.lo[0]), max(b.lo[1], other.lo[1])},
		[2]int64{min(b.hi[0], other.hi[0]), min(b.hi[1], other.hi[1])},
	}
}

func (b *cellBox) hull(other cellBox) cellBox {
	return cellBox{
		[2]int64{min(b.lo[0], other.lo[0]), min(b.lo[1], other.lo[1])},
		[2]int64{max(b.hi[0], other.hi[0]), max(b.hi[1], other.hi[1])},
	}
}

func (b *cellBox) grown(by [2]int64) cellBox {
	return cellBox{[2]int64{b.lo[0] - by[0], b.lo[1] - by[1]}, [2]int64{b.hi[0] + by[0], b.hi[1] + by[1]}}
}

// shareIn returns the part of its area that is in another box.
func (b *cellBox) shareIn(other cellBox) float64 {
	both := b.cut(other)
	if both == nowhere {
		return 0
	}
	return float64(both.length(0)) / float64(b.length(0)) * float64(both.length(1)) / float64(b.length(1))
}

// split cuts it before a cell on an axis.
func (b *cellBox) split(axis int, at int64) (first, second cellBox) {
	first, second = *b, *b
	first.hi[axis], second.lo[axis] = at-1, at
	return first, second
}

// halves cuts the longer side at a multiple of its unit, if either has several.
func (b *cellBox) halves(unit [2]int64) (first, second cellBox, ok bool) { return b.cutAt(0.5, unit) }

// cutAt is halves, with a share of up to a half for the first.
func (b *cellBox) cutAt(share float64, unit [2]int64) (first, second cellBox, ok bool) {
	longest := int64(0)
	for axis, u := range unit {
		if length := b.length(axis); length > u && length > longest {
			longest = length
			first, second = b.split(axis, b.lo[axis]+max(int64(float64(length/u)*share), 1)*u)
		}
	}
	return first, second, longest > 0
}

// without appends boxes that cover what b has outside a hole.
func (b *cellBox) without(list []cellBox, hole cellBox) []cellBox {
	if !b.meets(hole) {
		return append(list, *b)
	}
	rest := *b
	for axis := range 2 {
		if rest.lo[axis] < hole.lo[axis] {
			before, after := rest.split(axis, hole.lo[axis])
			list, rest = append(list, before), after
		}
		if rest.hi[axis] > hole.hi[axis] {
			before, after := rest.split(axis, hole.hi[axis]+1)
			list, rest = append(list, after), before
		}
	}
	return list
}

// roundedOut returns the least box of whole units that holds b.
func (b *cellBox) roundedOut(unit [2]int64) (out cellBox) {
	for axis, u := range unit {
		out.lo[axis], out.hi[axis] = ints.FloorDiv(b.lo[axis], u)*u, (ints.FloorDiv(b.hi[axis], u)+1)*u-1
	}
	return out
}

func anyHolds(boxes []cellBox, cell *channels.Cell) bool {
	for i := range boxes {
		if boxes[i].holds(cell) {
			return true
		}
	}
	return false
}
