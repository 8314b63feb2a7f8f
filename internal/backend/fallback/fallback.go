// Package fallback completes a back end. A kernel that its core lacks runs on the host: the
// operands are downloaded, the CPU back end computes, and the result is uploaded.
//
// It reaches the core's memory only through backend.Core, so it works wherever that memory is.
// Nothing is kept on the host from one call to the next.
package fallback

import (
	"errors"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/backend/cpu"
)

// core lets a struct embed a backend.Core and still have a method named Core.
type core = backend.Core

// completed holds, for each capability, the core if that has it and otherwise the host. The choice
// is made once, so a call costs one more interface call than the core's own method would.
type completed struct {
	core
	backend.Hasher
	backend.Voxelizer
	backend.SetAlgebra
	backend.Pooler
	backend.Calculator
	backend.Normalizer
	backend.Differentiator

	host *host
	has  map[backend.Capability]bool
}

// Complete returns a back end with every kernel. Closing it closes c.
func Complete(c backend.Core) backend.Backend {
	h := &host{core: c, cpu: cpu.New(backend.Config{Threads: c.Info().Threads})}
	b := &completed{core: c, host: h, has: map[backend.Capability]bool{}}
	b.Hasher = choose[backend.Hasher](b, backend.Hashing, h)
	b.Voxelizer = choose[backend.Voxelizer](b, backend.Voxelizing, h)
	b.SetAlgebra = choose[backend.SetAlgebra](b, backend.CellSets, h)
	b.Pooler = choose[backend.Pooler](b, backend.Pooling, h)
	b.Calculator = choose[backend.Calculator](b, backend.Arithmetic, h)
	b.Normalizer = choose[backend.Normalizer](b, backend.Norms, h)
	b.Differentiator = choose[backend.Differentiator](b, backend.Gradients, h)
	_, b.has[backend.Integers] = c.(backend.Integer)
	return b
}

// choose returns the core's own kernels or else the host's, and notes which.
func choose[Kernels any](b *completed, capability backend.Capability, onHost Kernels) Kernels {
	own, ok := b.core.(Kernels)
	b.has[capability] = ok
	if ok {
		return own
	}
	return onHost
}

func (b *completed) Has(c backend.Capability) bool { return b.has[c] }

func (b *completed) Core() backend.Core { return b.core }

func (b *completed) Close() error { return errors.Join(b.core.Close(), b.host.cpu.Close()) }
