package op

import (
	"errors"
	"sync/atomic"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
)

// Device is an open back end.
type Device struct {
	backend  backend.Backend
	fallback error
	spare    *Device
	closed   atomic.Bool
	guard    *backend.Guard
	pixels   *pixelCache
}

// NewDevice wraps a back end. fallback is why a faster one was passed over, if one was.
func NewDevice(b backend.Backend, fallback error) *Device {
	return &Device{backend: b, fallback: fallback, guard: &backend.Guard{}, pixels: &pixelCache{}}
}

// Backend returns the back end, which for a device that was never opened is nil.
func (d *Device) Backend() backend.Backend {
	if d == nil {
		return nil
	}
	return d.backend
}

// Precision names what the device computes in, when it is asked for a type.
func (d *Device) Precision(dtype backend.DType) string { return d.backend.Info().Precision(dtype) }

// Fallback returns what NewDevice was given.
func (d *Device) Fallback() error {
	if d == nil {
		return nil
	}
	return d.fallback
}

// SetSpare names the device that may take over work which this one has no room for, or fails at. It is closed with this one.
func (d *Device) SetSpare(spare *Device) { d.spare = spare }

// Spare returns what SetSpare was given, or nil.
func (d *Device) Spare() *Device {
	if d == nil {
		return nil
	}
	return d.spare
}

// Check reports a device that is not open.
func (d *Device) Check() error {
	if d.Backend() == nil {
		return fault.New(fault.ErrDevice, "no device was given: get one from tensor.Open")
	}
	if d.closed.Load() {
		return fault.New(fault.ErrDevice, "the %s device is closed", d.backend.Info().Name)
	}
	return nil
}

// Close closes the back end, once. If it is held, that is left to the last holder, and an error from
// it has nobody to go to.
func (d *Device) Close() error {
	if d.Backend() == nil || d.closed.Swap(true) {
		return nil
	}
	_ = d.spare.Close() // the CPU's back end cannot fail to close
	result := make(chan error, 1)
	d.guard.WhenIdle(func() { result <- d.backend.Close() })
	select {
	case err := <-result:
		if d.spare != nil && errors.Is(err, fault.ErrFaulty) { // whatever the fault has spoiled was reported, or done again
			return nil
		}
		return err
	default:
		return nil
	}
}

// HasIntegers reports whether d has kernels for int8.
func (d *Device) HasIntegers() bool { return d.Backend() != nil && d.backend.Has(backend.Integers) }

// Learner returns nil unless the device is one.
func (d *Device) Learner() backend.Learner {
	l, _ := d.backend.Core().(backend.Learner)
	return l
}

// OnHost reports whether the device's memory is the process's own.
func (d *Device) OnHost() bool {
	_, hosted := d.backend.Core().(backend.Hosted)
	return hosted
}

// Queue returns nil unless the device works apart from the host.
func (d *Device) Queue() (q backend.Queue) {
	if d.Backend() != nil {
		q, _ = d.backend.Core().(backend.Queue)
	}
	return q
}
