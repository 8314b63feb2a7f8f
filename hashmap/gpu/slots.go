package gpu

import (
	"math/bits"

	"github.com/golattice/go-lattice/internal/cuda/device"
)

// Sizes on the card.
const (
	slotBytes  = 4
	countBytes = 4
	keyBytes   = 8
	cellBytes  = 16
)

// absent is the byte that fills an empty slot, or a row that was not found: -1 in any width.
const absent = 0xFF

var (
	insertKeys  = device.Kernel{File: "table", Name: "insert_keys"}
	insertCells = device.Kernel{File: "table", Name: "insert_cells"}
	findKeys    = device.Kernel{File: "table", Name: "find_keys"}
	mapByHash   = device.Kernel{File: "map", Name: "map_by_hash"}
)

// slotTable is the Table of table.cuh. It borrows its keys, which are int64 or cells.
type slotTable struct {
	slots, keys device.Span
	spare       device.Span // one more int32, which the same fill has made -1
}

// newSlotTable returns an empty table that is at most half full with that many keys in it. Its
// slots end with the task, unless they are kept.
func newSlotTable(t *device.Task, keys device.Span, capacity int) slotTable {
	slots := 2 << bits.Len(uint(max(capacity, 1)-1))
	all := t.Fill(t.Alloc(slots*slotBytes+countBytes), absent)
	return slotTable{slots: all.Part(0, slots*slotBytes), spare: all.Part(slots*slotBytes, countBytes), keys: keys}
}

// parameters returns those that a kernel makes a Table of.
func (s slotTable) parameters(t *device.Task) []any {
	mask := s.slots.Bytes/slotBytes - 1
	return []any{s.slots, mask, t.Device().Scramble, s.keys}
}

// insert adds n rows of the keys. repeats, unless it is empty, is an int32 that counts those that were there already.
func (s slotTable) insert(t *device.Task, k device.Kernel, first, n int, repeats device.Span) {
	t.Each(k, n, s.parameters(t), first, repeats)
}

// find sets the int64 rows to those of the int64 queries.
func (s slotTable) find(t *device.Task, rows, queries device.Span) {
	t.Each(findKeys, queries.Bytes/keyBytes, s.parameters(t), rows, queries)
}
