package sim

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/golattice/go-lattice/internal/cuda/driver"
)

// ErrRace marks two uses of some memory that nothing puts in order, of which one writes.
var ErrRace = errors.New("race between streams")

// clock has, for each stream, how many of its calls are known to be complete.
type clock []int

func (c clock) join(other clock) clock {
	joined := make(clock, max(len(c), len(other)))
	copy(joined, c)
	for s, calls := range other {
		joined[s] = max(joined[s], calls)
	}
	return joined
}

// covers reports whether all that other knows of is complete.
func (c clock) covers(other clock) bool {
	for s, calls := range other {
		if calls > 0 && (s >= len(c) || c[s] < calls) {
			return false
		}
	}
	return true
}

type event struct {
	after clock // nil until it is recorded
	at    time.Time
}

// history is what must be complete before an allocation is read, and before it is written.
type history struct{ written, used clock }

// hostCopy is a transfer that the host does not know to be complete.
type hostCopy struct {
	after        clock
	pinned, data []byte
	download     bool
}

// order is the state of the streams, whose numbers are their indices.
type order struct {
	streams   []clock
	host      clock
	events    []event // a handle is an index plus one
	histories map[uint64]history
	copies    []hostCopy
}

// queue does a call's work at once, and then checks that no other stream could have been using its memory.
func (d *Driver) queue(call string, s driver.Stream, work func() error) error {
	return d.do(call, func() error {
		if int(s) >= len(d.streams) {
			return refusal(invalidHandle, "no stream %d", s)
		}
		now := d.streams[s].join(d.host)
		now[s]++
		d.streams[s] = now
		err := work()
		for _, use := range d.machine.Memory.Uses() {
			h := d.histories[use.Start]
			if err == nil && (!now.covers(h.written) || use.Wrote && !now.covers(h.used)) {
				err = fmt.Errorf("%w: stream %d has not waited for another that uses the allocation at %#x", ErrRace, s, use.Start)
			}
			if h.used = h.used.join(now); use.Wrote {
				h.written = now
			}
			d.histories[use.Start] = h
		}
		return err
	})
}

// learn lets the host see the transfers that are now known to be complete.
func (o *order) learn(complete clock) (err error) {
	o.host = o.host.join(complete)
	o.copies = slices.DeleteFunc(o.copies, func(c hostCopy) bool {
		switch {
		case !o.host.covers(c.after):
			return false
		case c.download:
			copy(c.pinned, c.data)
		case !bytes.Equal(c.pinned, c.data):
			err = fmt.Errorf("%w: the host has changed memory that was being uploaded", ErrRace)
		}
		return true
	})
	return err
}

func (o *order) drain() (err error) {
	for _, complete := range o.streams {
		err = errors.Join(err, o.learn(complete))
	}
	return err
}

// Sync waits for every stream.
func (d *Driver) Sync() error {
	return d.do("cuCtxSynchronize", func() error { return errors.Join(d.pending, d.drain()) })
}

// NewStream returns one that waits for no other.
func (d *Driver) NewStream() (s driver.Stream, err error) {
	err = d.do("cuStreamCreate", func() error {
		s = driver.Stream(len(d.streams))
		d.streams = append(d.streams, make(clock, s+1))
		return nil
	})
	return s, err
}

// NewEvent returns one that counts as reached.
func (d *Driver) NewEvent() (e driver.Event, err error) {
	err = d.do("cuEventCreate", func() error {
		d.events = append(d.events, event{})
		e = driver.Event(len(d.events))
		return nil
	})
	return e, err
}

func (o *order) withEvent(e driver.Event, use func(*event) error) error {
	if e == 0 || int(e) > len(o.events) {
		return refusal(invalidHandle, "no event %d", e)
	}
	return use(&o.events[e-1])
}

// Record notes the wall clock too.
func (d *Driver) Record(e driver.Event, s driver.Stream) error {
	return d.queue("cuEventRecord", s, func() error {
		return d.withEvent(e, func(e *event) error {
			*e = event{d.streams[s], time.Now()}
			return nil
		})
	})
}

// Await orders a stream's later work.
func (d *Driver) Await(s driver.Stream, e driver.Event) error {
	return d.queue("cuStreamWaitEvent", s, func() error {
		return d.withEvent(e, func(e *event) error {
			d.streams[s] = d.streams[s].join(e.after)
			return nil
		})
	})
}

// Reached is as slow as a card may be: it is true only once the host has waited for the event, or for later work.
func (d *Driver) Reached(e driver.Event) (reached bool, err error) {
	err = d.do("cuEventQuery", func() error {
		return d.withEvent(e, func(e *event) error {
			reached = d.host.covers(e.after)
			return nil
		})
	})
	return reached, err
}

// Wait completes what comes before the event, and nothing else.
func (d *Driver) Wait(e driver.Event) error {
	return d.do("cuEventSynchronize", func() error {
		return d.withEvent(e, func(e *event) error { return d.learn(e.after) })
	})
}

// Elapsed goes by the wall clock.
func (d *Driver) Elapsed(start, end driver.Event) (elapsed time.Duration, err error) {
	err = d.do("cuEventElapsedTime", func() error {
		return d.withEvent(start, func(start *event) error {
			return d.withEvent(end, func(end *event) error {
				if start.after == nil || end.after == nil || !d.host.covers(start.after.join(end.after)) {
					return refusal(notReady, "an event has not been reached")
				}
				elapsed = end.at.Sub(start.at)
				return nil
			})
		})
	})
	return elapsed, err
}
