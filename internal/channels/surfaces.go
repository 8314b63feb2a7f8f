package channels

import (
	"math"
	"slices"
)

// findFloors finds how low each square is, without any stray point that lies below all those next to it. One
// such point would make all the ground within a wide opening seem raised.
func (g *Ground) findFloors() {
	l := &g.levels[g.relief.finest]
	l.floors = make([]float64, len(l.squares))
	l.floors[0] = math.Inf(1)
	g.each(g.relief.finest, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			beside := math.Inf(1)
			for _, k := range &l.around[i] {
				if int(k) != i {
					beside = min(beside, l.squares[k].lowest[2])
				}
			}
			if l.floors[i] = l.squares[i].lowest[2]; beside < math.Inf(1) {
				l.floors[i] = max(l.floors[i], beside)
			}
		}
	})
	for n := g.relief.finest; n < g.relief.coarsest; n++ {
		children, parents := &g.levels[n], &g.levels[n+1]
		parents.floors = make([]float64, len(parents.squares))
		parents.floors[0] = math.Inf(1)
		g.each(n+1, func(lo, hi int) {
			for i := lo; i < hi; i++ {
				floors, c := children.floors, &parents.squares[i].children
				parents.floors[i] = min(floors[c[0]], floors[c[1]], floors[c[2]], floors[c[3]])
			}
		})
		if n+1 == g.relief.patchLevel() { // a patch has seen all of its square's points, and the rows may not
			for k, i := range g.squareOf[len(g.rows.Cells):] {
				parents.floors[i] = g.patches[k].floor
			}
		}
	}
}

// fit finds the surfaces of level n that some channel needs.
func (g *Ground) fit(n int) {
	r, l := g.relief, &g.levels[n]
	if r.needs(abovePlane, n) {
		l.planes = make([]plane, len(l.squares))
		g.eachRoot(func(t *root) {
			for i := t.spans[n].lo; i < t.spans[n].hi && len(t.rows) > 0; i++ {
				l.planes[i] = l.squares[i].fitPlane(l.squares, &l.around[i], float64(int64(1)<<n))
			}
		})
	}
	if r.needs(aboveOpening, n) {
		lowest := make([]float64, len(l.squares))
		for i := range lowest {
			lowest[i] = l.squares[i].lowest[2]
		}
		l.opened = g.dilate(n, g.erode(n, lowest, 1), 1)
	}
	if r.needs(raised, n) {
		l.wide = g.dilate(n, g.erode(n, slices.Clone(l.floors), wideRadius), wideRadius)
	}
	if r.needs(enclosed, n) {
		l.sealed = g.dilate(n, l.seal(g.erode(n, slices.Clone(l.floors), wideRadius)), wideRadius)
	}
}

// seal undoes an erosion at the edge of the cloud, where a slope would otherwise seem raised.
func (l *level) seal(eroded []float64) []float64 {
	for i := range l.around {
		if slices.Contains(l.around[i][:], 0) {
			eroded[i] = l.floors[i]
		}
	}
	return eroded
}

// erode gives each square the least height within that many squares. It overwrites its argument. To erode and then
// dilate is an opening: what is narrower than the window is cut off, and a slope or a step stays.
func (g *Ground) erode(n int, from []float64, radius int) []float64 {
	l, to := &g.levels[n], make([]float64, len(from))
	for range radius {
		from[0] = math.Inf(1)
		g.each(n, func(lo, hi int) {
			for i := lo; i < hi; i++ {
				least := from[i]
				for _, k := range &l.around[i] {
					least = min(least, from[k])
				}
				to[i] = least
			}
		})
		from, to = to, from
	}
	return from
}

func (g *Ground) dilate(n int, from []float64, radius int) []float64 {
	return negated(g.erode(n, negated(from), radius))
}

func negated(heights []float64) []float64 {
	for i, z := range heights {
		heights[i] = -z
	}
	return heights
}
