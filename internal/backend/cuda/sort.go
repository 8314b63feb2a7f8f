package cuda

import (
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/cuda/device"
	"github.com/golattice/go-lattice/internal/cuda/kernels"
)

var (
	sortBlocks  = kernel{"sort", "sort_blocks"}
	mergeRuns   = kernel{"sort", "merge_runs"}
	countGroups = kernel{"group", "count_groups"}
	sumCounts   = kernel{"group", "sum_counts"}
	writeGroups = kernel{"group", "write_groups"}
)

// list is cells, each with a distinct row number, which is negative for an entry
// that is absent.
type list struct {
	n          int
	keys, rows backend.Matrix
}

func (t *task) newList(n int) list {
	t.Do(func() error { return backend.CheckResultRows(n) })
	return list{n, t.alloc(backend.Int32, n, 4), t.alloc(backend.Int32, n, 1)}
}

// sort orders a list by cell and then by row, with absent entries last. It uses
// up its argument.
func (t *task) sort(l list) list {
	t.each(sortBlocks, l.n, l.keys, l.rows)
	if l.n <= kernels.Threads {
		return l
	}
	merged := t.newList(l.n)
	for run := kernels.Threads; run < l.n; run *= 2 {
		t.each(mergeRuns, l.n, merged.keys, merged.rows, l.keys, l.rows, run)
		l, merged = merged, l
	}
	return l
}

// tally is all that the host learns of a level, in one transfer. Only
// voxelizing sets more than the count of cells.
type tally struct {
	cells, skipped int32
	tooFar         uint32 // the complement of the first such point, or 0
}

func (t *task) newTally() backend.Matrix { return t.zeros(backend.Int32, 3, 1) }

// distinct returns the sorted cells that a sorted list has at least `least`
// times, and where each starts in it. It counts them in a matrix from newTally.
func (t *task) distinct(l list, least int, onDevice backend.Matrix) (c *cells, starts backend.Matrix, counted tally) {
	blocks := device.BlocksFor(l.n)
	counts := t.alloc(backend.Int32, blocks, 1)
	if blocks > 0 {
		t.each(countGroups, l.n, l.keys, l.rows, least, counts)
		t.launch(sumCounts, [2]int{1, 1}, kernels.Threads, counts, blocks, onDevice)
		counted = read[tally](t, onDevice)
	}
	c, starts = t.newCells(int(counted.cells)), t.alloc(backend.Int32, int(counted.cells), 1)
	c.inOrder = true
	t.each(writeGroups, l.n, l.keys, l.rows, least, counts, c.coords, starts)
	return c, starts, counted
}
