package simulate

import (
	"math"

	"github.com/golattice/go-lattice/internal/ints"
)

const (
	cellSize = 4.0
	cellsX   = int(blockX / cellSize)
	cellsY   = int(blockY / cellSize)
	// skyline is above every object, so rays from the air can start there.
	skyline = maxRelief + 16
	// maxBlocks bounds memory on wide surveys. A block that was forgotten is
	// built again exactly as before.
	maxBlocks = 1024
)

// block lists, for each square grid cell, the objects that reach into it.
type block [cellsX][cellsY][]*object

// town is an endless grid of blocks, built as rays reach them.
type town struct {
	ground interface {
		hit(ray) (float64, *material)
	}
	layOut func(i, j int) []object // those of a block, and perhaps others
	blocks map[[2]int]*block

	// Most steps stay in one block, and can skip the map.
	last      *block
	lastIndex [2]int
}

func newTown(seed uint64, t terrain) *town {
	return &town{ground: t, layOut: func(i, j int) []object { return layOut(seed, t, i, j) }, blocks: map[[2]int]*block{}}
}

func newBlock(objects []object, i, j int) *block {
	b := new(block)
	for k := range objects {
		o := &objects[k]
		for x := max(cellOf(o.lo[0]), i*cellsX); x <= min(cellOf(o.hi[0]), (i+1)*cellsX-1); x++ {
			for y := max(cellOf(o.lo[1]), j*cellsY); y <= min(cellOf(o.hi[1]), (j+1)*cellsY-1); y++ {
				cell := &b[x-i*cellsX][y-j*cellsY]
				*cell = append(*cell, o)
			}
		}
	}
	return b
}

// objectsIn returns the objects that reach into grid cell (x, y).
func (t *town) objectsIn(x, y int) []*object {
	i, j := ints.FloorDiv(x, cellsX), ints.FloorDiv(y, cellsY)
	if index := [2]int{i, j}; t.last == nil || index != t.lastIndex {
		if t.blocks[index] == nil {
			if len(t.blocks) == maxBlocks {
				clear(t.blocks)
			}
			t.blocks[index] = newBlock(t.layOut(i, j), i, j)
		}
		t.last, t.lastIndex = t.blocks[index], index
	}
	return t.last[x-i*cellsX][y-j*cellsY]
}

// cast returns the distance and material of the first thing that stops the ray
// within s, which must be finite. The material is nil if nothing does.
func (t *town) cast(r ray, s span, d dice) (float64, *material) {
	var found *material
	if distance, m := t.ground.hit(r); distance < s.far {
		s.far, found = distance, m
	}
	start := r.at(s.near)
	x, y := cellOf(start[0]), cellOf(start[1])
	for !s.empty() {
		exitX, stepX := leave(x, r.from[0], r.dir[0])
		exitY, stepY := leave(y, r.from[1], r.dir[1])
		exit := min(exitX, exitY)
		for _, o := range t.objectsIn(x, y) {
			inside := o.clip(r, span{s.near, min(exit, s.far)})
			if inside.empty() {
				continue
			}
			// An exponential depth has no memory, so drawing it afresh in
			// each cell is the same as drawing it once for the whole object.
			if distance := inside.near + o.freePath*d.ExpFloat64(); distance < inside.far {
				s.far, found = distance, o.material
			}
		}
		s.near = exit
		if exitX < exitY {
			x += stepX
		} else {
			y += stepY
		}
	}
	return s.far, found
}

// leave returns where a ray leaves a cell along one axis, and in which direction.
func leave(cell int, from, dir float64) (distance float64, step int) {
	switch {
	case dir > 0:
		return (float64(cell+1)*cellSize - from) / dir, 1
	case dir < 0:
		return (float64(cell)*cellSize - from) / dir, -1
	default:
		return math.Inf(1), 0
	}
}

func cellOf(v float64) int { return int(math.Floor(v / cellSize)) }
