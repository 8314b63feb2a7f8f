package model

import "sync"

// crew reads or writes parts beside the frames. With one thread it does so in their place.
type crew struct {
	places  chan struct{}
	working sync.WaitGroup
}

func newCrew(threads int) *crew {
	const threadsForEach = 4
	if threads == 1 {
		return &crew{}
	}
	return &crew{places: make(chan struct{}, 1+threads/threadsForEach)}
}

// start returns at once, unless the crew has one thread. The work waits for a place.
func (c *crew) start(work func()) {
	if c.places == nil {
		work()
		return
	}
	c.working.Go(func() {
		c.places <- struct{}{}
		defer func() { <-c.places }()
		work()
	})
}

func (c *crew) wait() { c.working.Wait() }
