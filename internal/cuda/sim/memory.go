package sim

import (
	"errors"
	"fmt"
	"slices"

	"github.com/golattice/go-lattice/internal/cuda/driver"
	"github.com/golattice/go-lattice/internal/cuda/ptx"
)

var _ driver.Recycler = (*Driver)(nil)

// Alloc returns memory that counts as never written.
func (d *Driver) Alloc(bytes int) (p driver.Ptr, err error) {
	err = d.do("cuMemAlloc", func() error {
		if bytes < 1 {
			return refusal(invalidValue, "%d bytes", bytes)
		}
		if int64(bytes) > min(d.card.Memory-d.machine.Memory.InUse(), ptx.MaxAlloc) {
			return &driver.Error{Status: driver.OutOfMemory}
		}
		p = driver.Ptr(d.machine.Memory.Alloc(bytes))
		return nil
	})
	return p, err
}

// Free ends an allocation. Its addresses are never used again.
func (d *Driver) Free(p driver.Ptr) error {
	return d.do("cuMemFree", func() error {
		delete(d.histories, uint64(p))
		return errors.Join(d.drain(), d.machine.Memory.Free(uint64(p)))
	})
}

// FreeMemory returns what has not been allocated.
func (d *Driver) FreeMemory() (int64, error) { return d.card.Memory - d.InUse(), nil }

// AllocPinned returns plain memory.
func (d *Driver) AllocPinned(bytes int) ([]byte, error) { return make([]byte, bytes), nil }

// FreePinned only waits.
func (d *Driver) FreePinned([]byte) error { return d.Sync() }

// Recycle is for a pool to call when it hands out or takes back the allocation that
// starts at p. From then on only its first bytes, possibly none, are in bounds, and
// they count as never written. Sync and Close report a bad argument.
func (d *Driver) Recycle(p driver.Ptr, bytes int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.machine == nil {
		return
	}
	if err := d.machine.Memory.Recycle(uint64(p), bytes); err != nil && d.pending == nil {
		d.pending = fmt.Errorf("an earlier Recycle: %w", err)
	}
}

// InUse is the number of bytes allocated, whatever Recycle was told. It is zero
// after Close.
func (d *Driver) InUse() int64 {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.machine == nil {
		return 0
	}
	return d.machine.Memory.InUse()
}

// Upload copies to the card. The host must leave src alone until it has waited.
func (d *Driver) Upload(dst driver.Ptr, src []byte, s driver.Stream) error {
	return d.transfer("cuMemcpyHtoDAsync", s, (*ptx.Memory).Writable, dst, len(src), func(b []byte) {
		copy(b, src)
		d.copies = append(d.copies, hostCopy{d.streams[s], src, slices.Clone(src), false})
	})
}

// Download copies from the card. Every byte must have been written.
func (d *Driver) Download(dst []byte, src driver.Ptr, s driver.Stream) error {
	return d.transfer("cuMemcpyDtoHAsync", s, (*ptx.Memory).Readable, src, len(dst), func(b []byte) {
		d.copies = append(d.copies, hostCopy{d.streams[s], dst, slices.Clone(b), true})
	})
}

// Copy copies on the card.
func (d *Driver) Copy(dst, src driver.Ptr, bytes int) error {
	return d.queue("cuMemcpyDtoDAsync", driver.Main, func() error {
		from, errFrom := d.machine.Memory.Readable(uint64(src), bytes)
		to, errTo := d.machine.Memory.Writable(uint64(dst), bytes)
		copy(to, from)
		return errors.Join(errFrom, errTo)
	})
}

// Fill sets bytes to one value.
func (d *Driver) Fill(dst driver.Ptr, value byte, bytes int) error {
	return d.transfer("cuMemsetD8Async", driver.Main, (*ptx.Memory).Writable, dst, bytes, func(b []byte) {
		b[0] = value
		for n := 1; n < len(b); n *= 2 {
			copy(b[n:], b[:n])
		}
	})
}

// view is how a transfer gets at device memory: for reading or for writing.
type view func(m *ptx.Memory, addr uint64, bytes int) ([]byte, error)

func (d *Driver) transfer(call string, s driver.Stream, open view, p driver.Ptr, bytes int, use func([]byte)) error {
	return d.queue(call, s, func() error {
		if bytes < 1 {
			return refusal(invalidValue, "%d bytes", bytes)
		}
		b, err := open(&d.machine.Memory, uint64(p), bytes)
		if err == nil {
			use(b)
		}
		return err
	})
}
