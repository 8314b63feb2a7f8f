package cpu

import (
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/parallel"
	"github.com/golattice/go-lattice/internal/simd"
)

// Map implements backend.Indexer.
func (b *Backend) Map(in, out backend.Cells, g backend.Geometry) (backend.Map, error) {
	source, target, volume := in.(*cells), out.(*cells), g.Volume()
	if m := target.origin.take(source, g); m != nil {
		return m, nil
	}
	if source != target || !g.Symmetric() {
		m, err := b.search(source, target, g, volume)
		if err != nil {
			return nil, err
		}
		m.disjoint = disjoint(g)
		return m, nil
	}
	half, err := b.search(source, target, g, volume/2)
	if err != nil {
		return nil, err
	}
	defer half.Free()
	m := b.mirror(half)
	m.cover = cover{volume / 2, volume/2 + 1}
	return m, nil
}

// disjoint reports whether the windows of two outputs never overlap.
func disjoint(g backend.Geometry) bool {
	for axis, size := range g.Size {
		if (size-1)*g.Dilation[axis] >= g.Stride[axis] {
			return false
		}
	}
	return true
}

// search finds the pairs for the first positions of g, by either route.
func (b *Backend) search(in, out *cells, g backend.Geometry, positions int) (*pairMap, error) {
	p := in.bounds.union(out.bounds.reach(g)).packing()
	// The top two bits are kept for the sign of a difference, and for the key that ends a merge.
	if b.route == backend.RouteHash || p.bits > 62 {
		return b.hashMap(in, out, g, positions)
	}
	return b.mergeMap(in, out, g, positions, p), nil
}

// mirror completes a symmetric map from the positions before its centre: if i
// feeds o through one position, o feeds i through the opposite one.
func (b *Backend) mirror(half *pairMap) *pairMap {
	centre := half.volume
	m := b.newPairMap(half.inputs, half.outputs, 2*centre+1)
	cursors := b.countInverse(half, nil)
	defer put(b, cursors)
	parallel.For(b.threads, len(m.tiles), func(_, tile int) {
		first := tile * tileRows
		rows := min(tileRows, m.outputs-first)
		starts := m.startsOf(tile)
		copy(starts, half.startsOf(tile))
		starts[centre+1] = starts[centre] + int32(rows)
		for position := centre + 1; position < m.volume; position++ {
			cursor := &cursors[(2*centre-position)*len(m.tiles)+tile]
			starts[position+1], *cursor = starts[position]+*cursor, starts[position]
		}
		m.tiles[tile] = get[simd.Pair](b, int(starts[m.volume]))
		copy(m.tiles[tile], half.tiles[tile])
		own := m.list(tile, centre)
		for o := range own {
			own[o] = simd.Pair{In: int32(first + o), Out: int32(o)}
		}
	})
	b.placeInverse(m, cursors, half, nil, nil)
	return m
}
