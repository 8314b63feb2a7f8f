package device

import (
	"cmp"
	"slices"

	"github.com/golattice/go-lattice/internal/cuda/driver"
	"github.com/golattice/go-lattice/internal/hostmem"
)

// Task is the allocations and launches of one call. After one of them fails the rest do nothing, so
// a call reads as a straight list of steps, and still checks every status and leaks nothing.
type Task struct {
	device      *Device
	err         error
	temps, kept []*Buffer
}

// Begin starts a task, which the caller must End.
func (d *Device) Begin() *Task { return &Task{device: d} }

// End reports the first error, and frees all but what a successful call keeps.
func (t *Task) End(err *error) {
	*err = cmp.Or(t.err, *err)
	for _, b := range t.temps {
		if *err != nil || !slices.Contains(t.kept, b) {
			b.Free()
		}
	}
}

// Device returns the device that t runs on.
func (t *Task) Device() *Device { return t.device }

// Failed reports whether a step has failed.
func (t *Task) Failed() bool { return t.err != nil }

// Do takes a step of the caller's own.
func (t *Task) Do(step func() error) {
	if t.err == nil {
		t.err = step()
	}
}

// Alloc returns memory with arbitrary contents that lasts until End, or an empty span after a failure.
func (t *Task) Alloc(bytes int) Span {
	if t.err != nil {
		return Span{}
	}
	b, err := t.device.Alloc(bytes)
	if err != nil {
		t.err = err
		return Span{}
	}
	t.temps = append(t.temps, b)
	return Span{Buffer: b, Bytes: bytes}
}

// Keep makes memory from Alloc outlive the task, if that succeeds.
func (t *Task) Keep(s Span) { t.kept = append(t.kept, s.Buffer) }

// Fill sets every byte of s to value, and returns s.
func (t *Task) Fill(s Span, value byte) Span {
	d := t.device
	t.Do(func() error {
		return d.at(s, func(p driver.Ptr) error { return d.driver.Fill(p, value, s.Bytes) })
	})
	return s
}

// Copy queues a copy of src to the start of dst.
func (t *Task) Copy(dst, src Span) {
	d := t.device
	t.Do(func() error {
		return d.at(src, func(from driver.Ptr) error {
			return d.at(dst, func(to driver.Ptr) error { return d.driver.Copy(to, from, src.Bytes) })
		})
	})
}

// Write uploads values to dst, and returns dst.
func Write[T any](t *Task, dst Span, values []T) Span {
	t.Do(func() error { return t.device.Upload(dst, hostmem.As[byte](values)) })
	return dst
}

// Read waits for the card, and returns src as one T, or zero after a failure.
func Read[T any](t *Task, src Span) T {
	value := make([]T, 1)
	t.Do(func() error { return t.device.Download(hostmem.As[byte](value), src) })
	return value[0]
}

// ReadLater queues a download of a few bytes. src can then be freed.
func (t *Task) ReadLater(src Span) (later *Later) {
	d := t.device
	t.Do(func() error {
		return d.at(src, func(p driver.Ptr) (err error) {
			later, err = d.lanes.downloadLater(p, src.Bytes)
			return err
		})
	})
	return later
}

// Address is for a table of pointers. The caller keeps s alive until the kernels that read it have been queued.
func (t *Task) Address(s Span) uint64 {
	var p driver.Ptr
	t.Do(func() (err error) {
		p, err = t.device.address(s)
		return err
	})
	return uint64(p)
}
