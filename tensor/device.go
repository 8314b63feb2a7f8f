package tensor

import (
	"cmp"
	"strings"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/backend/cpu"
	"github.com/golattice/go-lattice/internal/backend/cuda"
	"github.com/golattice/go-lattice/internal/backend/fallback"
	"github.com/golattice/go-lattice/internal/backend/ref"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
)

// Device is an open back end with its settings. It is safe for concurrent use.
// The operands of a call must all be on one Device; two calls of [Open] give
// two devices, even for the same name.
type Device op.Device

var names = []string{cuda.Name, "cpu", "ref", cuda.SimName}

// Open opens a back end by name:
//
//   - "cuda" is the first NVIDIA card that CUDA_VISIBLE_DEVICES leaves visible.
//     It needs only the card's driver.
//   - "cpu" has SIMD kernels, chosen for the processor, and uses every core.
//   - "auto" is "cuda" if that works and agrees with the CPU, and otherwise "cpu": see [Device.Fallback].
//   - "ref" is plain loops in float64. It is slow, and is for checking the others.
//   - "cudasim" runs the CUDA kernels on an interpreter, to check them without a
//     card. It is slower still.
func Open(name string, opts ...Option) (*Device, error) {
	var c config
	for _, opt := range opts {
		if err := opt(&c); err != nil {
			return nil, err
		}
	}
	switch name {
	case "auto":
		b, err := cuda.Open(cuda.Name, c)
		if err != nil {
			return newDevice(cpu.New(c), err), nil
		}
		card := newDevice(b, nil)
		spare := newDevice(cpu.New(c), nil)
		(*op.Device)(card).SetSpare((*op.Device)(spare))
		return card, nil
	case cuda.Name, cuda.SimName:
		b, err := cuda.Open(name, c)
		if err != nil {
			return nil, err
		}
		return newDevice(b, nil), nil
	case "cpu":
		return newDevice(cpu.New(c), nil), nil
	case "ref":
		return newDevice(ref.New(), nil), nil
	}
	return nil, fault.New(ErrUnavailable, "there is none named %q; choose from auto, %s", name, strings.Join(names, ", "))
}

// newDevice completes a back end. passedOver is why a faster one was not chosen, if one was not.
func newDevice(core backend.Core, passedOver error) *Device {
	return (*Device)(op.NewDevice(fallback.Complete(core), passedOver))
}

// Backend says whether a back end can be opened on this machine.
type Backend struct {
	Name      string `json:"name"`
	Available bool   `json:"available"`
	// Detail describes the hardware, or gives the reason why it is not usable.
	Detail string `json:"detail"`
}

// Backends tries each back end that [Open] knows.
func Backends() []Backend {
	list := make([]Backend, len(names))
	for i, name := range names {
		d, err := Open(name)
		list[i] = Backend{name, true, d.String()}
		if err = cmp.Or(err, d.Close()); err != nil {
			list[i] = Backend{name, false, strings.TrimPrefix(err.Error(), ErrUnavailable.Error()+": "+name+": ")}
		}
	}
	return list
}

// Close gives back the device's memory at once, and afterwards using it or its tensors
// is an error. Calls that are running on it give their right result or an error, and
// the memory goes back when the last of them ends. Closing twice does nothing.
func (d *Device) Close() error { return (*op.Device)(d).Close() }

// Fallback returns why "auto" passed over CUDA, or nil if it did not. On a machine that was
// never meant to have CUDA, the error is [ErrNoDriver], which is not worth telling a user.
func (d *Device) Fallback() error { return (*op.Device)(d).Fallback() }

func (d *Device) info() backend.Info {
	if b := (*op.Device)(d).Backend(); b != nil {
		return b.Info()
	}
	return backend.Info{}
}

// Name returns the name of the back end, which is never "auto".
func (d *Device) Name() string { return d.info().Name }

// ISA names the instruction set that the kernels use, such as "avx2", "sm_90",
// "sm_90-tf32" or "portable". With one back end, ISA and dtype, results have the same bits on
// every run.
func (d *Device) ISA() string { return d.info().ISA }

// Threads returns the most host threads that one call may use.
func (d *Device) Threads() int { return d.info().Threads }

// String describes the hardware.
func (d *Device) String() string { return d.info().Detail }

// Calls counts what the host has asked of a card.
type Calls struct {
	// Launches counts kernels, and fills and copies on the card. Waits counts every call that blocks the host.
	Launches  int64 `json:"launches"`
	Waits     int64 `json:"waits"`
	BytesUp   int64 `json:"bytes_up"`
	BytesDown int64 `json:"bytes_down"`
}

// CountCalls returns those that all goroutines make while work runs, or nil if the device is not "cuda" or "cudasim".
func (d *Device) CountCalls(work func() error) (*Calls, error) {
	queue := (*op.Device)(d).Queue()
	if queue == nil {
		return nil, work()
	}
	before, err := queue.Calls(), work()
	after := queue.Calls()
	return &Calls{after.Launches - before.Launches, after.Waits - before.Waits, after.BytesUp - before.BytesUp, after.BytesDown - before.BytesDown}, err
}
