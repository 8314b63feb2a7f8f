package cpu

import (
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/parallel"
	"github.com/golattice/go-lattice/internal/simd"
)

// Invert implements backend.Indexer.
func (b *Backend) Invert(m backend.Map) (backend.Map, error) {
	forward := m.(*pairMap)
	inverse := b.invert(forward, nil, nil)
	if pairs, _ := forward.Pairs(); forward.disjoint && pairs == int64(forward.inputs) {
		inverse.cover = cover{0, forward.volume}
	}
	return inverse, nil
}

// invert swaps the two sides of m, and renames their rows by the given orders.
// It is a counting sort of each position's pairs by their new tile.
func (b *Backend) invert(m *pairMap, inOrder, outOrder []int32) *pairMap {
	inverse := b.newPairMap(m.outputs, m.inputs, m.volume)
	tiles := len(inverse.tiles)
	cursors := b.countInverse(m, inOrder)
	defer put(b, cursors)
	for tile := range tiles {
		starts := inverse.startsOf(tile)
		starts[0] = 0
		for position := range m.volume {
			cursor := &cursors[position*tiles+tile]
			starts[position+1], *cursor = starts[position]+*cursor, starts[position]
		}
		inverse.tiles[tile] = get[simd.Pair](b, int(starts[m.volume]))
	}
	b.placeInverse(inverse, cursors, m, inOrder, outOrder)
	return inverse
}

// countInverse returns, in pooled memory, how many pairs each position of m has in each tile of inputs.
func (b *Backend) countInverse(m *pairMap, inOrder []int32) []int32 {
	tiles := parallel.Chunks(m.inputs, tileRows)
	all := get[int32](b, m.volume*tiles)
	parallel.For(b.threads, m.volume, func(_, position int) {
		counts := all[position*tiles:][:tiles]
		clear(counts)
		for tile := range m.tiles {
			if list := m.list(tile, position); m.ascending && inOrder == nil {
				countRuns(counts, list)
			} else {
				countPairs(counts, list, inOrder)
			}
		}
	})
	return all
}

func countPairs(counts []int32, list []simd.Pair, inOrder []int32) {
	for _, p := range list {
		counts[uint32(rowAt(inOrder, p.In))/tileRows]++
	}
}

func countRuns(counts []int32, list []simd.Pair) {
	for len(list) > 0 {
		n := firstRun(list)
		counts[uint32(list[0].In)/tileRows] += int32(n)
		list = list[n:]
	}
}

// firstRun returns how many pairs of an ascending list have their input in the same tile as the first.
func firstRun(list []simd.Pair) int {
	last := list[0].In | inTile
	if list[len(list)-1].In <= last {
		return len(list)
	}
	at := 0
	for n := len(list); n > 1; n -= n / 2 {
		at += n / 2 & -one(list[at+n/2].In <= last)
	}
	return at + 1
}

// placeInverse writes the swapped pairs of m into dst. cursors is laid out as countInverse's
// result, and says where each list goes in its tile.
func (b *Backend) placeInverse(dst *pairMap, cursors []int32, m *pairMap, inOrder, outOrder []int32) {
	inRuns := m.ascending && inOrder == nil && outOrder == nil
	parallel.For(b.threads, m.volume, func(_, position int) {
		next := cursors[position*len(dst.tiles):][:len(dst.tiles)]
		for tile := range m.tiles {
			list, first := m.list(tile, position), int32(tile*tileRows)
			if inRuns {
				placeRuns(dst.tiles, next, list, first)
				continue
			}
			for _, p := range list {
				in, out := rowAt(outOrder, first+p.Out), uint32(rowAt(inOrder, p.In))
				dst.tiles[out/tileRows][next[out/tileRows]] = simd.Pair{In: in, Out: int32(out % tileRows)}
				next[out/tileRows]++
			}
		}
	})
}

func placeRuns(tiles [][]simd.Pair, next []int32, list []simd.Pair, first int32) {
	for len(list) > 0 {
		run, tile := list[:firstRun(list)], uint32(list[0].In)/tileRows
		dst := tiles[tile][next[tile]:][:len(run)]
		for i, p := range run {
			dst[i] = simd.Pair{In: first + p.Out, Out: p.In & inTile}
		}
		next[tile] += int32(len(run))
		list = list[len(run):]
	}
}
