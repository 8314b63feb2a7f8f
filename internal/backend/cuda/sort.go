package cuda

import (
	"math/bits"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/cuda/kernels"
	"github.com/golattice/go-lattice/internal/parallel"
)

var (
	boundCells  = kernel{"cells", "bound_cells"}
	listMembers = kernel{"cells", "list_members"}
	countDigits = kernel{"sort", "count_digits"}
	sortPass    = kernel{"sort", "sort_pass"}
)

// list is cells, each with a row number, which is negative for an entry that is absent.
type list struct {
	n          int
	keys, rows backend.Matrix
	tally      backend.Matrix // a tally, as one row of int32
}

func (t *task) newList(n int) list {
	t.Do(func() error { return backend.CheckResultRows(n) })
	return list{n, t.alloc(backend.Int32, n, 4), t.alloc(backend.Int32, n, 1), t.newTally()}
}

// extent is the box around some cells, as bound_cells finds it.
type extent [8]uint32

func (e *extent) bounds() (lo, hi backend.Cell) {
	for i := range lo {
		lo[i], hi[i] = int32(^e[4+i]^1<<31), int32(e[i]^1<<31)
	}
	return lo, hi
}

// box leaves out the batches.
func (e *extent) box() (b backend.Box) {
	lo, hi := e.bounds()
	for axis := range b.Lo {
		b = b.Along(axis, int(lo[1+axis]), int(hi[1+axis])+1)
	}
	return b
}

// extentAround returns that of a box, in some batches.
func extentAround(b backend.Box, firstBatch, batches int) (e extent) {
	lo, end := append([]int{firstBatch}, b.Lo[:]...), append([]int{firstBatch + batches}, b.Hi[:]...)
	for i := range lo {
		e[i], e[4+i] = uint32(end[i]-1)^1<<31, ^(uint32(lo[i]) ^ 1<<31)
	}
	return e
}

// keyBits is what a cell in the box takes when it is packed.
func (e *extent) keyBits() (n int) {
	for i, greatest := range e[:4] {
		n += bits.Len32(greatest - min(^e[4+i], greatest))
	}
	return n
}

// passesFor equals Packing::passes in sort.cu.
func passesFor(keyBits int) int { return (keyBits/16 + 1) * 2 }

// sort orders a list by cell, in place. Equal cells keep their order, and absent entries go last.
// It leaves the list as it is if its keys have more bits than are given.
func (t *task) sort(l list, keyBits int) {
	const leastChunkBits, mostBlocks = 10, 128
	passes, chunkBits := passesFor(keyBits), max(bits.Len(uint(max(l.n-1, 0)/mostBlocks)), leastChunkBits)
	grid, extent := [2]int{parallel.Chunks(l.n, 1<<chunkBits), 1}, l.tally.Columns(0, len(extent{}))
	counts := t.alloc(backend.Int32, passes*grid[0], kernels.Threads)
	source := func() []any { return []any{counts, l.keys, l.rows, l.n, chunkBits, extent, passes} }
	t.each(boundCells, l.n, l.keys, l.rows, extent)
	t.launch(countDigits, grid, kernels.Threads, source())
	keys, rows := t.alloc(backend.Int32, l.n, 4), t.alloc(backend.Int32, l.n, 1)
	for pass := range passes {
		t.launch(sortPass, grid, kernels.Threads, keys, rows, pass, source())
		keys, rows, l.keys, l.rows = l.keys, l.rows, keys, rows
	}
}

// group puts each entry of a matrix in the group that it names, from 0 to count, with no wait.
// Within a group they are in the order of visits, which may be absent.
func (t *task) group(groupOf backend.Matrix, count int, visits backend.Matrix) backend.Groups {
	l := t.newList(groupOf.Rows * groupOf.Cols)
	t.each(listMembers, l.n, l.keys, l.rows, groupOf, count, visits)
	t.sort(l, bits.Len(uint(count)))
	g := backend.Groups{Order: l.rows, Starts: t.alloc(backend.Int32, count+1, 1)}
	t.each(findBatches, count+1, g.Starts, l.keys, l.n)
	return g
}
