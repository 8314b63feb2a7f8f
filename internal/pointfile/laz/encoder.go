package laz

import (
	"encoding/binary"
	"math"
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

// narrow moves to a part of the interval, and puts out up to two bytes to make that long enough.
// How many is unpredictable, so it stores all of low, and moves on without a branch.
func (e *encoder) narrow(start, length uint32) {
	n := (uint64(length)-1<<24)>>63 + (uint64(length)-1<<16)>>63
	e.low += uint64(start)
	binary.BigEndian.PutUint64(e.run[e.next:e.next+8], e.low)
	e.low <<= 8 * n & 31
	e.length = length << (8 * n & 31)
	e.next += int(n)
}

// isRare reports whether narrow will not do, and narrowAlways is needed.
func (e *encoder) isRare(start uint32) bool { return e.carries(start) || e.next+8 > len(e.run) }

func (e *encoder) carries(start uint32) bool { return e.low+uint64(start) < e.low }

// narrowAlways is narrow for the rare cases too: a carry beyond low, and a run that is full.
func (e *encoder) narrowAlways(start, length uint32) {
	for i, carry := e.next-1, e.carries(start); carry; i-- {
		e.run[i]++
		carry = e.run[i] == 0
	}
	if e.next+8 > len(e.run) {
		e.run = slices.Grow(e.run, max(len(e.run), 64))
		e.run = e.run[:cap(e.run)]
	}
	e.narrow(start, length)
}

// symbol takes a number below symbols. An empty slot gets a new model.
//
// Most of the time of writing goes here. Nothing is needed after any of its calls, which keeps
// the compiler from saving registers on the usual path.
func (e *encoder) symbol(slot **model, symbols int, s uint32) {
	m := *slot
	if m == nil || m.left == 0 {
		e.renewAndEncode(slot, symbols, s)
		return
	}
	cells, unit := m.cells, e.length>>symbolBits
	after, cell := cells[int(s)+1].start, &cells[s]
	low, high := uint32(cell.start)*unit, uint32(after)*unit
	if after == 1<<symbolBits { // the last symbol also has what rounding left over
		high = e.length
	}
	cell.count++
	m.left--
	if e.isRare(low) {
		e.narrowAlways(low, high-low)
		return
	}
	e.narrow(low, high-low)
}

// renewAndEncode is symbol for a model that is missing, or at the end of its period.
func (e *encoder) renewAndEncode(slot **model, symbols int, s uint32) {
	if *slot == nil {
		*slot = e.models.take(symbols)
	} else {
		(*slot).adapt()
	}
	e.symbol(slot, symbols, s)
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
	m.count(bit)
	e.narrowAlways(start, length)
}

// raw takes the lowest n bits of v.
func (e *encoder) raw(n, v uint32) {
	if n > mostRawBits {
		e.raw(16, v)
		n, v = n-16, v>>16
	}
	unit := e.length >> (n & 31)
	e.narrowAlways(v&(1<<(n&31)-1)*unit, unit)
	if n > 16 { // a third byte may be due
		e.narrowAlways(0, e.length)
	}
}

func (e *encoder) raw64(v uint64) {
	e.raw(32, uint32(v))
	e.raw(32, uint32(v>>32))
}

// finish returns the run, which is valid until the next open. It ends in the four bytes that a decoder
// has read ahead: one or two that settle a place in the interval, and then zeros.
func (e *encoder) finish() []byte {
	end := e.next + lead + 4
	if e.length > 1<<25 {
		e.narrowAlways(1<<24, 1<<23)
	} else {
		e.narrowAlways(1<<23, 1<<15)
	}
	clear(e.run[e.next+lead : end])
	return e.run[lead:end]
}
