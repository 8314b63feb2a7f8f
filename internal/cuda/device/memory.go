package device

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/golattice/go-lattice/internal/cuda/driver"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/pool"
)

var errClosed = fault.New(fault.ErrDevice, "the device is closed")

// memory is a pool in front of the driver, whose own
// allocations are slow and wait for the card.
type memory struct {
	driver *counter
	idle   pool.Pool[driver.Ptr]
	lanes  lanes
	closed atomic.Bool

	mu      sync.Mutex
	blocks  map[driver.Ptr]int // the size of each, idle or not
	freeErr error              // from a free that had no caller to tell
}

func newMemory(d *counter, interpreted bool) *memory {
	m := &memory{driver: d, lanes: lanes{driver: d}, blocks: map[driver.Ptr]int{}}
	m.idle.Release, m.idle.KeepSmaller, m.idle.KeepIdle = m.release, true, interpreted
	return m
}

// block is an allocation of the driver's.
type block struct {
	ptr  driver.Ptr
	size int
}

// Buffer is memory on a card. If it is never freed, it goes back when it becomes unreachable.
type Buffer struct {
	block
	owner   *memory
	bytes   int
	freed   atomic.Bool
	cleanup runtime.Cleanup
}

// Len returns the size in bytes, or 0 after Free.
func (b *Buffer) Len() int {
	if b.freed.Load() {
		return 0
	}
	return b.bytes
}

// Free gives the memory back for reuse. Later calls do nothing.
func (b *Buffer) Free() {
	if b.bytes == 0 || b.freed.Swap(true) {
		return
	}
	b.cleanup.Stop()
	b.owner.recycle(b.block)
	runtime.KeepAlive(b) // or the cleanup could start before it is stopped
}

// Alloc returns memory with arbitrary contents.
func (m *memory) Alloc(bytes int) (*Buffer, error) {
	if m.closed.Load() {
		return nil, errClosed
	}
	b := &Buffer{owner: m, bytes: bytes}
	if bytes == 0 {
		return b, nil
	}
	err := m.take(&b.block, blockFor(bytes))
	if errors.Is(err, fault.ErrNoMemory) && blockFor(bytes) > bytes { // a card that is nearly full has no room for rounding
		err = m.take(&b.block, bytes)
	}
	if err != nil {
		return nil, err
	}
	m.annotate(b.ptr, bytes)
	b.cleanup = runtime.AddCleanup(b, m.recycle, b.block)
	return b, nil
}

// blockFor rounds a small request up to a power of two, which the pool meets only with a block of that size. Otherwise
// the many small buffers of a frame would take one another's blocks, and go on allocating for several frames.
func blockFor(bytes int) int {
	const small = 8 << 20
	if bytes > small {
		return bytes
	}
	return 1 << bits.Len(uint(bytes-1))
}

func (m *memory) take(b *block, bytes int) error {
	var reused bool
	if b.ptr, b.size, reused = m.idle.Take(bytes); reused {
		return nil
	}
	return m.grow(b)
}

func (m *memory) grow(b *block) (err error) {
	b.ptr, err = m.allocIfFree(b.size)
	if errors.Is(err, fault.ErrNoMemory) {
		// The collector cannot see device memory, so it may be sitting on plenty.
		collect()
		m.Drain()
		b.ptr, err = m.allocIfFree(b.size)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if errors.Is(err, fault.ErrNoMemory) {
		held := 0
		for _, size := range m.blocks {
			held += size
		}
		const mb = 1e6
		return fault.New(fault.ErrNoMemory, "%.1f MB more are needed, with %.1f MB in use here and %.0f MB on the card: "+
			"use larger voxels, a smaller cloud or 16-bit precision",
			float64(b.size)/mb, float64(held)/mb, float64(m.driver.Card().Memory)/mb)
	}
	if err != nil {
		return fmt.Errorf("allocate %d bytes: %w", b.size, err)
	}
	m.blocks[b.ptr] = b.size
	return nil
}

// allocIfFree asks first, since on Windows a full card spills to the host's memory, where a frame would crawl.
func (m *memory) allocIfFree(bytes int) (driver.Ptr, error) {
	free, err := m.driver.FreeMemory()
	if err == nil && free < int64(bytes) {
		err = fault.ErrNoMemory
	}
	if err != nil {
		return 0, err
	}
	return m.driver.Alloc(bytes)
}

// Room returns the bytes that could be allocated now.
func (m *memory) Room() (int64, error) {
	free, err := m.driver.FreeMemory()
	return free + m.idle.IdleBytes(), err
}

// collect frees the buffers that have become unreachable. Cleanups run in no
// set order, so it takes a second round to be fairly sure of the first one's.
func collect() {
	for range 2 {
		done := make(chan struct{})
		runtime.AddCleanup(new(*int), func(done chan struct{}) { close(done) }, done)
		runtime.GC()
		select {
		case <-done:
		case <-time.After(time.Second):
		}
	}
}

// recycle may be called by the garbage collector, during or after Close.
func (m *memory) recycle(b block) {
	m.mu.Lock()
	_, held := m.blocks[b.ptr]
	if held {
		m.annotate(b.ptr, 0)
	}
	m.mu.Unlock()
	if held {
		m.idle.Give(b.ptr, b.size)
	}
}

// annotate tells the interpreter how much of a block is in bounds, and that none
// of it is written yet, or the pool would hide both kinds of fault.
func (m *memory) annotate(p driver.Ptr, bytes int) {
	if checker, ok := m.driver.Driver.(driver.Recycler); ok {
		checker.Recycle(p, bytes)
	}
}

func (m *memory) release(p driver.Ptr) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, held := m.blocks[p]; held {
		delete(m.blocks, p)
		m.freeErr = cmp.Or(m.freeErr, m.driver.Free(p))
	}
}

// Drain gives the idle blocks back to the driver.
func (m *memory) Drain() {
	m.idle.Drain()
	err := m.lanes.drain()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.freeErr = cmp.Or(m.freeErr, err)
}

// Close gives back all memory, and closes the driver. Nothing may be running.
func (m *memory) Close() error {
	if m.closed.Swap(true) {
		return nil
	}
	m.idle.Drain()
	m.mu.Lock()
	defer m.mu.Unlock()
	for p := range m.blocks {
		m.freeErr = cmp.Or(m.freeErr, m.driver.Free(p))
	}
	clear(m.blocks)
	return cmp.Or(m.freeErr, m.lanes.close(), m.driver.Close())
}

// Sync waits for the work that has been queued.
func (m *memory) Sync() error {
	if m.closed.Load() {
		return errClosed
	}
	err := m.driver.Sync()
	m.mu.Lock()
	defer m.mu.Unlock()
	err = cmp.Or(err, m.freeErr)
	m.freeErr = nil
	return err
}
