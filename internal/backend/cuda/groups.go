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

// tally is all that the host learns of a list, in one transfer.
type tally struct {
	extent extent
	cells  int32 // the distinct ones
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

// likelyKeyBits allows for 32,000 cells along each axis.
const likelyKeyBits = 47

// count sorts a list, and waits for its tally of the cells that it has at least `least` times.
// before has how many of those come before each block of threads.
func (t *task) count(l list, least int) (counted tally, before backend.Matrix) {
	blocks, total := device.BlocksFor(l.n), l.tally.Columns(cellsColumn, 1)
	before = t.alloc(backend.Int32, blocks, 1)
	for keyBits := likelyKeyBits; blocks > 0; keyBits = counted.extent.keyBits() {
		t.sort(l, keyBits)
		t.each(countGroups, l.n, l.keys, l.rows, least, before, total)
		t.launch(sumCounts, [2]int{1, 1}, kernels.Threads, before, blocks)
		if counted = read[tally](t, l.tally); counted.extent.keyBits() <= keyBits {
			break
		}
		t.Fill(span(total), 0)
	}
	t.counted(counted.skipped, l.n)
	return counted, before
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
	counted, before := t.count(l, least)
	n := t.counted(counted.cells, l.n)
	c, starts = t.newCells(n), t.alloc(backend.Int32, n, 1)
	c.inOrder, c.around, c.tight = true, counted.extent, least == 1
	t.each(writeGroups, l.n, l.keys, l.rows, least, before, c.coords, starts)
	return c, starts, counted
}
