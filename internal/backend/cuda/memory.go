package cuda

import (
	"sync/atomic"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/cuda/device"
)

// buffer is the device's memory, with a guard that keeps it in place while calls are using it.
type buffer struct {
	memory *device.Buffer
	freed  atomic.Bool
	guard  backend.Guard
}

func (b *buffer) Guard() *backend.Guard { return &b.guard }

func (b *buffer) Len() int {
	if b.freed.Load() {
		return 0
	}
	return b.memory.Len()
}

func (b *buffer) Free() {
	if !b.freed.Swap(true) {
		b.guard.WhenIdle(b.memory.Free)
	}
}

// span returns the bytes of m, from its first element to its last.
func span(m backend.Matrix) device.Span {
	if !m.Present() {
		return device.Span{}
	}
	return device.Span{Buffer: m.Buffer.(*buffer).memory, Offset: m.Offset, Bytes: m.Bytes()}
}

// Alloc implements backend.Memory.
func (b *Backend) Alloc(bytes int) (backend.Buffer, error) {
	memory, err := b.Device.Alloc(bytes)
	if err != nil {
		return nil, err
	}
	return &buffer{memory: memory}, nil
}

// Upload implements backend.Memory.
func (b *Backend) Upload(dst backend.Matrix, src []byte) error {
	return b.Device.Upload(span(dst), src)
}

// Download implements backend.Memory.
func (b *Backend) Download(dst []byte, src backend.Matrix) error {
	return b.Device.Download(dst, span(src))
}

// Deliver implements backend.Memory.
func (b *Backend) Deliver(dst []byte, write func(backend.Buffer) error) error {
	staged, err := backend.NewMatrix(b, backend.Uint8, len(dst), 1)
	if err != nil {
		return err
	}
	defer staged.Free()
	if err := write(staged.Buffer); err != nil {
		return err
	}
	return b.Download(dst, staged)
}

// Close implements backend.Memory.
func (b *Backend) Close() error { return b.Device.Close() }
