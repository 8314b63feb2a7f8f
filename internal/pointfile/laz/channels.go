package laz

// channels holds the coders of the layered fields after point14, in a context for each scanner channel.
type channels[C coder] struct {
	scheme   *scheme
	changing []int // the fields that have a layer
	contexts [4]context[C]
	current  *context[C]
}

type context[C coder] struct {
	started bool
	last    []byte // a whole record, of which point14's part is not used
	coders  []C
}

// begin starts a chunk from its first record.
func (c *channels[C]) begin(channel uint32, first []byte) {
	for i := range c.contexts {
		c.contexts[i].started = false
	}
	c.current = &c.contexts[channel]
	c.startCurrent(first)
}

func (c *channels[C]) startCurrent(first []byte) {
	current := c.current
	if current.coders == nil {
		current.coders = newCoders[C](c.scheme.fields)
	}
	current.started, current.last = true, append(current.last[:0], first...)
	for _, i := range c.changing {
		f := c.scheme.fields[i]
		current.coders[i].start(first[f.start:f.end])
	}
}

// enter makes a point's context current, and returns the record to predict it from, which
// it then replaces.
//
// Version 3 has two slips, which are part of the format since its files depend on them. A
// point gets its channel's context only if the channel has just changed, and else the first.
// And on coming back to a context, one point still uses the record of the context before.
func (c *channels[C]) enter(channel uint32, switched bool) []byte {
	before := c.current
	if c.scheme.version3 && !switched {
		channel = 0
	}
	if c.current = &c.contexts[channel]; !c.current.started {
		c.startCurrent(before.last)
	} else if c.scheme.version3 {
		return before.last
	}
	return c.current.last
}
