package channels

import (
	"math"
	"math/bits"
	"slices"

	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/parallel"
)

// Ground is a quadtree of the lowest points of some rows. Its squares are fixed in the world, and nothing in it
// depends on the order of the rows, so a tile gives what the whole cloud does.
type Ground struct {
	relief   *Relief
	rows     Rows
	patches  []Patch
	threads  int
	roots    []root
	squareOf []int32 // for each row, at the finest level, and then for each patch
	levels   [coarsestLevel + 1]level
}

// root is a square of the coarsest level. All that is under one lies together in memory, whatever the order of the rows.
type root struct {
	place         [2]int64
	rows, patches []int32
	spans         [coarsestLevel + 1]struct{ lo, hi int32 } // its squares at each level
}

// level has an entry in each list for each square that holds a point, and unused ones between the roots'. Index 0 stands for none.
type level struct {
	squares []square
	around  [][9]int32 // by 3·(dx+1) + dy+1
	// These are nil unless a channel needs them.
	planes         []plane
	opened, floors []float64
	// wide is the opening of the floors, and sealed that one, but for what touches the edge of the cloud.
	wide, sealed []float64
}

type square struct {
	lowest   [3]float64
	parent   int32
	children [4]int32 // by 2·x + y
}

// squareBytes allows for the lists of a level, and for two more heights while it is opened.
var squareBytes = hostmem.SizeOf[square]() + hostmem.SizeOf[[9]int32]() + hostmem.SizeOf[plane]() + 6*8

// Measure finds the surfaces under some rows. Patches, if there are any, stand in for the points further
// than [Relief.Near] from those whose heights are wanted. It calls take before it allocates.
func (r *Relief) Measure(rows Rows, patches []Patch, threads int, take func(bytes int64) error) (*Ground, error) {
	g, err := r.newGround(rows, patches, threads, take)
	for n := r.finest; err == nil && n <= r.coarsest; n++ {
		g.fit(n)
	}
	return g, err
}

// newGround finds the lowest point, the neighbours and the floor of every square.
func (r *Relief) newGround(rows Rows, patches []Patch, threads int, take func(bytes int64) error) (*Ground, error) {
	items := len(rows.Cells) + len(patches)
	if err := take(2 * 4 * int64(items)); err != nil {
		return nil, err
	}
	g := &Ground{relief: r, rows: rows, patches: patches, threads: threads, squareOf: make([]int32, items)}
	rootAt, err := g.findRoots(take)
	if err != nil {
		return nil, err
	}
	for n := r.finest; n <= r.coarsest; n++ {
		if err := g.reserve(n, take); err != nil {
			return nil, err
		}
	}
	g.eachRoot(g.plant)
	top := &g.levels[r.coarsest]
	top.around = make([][9]int32, len(top.squares))
	for place, i := range rootAt {
		for k := range int64(9) {
			top.around[i][k] = rootAt[[2]int64{place[0] + k/3 - 1, place[1] + k%3 - 1}]
		}
	}
	for n := r.coarsest - 1; n >= r.finest; n-- {
		g.findNeighbours(n)
	}
	if slices.ContainsFunc(r.heights, func(h height) bool { return h.surface >= raised }) {
		g.findFloors()
	}
	return g, nil
}

// column returns the x and y of a row's cell, or of a patch's first. The patches count on from the rows.
func (g *Ground) column(item int) [2]int64 {
	if item < len(g.rows.Cells) {
		return [2]int64(g.rows.Cells[item][:2])
	}
	return g.patches[item-len(g.rows.Cells)].Corner
}

// findRoots deals the rows and the patches out among the roots. It returns their squares, which count from 1, by their places.
func (g *Ground) findRoots(take func(int64) error) (map[[2]int64]int32, error) {
	const bytesInMap = 64
	rootAt, counts := map[[2]int64]int32{}, []int{0}
	rootOf := g.squareOf                  // borrowed until plant fills it
	last, i := [2]int64{NoCell}, int32(0) // a point is usually under the same root as the one before
	for row := range rootOf {
		cell := g.column(row)
		if cell[0] == NoCell {
			continue
		}
		if place := [2]int64{cell[0] >> g.relief.coarsest, cell[1] >> g.relief.coarsest}; place != last {
			if last, i = place, rootAt[place]; i == 0 {
				if err := take(int64(bytesInMap + hostmem.SizeOf[root]())); err != nil {
					return nil, err
				}
				i = int32(len(counts))
				rootAt[place], counts = i, append(counts, 0)
			}
		}
		rootOf[row] = i
		counts[i]++
	}
	g.roots = make([]root, len(rootAt))
	free := make([]int32, len(rootOf))
	for i, count := range counts[1:] {
		g.roots[i].rows, free = free[:0], free[count:]
	}
	for row, i := range rootOf {
		if i != 0 {
			g.roots[i-1].rows = append(g.roots[i-1].rows, int32(row))
		}
	}
	for place, i := range rootAt {
		t := &g.roots[i-1]
		rows, _ := slices.BinarySearch(t.rows, int32(len(g.rows.Cells)))
		t.place, t.rows, t.patches = place, t.rows[:rows], t.rows[rows:]
	}
	return rootAt, nil
}

