package cpu

import (
	"slices"
	"sync/atomic"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/ints"
	"github.com/golattice/go-lattice/internal/parallel"
	"github.com/golattice/go-lattice/internal/simd"
)

// tileRows is the number of output rows in a tile. More rows give longer lists,
// which use each load of weights better; fewer keep the tile in cache.
const tileRows = 512

// pairMap is a kernel map as pair lists. A pair's Out counts from its tile.
type pairMap struct {
	b                       *Backend
	inputs, outputs, volume int
	tiles                   [][]simd.Pair // each holds its lists in position order
	starts                  []int32       // volume+1 places in each tile
	cover                   cover
	disjoint                bool // no input is in two pairs
	ascending               bool // each position's inputs rise from list to list, as between sorted cells
}

func (b *Backend) newPairMap(inputs, outputs, volume int) *pairMap {
	tiles := parallel.Chunks(outputs, tileRows)
	return &pairMap{b: b, inputs: inputs, outputs: outputs, volume: volume, tiles: make([][]simd.Pair, tiles), starts: get[int32](b, tiles*(volume+1))}
}

func (m *pairMap) startsOf(tile int) []int32 { return m.starts[tile*(m.volume+1):][:m.volume+1] }

func (m *pairMap) list(tile, position int) []simd.Pair {
	starts := m.startsOf(tile)
	return m.tiles[tile][starts[position]:starts[position+1]]
}

func (m *pairMap) Volume() int { return m.volume }

func (m *pairMap) Pairs() (pairs int64, _ error) {
	for _, tile := range m.tiles {
		pairs += int64(len(tile))
	}
	return pairs, nil
}

func (m *pairMap) Table(dst backend.Matrix) error {
	table := backend.Host[int32](dst)
	parallel.Ranges(m.b.threads, m.outputs, tileRows, func(lo, hi int) {
		rows := table[lo*m.volume : hi*m.volume]
		fill(rows, -1)
		for position := range m.volume {
			for _, p := range m.list(lo/tileRows, position) {
				rows[int(p.Out)*m.volume+position] = p.In
			}
		}
	})
	return nil
}

func (m *pairMap) Free() {
	for _, tile := range m.tiles {
		put(m.b, tile)
	}
	put(m.b, m.starts)
	m.tiles, m.starts = nil, nil
}

// A lister writes the pairs for one position of the tile of outputs [lo, hi)
// to dst, which has room for hi−lo, and counts them. It is called for a tile's
// positions in order, and for tiles in rising order, so it may keep state.
type lister func(dst []simd.Pair, lo, hi, position int) int

// runTiles returns how many tiles in a row one worker lists. What neighbours share stays in its cache.
func (b *Backend) runTiles(outputs int) int {
	const runsEach, longest = 6, 8
	return max(1, min(parallel.Chunks(outputs, runsEach*b.threads*tileRows), longest))
}

// buildMap fills a map in parallel, with one lister for each worker.
func (b *Backend) buildMap(inputs, outputs, volume int, newLister func() lister) *pairMap {
	m := b.newPairMap(inputs, outputs, volume)
	workers := make([]struct {
		list  lister
		pairs []simd.Pair
	}, parallel.Workers(b.threads, len(m.tiles)))
	listTile := func(worker, tile int) {
		w := &workers[worker]
		if w.list == nil {
			w.list = newLister()
		}
		lo, hi, starts, n := tile*tileRows, min(outputs, (tile+1)*tileRows), m.startsOf(tile), 0
		for position := range volume {
			if n+tileRows > len(w.pairs) {
				larger := get[simd.Pair](b, 2*n+8*tileRows)
				copy(larger, w.pairs[:n])
				put(b, w.pairs)
				w.pairs = larger
			}
			starts[position] = int32(n)
			n += w.list(w.pairs[n:n+hi-lo], lo, hi, position)
		}
		starts[volume] = int32(n)
		m.tiles[tile] = get[simd.Pair](b, n)
		copy(m.tiles[tile], w.pairs)
	}
	run := b.runTiles(outputs)
	parallel.For(b.threads, parallel.Chunks(len(m.tiles), run), func(worker, job int) {
		for tile := job * run; tile < min((job+1)*run, len(m.tiles)); tile++ {
			listTile(worker, tile)
		}
	})
	for _, w := range workers {
		put(b, w.pairs)
	}
	return m
}

// LoadMap implements backend.Indexer.
func (b *Backend) LoadMap(table backend.Matrix, inputs int) (backend.Map, error) {
	entries, volume := backend.Host[int32](table), table.Cols
	var beyond atomic.Bool
	list := func(dst []simd.Pair, lo, hi, position int) int {
		n, greatest := listColumn(dst, entries[lo*volume+position:hi*volume], volume)
		if int(greatest) >= inputs {
			beyond.Store(true)
		}
		return n
	}
	m := b.buildMap(inputs, table.Rows, volume, func() lister { return list })
	if beyond.Load() {
		m.Free()
		at := slices.IndexFunc(entries, func(i int32) bool { return int(i) >= inputs })
		return nil, fault.MapEntry(at/volume, at%volume, entries[at], inputs)
	}
	return m, nil
}

// listColumn lists the rows among every step-th entry, and finds the greatest.
func listColumn(dst []simd.Pair, entries []int32, step int) (n int, greatest int32) {
	greatest = -1
	for o := range dst {
		i := entries[o*step]
		dst[n] = simd.Pair{In: i, Out: int32(o)}
		n += ints.One(i >= 0)
		greatest = max(greatest, i)
	}
	return n, greatest
}
