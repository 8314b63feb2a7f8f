// Package backend is the seam between what is computed and where. Code above
// it checks arguments and never asks which device it is on. Code below it
// trusts shapes and dtypes, and reports only faults that lie in the data.
//
// A back end implements [Core], and as many capabilities as it has kernels for.
// Package fallback makes a [Backend] of it, in which the rest run on the host.
//
// Features may be any float type. Unless a method says otherwise, dst and its
// sources have one dtype and share no element, and sums are kept in float32 or
// wider. In Pointwise, Combine, Gather and Reduce, a matrix that is an argument
// may be some columns of a wider one, and a source may have Stride 0.
//
// Every back end gives the same cells, in the same order, and the same maps.
// Features may differ by rounding between back ends, but on one back end they
// depend neither on the thread count nor on the order of the rows.
package backend

import (
	"cmp"
	"runtime"
	"time"
)

// Backend is a device with every kernel, its own or the host's. It is safe for
// concurrent use. Every method accepts zero rows.
type Backend interface {
	Core
	Hasher
	Voxelizer
	SetAlgebra
	Pooler
	Calculator
	Normalizer
	Differentiator

	// Has reports whether the device runs a capability's kernels itself.
	Has(c Capability) bool
	// Core returns the device's own back end. Ask that, never the Backend, whether
	// it is Hosted, Limited, Integer or a Fuser: nothing can stand in for those.
	Core() Core
}

// Info describes an open back end.
type Info struct {
	Name    string
	ISA     string // the instruction set that the kernels use
	Threads int
	Detail  string
	TF32    bool // it rounds the factors of float32 convolutions
}

// Precision names what the back end computes in, when it is asked for a type.
func (i Info) Precision(dtype DType) string {
	if dtype == Float32 && i.TF32 {
		return "tf32"
	}
	return dtype.String()
}

// Config holds the caller's choices for a back end.
type Config struct {
	Threads int // 0 for every core
	Route   Route
	ISA     string // for the CPU; empty for the fastest
	TF32    bool   // a card may round the factors of float32 convolutions
	// Compiling, unless it is nil, is called once if a driver is slow to load kernels.
	Compiling func()
}

// ThreadLimit returns Threads, or its default.
func (c Config) ThreadLimit() int { return cmp.Or(c.Threads, runtime.GOMAXPROCS(0)) }

// Route chooses how kernel maps are built. All routes give the same map.
type Route int

// The routes.
const (
	RouteAuto Route = iota
	RouteHash
	RouteMerge
)

// Memory moves bytes. Its matrices are contiguous.
type Memory interface {
	// Alloc returns memory with arbitrary contents.
	Alloc(bytes int) (Buffer, error)
	Upload(dst Matrix, src []byte) error
	Download(dst []byte, src Matrix) error
	// Deliver lends write a buffer whose contents end up in dst. It saves a
	// copy on back ends that can write to dst directly.
	Deliver(dst []byte, write func(Buffer) error) error
	// Sync waits for the work that has been queued.
	Sync() error
	// Time returns how long the work that queue queues takes, by the device's clock.
	Time(queue func() error) (time.Duration, error)
	// Close gives back all memory. Nothing may be running, or be used afterwards.
	Close() error
}

// Hosted is a Core whose memory is the process's own.
type Hosted interface {
	// Trim lets go of the memory that is kept for reuse.
	Trim()
}

// QueryInverter is a Core that inverts a kernel map in the form that Query gives, without making a Map of it.
type QueryInverter interface {
	// InvertQuery sets dst[k,i] to the last o for which table[k,o] is i, or to -1. Both are int64
	// and contiguous. An entry that is no column of dst, and not negative, gives fault.MapEntry.
	InvertQuery(dst, table Matrix) error
}

// Limited is a Core that can measure what its hardware allows.
type Limited interface {
	// MeasureLimits takes the float type that layers compute in.
	MeasureLimits(dtype DType) Limits
}

// Limits are rates for a second, with all of a back end's threads. A multiply-add is two operations.
type Limits struct{ FloatOps, IntegerOps, Bytes float64 }
