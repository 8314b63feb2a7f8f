package cuda

import (
	"unsafe"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/cuda/device"
	"github.com/golattice/go-lattice/internal/cuda/kernels"
)

var (
	countGroups = kernel{"group", "count_groups"}
	sumCounts   = kernel{"group", "sum_counts"}
	writeGroups = kernel{"group", "write_groups"}
)

const mostLevels = 8

// tally is all that the host learns of a list, in one transfer.
type tally struct {
	extent extent
	cells  [mostLevels]int32 // the distinct ones of each level
	// Only voxelizing sets these.
	skipped int32
	tooFar  uint32 // the complement of the first such point, or 0
}

// The columns of a tally on the card.
const (
	cellsColumn   = int(unsafe.Offsetof(tally{}.cells) / 4)
	skippedColumn = int(unsafe.Offsetof(tally{}.skipped) / 4)
	tooFarColumn  = int(unsafe.Offsetof(tally{}.tooFar) / 4)
)

func (t *task) newTally() backend.Matrix {
	return t.zeros(backend.Int32, 1, int(unsafe.Sizeof(tally{})/4))
}

// groups is the runs of equal cells in a sorted list.
type groups struct {
	list
	least int // entries, in a run that counts
	// With several levels, each has that many batch numbers.
	levels, levelBatches int

	before  backend.Matrix // how many runs start before each block of threads
	counted tally
}

// likelyKeyBits allows for 32,000 cells along each axis.
const likelyKeyBits = 47

// count sorts the list, and waits for its tally.
func (t *task) count(g *groups) {
	blocks, totals := device.BlocksFor(g.n), g.tally.Columns(cellsColumn, mostLevels)
	g.before = t.alloc(backend.Int32, blocks, 1)
	for keyBits := likelyKeyBits; blocks > 0; keyBits = g.counted.extent.keyBits() {
		t.sort(g.list, keyBits)
		t.each(countGroups, g.n, g.keys, g.rows, g.least, g.before, totals, max(g.levels, 1), g.levelBatches)
		t.launch(sumCounts, [2]int{1, 1}, kernels.Threads, g.before, blocks)
		if g.counted = read[tally](t, g.tally); g.counted.extent.keyBits() <= keyBits {
			break
		}
		t.Fill(span(totals), 0)
	}
	for _, n := range append(g.counted.cells[:], g.counted.skipped) {
		t.counted(n, g.n)
	}
}

// counted keeps a faulty card from having the host allocate at random.
func (t *task) counted(n int32, of int) int {
	if n >= 0 && int(n) <= of {
		return int(n)
	}
	t.Do(func() error { return device.Faulty("it has counted %d of %d cells", n, of) })
	return 0
}

// distinct returns the sorted cells that a list has at least `least` times, and where each starts in it.
func (t *task) distinct(l list, least int) (c *cells, starts backend.Matrix, counted tally) {
	g := groups{list: l, least: least}
	t.count(&g)
	n := int(g.counted.cells[0])
	c, starts = t.newCells(n), t.alloc(backend.Int32, n, 1)
	c.inOrder, c.around, c.tight = true, g.counted.extent, least == 1
	t.each(writeGroups, l.n, l.keys, l.rows, least, g.before, 0, n, 0, c.coords, starts)
	return c, starts, g.counted
}
