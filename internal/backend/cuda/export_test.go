package cuda

import "github.com/golattice/go-lattice/internal/backend"

// Tiles returns the row order of a map, and each tile's count and positions.
func Tiles(m backend.Map) (order, positions backend.Matrix) {
	if err := m.(*tiledMap).b.tileAll(); err != nil {
		panic(err)
	}
	return m.(*tiledMap).order, m.(*tiledMap).positions
}
