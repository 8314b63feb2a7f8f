package detect

import (
	"cmp"
	"math"
	"slices"
)

type corner struct{ x, y float64 }

// footprint is a box as it is seen from above.
type footprint struct {
	center       corner
	corners      [4]corner // from the centre, anticlockwise
	area, radius float64
}

func footprintOf(b Box) footprint {
	length, width := math.Abs(b.Size[0]), math.Abs(b.Size[1])
	f := footprint{center: corner{b.Center[0], b.Center[1]}, area: length * width, radius: math.Hypot(length, width) / 2}
	sin, cos := math.Sincos(b.Yaw)
	for i, side := range [4]corner{{1, 1}, {-1, 1}, {-1, -1}, {1, -1}} {
		along, across := side.x*length/2, side.y*width/2
		f.corners[i] = corner{along*cos - across*sin, along*sin + across*cos}
	}
	return f
}

// Overlap returns the intersection over union of two boxes as they are seen from above: rotated rectangles,
// whatever their heights and tilts. A box with no area overlaps nothing.
func Overlap(a, b Box) float64 { return new(footprintOf(a)).overlap(new(footprintOf(b))) }

func (f *footprint) overlap(other *footprint) float64 {
	dx, dy := other.center.x-f.center.x, other.center.y-f.center.y
	reach := f.radius + other.radius
	if !(dx*dx+dy*dy < reach*reach && f.area > 0 && other.area > 0) {
		return 0
	}
	// Cut the other with each side of f. Measuring from f's centre keeps the digits of survey coordinates.
	var buffers [2][16]corner
	polygon := buffers[0][:0]
	for _, c := range other.corners {
		polygon = append(polygon, corner{c.x + dx, c.y + dy})
	}
	for i, from := range f.corners {
		polygon = clip(buffers[1-i%2][:0], polygon, from, f.corners[(i+1)%4])
	}
	shared := min(area(polygon), f.area, other.area)
	if !(shared > 0) {
		return 0
	}
	return shared / (f.area + other.area - shared)
}

// clip appends the part of a convex polygon that lies left of a line.
func clip(kept, polygon []corner, from, to corner) []corner {
	left := func(c corner) float64 { return (to.x-from.x)*(c.y-from.y) - (to.y-from.y)*(c.x-from.x) }
	for i, c := range polygon {
		next := polygon[(i+1)%len(polygon)]
		here, there := left(c), left(next)
		if here >= 0 {
			kept = append(kept, c)
		}
		if (here >= 0) != (there >= 0) {
			t := here / (here - there)
			kept = append(kept, corner{c.x + t*(next.x-c.x), c.y + t*(next.y-c.y)})
		}
	}
	return kept
}

func area(polygon []corner) (total float64) {
	for i, c := range polygon {
		next := polygon[(i+1)%len(polygon)]
		total += (c.x*next.y - next.x*c.y) / 2
	}
	return total
}

// Suppress returns the boxes best first, without each whose [Overlap] with a better one that was kept is
// above the limit. Classes make no difference. Of equal scores the earlier counts as better.
func Suppress(boxes []Box, limit float64) []Box {
	return suppressSorted(bestFirst(slices.Clone(boxes)), limit, len(boxes))
}

func bestFirst(boxes []Box) []Box {
	slices.SortStableFunc(boxes, func(a, b Box) int { return cmp.Compare(b.Score, a.Score) })
	return boxes
}

// suppressSorted stops once it has kept the most.
func suppressSorted(boxes []Box, limit float64, most int) (kept []Box) {
	var taken []footprint
	for _, b := range boxes {
		if len(kept) == most {
			break
		}
		own, free := footprintOf(b), true
		for i := 0; free && i < len(taken); i++ {
			free = !(taken[i].overlap(&own) > limit)
		}
		if free {
			kept, taken = append(kept, b), append(taken, own)
		}
	}
	return kept
}
