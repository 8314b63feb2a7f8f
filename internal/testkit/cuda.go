package testkit

import (
	"hash/fnv"
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/backend/cuda"
	"github.com/golattice/go-lattice/internal/cuda/driver"
	"github.com/golattice/go-lattice/internal/cuda/sim"
	"github.com/golattice/go-lattice/tensor"
)

// Sim opens the CUDA back end on the interpreter. Each subtest gets its own order
// of threads, seeded by its name and by LATTICE_SEED.
func Sim(tb testing.TB, machine sim.Config, config backend.Config) *cuda.Backend {
	tb.Helper()
	seed := fnv.New64a()
	Must(seed.Write([]byte(tb.Name() + os.Getenv("LATTICE_SEED"))))
	machine.Seed += seed.Sum64()
	return Must(cuda.New(cuda.SimName, sim.New(machine), config))
}

// sharedCard outlives each test, because making a context and compiling the
// kernels take seconds.
type sharedCard struct {
	driver.Driver
	modules sync.Map
}

func (c *sharedCard) Load(ptx string) (driver.Module, error) {
	load, _ := c.modules.LoadOrStore(ptx, sync.OnceValues(func() (driver.Module, error) { return c.Driver.Load(ptx) }))
	return load.(func() (driver.Module, error))()
}

func (c *sharedCard) Close() error { return c.Sync() }

var card = sync.OnceValues(func() (*sharedCard, error) {
	d, err := driver.Open()
	if err != nil {
		return nil, err
	}
	shared := &sharedCard{Driver: d}
	b, err := cuda.New(cuda.Name, shared, backend.Config{})
	if err != nil {
		return nil, err
	}
	return shared, b.Close()
})

func openCard(config backend.Config) *cuda.Backend {
	return Must(cuda.New(cuda.Name, Must(card()), config))
}

// Card returns a real card for the length of a test if there is one, and otherwise the interpreter.
func Card(t *testing.T, config backend.Config) *tensor.Device {
	t.Helper()
	return opener(func(t *testing.T) backend.Core {
		if HasCard(t) {
			return openCard(config)
		}
		return Sim(t, sim.Config{}, config)
	}).device(t)
}

// HasCard reports whether the cuda back end works here. With
// LATTICE_REQUIRE_CUDA=1 the test fails if it does not.
func HasCard(tb testing.TB) bool {
	tb.Helper()
	_, err := card()
	if os.Getenv("LATTICE_REQUIRE_CUDA") == "1" {
		require.NoError(tb, err)
	}
	return err == nil
}
