package cuda

import (
	"math/bits"

	"github.com/golattice/go-lattice/internal/backend"
)

var (
	hashCells   = kernel{"table", "hash_cells"}
	insertKeys  = kernel{"table", "insert_keys"}
	insertCells = kernel{"table", "insert_cells"}
	findKeys    = kernel{"table", "find_keys"}
)

// table is the Table of table.cuh. It borrows its keys, which are a column of
// int64 or rows of four int32.
type table struct{ slots, keys backend.Matrix }

// newTable returns an empty table that is at most half full with all the keys in
// it. Its slots outlive the task.
func (t *task) newTable(keys backend.Matrix) table {
	slots := t.absent(2<<bits.Len(uint(max(keys.Rows, 1)-1)), 1)
	t.keep(slots)
	return table{slots, keys}
}

// tableArgs returns the parameters of a table.
func (t *task) tableArgs(tab table) []any {
	return []any{tab.slots, tab.slots.Rows - 1, t.b.Scramble, tab.keys}
}

// insert adds n rows of the keys, and counts those that were there already.
func (t *task) insert(tab table, first, n int, repeats backend.Matrix) {
	k := insertCells
	if tab.keys.DType == backend.Int64 {
		k = insertKeys
	}
	t.each(k, n, t.tableArgs(tab), first, repeats)
}

// Hash implements backend.Hasher.
func (b *Backend) Hash(dst, coords backend.Matrix, offsets [][3]int32) (err error) {
	t := b.begin()
	defer t.end(&err)
	t.each(hashCells, len(offsets)*coords.Rows, dst, coords, coords.Rows, write(t, t.alloc(backend.Int32, len(offsets), 3), offsets))
	return nil
}

// Query implements backend.Hasher.
func (b *Backend) Query(dst, queries, references backend.Matrix) (err error) {
	t := b.begin()
	defer t.end(&err)
	tab := t.newTable(references.Column())
	defer tab.slots.Free()
	t.insert(tab, 0, tab.keys.Rows, t.zeros(backend.Int32, 1, 1))
	t.each(findKeys, queries.Column().Rows, t.tableArgs(tab), dst, queries)
	return nil
}
