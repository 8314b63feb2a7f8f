package cpu

import (
	"math"
	"slices"

	"github.com/golattice/go-lattice/hashmap"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/parallel"
)

// Hash implements backend.Hasher.
func (b *Backend) Hash(dst, coords backend.Matrix, offsets [][3]int32) error {
	hashes, list := backend.Host[int64](dst), backend.Host[backend.Cell](coords)
	parallel.Ranges(b.threads, len(list), chunk, func(lo, hi int) {
		for k, offset := range offsets {
			b.HashCells(hashes[k*len(list)+lo:][:0], list[lo:hi], offset)
		}
	})
	return nil
}

// Query implements backend.Hasher.
func (b *Backend) Query(dst, queries, references backend.Matrix) error {
	var table hashmap.Table
	if err := table.Insert(backend.Host[int64](references)); err != nil {
		return err
	}
	found, keys := backend.Host[int64](dst), backend.Host[int64](queries)
	// A job is a block of columns, through several rows. In a kernel map those are the
	// neighbours of a few cells, which are mostly the same, so the table's lines are used again.
	const blockRows, blockCols = 32, 2048
	width := queries.Cols
	if width < blockCols {
		width = max(len(keys), 1)
	}
	height, across := len(keys)/width, parallel.Chunks(width, blockCols)
	parallel.For(b.threads, across*parallel.Chunks(height, blockRows), func(_, job int) {
		var rows [blockCols]int32
		var copied [blockCols]int64 // a copy fetches many lines at once, where a lookup would wait for each
		top, left := job/across*blockRows, job%across*blockCols
		n := min(blockCols, width-left)
		for row := top; row < min(top+blockRows, height); row++ {
			first := row*width + left
			copy(copied[:n], keys[first:])
			lookup(&table, rows[:], copied[:n])
			widenRows(found[first:], rows[:n])
		}
	})
	return nil
}

var _ backend.QueryInverter = (*Backend)(nil)

// InvertQuery implements backend.QueryInverter.
func (b *Backend) InvertQuery(dst, table backend.Matrix) error {
	inverse, entries := backend.Host[int64](dst), backend.Host[int64](table)
	beyond := make([]int, table.Rows)
	parallel.For(b.threads, table.Rows, func(_, k int) {
		beyond[k] = invertRow(inverse[k*dst.Cols:][:dst.Cols], entries[k*table.Cols:][:table.Cols])
	})
	if len(beyond) == 0 || slices.Min(beyond) == table.Cols {
		return nil
	}
	o := slices.Min(beyond)
	k := slices.Index(beyond, o)
	return fault.MapEntry(o, k, int32(min(entries[k*table.Cols+o], math.MaxInt32)), dst.Cols)
}

// invertRow stops at the first entry that is beyond dst, and returns how far it came.
func invertRow(dst, entries []int64) int {
	fill(dst, -1)
	for o, i := range entries {
		if i >= int64(len(dst)) {
			return o
		}
		if i >= 0 {
			dst[i] = int64(o)
		}
	}
	return len(entries)
}

func widenRows(dst []int64, rows []int32) {
	dst = dst[:len(rows)]
	for i, row := range rows {
		dst[i] = int64(row)
	}
}

func lookup(table *hashmap.Table, rows []int32, keys []int64) {
	_ = table.Lookup(rows[:len(keys)], keys) // it fails only on unequal lengths
}

// cellTable finds rows by cell, exactly.
type cellTable struct {
	byHash hashmap.Table
	list   []backend.Cell
	// colliding holds the cells that lost their hash to a later row.
	colliding map[backend.Cell]int32
}

func (b *Backend) newCellTable(list []backend.Cell) cellTable {
	t := cellTable{list: list}
	hashes := b.HashCells(get[int64](b, len(list))[:0], list, [3]int32{})
	defer put(b, hashes)
	_ = t.byHash.Insert(hashes) // it fails only on more rows than any cells have
	if t.byHash.Len() < len(list) {
		t.colliding = map[backend.Cell]int32{}
		winners := make([]int32, len(list))
		lookup(&t.byHash, winners, hashes)
		for row, winner := range winners {
			if int(winner) != row {
				t.colliding[list[row]] = int32(row)
			}
		}
	}
	return t
}

// find sets rows[i] to the row of wanted[i], or to -1. hashes is scratch, with room for as many.
func (t *cellTable) find(b *Backend, rows []int32, wanted []backend.Cell, hashes []int64) {
	lookup(&t.byHash, rows, b.HashCells(hashes[:0], wanted, [3]int32{}))
	for i, row := range rows[:len(wanted)] {
		if row < 0 || t.list[row] == wanted[i] {
			continue
		}
		rows[i] = -1
		if other, ok := t.colliding[wanted[i]]; ok {
			rows[i] = other
		}
	}
}
