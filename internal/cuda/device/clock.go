package device

import (
	"sync"
	"time"

	"github.com/golattice/go-lattice/internal/cuda/driver"
)

// Mark is a place among the queued kernels.
type Mark driver.Event

// marks keeps events for reuse.
type marks struct {
	mu   sync.Mutex
	idle []Mark
}

// Mark returns the place after all that has been queued. Give it to Unmark afterwards.
func (d *Device) Mark() (Mark, error) {
	m, err := d.newMark()
	if err != nil {
		return 0, err
	}
	return m, d.driver.Record(driver.Event(m), driver.Main)
}

func (d *Device) newMark() (Mark, error) {
	d.marks.mu.Lock()
	defer d.marks.mu.Unlock()
	if last := len(d.marks.idle) - 1; last >= 0 {
		m := d.marks.idle[last]
		d.marks.idle = d.marks.idle[:last]
		return m, nil
	}
	e, err := d.driver.NewEvent()
	return Mark(e), err
}

// Unmark takes back a mark.
func (d *Device) Unmark(m Mark) {
	d.marks.mu.Lock()
	defer d.marks.mu.Unlock()
	d.marks.idle = append(d.marks.idle, m)
}

// Between returns the time from one mark to a later one, by the card's clock. It waits if the card has not got there.
func (d *Device) Between(start, end Mark) (time.Duration, error) {
	if err := waitFor(d.driver, driver.Event(end)); err != nil {
		return 0, err
	}
	return d.driver.Elapsed(driver.Event(start), driver.Event(end))
}
