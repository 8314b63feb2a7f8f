// Package pool keeps freed blocks of memory for reuse, so that a stream of
// frames neither allocates nor takes page faults. It holds little more than
// recent work has needed: a larger block replaces a smaller one, and a block
// that stays idle is let go.
package pool

import (
	"math/bits"
	"slices"
	"sync"
	"time"
)

const (
	// Sizes are rounded up to one of this many steps between powers of two.
	steps   = 8
	minSize = 512
	// A block is let go after one to two of these periods without use.
	idlePeriod = 15 * time.Second
)

// Pool holds idle blocks of type B. The zero value is ready, and safe for
// concurrent use.
type Pool[B any] struct {
	// Release, if set, is called for each block that the pool lets go.
	Release func(B)
	// KeepSmaller is for memory that is slow to let go. A larger block then replaces no smaller one,
	// which the next frame would have to allocate again.
	KeepSmaller bool
	// KeepIdle is for work so slow that a block would be let go between one frame and the next.
	KeepIdle bool

	mu       sync.Mutex
	classes  []class[B]
	sweeping bool
}

type class[B any] struct {
	idle []B // a stack
	// untouched counts the blocks, from the bottom, not used since the last sweep.
	untouched int
}

func (c *class[B]) pop() B {
	top := len(c.idle) - 1
	block := c.idle[top]
	c.idle = slices.Delete(c.idle, top, top+1)
	c.untouched = min(c.untouched, top)
	return block
}

func classOf(size int) int {
	size = max(size, minSize) - 1
	shift := bits.Len(uint(size / (2 * steps)))
	return shift*steps + size>>shift - steps
}

func sizeOf(class int) int { return (steps + class%steps + 1) << (class / steps) }

// Take returns an idle block of at least the given size, and its true size. If
// there is none, ok is false, and size is what the caller should allocate.
func (p *Pool[B]) Take(atLeast int) (block B, size int, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	fit := classOf(atLeast)
	for c := fit; c < min(fit+steps, len(p.classes)); c++ {
		if len(p.classes[c].idle) > 0 {
			return p.classes[c].pop(), sizeOf(c), true
		}
	}
	// The new block can do the work of one down to half its size.
	for c := min(fit, len(p.classes)) - 1; !p.KeepSmaller && c > max(fit-steps, 0); c-- {
		if len(p.classes[c].idle) > 0 {
			p.release(p.classes[c].pop())
			break
		}
	}
	return block, sizeOf(fit), false
}

// Give hands over a block. size is from Take, or is a smaller request that the
// block would have met.
func (p *Pool[B]) Give(block B, size int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c := classOf(size)
	if c >= len(p.classes) {
		p.classes = append(p.classes, make([]class[B], c+1-len(p.classes))...)
	}
	p.classes[c].idle = append(p.classes[c].idle, block)
	if !p.sweeping && !p.KeepIdle {
		p.sweeping = true
		time.AfterFunc(idlePeriod, p.sweep)
	}
}

// IdleBytes returns the size of all the idle blocks.
func (p *Pool[B]) IdleBytes() (bytes int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for c := range p.classes {
		bytes += int64(len(p.classes[c].idle)) * int64(sizeOf(c))
	}
	return bytes
}

// Drain lets go of every idle block.
func (p *Pool[B]) Drain() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := range p.classes {
		for c := &p.classes[i]; len(c.idle) > 0; {
			p.release(c.pop())
		}
	}
}

func (p *Pool[B]) sweep() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sweeping = false
	for i := range p.classes {
		c := &p.classes[i]
		for _, block := range c.idle[:c.untouched] {
			p.release(block)
		}
		c.idle = slices.Delete(c.idle, 0, c.untouched)
		c.untouched = len(c.idle)
		p.sweeping = p.sweeping || len(c.idle) > 0
	}
	if p.sweeping {
		time.AfterFunc(idlePeriod, p.sweep)
	}
}

func (p *Pool[B]) release(block B) {
	if p.Release != nil {
		p.Release(block)
	}
}
