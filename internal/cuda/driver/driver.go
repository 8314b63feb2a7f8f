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

// Card describes a GPU and its driver.
type Card struct {
	Name string
	// Capability is 10·major + minor, so 90 for sm_90.
	Capability int
	Memory     int64 // bytes
	// Version is the newest CUDA that the driver supports, as 1000·major + 10·minor.
	Version int
}

// Driver is one context on one card. It is safe for concurrent use, from any
// thread. Work runs in the order of the calls, on one stream. A fault in a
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
	// Upload and Download are done with the host memory when they return.
	Upload(dst Ptr, src []byte) error
	Download(dst []byte, src Ptr) error
	Fill(dst Ptr, value byte, bytes int) error

	// Launch queues a kernel on a grid of blocks, each a row of threads. Each
	// argument is in the low bytes of its slot.
	Launch(f Function, grid [2]int, threads int, args []uint64) error
	Sync() error
	// Time returns how long the work that queue queues takes, by the card's clock.
	Time(queue func() error) (time.Duration, error)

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
