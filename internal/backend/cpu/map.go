package cpu

import (
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/simd"
)

// Map implements backend.Indexer.
func (b *Backend) Map(in, out backend.Cells, g backend.Geometry) (backend.Map, error) {
	source, target, volume := in.(*cells), out.(*cells), g.Volume()
	if m := target.origin.take(source, g); m != nil {
		return m, nil
	}
	if source != target || !g.Symmetric() {
		m := b.rename(b.search(source, target, g, volume), source, target)
		m.disjoint = disjoint(g)
		return m, nil
	}
	half := b.rename(b.search(source, target, g, volume/2), source, target)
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

// search finds the pairs for the first positions of g, by either route. They are between ranks.
func (b *Backend) search(in, out *cells, g backend.Geometry, positions int) *pairMap {
	p := in.bounds.union(out.bounds.reach(g)).packing()
	// The top two bits are kept for the sign of a difference, and for the key that ends a merge.
	if b.route == backend.RouteHash || p.bits > 62 {
		return b.hashMap(in, out, g, positions)
	}
	return b.mergeMap(in, out, g, positions, p)
}

// mirror completes a symmetric map from the positions before its centre: if i
// feeds o through one position, o feeds i through the opposite one.
func (b *Backend) mirror(half *pairMap) *pairMap {
	newOpposite, centre := half.inverter, half.volume
	if !half.ascending {
		inverse := b.invert(half, nil, nil)
		defer inverse.Free()
		newOpposite = func() lister { return inverse.copyList }
	}
	m := b.buildMap(half.inputs, half.outputs, 2*centre+1, func() lister {
		opposite := newOpposite()
		return func(dst []simd.Pair, lo, hi, position int) int {
			switch {
			case position < centre:
				return half.copyList(dst, lo, hi, position)
			case position > centre:
				return opposite(dst, lo, hi, 2*centre-position)
			}
			for o := range dst {
				dst[o] = simd.Pair{In: int32(lo + o), Out: int32(o)}
			}
			return len(dst)
		}
	})
	m.ascending = half.ascending
	return m
}

// copyList is the lister of a map that exists.
func (m *pairMap) copyList(dst []simd.Pair, lo, _, position int) int {
	return copy(dst, m.list(lo/tileRows, position))
}
