package gpu

import "github.com/golattice/go-lattice/internal/cuda/device"

// Query is the table behind kmap.Query on a card, and only the CUDA back end can call it. It queues
// work that sets each of rows to the last place in references that holds the same element of
// queries, or to -1. All three are int64.
func Query(t *device.Task, rows, queries, references device.Span) {
	n := references.Bytes / keyBytes
	table := newSlotTable(t, references, n)
	table.insert(t, insertKeys, 0, n, device.Span{})
	table.find(t, rows, queries)
}

// CellTable is the table behind the kernel maps on a card, and only the CUDA back end can make one.
// Its keys are whole cells, so two that share a hash are never confused.
type CellTable struct{ table slotTable }

// NewCellTable queues the filling of a table with cells, which are rows of four int32 and must
// outlive it. The table outlives t, if that succeeds. repeats is an int32 that counts from -1 the cells
// that an earlier one equals, and is left on the card so that nobody has to wait for it.
func NewCellTable(t *device.Task, cells device.Span) (_ *CellTable, repeats device.Span) {
	n := cells.Bytes / cellBytes
	table := newSlotTable(t, cells, n)
	t.Keep(table.slots)
	table.insert(t, insertCells, 0, n, table.spare)
	return &CellTable{table}, table.spare
}

// Map queues the filling of entries, an int32 for each of the output cells o and each kernel
// position k, with the row of the cell at o·stride + k·dilation − padding, or with -1.
func (c *CellTable) Map(t *device.Task, entries, outputs device.Span, size, stride, padding, dilation [3]int) {
	n := outputs.Bytes / cellBytes * size[0] * size[1] * size[2]
	t.Each(mapByHash, n, entries, outputs, size, stride, padding, dilation, c.table.parameters(t))
}

// Free gives back the table's memory, but not that of its cells. A nil table has none.
func (c *CellTable) Free() {
	if c != nil {
		c.table.slots.Free()
	}
}
