// Package cuda is the back end for NVIDIA cards. It is written against
// driver.Driver, so the same code and the same PTX run on a card and, as the
// back end cudasim, on an interpreter.
//
// All work goes on one stream, in call order, so a block of memory can be handed
// out again as soon as it is freed. The host waits only to learn how many cells
// a step has made.
package cuda

import (
	"fmt"
	"sync"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/cuda/driver"
	"github.com/golattice/go-lattice/internal/cuda/kernels"
	"github.com/golattice/go-lattice/internal/cuda/sim"
	"github.com/golattice/go-lattice/internal/fault"
)

// The names of the two back ends.
const (
	Name    = "cuda"
	SimName = "cudasim"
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
)

// Backend is a backend.Core with every capability but backend.Integers.
type Backend struct {
	*memory

	// Scramble spreads hashes over a table. Tests set it to 0 before first use, to
	// make every key collide.
	Scramble uint64

	info  backend.Info
	card  driver.Card
	route backend.Route

	loading   sync.Mutex
	modules   map[string]driver.Module
	functions map[kernel]driver.Function
}

// Open opens the back end called Name or SimName.
func Open(name string, config backend.Config) (*Backend, error) {
	switch name {
	case SimName:
		return New(name, sim.New(sim.Config{}), config)
	case Name:
		d, err := driver.Open()
		if err != nil {
			return nil, unavailable(name, err)
		}
		return New(name, d, config)
	}
	return nil, fault.New(fault.ErrUnavailable, "%q is not a CUDA back end; choose from %s, %s", name, Name, SimName)
}

// New takes over a driver, and closes it if it is of no use.
func New(name string, d driver.Driver, config backend.Config) (*Backend, error) {
	card := d.Card()
	b := &Backend{
		memory: newMemory(d), Scramble: 0x9E3779B97F4A7C15, card: card, route: config.Route,
		modules: map[string]driver.Module{}, functions: map[kernel]driver.Function{},
		info: backend.Info{
			Name: name, ISA: fmt.Sprint("sm_", card.Capability), Threads: config.ThreadLimit(),
			Detail: fmt.Sprintf("%s, sm_%d, %.0f GiB, CUDA %s", card.Name, card.Capability, float64(card.Memory)/(1<<30), version(card.Version)),
		},
	}
	if err := b.probe(); err != nil {
		_ = b.Close() // the first error is the one that says what to do
		return nil, unavailable(name, err)
	}
	return b, nil
}

// probe finds out now whether the card can work, while "auto" can still choose
// another back end.
func (b *Backend) probe() (err error) {
	switch {
	case b.card.Capability < kernels.OldestCapability:
		return fmt.Errorf("the %s is sm_%d, and the kernels need sm_%d (Turing) or later", b.card.Name, b.card.Capability, kernels.OldestCapability)
	case b.card.Version < kernels.OldestVersion:
		return fmt.Errorf("the driver supports CUDA %s, and the kernels need %s: install NVIDIA driver 535 or later",
			version(b.card.Version), version(kernels.OldestVersion))
	}
	t := b.begin()
	defer t.end(&err)
	cell := t.zeros(backend.Int32, 1, 4)
	count := t.zeros(backend.Int32, 1, 1)
	t.each(countDifferences, 1, cell, cell, count)
	read[int32](t, count)
	return t.err
}

func version(v int) string { return fmt.Sprintf("%d.%d", v/1000, v%1000/10) }

func unavailable(name string, err error) error {
	return fmt.Errorf("%w: %s: %w", fault.ErrUnavailable, name, err)
}

// Info implements backend.Core.
func (b *Backend) Info() backend.Info { return b.info }
