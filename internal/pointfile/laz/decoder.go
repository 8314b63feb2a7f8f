package laz

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"math/bits"
	"slices"
)

// windowSize is the most compressed bytes that a decoder holds.
const windowSize = 32 << 10

// decoder is the arithmetic decoder for one run of bytes: a chunk, or a layer of one.
// Past the end of the run it sees zeros, so its users must ask whether it has overrun.
type decoder struct {
	// value is a place in an interval of length, which stays at 1<<24 or more.
	value, length uint32
	window        []byte
	next          int // in window
	models        pool

	file        io.ReaderAt
	offset, end int64 // in file, of window and of the run
	err         error
}

// open starts on the bytes of file from start to end.
func (d *decoder) open(file io.ReaderAt, models pool, start, end int64) {
	*d = decoder{length: math.MaxUint32, window: d.window, models: models, file: file, offset: start, end: end}
	d.slide()
	d.value, d.next = binary.BigEndian.Uint32(d.window), 4
}

// position returns the offset of the first byte not yet used. An encoder pads a run so
// that this is its end after the last symbol.
func (d *decoder) position() int64 { return d.offset + int64(d.next) }

func (d *decoder) overrun() bool { return d.position() > d.end }

// slide moves the window up to the position.
func (d *decoder) slide() {
	const padding = 16
	d.offset, d.next = d.position(), 0
	n := int(min(max(d.end-d.offset, 0), windowSize))
	size := min(n+padding, windowSize)
	d.window = slices.Grow(d.window[:0], size)[:size]
	clear(d.window[n:])
	if err := readAt(d.file, d.window[:n], d.offset); err != nil {
		d.err = err
	}
}

// readAt fills p from bytes that the file's size says are there.
func readAt(file io.ReaderAt, p []byte, offset int64) error {
	if len(p) == 0 {
		return nil
	}
	switch n, err := file.ReadAt(p, offset); {
	case n == len(p):
		return nil
	case errors.Is(err, io.EOF):
		return corrupt(offset+int64(n), "the file ends in the middle of the points; it is truncated")
	default:
		return err
	}
}

// narrow moves to a part of the interval, and takes in bytes until that is long enough.
// How many is unpredictable, so it is computed without a branch. The window must have four.
func (d *decoder) narrow(value, length uint32) {
	n := uint(bits.LeadingZeros32(length|1)) & 24
	d.value = uint32((uint64(value)<<32 | uint64(binary.BigEndian.Uint32(d.window[d.next:]))) << n >> 32)
	d.length = length << n
	d.next += int(n / 8)
}

// fill makes sure of the bytes for narrow.
func (d *decoder) fill() {
	if d.next+4 > len(d.window) {
		d.slide()
	}
}

// symbol returns a number below symbols. An empty slot gets a new model.
func (d *decoder) symbol(slot **model, symbols int) uint32 {
	if *slot == nil {
		*slot = d.models.take(symbols)
	}
	d.fill()
	m, unit := *slot, d.length>>symbolBits
	cells, s := m.cells, int(m.usual)
	// The usual symbol needs no division, and so few bits that a byte is seldom due.
	if value, length := d.value-m.usualStart*unit, m.usualShare*unit; value < length {
		if d.value, d.length = value, length; length < 1<<24 {
			d.narrow(value, length)
		}
	} else {
		place := min(d.value/unit, 1<<symbolBits-1)
		s = int(m.guide[place>>(m.shift&31)])
		for uint32(cells[s+1].start) <= place {
			s++
		}
		low, high := uint32(cells[s].start)*unit, uint32(cells[s+1].start)*unit
		if s+2 == len(cells) { // the last symbol also has what rounding left over
			high = d.length
		}
		d.narrow(d.value-low, high-low)
	}
	cells[s].count++
	if m.left--; m.left == 0 {
		m.adapt()
		m.index()
	}
	return uint32(s)
}

// byte returns a symbol of 256.
func (d *decoder) byte(slot **model) byte { return byte(d.symbol(slot, 256)) }

// bit returns 0 or 1. The zero value of m has seen nothing.
func (d *decoder) bit(m *bitModel) (bit uint32) {
	if m.left == 0 {
		*m = freshBit
	}
	d.fill()
	split := m.share * (d.length >> bitBits)
	value, length := d.value, split
	if value >= split {
		bit, value, length = 1, value-split, d.length-split
	}
	d.narrow(value, length)
	m.count(bit)
	return bit
}

// raw returns up to 32 bits that were stored without a model.
func (d *decoder) raw(n uint32) uint32 {
	if n > mostRawBits {
		low := d.raw(16)
		return d.raw(n-16)<<16 | low
	}
	d.fill()
	unit := d.length >> n
	v := d.value / unit
	d.narrow(d.value-v*unit, unit)
	return v
}

func (d *decoder) raw64() uint64 {
	low := d.raw(32)
	return uint64(d.raw(32))<<32 | uint64(low)
}
