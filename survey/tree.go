package survey

import (
	"cmp"
	"slices"
)

// place is where a file has points, or may have if it cannot be read.
type place struct {
	box
	file, group int
}

// tree finds the places that meet a box.
type tree struct {
	box
	places []place
	halves *[2]tree // nil for a leaf
}

func newTree(places []place) tree {
	const leafPlaces = 8
	t, middles := tree{box: empty, places: places}, empty
	for _, p := range places {
		t.box, middles = t.hull(p.box), middles.hull(at(p.middle(0), p.middle(1)))
	}
	if len(places) > leafPlaces {
		axis, half := middles.longerAxis(), len(places)/2
		slices.SortFunc(places, func(a, b place) int { return cmp.Compare(a.middle(axis), b.middle(axis)) })
		t.halves = &[2]tree{newTree(places[:half]), newTree(places[half:])}
	}
	return t
}

// each visits the places that meet a box, and returns false as soon as visit does.
func (t *tree) each(b box, visit func(place) bool) bool {
	switch {
	case !t.meets(b):
		return true
	case t.halves != nil:
		return t.halves[0].each(b, visit) && t.halves[1].each(b, visit)
	}
	return !slices.ContainsFunc(t.places, func(p place) bool { return p.meets(b) && !visit(p) })
}

// any reports whether a place that meets a box is of some kind.
func (t *tree) any(b box, is func(place) bool) bool {
	return !t.each(b, func(p place) bool { return !is(p) })
}

// boundsOf returns those of a file, as far as they are known.
func (s *Survey) boundsOf(file int) box {
	if b, ok := s.corrected[file]; ok {
		return b
	}
	return s.index.Files[file].Bounds
}

// newTree has the files that are in a group, and the gaps that a file with no bounds may fill.
func (s *Survey) newTree() *tree {
	var places []place
	for i, f := range s.index.Files {
		if b := s.boundsOf(i); f.Group != noGroup && b.usable() {
			places = append(places, place{b, i, f.Group})
		}
	}
	t := newTree(places)
	if lost := slices.IndexFunc(s.index.Files, file.isLost); lost >= 0 {
		t = newTree(append(places, t.gaps(lost)...))
	}
	return &t
}

// gaps returns places for a file that is lost: those that lie beside a file, within its group's outline, and have
// others in line on two sides. There, a missing tile shows.
func (t *tree) gaps(lost int) (gaps []place) {
	outlines := map[int]box{}
	for _, p := range t.places {
		outlines[p.group] = p.hull(cmp.Or(outlines[p.group], p.box))
	}
	for _, p := range t.places {
		inGroup := func(other place) bool { return other.group == p.group }
		for _, gap := range p.beside() {
			middle := at(gap.middle(0), gap.middle(1))
			if !outlines[p.group].holds(middle) || t.any(middle, inGroup) {
				continue
			}
			sides := 0
			for _, next := range gap.beside() {
				if t.any(at(next.middle(0), next.middle(1)), inGroup) {
					sides++
				}
			}
			if sides >= 2 {
				gaps = append(gaps, place{gap, lost, p.group})
			}
		}
	}
	return gaps
}

// beside returns copies of a box on its four sides.
func (b box) beside() (boxes [4]box) {
	for i := range boxes {
		axis, step := i/2, b.length(i/2)*float64(i%2*2-1)
		boxes[i] = b
		boxes[i].Min[axis] += step
		boxes[i].Max[axis] += step
	}
	return boxes
}

// neighbours returns the places of its group within reach of a file, in the order of the files. Its own is among them.
func (s *Survey) neighbours(file int, reach float64) (near []place) {
	own := place{s.boundsOf(file), file, s.index.Files[file].Group}
	if !own.usable() {
		return []place{own}
	}
	s.places.each(own.grown(reach+2*slack), func(p place) bool {
		if p.group == own.group {
			near = append(near, p)
		}
		return true
	})
	slices.SortFunc(near, comparePlaces)
	return near
}

func comparePlaces(a, b place) int {
	return cmp.Or(a.file-b.file, slices.Compare(a.Min[:], b.Min[:]), slices.Compare(a.Max[:], b.Max[:]))
}
