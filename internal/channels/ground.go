package channels

import (
	"cmp"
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
	threads  int
	squareOf []int32 // for each row, at the finest level
	levels   [coarsestLevel + 1]level
}

// level has an entry in each list for each square that holds a point. Index 0 stands for none.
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

// Measure finds the surfaces under some rows. It calls take before it allocates.
func (r *Relief) Measure(rows Rows, threads int, take func(bytes int64) error) (*Ground, error) {
	if err := take(4 * int64(len(rows.Cells))); err != nil {
		return nil, err
	}
	g := &Ground{relief: r, rows: rows, threads: threads, squareOf: make([]int32, len(rows.Cells))}
	roots, err := g.plant(take)
	if err != nil {
		return nil, err
	}
	for n := r.finest; n < r.coarsest; n++ {
		children, parents := g.levels[n].squares, g.levels[n+1].squares
		for i := 1; i < len(children); i++ {
			parents[children[i].parent].lower(&children[i].lowest)
		}
	}
	top := &g.levels[r.coarsest]
	top.around = make([][9]int32, len(top.squares))
	for place, i := range roots {
		for k := range int64(9) {
			top.around[i][k] = roots[[2]int64{place[0] + k/3 - 1, place[1] + k%3 - 1}]
		}
	}
	for n := r.coarsest - 1; n >= r.finest; n-- {
		g.findNeighbours(&g.levels[n], &g.levels[n+1])
	}
	if slices.ContainsFunc(r.heights, func(h height) bool { return h.surface >= raised }) {
		g.findFloors()
	}
	for n := r.finest; n <= r.coarsest; n++ {
		g.fit(n)
	}
	return g, nil
}

// plant puts each row in its square of the finest level. It returns the coarsest squares by their places.
func (g *Ground) plant(take func(int64) error) (roots map[[2]int64]int32, err error) {
	r := g.relief
	add := func(n int, parent int32) int32 {
		squares := g.levels[n].squares
		if len(squares) == cap(squares) {
			more := max(len(squares), 64)
			if err = cmp.Or(err, take(int64(more*squareBytes))); err != nil {
				return 0
			}
			squares = slices.Grow(squares, more)
		}
		squares = append(squares, square{lowest: [3]float64{2: math.Inf(1)}, parent: parent})
		g.levels[n].squares = squares
		return int32(len(squares) - 1)
	}
	for n := r.finest; n <= r.coarsest; n++ {
		add(n, 0)
	}
	roots = map[[2]int64]int32{}
	// A point is usually near the last one, and shares most of its path from the root.
	var path [coarsestLevel + 1]int32
	lastX, lastY := int64(NoCell), int64(0)
	for row := 0; err == nil && row < len(g.rows.Cells); row++ {
		x, y := g.rows.Cells[row][0], g.rows.Cells[row][1]
		if x == NoCell {
			continue
		}
		shared := bits.Len64(uint64(x^lastX) | uint64(y^lastY))
		if lastX, lastY = x, y; shared > r.coarsest {
			place := [2]int64{x >> r.coarsest, y >> r.coarsest}
			if shared, path[r.coarsest] = r.coarsest, roots[place]; path[shared] == 0 {
				path[shared] = add(shared, 0)
				roots[place] = path[shared]
			}
		}
		for n := shared - 1; n >= r.finest; n-- {
			child := &g.levels[n+1].squares[path[n+1]].children[x>>n&1<<1|y>>n&1]
			if *child == 0 {
				*child = add(n, path[n+1])
			}
			path[n] = *child
		}
		p := r.position(&g.rows, row)
		g.levels[r.finest].squares[path[r.finest]].lower(&p)
		g.squareOf[row] = path[r.finest]
	}
	return roots, err
}

// lower takes p if it is the lowest so far. Its place settles a tie.
func (s *square) lower(p *[3]float64) {
	if p[2] < s.lowest[2] || p[2] == s.lowest[2] && slices.Compare(p[:2], s.lowest[:2]) < 0 {
		s.lowest = *p
	}
}

// each visits the squares of a level, in ranges.
func (g *Ground) each(l *level, do func(lo, hi int)) {
	const squaresInJob = 1 << 10
	parallel.Ranges(g.threads, len(l.squares)-1, squaresInJob, func(lo, hi int) { do(1+lo, 1+hi) })
}

// findNeighbours finds those of each square among the children of its parent's.
func (g *Ground) findNeighbours(l, parents *level) {
	l.around = make([][9]int32, len(l.squares))
	g.each(parents, func(lo, hi int) {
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
