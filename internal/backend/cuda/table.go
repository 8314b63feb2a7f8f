package cuda

import (
	"github.com/golattice/go-lattice/hashmap/gpu"
	"github.com/golattice/go-lattice/internal/backend"
)

var hashCells = kernel{"table", "hash_cells"}

// Hash implements backend.Hasher.
func (b *Backend) Hash(dst, coords backend.Matrix, offsets [][3]int32) (err error) {
	t := b.begin()
	defer t.End(&err)
	moves := upload(t, offsets)
	t.each(hashCells, len(offsets)*coords.Rows, dst, coords, coords.Rows, moves)
	return nil
}

// Query implements backend.Hasher.
func (b *Backend) Query(dst, queries, references backend.Matrix) (err error) {
	t := b.begin()
	defer t.End(&err)
	gpu.Query(t.Task, span(dst), span(queries), span(references))
	return nil
}
