package driver

import "time"

func (c *conn) NewStream() (s Stream, err error) {
	err = c.do("cuStreamCreate", func() (status Status) {
		if s, status = c.cu.cuStreamCreate(); status == success {
			c.streams.Store(s, nil)
		}
		return status
	})
	return s, err
}

func (c *conn) NewEvent() (e Event, err error) {
	err = c.do("cuEventCreate", func() (s Status) {
		if e, s = c.cu.cuEventCreate(); s == success {
			c.events.Store(e, nil)
		}
		return s
	})
	return e, err
}

func (c *conn) Record(e Event, s Stream) error {
	return c.do("cuEventRecord", func() Status { return c.cu.cuEventRecord(e, s) })
}

func (c *conn) Await(s Stream, e Event) error {
	return c.do("cuStreamWaitEvent", func() Status { return c.cu.cuStreamWaitEvent(s, e) })
}

func (c *conn) Reached(e Event) (reached bool, err error) {
	err = c.do("cuEventQuery", func() Status {
		s := c.cu.cuEventQuery(e)
		if reached = s == success; s == notReady {
			return success
		}
		return s
	})
	return reached, err
}

func (c *conn) Wait(e Event) error {
	return c.do("cuEventSynchronize", func() Status { return c.cu.cuEventSynchronize(e) })
}

func (c *conn) Elapsed(start, end Event) (time.Duration, error) {
	var milliseconds float64
	err := c.do("cuEventElapsedTime", func() (s Status) {
		milliseconds, s = c.cu.cuEventElapsedTime(start, end)
		return s
	})
	return time.Duration(milliseconds * float64(time.Millisecond)), err
}
