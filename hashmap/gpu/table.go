package gpu

import (
	"cmp"
	"math"

	"github.com/golattice/go-lattice/internal/cuda/device"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/hostmem"
)

// Table maps int64 keys to row numbers, with the results of hashmap.Table. Every
// int64 is a valid key, and the table grows as needed.
//
// Any number of goroutines may call Lookup at once, but not during Insert or Close.
type Table struct {
	device *device.Device
	table  slotTable // its keys have room for more rows
	// rows counts the keys inserted, and distinct those that differ.
	rows, distinct int
}

// Open returns an empty table on the back end "cuda", or on its interpreter,
// "cudasim". Close it to give back its memory.
func Open(backendName string) (*Table, error) {
	d, err := device.Open(backendName)
	if err != nil {
		return nil, err
	}
	return &Table{device: d}, nil
}

// Insert gives the keys consecutive row numbers, which start at 0 and carry on
// from the last call. If a key comes more than once, its last row wins. If memory
// runs out, the table stays as it was.
func (t *Table) Insert(keys []int64) error {
	if err := cmp.Or(t.check(), fault.CheckInsert(t.rows, keys)); err != nil {
		return err
	}
	next, err := t.with(keys)
	if err != nil {
		return err
	}
	if next.table != t.table {
		t.table.slots.Free()
		t.table.keys.Free()
	}
	*t = next
	return nil
}

// with returns what t becomes with more keys.
func (t *Table) with(keys []int64) (next Table, err error) {
	task := t.device.Begin()
	defer task.End(&err)
	next = *t
	next.rows += len(keys)
	first := t.rows // of the rows that have no slot yet
	if next.rows*keyBytes > t.table.keys.Bytes {
		next.table = t.grown(task, min(max(next.rows, 2*t.rows), math.MaxInt32))
		next.distinct = 0
		first = 0
	}
	device.Write(task, next.table.keys.Part(t.rows*keyBytes, len(keys)*keyBytes), keys)
	inserted := next.rows - first
	repeats := task.Fill(task.Alloc(countBytes), 0)
	next.table.insert(task, insertKeys, first, inserted, repeats)
	next.distinct += inserted - int(device.Read[int32](task, repeats))
	return next, nil
}

// grown returns a table with room for more rows. It has a copy of t's keys, and empty slots.
func (t *Table) grown(task *device.Task, capacity int) slotTable {
	keys := task.Alloc(capacity * keyBytes)
	task.Copy(keys, t.table.keys.Part(0, t.rows*keyBytes))
	larger := newSlotTable(task, keys, capacity)
	task.Keep(larger.keys)
	task.Keep(larger.slots)
	return larger
}

// Lookup sets rows[i] to the row of keys[i], or to -1 if the table lacks it.
func (t *Table) Lookup(rows []int32, keys []int64) error {
	if err := cmp.Or(t.check(), fault.CheckLookup(rows, keys)); err != nil {
		return err
	}
	found, err := t.find(keys)
	if err != nil {
		return err
	}
	for i, row := range found {
		rows[i] = int32(row)
	}
	return nil
}

func (t *Table) find(keys []int64) (rows []int64, err error) {
	task := t.device.Begin()
	defer task.End(&err)
	queries := device.Write(task, task.Alloc(len(keys)*keyBytes), keys)
	found := task.Alloc(queries.Bytes)
	if t.rows == 0 {
		task.Fill(found, absent)
	} else {
		t.table.find(task, found, queries)
	}
	rows = make([]int64, len(keys))
	task.Do(func() error { return t.device.Download(hostmem.As[byte](rows), found) })
	return rows, nil
}

// Len returns the number of distinct keys.
func (t *Table) Len() int { return t.distinct }

// Close frees the table's memory at once.
func (t *Table) Close() error {
	if t.device == nil {
		return nil
	}
	return t.device.Close()
}

func (t *Table) check() error {
	if t.device == nil {
		return fault.New(fault.ErrDevice, "the table was not opened: get one from gpu.Open")
	}
	return nil
}
