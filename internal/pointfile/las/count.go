package las

import (
	"bytes"
	"math"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// countPoints settles how many points there are, and checks that there is room for them.
func (p *parser) countPoints() error {
	room, size := uint64(p.pointsEnd)-uint64(p.PointOffset), uint64(p.RecordSize)
	count, legacy := p.Count, uint64(p.LegacyCount)
	if count == 0 || !p.compressed && legacy > 0 && legacy*size == room {
		count = legacy
	}
	// No coding gets a point into a thousandth of a byte.
	const densest = 1 << 12
	switch {
	case p.compressed && count/densest > room:
		return pointfile.AtByte(p.pointsEnd, pointfile.ErrCorrupt,
			"the header declares %d points, but only %d compressed bytes follow; the file is truncated", count, room)
	case !p.compressed && count > room/size:
		return pointfile.AtByte(p.pointsEnd, pointfile.ErrCorrupt,
			"the header declares %d points of %d bytes, but there are only %d bytes for them; the file is truncated",
			count, size, room)
	}
	p.count = int64(count)
	if !p.compressed && count < room/size {
		if err := p.countSurplus(); err != nil {
			return err
		}
	}
	if p.Count != 0 && legacy != 0 && p.Count != legacy {
		p.note("the header counts both %d and %d points; %d are read", p.Count, legacy, p.count)
	}
	return nil
}

// countSurplus adds the points that follow those which the header counts. A writer that is
// interrupted, or that appends, leaves the count too low.
func (p *parser) countSurplus() error {
	size := int64(p.RecordSize)
	start := int64(p.PointOffset) + p.count*size
	room := p.pointsEnd - start
	used, err := p.withoutPadding(start, p.pointsEnd)
	if err != nil {
		return err
	}
	surplus := min((used+size-1)/size, room/size)
	arePoints := surplus > 0
	if arePoints && p.count > 0 { // with no count, there are no bounds either
		if arePoints, err = p.nearBounds(start, start+(surplus-1)*size); err != nil {
			return err
		}
	}
	switch {
	case arePoints:
		p.note("the header counts %d points; the %d that follow those are read too", p.count, surplus)
		if used > surplus*size {
			p.note("the file ends in the middle of a further point, as if its writer had not finished")
		}
		p.count += surplus
	case surplus > 0 && room%size == 0:
		return pointfile.AtByte(start, pointfile.ErrCorrupt,
			"the header counts %d points, and %d more follow that lie far outside its bounds; "+
				"correct the header if they are points, or else cut the file off here", p.count, surplus)
	default:
		p.note("the %d bytes after the last point are not points, and are not read", room)
	}
	return nil
}

// withoutPadding returns the length of a part of the file, less the zeros at its end.
func (p *parser) withoutPadding(start, end int64) (int64, error) {
	for end > start {
		from := max(start, end-1<<16)
		block, err := p.read(from, uint64(end-from), "the points")
		if err != nil {
			return 0, err
		}
		if used := len(bytes.TrimRight(block, "\x00")); used > 0 {
			return from + int64(used) - start, nil
		}
		end = from
	}
	return 0, nil
}

// nearBounds reports whether the records at some offsets could be points of this survey.
// The bounds may be as stale as the count, so they are widened a great deal.
func (p *parser) nearBounds(offsets ...int64) (bool, error) {
	for _, at := range offsets {
		xyz, err := p.read(at, 12, "the points")
		if err != nil {
			return false, err
		}
		for axis, bounds := range p.Bounds {
			g := p.grid(axis)
			v := g.value(float64(int32(le.Uint32(xyz[4*axis:]))))
			margin := 10*(bounds.Max-bounds.Min) + 1e6*math.Abs(g.scale)
			if v < bounds.Min-margin || v > bounds.Max+margin {
				return false, nil
			}
		}
	}
	return true, nil
}