// reserve gives each root room for as many squares of level n as its rows can fill.
func (g *Ground) reserve(n int, take func(int64) error) error {
	size := 1
	for i := range g.roots {
		t := &g.roots[i]
		t.spans[n].lo, t.spans[n].hi = int32(size), int32(size)
		items := len(t.rows)
		if n >= g.relief.patchLevel() {
			items += len(t.patches)
		}
		size += min(items, 1<<(2*(g.relief.coarsest-n)))
	}
	if err := take(int64(size * squareBytes)); err != nil {
		return err
	}
	g.levels[n].squares = make([]square, size)
	g.levels[n].squares[0].lowest[2] = math.Inf(1)
	return nil
}

// plant puts each row of a root in its square of the finest level, and finds the lowest point of every square.
func (g *Ground) plant(t *root) {
	r := g.relief
	add := func(n int, parent int32) int32 {
		i := t.spans[n].hi
		g.levels[n].squares[i] = square{lowest: [3]float64{2: math.Inf(1)}, parent: parent}
		t.spans[n].hi++
		return i
	}
	// A point is usually near the last one, and shares most of its path from the root.
	var path [coarsestLevel + 1]int32
	path[r.coarsest] = add(r.coarsest, 0)
	lastX, lastY := int64(NoCell), int64(0)
	put := func(item int32, x, y int64, level int, p *[3]float64) {
		shared := min(bits.Len64(uint64(x^lastX)|uint64(y^lastY)), r.coarsest)
		lastX, lastY = x, y
		for n := shared - 1; n >= level; n-- {
			child := &g.levels[n+1].squares[path[n+1]].children[x>>n&1<<1|y>>n&1]
			if *child == 0 {
				*child = add(n, path[n+1])
			}
			path[n] = *child
		}
		g.levels[level].squares[path[level]].lower(p)
		g.squareOf[item] = path[level]
	}
	for _, row := range t.rows {
		cell := &g.rows.Cells[row]
		x, y, z := r.position(cell, g.rows.Features[int(row)*g.rows.Stride:])
		put(row, cell[0], cell[1], r.finest, &[3]float64{x, y, z})
	}
	for _, item := range t.patches {
		p := &g.patches[int(item)-len(g.rows.Cells)]
		put(item, p.Corner[0], p.Corner[1], r.patchLevel(), &p.lowest)
	}
	for n := r.finest; n < r.coarsest; n++ {
		children, parents := g.levels[n].squares[t.spans[n].lo:t.spans[n].hi], g.levels[n+1].squares
		for i := range children {
			parents[children[i].parent].lower(&children[i].lowest)
		}
	}
}

// lower takes p if it is the lowest so far.
func (s *square) lower(p *[3]float64) {
	if isLower(p[0], p[1], p[2], &s.lowest) {
		s.lowest[0], s.lowest[1], s.lowest[2] = p[0], p[1], p[2]
	}
}

// isLower settles a tie by the place.
func isLower(x, y, z float64, than *[3]float64) bool {
	return z < than[2] || z == than[2] && (x < than[0] || x == than[0] && y < than[1])
}

// eachRoot visits the roots in parallel.
func (g *Ground) eachRoot(do func(*root)) {
	const rowsInJob = 1 << 12
	rootsInJob := 1 + rowsInJob*len(g.roots)/(1+len(g.rows.Cells))
	parallel.Ranges(g.threads, len(g.roots), rootsInJob, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			do(&g.roots[i])
		}
	})
}

// each visits the squares of level n, in ranges.
func (g *Ground) each(n int, do func(lo, hi int)) {
	g.eachRoot(func(t *root) { do(int(t.spans[n].lo), int(t.spans[n].hi)) })
}

// findNeighbours finds those of each square of level n among the children of its parent's.
func (g *Ground) findNeighbours(n int) {
	l, parents := &g.levels[n], &g.levels[n+1]
	l.around = make([][9]int32, len(l.squares))
	g.each(n+1, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			var block [4][4]int32 // the children, in a ring of their cousins
			for x := range uint(4) {
				for y := range uint(4) {
					block[x][y] = parents.squares[parents.around[i][(x+1)/2*3+(y+1)/2]].children[(x+1)%2*2+(y+1)%2]
				}
			}
			for corner, child := range parents.squares[i].children {
				for x := 0; child != 0 && x < 3; x++ {
					*(*[3]int32)(l.around[child][3*x:]) = [3]int32(block[corner/2+x][corner%2:])
				}
			}
		}
	})
}
