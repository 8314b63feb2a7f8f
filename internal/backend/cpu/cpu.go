// Package cpu is the SIMD, multi-threaded back end.
//
// A convolution never gathers or scatters. Its output is cut into tiles of
// rows, and its kernel map is kept as one list of (input, output) pairs for
// each tile and kernel position. A worker owns a tile, adds each list into it
// in position order while it is in cache, and applies the epilogue on the way
// out. There are no locks, and each sum has one fixed order.
package cpu

import (
	"cmp"
	"fmt"
	"runtime"
	"strings"

	"github.com/klauspost/cpuid/v2"

	"github.com/golattice/go-lattice/hashmap"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/backend/ref"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/simd"
)

var (
	_ backend.Core           = (*Backend)(nil)
	_ backend.Hasher         = (*Backend)(nil)
	_ backend.Voxelizer      = (*Backend)(nil)
	_ backend.SetAlgebra     = (*Backend)(nil)
	_ backend.Pooler         = (*Backend)(nil)
	_ backend.Calculator     = (*Backend)(nil)
	_ backend.Normalizer     = (*Backend)(nil)
	_ backend.Differentiator = (*Backend)(nil)
	_ backend.Fuser          = (*Backend)(nil)
	_ backend.Integer        = (*Backend)(nil)
	_ backend.Hosted         = (*Backend)(nil)
	_ backend.Limited        = (*Backend)(nil)
)

// Backend is a backend.Core with every capability.
type Backend struct {
	backend.HostMemory

	// Kernels and HashCells may be replaced before first use. Tests do so to run
	// every instruction set, and to make hashes collide.
	Kernels   *simd.Kernels
	HashCells func(dst []int64, cells []backend.Cell, offset [3]int32) []int64

	plain     *ref.Backend // for the dtypes that are not vectorized
	route     backend.Route
	blockCols int
	allowed   int // the caller's limit on threads
	threads   int // no more than can run at once, since extra workers only queue
}

// New returns a back end with the kernels that config names, or else the best for this processor.
func New(config backend.Config) *Backend {
	return &Backend{
		Kernels:   simd.Named(config.ISA),
		HashCells: hashmap.AppendHashes,
		plain:     ref.New(),
		route:     config.Route,
		blockCols: blockColsFor(cpuid.CPU.Cache.L2),
		allowed:   config.ThreadLimit(),
		threads:   min(config.ThreadLimit(), runtime.GOMAXPROCS(0)),
	}
}

// Info implements backend.Core.
func (b *Backend) Info() backend.Info {
	name := cmp.Or(strings.TrimSpace(cpuid.CPU.BrandName), runtime.GOARCH)
	return backend.Info{
		Name: "cpu", ISA: b.Kernels.ISA, Threads: b.allowed,
		Detail: fmt.Sprintf("%s, %s kernels, threads: %d", name, b.Kernels.ISA, b.threads),
	}
}

// vectorized reports whether the kernels take m's dtype. float64 is for checking
// results, not for speed, so it is left to the reference's loops, as integers are.
func vectorized(m backend.Matrix) bool { return m.DType.Wide() == backend.Float32 }

// chunk is the number of cheap items (cells, keys, points) in one job.
const chunk = 1 << 13

func get[T any](b *Backend, n int) []T { return hostmem.Get[T](&b.Blocks, n) }
func put[T any](b *Backend, s []T)     { hostmem.Put(&b.Blocks, s) }
