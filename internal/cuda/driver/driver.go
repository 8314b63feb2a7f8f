// Package driver is the small part of the CUDA driver that the CUDA back end
// needs. It has two bindings: purego, which opens the library at run time and is
// the default, and gorgonia.org/cu, with the build tag cuda. The tag nocuda
// leaves both out. Package sim is a third implementation, on an interpreter.
package driver

import "time"

// Ptr is an address in device memory. Zero is none.
type Ptr uint64

// Module is loaded PTX.
type Module uintptr

// Function is a kernel of a Module.
type Function uintptr

// Stream is a queue of work, which runs in order.
type Stream uintptr

// Main is the stream that every context has. Kernels, fills and copies on the card go there.
const Main Stream = 0

// Event is a place in a stream.
type Event uintptr

// Card describes a GPU and its driver.
type Card struct {
	Name string
	// Capability is 10·major + minor, so 90 for sm_90.
	Capability      int
	Memory          int64 // bytes
	Multiprocessors int
	// Version is the newest CUDA that the driver supports, as 1000·major + 10·minor.
	Version int
}

// Driver is one context on one card. It is safe for concurrent use, from any
// thread. Streams wait for each other only through events. A fault in a
// kernel may be reported by any later call.
//
// Sizes are never zero. Every error from the driver is an *Error.
type Driver interface {
	Card() Card

	// Load compiles PTX for the card.
	Load(ptx string) (Module, error)
	Function(m Module, name string) (Function, error)

	// Alloc returns plain device memory, aligned to 256 bytes.
	Alloc(bytes int) (Ptr, error)
	// Free waits for the work that may still use p.
	Free(p Ptr) error
	// FreeMemory returns the bytes that no process is using.
	FreeMemory() (int64, error)
	// AllocPinned returns host memory that the card can reach by itself. FreePinned waits as Free does.
	AllocPinned(bytes int) ([]byte, error)
	FreePinned(memory []byte) error

	// Upload and Download queue a copy from or to pinned memory.
	Upload(dst Ptr, src []byte, s Stream) error
	Download(dst []byte, src Ptr, s Stream) error
	Copy(dst, src Ptr, bytes int) error
	Fill(dst Ptr, value byte, bytes int) error

	// Launch queues a kernel on a grid of blocks, each a row of threads. Each
	// argument is in the low bytes of its slot.
	Launch(f Function, grid [2]int, threads int, args []uint64) error
	// Sync waits for every stream.
	Sync() error

	// Streams and events last until Close.
	NewStream() (Stream, error)
	NewEvent() (Event, error)
	// Record moves e to the end of what s has queued.
	Record(e Event, s Stream) error
	// Await makes the later work of s wait for where e is now.
	Await(s Stream, e Event) error
	// Reached does not block, and Wait blocks until it would be true.
	Reached(e Event) (bool, error)
	Wait(e Event) error
	// Elapsed returns the time between two events that have been reached, by the card's clock.
	Elapsed(start, end Event) (time.Duration, error)

	// Close unloads the modules and lets go of the context. Memory is freed first,
	// by the caller, since other users of the card share the context.
	Close() error
}

// Recycler is a Driver that checks accesses, and so must hear what a pool does with its allocations.
type Recycler interface {
	// Recycle says that only the first bytes of the allocation at p are in bounds, and that none of
	// them is written yet.
	Recycle(p Ptr, bytes int)
}
