package tensor

import (
	"slices"
	"strings"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/simd"
)

// Option is a setting for [Open]. Only [WithISA] and [WithTF32] can change a result, and only by rounding.
type Option func(*config) error

type config = backend.Config

// WithThreads limits the threads that one call uses. With 0, the default, it
// uses all that GOMAXPROCS allows; it never uses more.
func WithThreads(n int) Option {
	return func(c *config) error {
		if n < 0 {
			return fault.New(ErrArgument, "%d threads: give a positive number, or 0 for every core", n)
		}
		c.Threads = n
		return nil
	}
}

// Route is a way to build kernel maps. Every route gives the same map.
type Route string

// The routes.
const (
	// RouteAuto, the default, merges on the CPU, and hashes on a card.
	RouteAuto Route = "auto"
	// RouteHash looks up each neighbour in a hash table.
	RouteHash Route = "hash"
	// RouteMerge works on the sorted cells. The CPU merges them as 64-bit keys, and
	// hashes cells that span too much space for that; a card searches them.
	RouteMerge Route = "merge"
)

// WithRoute chooses how kernel maps are built.
func WithRoute(r Route) Option {
	return func(c *config) error {
		route, ok := map[Route]backend.Route{RouteAuto: backend.RouteAuto, RouteHash: backend.RouteHash, RouteMerge: backend.RouteMerge}[r]
		if !ok {
			return fault.New(ErrArgument, "no map route named %q; choose from auto, hash, merge", r)
		}
		c.Route = route
		return nil
	}
}

// WithISA makes "cpu" use the kernels of one instruction set, as [Device.ISA] names it, in place
// of the fastest. Other back ends ignore it.
func WithISA(name string) Option {
	return func(c *config) error {
		var names []string
		for _, k := range simd.Available() {
			names = append(names, k.ISA)
		}
		if c.ISA = name; !slices.Contains(append(names, ""), name) {
			return fault.New(ErrArgument, "this processor has no instruction set named %q; choose from %s", name, strings.Join(names, ", "))
		}
		return nil
	}
}

// WithTF32 lets a card of sm_80 or later run float32 convolutions on its tensor cores, which round each factor to
// 10 bits of mantissa. All else stays float32, as everything does on other back ends.
func WithTF32() Option {
	return func(c *config) error {
		c.TF32 = true
		return nil
	}
}

// WithCompileNotice has a function called, once and from any goroutine, if a card's driver has to compile
// kernels. That takes some seconds, and the driver then keeps them for later runs.
func WithCompileNotice(notify func()) Option {
	return func(c *config) error {
		c.Compiling = notify
		return nil
	}
}
