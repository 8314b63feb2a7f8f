// Package device is an open card, as the code that launches kernels sees it: pooled memory, kernels
// that load on first use, and tasks that clean up after a failure. It is written against
// driver.Driver, so it serves a card and the interpreter alike.
//
// All kernels go on one stream, in call order, so a block of memory can be handed out again as soon
// as it is freed. Large transfers run beside them, each on a stream of its own.
package device

import (
	"fmt"
	"sync"

	"github.com/golattice/go-lattice/internal/cuda/driver"
	"github.com/golattice/go-lattice/internal/cuda/kernels"
	"github.com/golattice/go-lattice/internal/cuda/sim"
	"github.com/golattice/go-lattice/internal/fault"
)

// The names of a real card and of the interpreter.
const (
	Name    = "cuda"
	SimName = "cudasim"
)

// Device is an open card. It is safe for concurrent use.
type Device struct {
	*memory

	// Scramble spreads hashes over each table on the card. Tests set it to 0 before first use, to
	// make every key collide.
	Scramble uint64

	// Compiling, if it is set before first use, is called once if the driver is slow to load kernels.
	Compiling func()

	card  driver.Card
	marks marks

	loading   sync.Mutex
	slow      sync.Once
	modules   map[string]driver.Module
	functions map[Kernel]driver.Function
}

// OpenCard is how Name is opened. Tests put faulty cards here.
var OpenCard = driver.Open

// Open opens the device called Name or SimName.
func Open(name string) (*Device, error) {
	switch name {
	case SimName:
		return New(name, sim.New(sim.Config{}))
	case Name:
		d, err := OpenCard()
		if err != nil {
			return nil, Unavailable(name, err)
		}
		return New(name, d)
	}
	return nil, fault.New(fault.ErrUnavailable, "%q is not a CUDA back end; choose from %s, %s", name, Name, SimName)
}

// New takes over a driver, and closes it if it is of no use.
func New(name string, from driver.Driver) (*Device, error) {
	d := &Device{
		memory:    newMemory(&counter{Driver: from}, name == SimName),
		Scramble:  0x9E3779B97F4A7C15,
		card:      from.Card(),
		modules:   map[string]driver.Module{},
		functions: map[Kernel]driver.Function{},
	}
	if err := d.checkVersions(); err != nil {
		_ = d.Close() // the first error is the one that says what to do
		return nil, Unavailable(name, err)
	}
	return d, nil
}

// Card describes the hardware.
func (d *Device) Card() driver.Card { return d.card }

func (d *Device) String() string {
	gibibytes := float64(d.card.Memory) / (1 << 30)
	return fmt.Sprintf("%s, sm_%d, %.0f GiB, CUDA %s", d.card.Name, d.card.Capability, gibibytes, version(d.card.Version))
}

func (d *Device) checkVersions() error {
	switch {
	case d.card.Capability < kernels.OldestCapability:
		return fmt.Errorf("the %s is sm_%d, and the kernels need sm_%d (Turing) or later",
			d.card.Name, d.card.Capability, kernels.OldestCapability)
	case d.card.Version < kernels.OldestVersion:
		return fmt.Errorf("the driver supports CUDA %s, and the kernels need %s: %s",
			version(d.card.Version), version(kernels.OldestVersion), driver.Advise("install NVIDIA driver 535 or later"))
	}
	return nil
}

func version(v int) string { return fmt.Sprintf("%d.%d", v/1000, v%1000/10) }

// Faulty is the error for a card that has given a wrong result.
func Faulty(format string, args ...any) error { return fault.New(fault.ErrFaulty, format, args...) }

// Unavailable is the error for a card that cannot be used.
func Unavailable(name string, err error) error {
	return fmt.Errorf("%w: %s: %w", fault.ErrUnavailable, name, err)
}
