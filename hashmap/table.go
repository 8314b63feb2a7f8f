package hashmap

import (
	"math/bits"
	"slices"

	"github.com/golattice/go-lattice/internal/fault"
)

// Table maps int64 keys to row numbers. Every int64 is a valid key, and the
// table grows as needed. The zero value is an empty table.
//
// Any number of goroutines may call Lookup at once, but not during Insert.
type Table struct {
	shards shards
	filter filter
	keys   []int64 // by row
	count  int     // of distinct keys
}

// Insert gives the keys consecutive row numbers, which start at 0 and carry on
// from the last call. If a key comes more than once, its last row wins.
func (t *Table) Insert(keys []int64) error {
	if err := fault.CheckInsert(len(t.keys), keys); err != nil {
		return err
	}
	first := len(t.keys)
	t.keys = append(t.keys, keys...)
	t.shards.put(keys, first)
	if t.count = t.shards.count(); t.count > t.filter.capacity() {
		t.filter, first = newFilter(t.count), 0
	}
	t.filter.add(t.keys[first:])
	return nil
}

// Lookup sets rows[i] to the row of keys[i], or to -1 if the table lacks it.
func (t *Table) Lookup(rows []int32, keys []int64) error {
	if err := fault.CheckLookup(rows, keys); err != nil {
		return err
	}
	// A repeated key is in several rows, and only the Swiss table knows which is the last.
	distinct := t.count == len(t.keys)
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
			if inOrder {
				if step := search(t.keys[last+1:], some[i]); step > 0 {
					last += step
					found[i] = int32(last)
					continue
				}
			}
			if row, ok := t.shards[t.shards.of(some[i])].Get(some[i]); ok {
				inOrder = distinct && uint(int(row)-last) < nearRows
				found[i], last = row, int(row)
			}
		}
	}
	return nil
}

// The neighbours of sorted cells come in the order of their rows. So while hits are within
// nearRows of each other, the rows just after the last one are tried first: they are in cache.
const triedRows, nearRows = 32, 128

// search returns the place of key among the first rows, counting from 1, or 0.
func search(keys []int64, key int64) int {
	for i, other := range keys[:min(len(keys), triedRows)] {
		if other == key {
			return i + 1
		}
	}
	return 0
}

var absent = slices.Repeat([]int32{-1}, batch)

// Len returns the number of distinct keys.
func (t *Table) Len() int { return t.count }
