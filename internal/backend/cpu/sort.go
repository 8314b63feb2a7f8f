package cpu

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/ints"
	"github.com/golattice/go-lattice/internal/parallel"
)

// groups is a list of cells, sorted, with equal cells side by side.
type groups struct {
	order  []int32 // rows in sorted order; equal cells stay in row order
	starts []int32 // where each group begins in order, and where the last ends
}

func (g groups) len() int           { return len(g.starts) - 1 }
func (g groups) rows(i int) []int32 { return g.order[g.starts[i]:g.starts[i+1]] }

// gatherCells sets dst to the cells of the first groups.
func (g groups) gatherCells(dst, list []backend.Cell) {
	for i, start := range g.starts[:len(dst)] {
		dst[i] = list[g.order[start]]
	}
}

func (g groups) free(b *Backend) {
	put(b, g.order)
	put(b, g.starts)
}

// group sorts a list of cells that lie inside bounds.
func (b *Backend) group(list []backend.Cell, bounds box) groups {
	n := len(list)
	g := groups{get[int32](b, n), get[int32](b, n+1)}
	var count int
	if p, rowBits := bounds.packing(), bits.Len(uint(n)); p.bits+rowBits <= 64 {
		count = b.groupByKey(g, list, p, rowBits)
	} else {
		count = groupByCell(g, list)
	}
	g.starts[count] = int32(n)
	return groups{g.order, g.starts[:count+1]}
}

// groupByKey puts each row in the low bits of its key, so that there is one word to move.
func (b *Backend) groupByKey(g groups, list []backend.Cell, p packing, rowBits int) (count int) {
	words, dealt := get[uint64](b, len(list)), get[uint64](b, len(list))
	defer put(b, words)
	defer put(b, dealt)
	parallel.Ranges(b.threads, len(list), chunk, func(lo, hi int) { p.words(words[lo:hi], list[lo:hi], lo, rowBits) })
	parts := b.deal(dealt, words, rowBits)
	counts := make([]int, len(parts)-1)
	parallel.For(b.threads, len(counts), func(_, part int) {
		lo, hi := parts[part], parts[part+1]
		counts[part] = findGroups(g.order[lo:hi], g.starts[lo:hi], radixSort(dealt[lo:hi], words[lo:hi], rowBits), lo, rowBits)
	})
	for part, n := range counts {
		count += copy(g.starts[count:], g.starts[parts[part]:][:n])
	}
	return count
}

func (p packing) words(dst []uint64, list []backend.Cell, firstRow, rowBits int) {
	for i := range list {
		dst[i] = p.key(&list[i])<<(rowBits&63) | uint64(firstRow+i)
	}
}

func findGroups(order, starts []int32, sorted []uint64, first, rowBits int) (count int) {
	if len(sorted) == 0 {
		return 0
	}
	rowMask, previous := uint64(1)<<rowBits-1, ^sorted[0]
	for i, word := range sorted {
		order[i], starts[count] = int32(word&rowMask), int32(first+i)
		count += ints.One(word^previous > rowMask)
		previous = word
	}
	return count
}

func groupByCell(g groups, list []backend.Cell) (count int) {
	for i := range g.order {
		g.order[i] = int32(i)
	}
	slices.SortFunc(g.order, func(i, j int32) int {
		return cmp.Or(backend.CompareCells(list[i], list[j]), cmp.Compare(i, j))
	})
	for i, row := range g.order {
		g.starts[count] = int32(i)
		count += ints.One(i == 0 || list[row] != list[g.order[i-1]])
	}
	return count
}
