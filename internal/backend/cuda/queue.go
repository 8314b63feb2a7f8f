package cuda

import (
	"cmp"
	"time"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/cuda/device"
)

// Mark implements backend.Queue. Maps that wait for their tiles are work so far, too.
func (b *Backend) Mark() (backend.Mark, error) {
	if err := b.tileAll(); err != nil {
		return 0, err
	}
	m, err := b.Device.Mark()
	return backend.Mark(m), err
}

// Unmark implements backend.Queue.
func (b *Backend) Unmark(m backend.Mark) {
	if m != 0 {
		b.Device.Unmark(device.Mark(m))
	}
}

// Between implements backend.Queue.
func (b *Backend) Between(start, end backend.Mark) (time.Duration, error) {
	return b.Device.Between(device.Mark(start), device.Mark(end))
}

// Room implements backend.Queue.
func (b *Backend) Room() (int64, error) { return b.Device.Room() }

// Calls implements backend.Queue.
func (b *Backend) Calls() backend.Calls { return backend.Calls(b.Device.Calls()) }

// Sync implements backend.Memory.
func (b *Backend) Sync() error { return cmp.Or(b.tileAll(), b.Device.Sync()) }

// Time implements backend.Memory. Kernels that other goroutines queue meanwhile count too.
func (b *Backend) Time(queue func() error) (time.Duration, error) {
	start, err := b.Mark()
	defer b.Unmark(start)
	if err == nil {
		err = queue()
	}
	if err != nil {
		return 0, err
	}
	end, err := b.Mark()
	defer b.Unmark(end)
	if err != nil {
		return 0, err
	}
	return b.Between(start, end)
}
