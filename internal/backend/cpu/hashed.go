package cpu

import (
	"github.com/golattice/go-lattice/hashmap"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/parallel"
	"github.com/golattice/go-lattice/internal/simd"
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
	parallel.Ranges(b.threads, len(keys), chunk, func(lo, hi int) {
		var rows [chunk]int32
		lookup(&table, rows[:], keys[lo:hi])
		for i := range hi - lo {
			found[lo+i] = int64(rows[i])
		}
	})
	return nil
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

func (b *Backend) newCellTable(list []backend.Cell) (*cellTable, error) {
	t := &cellTable{list: list}
	hashes := b.HashCells(get[int64](b, len(list))[:0], list, [3]int32{})
	defer put(b, hashes)
	if err := t.byHash.Insert(hashes); err != nil {
		return nil, err
	}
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
	return t, nil
}

// confirm turns the row that has the hash of cell into the row that has cell.
func (t *cellTable) confirm(cell backend.Cell, row int32) (int32, bool) {
	if t.list[row] == cell {
		return row, true
	}
	row, ok := t.colliding[cell]
	return row, ok
}

// hashMap builds a map by looking up every neighbour. It works for any cells.
func (b *Backend) hashMap(in, out *cells, g backend.Geometry, positions int) (*pairMap, error) {
	table, err := b.newCellTable(in.list)
	if err != nil {
		return nil, err
	}
	return b.buildMap(len(in.list), len(out.list), positions, func() lister {
		var (
			scaled [tileRows]backend.Cell // o·s, wrapped as the hash wraps
			hashes [tileRows]int64
			rows   [tileRows]int32
		)
		return func(dst []simd.Pair, lo, hi, position int) (n int) {
			outputs, offset := out.list[lo:hi], g.Offset(position)
			if position == 0 {
				for o, cell := range outputs {
					scaled[o], _ = source(cell, &g, [3]int64{})
				}
			}
			wrapped := [3]int32{int32(offset[0]), int32(offset[1]), int32(offset[2])}
			lookup(&table.byHash, rows[:], b.HashCells(hashes[:0], scaled[:hi-lo], wrapped))
			for o, row := range rows[:hi-lo] {
				if row < 0 {
					continue
				}
				cell, fits := source(outputs[o], &g, offset)
				if row, ok := table.confirm(cell, row); ok && fits {
					dst[n] = simd.Pair{In: row, Out: int32(o)}
					n++
				}
			}
			return n
		}
	}), nil
}

// source returns o·s + offset, wrapped, and whether it fits without wrapping.
func source(o backend.Cell, g *backend.Geometry, offset [3]int64) (i backend.Cell, fits bool) {
	x := int64(o[1])*int64(g.Stride[0]) + offset[0]
	y := int64(o[2])*int64(g.Stride[1]) + offset[1]
	z := int64(o[3])*int64(g.Stride[2]) + offset[2]
	i = backend.Cell{o[0], int32(x), int32(y), int32(z)}
	return i, int64(i[1]) == x && int64(i[2]) == y && int64(i[3]) == z
}
