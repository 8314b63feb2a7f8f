// Package ref is the reference back end: plain loops in float64, on one thread.
// It is the oracle for the others, so it is written to be read as the
// definition, and shares none of their algorithms.
package ref

import "github.com/golattice/go-lattice/internal/backend"

var (
	_ backend.Core           = (*Backend)(nil)
	_ backend.Hasher         = (*Backend)(nil)
	_ backend.Voxelizer      = (*Backend)(nil)
	_ backend.SetAlgebra     = (*Backend)(nil)
	_ backend.Pooler         = (*Backend)(nil)
	_ backend.Calculator     = (*Backend)(nil)
	_ backend.Normalizer     = (*Backend)(nil)
	_ backend.Differentiator = (*Backend)(nil)
	_ backend.Integer        = (*Backend)(nil)
	_ backend.Hosted         = (*Backend)(nil)
)

// Backend is a backend.Core with every capability.
type Backend struct {
	backend.HostMemory
}

// New returns the reference back end.
func New() *Backend { return &Backend{} }

// Info implements backend.Core.
func (*Backend) Info() backend.Info {
	return backend.Info{Name: "ref", ISA: "portable", Threads: 1, Detail: "plain float64 loops on one thread, for checking the others"}
}
