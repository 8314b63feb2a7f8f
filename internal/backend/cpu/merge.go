package cpu

import (
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/ints"
	"github.com/golattice/go-lattice/internal/parallel"
	"github.com/golattice/go-lattice/internal/simd"
)

// mergeMap builds a map between ranks from sorted keys. The keys that a tile wants
// at one kernel position are its own plus a constant, so they are sorted too, and
// one linear merge finds them all. Cells that are neighbours in z are neighbours in
// the keys, so a merge serves a whole column of the kernel.
//
// p must cover the inputs and every cell that the outputs reach.
func (b *Backend) mergeMap(in, out *cells, g backend.Geometry, positions int, p packing) *pairMap {
	keys := get[uint64](b, len(in.list)+1)
	defer put(b, keys)
	parallel.Ranges(b.threads, len(in.list), chunk, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			keys[i] = p.key(in.sorted(i))
		}
	})
	keys[len(in.list)] = 1<<63 - 1

	moves := make([]uint64, positions)
	for position := range moves {
		moves[position] = p.move(g.Offset(position))
	}
	own := in == out && g.Stride == backend.Point().Stride
	return b.buildMap(len(in.list), len(out.list), len(moves), func() lister {
		return (&merger{keys: keys, moves: moves, out: out, own: own, packing: p.scaled(g.Stride)}).list
	})
}

// merger is one worker's state.
type merger struct {
	keys    []uint64 // the inputs, and then one key above all
	moves   []uint64 // what each position adds to an output's key
	out     *cells
	own     bool // the outputs have the inputs' keys
	packing packing

	base [tileRows]uint64 // the keys of the tile's outputs
	// near has the outputs that meet some input in the current column of the kernel, which most
	// do not. In is the place of the first such input that has not been listed.
	near  [tileRows]simd.Pair
	count int
}

func (m *merger) list(dst []simd.Pair, lo, hi, position int) int {
	if position == 0 && m.own {
		copy(m.base[:], m.keys[lo:hi])
	} else if position == 0 {
		for o := range m.base[:hi-lo] {
			m.base[o] = m.packing.key(m.out.sorted(lo + o))
		}
	}
	if m.own && position == len(m.moves)-1 && int64(m.moves[position]) == -1 {
		return listBelow(dst, m.keys, lo)
	}
	if move := m.moves[position]; position == 0 || move != m.moves[position-1]+1 {
		height := 1
		for position+height < len(m.moves) && m.moves[position+height] == move+uint64(height) {
			height++
		}
		m.locate(hi-lo, move, uint64(height))
	}
	return m.collect(dst, m.moves[position])
}

// listBelow pairs cells, from a rank on, with those just below them. That is the last position
// in half of a submanifold kernel. It needs no merge, since only the rank before can be there.
func listBelow(dst []simd.Pair, keys []uint64, first int) (n int) {
	for rank := max(first, 1); rank < first+len(dst); rank++ {
		dst[n] = simd.Pair{In: int32(rank - 1), Out: int32(rank - first)}
		n += ints.One(keys[rank-1]+1 == keys[rank])
	}
	return n
}

// inTile lets the compiler drop the bounds checks of a row that is known to be in a tile.
const inTile = tileRows - 1

// locate finds the outputs for which a key lies from base+move up to that plus height.
func (m *merger) locate(rows int, move, height uint64) {
	// Each step of a merge waits for the load before it, so two merges, one for
	// each half of the tile, run in the time of one.
	keys, half := m.keys, rows/2
	i, _ := slices.BinarySearch(keys, m.base[0]+move)
	j, _ := slices.BinarySearch(keys, m.base[half]+move)
	a, b, endA, endB := 0, half, 0, half
	for a < half && b < rows {
		i, a, endA = m.step(keys, i, a, endA, move, height)
		j, b, endB = m.step(keys, j, b, endB, move, height)
	}
	for a < half {
		i, a, endA = m.step(keys, i, a, endA, move, height)
	}
	for b < rows {
		j, b, endB = m.step(keys, j, b, endB, move, height)
	}
	m.count = endA + copy(m.near[endA:], m.near[half:endB])
}

// step moves past input i or past output o, whichever is behind.
func (m *merger) step(keys []uint64, i, o, end int, move, height uint64) (_, _, _ int) {
	ahead := keys[i] - m.base[o&inTile] - move
	m.near[end&inTile] = simd.Pair{In: int32(i), Out: int32(o)}
	behind := int(ahead >> 63) // no key has the top bit
	return i + behind, o + 1 - behind, end + ints.One(ahead < height)
}

// collect lists the outputs whose wanted key is at their place, and steps those
// places on, so that they are right for move+1.
func (m *merger) collect(dst []simd.Pair, move uint64) (n int) {
	keys, near := m.keys, m.near[:m.count]
	for at, p := range near {
		hit := ints.One(keys[p.In] == m.base[p.Out&inTile]+move)
		dst[n], near[at].In = p, p.In+int32(hit)
		n += hit
	}
	return n
}
