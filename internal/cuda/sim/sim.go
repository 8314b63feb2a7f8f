// Package sim is a CUDA driver whose card is the interpreter in package ptx. With
// it, the CUDA back end and the PTX that ships run under go test, without a GPU.
//
// Work is done before each call returns, so a fault comes from the launch that
// made it, and the driver can still be used afterwards. But the host sees a download only
// once it has waited for it, and two streams that use one allocation with no event between them are an [ErrRace].
// Package ptx lists what is checked in kernels, and what is not.
package sim

import (
	"cmp"
	"errors"
	"fmt"
	"sync"

	"github.com/golattice/go-lattice/internal/cuda/driver"
	"github.com/golattice/go-lattice/internal/cuda/ptx"
)

// The statuses that a real driver gives for the same mistakes.
const (
	invalidValue       driver.Status = 1
	invalidPTX         driver.Status = 218
	unsupportedVersion driver.Status = 222
	invalidHandle      driver.Status = 400
	notFound           driver.Status = 500
	notReady           driver.Status = 600
	contextDestroyed   driver.Status = 709
)

// Config describes the card. The zero value is an sm_80 with 108 multiprocessors and 4 GiB, under CUDA 12.2.
type Config struct {
	// Seed decides the order in which threads run.
	Seed uint64
	// These are as in [driver.Card].
	Capability, Multiprocessors int
	Version                     int
	Memory                      int64
}

// Driver implements [driver.Driver]. Where the interpreter finds the mistake, the
// error wraps its own account: a *ptx.Fault, *ptx.LaunchError, *ptx.SyntaxError or
// ptx.Kind. What the card refuses, such as too much memory, is a *driver.Error.
type Driver struct {
	card driver.Card

	mu      sync.Mutex
	machine *ptx.Machine  // nil once closed
	modules []*ptx.Module // a handle is an index plus one
	kernels []*ptx.Kernel
	pending error // from Recycle, which cannot return it
	order
}

var _ driver.Driver = (*Driver)(nil)

// New returns a driver with no memory allocated.
func New(c Config) *Driver {
	return &Driver{
		card: driver.Card{
			Name:            "PTX interpreter",
			Capability:      cmp.Or(c.Capability, 80),
			Multiprocessors: cmp.Or(c.Multiprocessors, 108),
			Version:         cmp.Or(c.Version, 12020),
			Memory:          cmp.Or(c.Memory, 4<<30),
		},
		machine: ptx.NewMachine(c.Seed),
		order:   order{streams: []clock{{0}}, histories: map[uint64]history{}},
	}
}

// do runs one call under the lock, and names it in the error.
func (d *Driver) do(call string, f func() error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.machine == nil {
		return &driver.Error{Call: call, Status: contextDestroyed}
	}
	err := f()
	if refused, ok := errors.AsType[*driver.Error](err); ok {
		refused.Call = call
	} else if err != nil {
		err = fmt.Errorf("%s: %w", call, err)
	}
	return err
}

func refusal(status driver.Status, format string, args ...any) error {
	return &driver.Error{Status: status, Detail: fmt.Sprintf(format, args...)}
}

// Card describes the card that was configured.
func (d *Driver) Card() driver.Card { return d.card }

// parsed maps source text to a function that parses it once. Modules never change,
// so all drivers share them.
var parsed sync.Map

func parse(source string) (*ptx.Module, error) {
	once, _ := parsed.LoadOrStore(source, sync.OnceValues(func() (*ptx.Module, error) { return ptx.Parse(source) }))
	return once.(func() (*ptx.Module, error))()
}

// Load refuses PTX that is newer than the card or its driver.
func (d *Driver) Load(source string) (handle driver.Module, err error) {
	err = d.do("cuModuleLoadData", func() error {
		m, err := parse(source)
		if err != nil {
			return err
		}
		// PTX 7.x came with CUDA 11.x, and 8.x no sooner than 12.x.
		if major, minor := m.Version/10, m.Version%10; 1000*(major+4)+10*minor > d.card.Version {
			return refusal(unsupportedVersion, "PTX %d.%d is newer than the driver", major, minor)
		}
		if m.Target > d.card.Capability {
			return refusal(invalidPTX, "the target is sm_%d, and the card is sm_%d", m.Target, d.card.Capability)
		}
		d.modules = append(d.modules, m)
		handle = driver.Module(len(d.modules))
		return nil
	})
	return handle, err
}

// Function finds a kernel.
func (d *Driver) Function(m driver.Module, name string) (handle driver.Function, err error) {
	err = d.do("cuModuleGetFunction", func() error {
		if m == 0 || m > driver.Module(len(d.modules)) {
			return refusal(invalidHandle, "no module %d", m)
		}
		k := d.modules[m-1].Kernel(name)
		if k == nil {
			return refusal(notFound, "no kernel %s", name)
		}
		d.kernels = append(d.kernels, k)
		handle = driver.Function(len(d.kernels))
		return nil
	})
	return handle, err
}

// Launch runs a kernel to its end.
func (d *Driver) Launch(f driver.Function, grid [2]int, threads int, args []uint64) error {
	return d.queue("cuLaunchKernel", driver.Main, func() error {
		if f == 0 || f > driver.Function(len(d.kernels)) {
			return refusal(invalidHandle, "no function %d", f)
		}
		return d.machine.Launch(d.kernels[f-1], grid, threads, args)
	})
}

// Close reports memory that is still allocated, and closes the driver regardless.
// Closing it again does nothing.
func (d *Driver) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.machine == nil {
		return nil
	}
	leaked := d.machine.Memory.InUse()
	d.machine, d.modules, d.kernels = nil, nil, nil
	if leaked > 0 {
		return errors.Join(d.pending, fmt.Errorf("sim: %d bytes of device memory leaked", leaked))
	}
	return d.pending
}
