package backend

import (
	"sync/atomic"
	"time"

	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/sysmem"
)

// HostMemory is the Memory of the back ends that run on the processor.
type HostMemory struct {
	Blocks hostmem.Pool
}

type hostBuffer struct {
	bytes []byte
	size  int           // of bytes, which only a holder may read
	pool  *hostmem.Pool // nil when the bytes are borrowed
	freed atomic.Bool
	guard Guard
}

func (h *HostMemory) newBuffer(size int) *hostBuffer {
	return &hostBuffer{bytes: hostmem.Get[byte](&h.Blocks, size), size: size, pool: &h.Blocks}
}

func (b *hostBuffer) Guard() *Guard { return &b.guard }

func (b *hostBuffer) Len() int {
	if b.freed.Load() {
		return 0
	}
	return b.size
}

func (b *hostBuffer) Free() {
	if !b.freed.Swap(true) {
		b.guard.WhenIdle(b.recycle)
	}
}

func (b *hostBuffer) recycle() {
	if b.pool != nil {
		hostmem.Put(b.pool, b.bytes)
	}
	b.bytes = nil
}

// Alloc implements Memory.
func (h *HostMemory) Alloc(bytes int) (Buffer, error) {
	if limit := sysmem.Limit(); int64(bytes) > limit {
		return nil, fault.NoMemory("a tensor", int64(bytes), limit)
	}
	return h.newBuffer(bytes), nil
}

// Matrix is NewMatrix for the host, where allocating returns no error.
func (h *HostMemory) Matrix(dtype DType, rows, cols int) Matrix {
	return View(h.newBuffer(rows*cols*dtype.Size()), dtype, rows, cols)
}

// Upload implements Memory.
func (*HostMemory) Upload(dst Matrix, src []byte) error {
	copy(Host[byte](dst), src)
	return nil
}

// Download implements Memory.
func (*HostMemory) Download(dst []byte, src Matrix) error {
	copy(dst, Host[byte](src))
	return nil
}

// Deliver implements Memory.
func (*HostMemory) Deliver(dst []byte, write func(Buffer) error) error {
	return write(&hostBuffer{bytes: dst, size: len(dst)})
}

// Sync implements Memory. Work on the host is never queued.
func (*HostMemory) Sync() error { return nil }

// Time implements Memory.
func (*HostMemory) Time(queue func() error) (time.Duration, error) {
	start := time.Now()
	err := queue()
	return time.Since(start), err
}

// Trim implements Hosted.
func (h *HostMemory) Trim() { h.Blocks.Drain() }

// Close implements Memory. What is still in use is left to the garbage collector.
func (h *HostMemory) Close() error {
	h.Blocks.Drain()
	return nil
}

// Host returns the memory of a matrix from a HostMemory, from its first element
// to its last, or nil if it is absent or empty.
func Host[T any](m Matrix) []T {
	if m.Bytes() == 0 {
		return nil
	}
	return hostmem.As[T](m.Buffer.(*hostBuffer).bytes[m.Offset : m.Offset+m.Bytes()])
}
