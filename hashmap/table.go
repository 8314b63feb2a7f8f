package hashmap

import (
	"slices"

	"github.com/dolthub/swiss"

	"github.com/golattice/go-lattice/internal/fault"
)

// Table maps int64 keys to row numbers. Every int64 is a valid key, and the
// table grows as needed. The zero value is an empty table.
//
// Any number of goroutines may call Lookup at once, but not during Insert.
type Table struct {
	rows     *swiss.Map[int64, int32]
	filter   filter
	inserted int
}

// Insert gives the keys consecutive row numbers, which start at 0 and carry on
// from the last call. If a key comes more than once, its last row wins.
func (t *Table) Insert(keys []int64) error {
	if err := fault.CheckInsert(t.inserted, keys); err != nil {
		return err
	}
	t.reserve(len(keys))
	for i, key := range keys {
		t.rows.Put(key, int32(t.inserted+i))
	}
	t.filter.add(keys...)
	t.inserted += len(keys)
	return nil
}

func (t *Table) reserve(more int) {
	if t.rows == nil {
		// With room to spare, a search seldom goes past its first group.
		t.rows = swiss.NewMap[int64, int32](uint32(more) + uint32(more)/4)
	}
	if need := t.rows.Count() + more; need > t.filter.capacity() {
		t.filter = newFilter(need)
		t.rows.Iter(func(key int64, _ int32) (stop bool) {
			t.filter.add(key)
			return false
		})
	}
}

// Lookup sets rows[i] to the row of keys[i], or to -1 if the table lacks it.
func (t *Table) Lookup(rows []int32, keys []int64) error {
	if err := fault.CheckLookup(rows, keys); err != nil {
		return err
	}
	var places [batch]uint8
	for first := 0; first < len(keys); first += batch {
		some := keys[first:min(first+batch, len(keys))]
		found := rows[first:]
		copy(found, absent[:len(some)])
		if t.inserted == 0 {
			continue
		}
		for _, i := range places[:t.filter.sift(&places, some)] {
			if row, ok := t.rows.Get(some[i]); ok {
				found[i] = row
			}
		}
	}
	return nil
}

var absent = slices.Repeat([]int32{-1}, batch)

// Len returns the number of distinct keys.
func (t *Table) Len() int {
	if t.rows == nil {
		return 0
	}
	return t.rows.Count()
}
