package cpu

import (
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/parallel"
	"github.com/golattice/go-lattice/internal/simd"
)

// Invert implements backend.Indexer.
func (b *Backend) Invert(m backend.Map) (backend.Map, error) {
	forward := m.(*pairMap)
	var inverse *pairMap
	if forward.ascending {
		inverse = b.buildMap(forward.outputs, forward.inputs, forward.volume, forward.inverter)
		inverse.ascending = true
	} else {
		inverse = b.invert(forward, nil, nil)
	}
	if pairs, _ := forward.Pairs(); forward.disjoint && pairs == int64(forward.inputs) {
		inverse.cover = cover{0, forward.volume}
	}
	return inverse, nil
}

// inverter lists the inverse of an ascending map. The pairs that a tile of the inverse needs are
// then side by side in each position's lists, so a cursor for each position finds them with no sort.
func (m *pairMap) inverter() lister {
	cursors := make([]struct{ tile, at int }, m.volume)
	return func(dst []simd.Pair, lo, hi, position int) (n int) {
		c := &cursors[position]
		for ; c.tile < len(m.tiles); c.tile, c.at = c.tile+1, 0 {
			list := m.list(c.tile, position)[c.at:]
			if len(list) == 0 || int(list[len(list)-1].In) < lo {
				continue
			}
			skipped := 0
			for int(list[skipped].In) < lo { // other workers' tiles
				skipped++
			}
			taken := swapPairs(dst[n:], list[skipped:], int32(c.tile*tileRows), int32(hi))
			n += taken
			if skipped+taken < len(list) {
				c.at += skipped + taken
				break
			}
		}
		return n
	}
}

// swapPairs swaps the leading pairs whose input is below end. Their outputs count from first.
//
//go:noinline
func swapPairs(dst, list []simd.Pair, first, end int32) int {
	for i, p := range list {
		if p.In >= end {
			return i
		}
		dst[i] = simd.Pair{In: first + p.Out, Out: p.In & inTile}
	}
	return len(list)
}

// rename turns a map between ranks into the one between rows, by inverting it twice. It frees m.
func (b *Backend) rename(m *pairMap, in, out *cells) *pairMap {
	if in.order == nil && out.order == nil {
		m.ascending = true
		return m
	}
	defer m.Free()
	inverse := b.invert(m, in.order, out.order)
	defer inverse.Free()
	return b.invert(inverse, nil, nil)
}

// invert swaps the two sides of m, and renames their rows by the given orders.
// It is a counting sort of each position's pairs by their new tile.
func (b *Backend) invert(m *pairMap, inOrder, outOrder []int32) *pairMap {
	inverse := b.newPairMap(m.outputs, m.inputs, m.volume)
	tiles := len(inverse.tiles)
	cursors := get[int32](b, m.volume*tiles)
	defer put(b, cursors)
	clear(cursors)

	parallel.For(b.threads, m.volume, func(_, position int) {
		counts := cursors[position*tiles:][:tiles]
		for tile := range m.tiles {
			for _, p := range m.list(tile, position) {
				counts[uint32(rowAt(inOrder, p.In))/tileRows]++
			}
		}
	})
	for tile := range tiles {
		starts := inverse.startsOf(tile)
		starts[0] = 0
		for position := range m.volume {
			cursor := &cursors[position*tiles+tile]
			starts[position+1], *cursor = starts[position]+*cursor, starts[position]
		}
		inverse.tiles[tile] = get[simd.Pair](b, int(starts[m.volume]))
	}
	parallel.For(b.threads, m.volume, func(_, position int) {
		next := cursors[position*tiles:][:tiles]
		for tile := range m.tiles {
			for _, p := range m.list(tile, position) {
				in, out := rowAt(outOrder, int32(tile*tileRows)+p.Out), uint32(rowAt(inOrder, p.In))
				inverse.tiles[out/tileRows][next[out/tileRows]] = simd.Pair{In: in, Out: int32(out % tileRows)}
				next[out/tileRows]++
			}
		}
	})
	return inverse
}
