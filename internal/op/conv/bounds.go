package conv

import (
	"fmt"
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/ints"
	"github.com/golattice/go-lattice/internal/op"
)

func (r Relation) limited() bool { return r.Limit != [3]int{} }

// Clips implements op.Clipper.
func (r Relation) Clips() bool { return r.Clip && r.Kind == Strided || r.limited() }

// Anchored implements op.Anchored.
func (r Relation) Anchored() bool { return r.limited() }

func (r Relation) checkBounds(target *op.Support) error {
	switch {
	case !r.limited() && !r.Trim:
		return nil
	case r.Clip || target != nil || r.Kind != Strided && (r.Trim || r.Kind != Generative):
		return fault.New(fault.ErrArgument, "trim is for a strided layer and limit for a generative one too, with no target and no clip")
	case r.limited() && (slices.Min(r.Limit[:]) < 1 || slices.Max(r.Limit[:]) > math.MaxInt32):
		return fault.New(fault.ErrArgument, "limit %v: each axis must be from 1 to %d", r.Limit, math.MaxInt32)
	}
	return nil
}

func (r Relation) boundsText() (text string) {
	if r.limited() {
		text += fmt.Sprint(", limit ", r.Limit)
	}
	if r.Trim {
		text += ", trimmed"
	}
	return text
}

// reachFrom returns the reach of r, narrowed to the cells that it keeps. If it is trimmed, the input's greatest
// cell has yet to narrow it further.
func (r Relation) reachFrom(in op.Layout) (reach backend.Reach, trimmed bool) {
	reach = backend.Unclipped(r.Geometry)
	reach.Transposed = r.upwards()
	if r.Clips() {
		reach.Lo = [3]int32{}
	}
	if r.limited() {
		endBefore(&reach, r.Limit)
	}
	if r.Clip && r.Kind == Strided && in.Ranged {
		endBefore(&reach, r.SizeAfter(in.Range))
		return reach, false
	}
	// Without a declared range, torch-lattice bounds only an undilated convolution, as if it were trimmed.
	return reach, r.Trim || r.Clip && r.undilatedConv()
}

func endBefore(reach *backend.Reach, size [3]int) {
	for axis, n := range size {
		reach.Hi[axis] = int32(max(min(n-1, int(reach.Hi[axis])), math.MinInt32))
	}
}

// sizeAfterGreatest is SizeAfter for an input that ends at a cell, which may be negative.
func (r Relation) sizeAfterGreatest(greatest backend.Cell) (size [3]int) {
	g := r.Geometry
	for axis, cell := range greatest[1:] {
		lastStart := int64(cell) + int64(2*g.Padding[axis]-g.Dilation[axis]*(g.Size[axis]-1))
		size[axis] = int(ints.FloorDiv(lastStart, int64(g.Stride[axis]))) + 1
	}
	return size
}
