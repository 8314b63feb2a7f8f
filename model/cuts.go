package model

import (
	"math"

	"github.com/golattice/go-lattice/internal/ints"
)

// settle cuts the next piece of the plane until it is likely to fit, and reports whether there is one.
func (t *tiler) settle() bool {
	for len(t.todo) > 0 {
		core := t.crop(t.pop())
		if core == nowhere {
			continue
		}
		first, second, ok := core.halves(t.side)
		if !ok || t.options.Side == 0 {
			first, second, ok = t.divide(core)
		}
		if !ok {
			t.todo = append(t.todo, core)
			return true
		}
		t.todo = append(t.todo, second, first)
	}
	return false
}

// crop leaves out the sides of a box where no point wants a result.
func (t *tiler) crop(box cellBox) cellBox {
	hull := nowhere
	for _, p := range t.parts {
		if p.wanted() && p.err == nil {
			hull = hull.hull(p.around(box))
		}
	}
	if hull == nowhere {
		return nowhere
	}
	hull = hull.roundedOut(t.side)
	return hull.cut(box)
}

// held returns the box whose points a tile's memory goes by: what the network sees, or of a relay, what waits.
func (t *tiler) held(core cellBox) cellBox {
	if t.inPieces {
		return core.grown([2]int64{t.sight[0] / 3, t.sight[1] / 3}) // its halo takes a third, at the coarse level
	}
	return t.seenFrom(t.tile(core))
}

// likely estimates the points that a tile holds.
func (t *tiler) likely(core cellBox) float64 { return likelyIn(t.parts, t.held(core)) }

func likelyIn(parts []*part, box cellBox) (points float64) {
	for _, p := range parts {
		points += p.likely(box)
	}
	return points
}

func (t *tiler) need(core cellBox) int64 {
	return t.piecesBytes() + int64(min(t.likely(core)*t.lastBytes, math.MaxInt64/2))
}

// limitFor holds a tile to the comfortable size, unless its halves would spend most of their time on halos.
func (t *tiler) limitFor(core cellBox) int64 {
	const leastHalos = 4 // along the side that would be cut
	sight := min(max(t.halo[0], t.halo[1]), max(t.sight[0], t.sight[1]))
	_, _, divisible := core.halves([2]int64(t.totalStride[:2]))
	if divisible && t.options.Side == 0 && max(core.length(0), core.length(1)) >= leastHalos*sight {
		return t.comfortable
	}
	return t.limit
}

// divide cuts a box that is not likely to fit. It lays over it the grid of equal tiles that has the least halo,
// and cuts along a line of that grid. Halving would leave tiles of as little as half the size that fits.
func (t *tiler) divide(core cellBox) (first, second cellBox, ok bool) {
	const (
		fill       = 0.93 // leaves room for the error of the estimate
		mostAcross = 256
	)
	stride := [2]int64(t.totalStride[:2])
	room := min(t.limitFor(core), t.limit/10*9) // a tile that proves too large has been run in vain
	excess := t.likely(core) * t.lastBytes / float64(room-t.piecesBytes())
	if first, second, ok = core.halves(stride); !ok || excess <= 1 {
		return first, second, false
	}
	seen, data := t.held(core), nowhere
	for _, p := range t.parts {
		data = data.hull(p.around(seen))
	}
	// width is what each of n tiles along an axis sees, as a share of what the box does.
	overlap := func(axis int) float64 { return float64(2*(core.lo[axis]-seen.lo[axis])) / float64(data.length(axis)) }
	width := func(axis int, n float64) float64 { return (1 + (n-1)*overlap(axis)) / n }
	var best [2]float64
	least := math.Inf(1)
	for nx := 1.0; nx <= mostAcross; nx++ {
		share := fill / excess / width(0, nx)
		ny := max(math.Ceil((1-overlap(1))/(share-overlap(1))), 1)
		if share >= 1 {
			ny = 1
		}
		if cost := nx * width(0, nx) * ny * width(1, ny); share > min(overlap(1), 1) && cost < least {
			best, least = [2]float64{nx, ny}, cost
		}
	}
	axis := 0
	if best[1] > best[0] {
		axis = 1
	}
	if n := best[axis]; n > 1 {
		share := math.Floor(n/2)*(width(axis, n)-overlap(axis)) + overlap(axis)/2
		at := ints.FloorDiv(data.lo[axis]+int64(share*float64(data.length(axis)))+stride[axis]/2, stride[axis]) * stride[axis]
		if at > core.lo[axis] && at <= core.hi[axis] {
			first, second = core.split(axis, at)
		}
	}
	return first, second, true
}

// piecesOf cuts what a box has outside some holes into whole units, with up to about that many points each. It
// leaves out what has none, even in a margin.
func piecesOf(parts []*part, box cellBox, holes []cellBox, unit, margin [2]int64, most float64) (pieces []cellBox) {
	todo := []cellBox{box}
	for _, hole := range holes {
		var rest []cellBox
		for _, b := range todo {
			rest = b.without(rest, hole)
		}
		todo = rest
	}
	for len(todo) > 0 {
		box, todo = todo[len(todo)-1], todo[:len(todo)-1]
		points := likelyIn(parts, box.grown(margin))
		// A share of the cut in proportion makes pieces of one size, which suits the pools of memory.
		count := math.Ceil(points / most)
		switch first, second, ok := box.cutAt(math.Floor(count/2)/count, unit); {
		case points == 0:
		case count > 1 && ok:
			todo = append(todo, second, first)
		default:
			pieces = append(pieces, box)
		}
	}
	return pieces
}
