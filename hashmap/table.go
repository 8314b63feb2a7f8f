package hashmap

import (
	"math/bits"
	"slices"

	"github.com/dolthub/swiss"

	"github.com/golattice/go-lattice/internal/fault"
)

// Table maps int64 keys to row numbers. Every int64 is a valid key, and the
// table grows as needed. The zero value is an empty table.
//
// Any number of goroutines may call Lookup at once, but not during Insert.
type Table struct {
	rows   *swiss.Map[int64, int32]
	filter filter
	keys   []int64 // by row
}

// Insert gives the keys consecutive row numbers, which start at 0 and carry on
// from the last call. If a key comes more than once, its last row wins.
func (t *Table) Insert(keys []int64) error {
	if err := fault.CheckInsert(len(t.keys), keys); err != nil {
		return err
	}
	t.reserve(len(keys))
	for i, key := range keys {
		t.rows.Put(key, int32(len(t.keys)+i))
	}
	t.filter.add(keys...)
	t.keys = append(t.keys, keys...)
	return nil
}

func (t *Table) reserve(more int) {
	if t.rows == nil {
		// With room to spare, a search seldom goes past its first group.
		t.rows = swiss.NewMap[int64, int32](uint32(more) + uint32(more)/4)
	}
	if need := t.rows.Count() + more; need > t.filter.capacity() {
		t.filter = newFilter(need)
		t.filter.add(t.keys...)
	}
}

// Lookup sets rows[i] to the row of keys[i], or to -1 if the table lacks it.
func (t *Table) Lookup(rows []int32, keys []int64) error {
	if err := fault.CheckLookup(rows, keys); err != nil {
		return err
	}
	// A repeated key is in several rows, and only the Swiss table knows which is the last.
	distinct := t.Len() == len(t.keys)
	last, inOrder := 0, false
	for first := 0; first < len(keys); first += batch {
		some := keys[first:min(first+batch, len(keys))]
		found := rows[first:]
		copy(found, absent[:len(some)])
		if len(t.keys) == 0 {
			continue
		}
		for passed := t.filter.sift(some); passed != 0; passed &= passed - 1 {
			i := bits.TrailingZeros64(passed)
			if inOrder && last+window < len(t.keys) {
				if step := search((*[window]int64)(t.keys[last+1:]), some[i]); step > 0 {
					last += step
					found[i] = int32(last)
					continue
				}
			}
			if row, ok := t.rows.Get(some[i]); ok {
				inOrder = distinct && uint(int(row)-last) < nearRows
				found[i], last = row, int(row)
			}
		}
	}
	return nil
}

// The neighbours of sorted cells come in the order of their rows. So while hits are within
// nearRows of each other, a window of rows after the last one is tried first: it is in cache.
const window, nearRows = 8, 256

// search returns the place of key counting from 1, or 0. It has no branch to mispredict.
func search(w *[window]int64, key int64) int {
	low := one(w[0] == key) + 2*one(w[1] == key) + 3*one(w[2] == key) + 4*one(w[3] == key)
	high := 5*one(w[4] == key) + 6*one(w[5] == key) + 7*one(w[6] == key) + 8*one(w[7] == key)
	return int(low + high)
}

var absent = slices.Repeat([]int32{-1}, batch)

// Len returns the number of distinct keys.
func (t *Table) Len() int {
	if t.rows == nil {
		return 0
	}
	return t.rows.Count()
}
