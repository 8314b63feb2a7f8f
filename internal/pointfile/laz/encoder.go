package laz

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

// encoder is the arithmetic encoder for one run of bytes. Each of its methods writes what the
// decoder's method of that name reads.
type encoder struct {
	// low has the start of the interval in its lower half, and the last four bytes of the run in its
	// upper half. So the addition itself carries into those, and hardly ever further.
	low    uint64
	length uint32
	run    []byte // after lead bytes
	next   int    // where low belongs in run
	models pool
}

// lead is the bytes in the upper half of low when a run has none yet.
const lead = 4

// open starts a run, in the memory of the last.
func (e *encoder) open(models pool) {
	*e = encoder{length: math.MaxUint32, run: e.run, models: models}
}

// narrow moves to a part of the interval, and puts out bytes until that is long enough. How many is
// unpredictable, so it stores all of low, and moves on without a branch. It must follow prepare.
func (e *encoder) narrow(start, length uint32) {
	n := uint(bits.LeadingZeros32(length|1)) & 24
	low := e.low + uint64(start)
	binary.BigEndian.PutUint64(e.run[e.next:], low)
	e.low, e.length = low<<n, length<<n
	e.next += int(n / 8)
}

// prepare does the rare part of narrow, so that the rest is small enough to inline.
func (e *encoder) prepare(start uint32) {
	if e.low > ^uint64(start) || e.next+8 > len(e.run) {
		e.carryAndGrow(start)
	}
}

func (e *encoder) carryAndGrow(start uint32) {
	for i, carry := e.next-1, e.low > ^uint64(start); carry; i-- {
		e.run[i]++
		carry = e.run[i] == 0
	}
	if e.next+8 > len(e.run) {
		e.run = slices.Grow(e.run, max(len(e.run), 64))
		e.run = e.run[:cap(e.run)]
	}
}

// symbol takes a number below symbols. An empty slot gets a new model.
func (e *encoder) symbol(slot **model, symbols int, s uint32) {
	if *slot == nil {
		*slot = e.models.take(symbols)
	}
	m, unit := *slot, e.length>>symbolBits
	cell, after := &m.cells[s], m.cells[s+1].start
	low, high := uint32(cell.start)*unit, uint32(after)*unit
	if after == 1<<symbolBits { // the last symbol also has what rounding left over
		high = e.length
	}
	cell.count++
	e.prepare(low)
	e.narrow(low, high-low)
	if m.left--; m.left == 0 {
		m.adapt()
	}
}

func (e *encoder) byte(slot **model, b byte) { e.symbol(slot, 256, uint32(b)) }

func (e *encoder) bit(m *bitModel, bit uint32) {
	if m.left == 0 {
		*m = freshBit
	}
	split := m.share * (e.length >> bitBits)
	start, length := uint32(0), split
	if bit != 0 {
		start, length = split, e.length-split
	}
	e.prepare(start)
	e.narrow(start, length)
	m.count(bit)
}

// raw takes the lowest n bits of v.
func (e *encoder) raw(n, v uint32) {
	if n > mostRawBits {
		e.raw(16, v)
		n, v = n-16, v>>16
	}
	unit := e.length >> (n & 31)
	start := v & (1<<(n&31) - 1) * unit
	e.prepare(start)
	e.narrow(start, unit)
}

func (e *encoder) raw64(v uint64) {
	e.raw(32, uint32(v))
	e.raw(32, uint32(v>>32))
}

// finish returns the run, which is valid until the next open. It ends in the four bytes that a decoder
// has read ahead: one or two that settle a place in the interval, and then zeros.
func (e *encoder) finish() []byte {
	end := e.next + lead + 4
	start, length := uint32(1<<24), uint32(1<<23)
	if e.length <= 1<<25 {
		start, length = 1<<23, 1<<15
	}
	e.prepare(start)
	e.narrow(start, length)
	clear(e.run[e.next+lead : end])
	return e.run[lead:end]
}
