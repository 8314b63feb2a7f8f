package main

import "github.com/golattice/go-lattice/tensor"

// callCounter counts what each frame of a run asks of a card.
type callCounter struct {
	device *tensor.Device
	frames int
	last   *tensor.Calls
}

func (c *callCounter) count(frame func() error) (err error) {
	c.frames++
	c.last, err = c.device.CountCalls(frame)
	return err
}

// ofWarmFrame returns the calls of the last frame, which it runs again while the pool of memory is still filling. It returns
// nil if the frame ran on no card.
func (c *callCounter) ofWarmFrame(ranOn *tensor.Device, again func() error) (_ *tensor.Calls, err error) {
	if c.last == nil || ranOn != c.device {
		return nil, nil
	}
	const warm = 3
	for err == nil && c.frames < warm {
		err = c.count(again)
	}
	return c.last, err
}
