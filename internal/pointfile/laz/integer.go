package laz

import (
	"encoding/binary"
	"math"
	"math/bits"
)

var le = binary.LittleEndian

// residuals models how far an integer is from its prediction. A residual is coded as its
// width in bits, under a context, and then as its place among those of that width.
type residuals struct {
	widths [22]*model // by context
	places [32]*model // by width
	narrow bitModel   // width 0 stands for the residuals 0 and 1
	// width is that of the last residual, which is a context for other fields.
	width uint32
}

// residual returns what to add to the prediction of an integer of size bits.
func (d *decoder) residual(r *residuals, context uint32, size int) int32 {
	return d.residualUnder(&r.widths[context], r, size)
}

func (d *decoder) residualUnder(widths **model, r *residuals, size int) int32 {
	width := d.symbol(widths, size+1)
	r.width = width
	switch width {
	case 0:
		return int32(d.bit(&r.narrow))
	case 32:
		return math.MinInt32
	}
	// Only the top 8 bits have a model.
	place := d.symbol(&r.places[width], 1<<min(width, 8))
	if width > 8 {
		place = place<<(width-8) | d.raw(width-8)
	}
	// The lower half of the places are the negative residuals.
	negative := place>>(width-1) - 1
	return int32(place + 1 - negative&(1<<width))
}

// residual takes an integer of size bits less its prediction, wrapped to a signed one of that size.
func (e *encoder) residual(r *residuals, context uint32, size int, residual int32) {
	// A width has the residuals from -(1<<width - 1) to 1<<width that no smaller one has.
	below := int64(residual) - 1
	negative := below >> 63 // all ones, or none; 0 counts as negative
	width := uint32(bits.Len32(uint32(below ^ negative)))
	r.width = width
	e.symbol(&r.widths[context], size+1, width)
	switch place := uint32(below + negative&(1<<(width&63))); {
	case width == 0:
		e.bit(&r.narrow, uint32(residual))
	case width <= 8:
		e.symbol(&r.places[width], 1<<width, place)
	case width < 32:
		e.symbol(&r.places[width], 256, place>>((width-8)&31))
		e.raw(width-8, place)
	}
}

// step16 returns how far the integer at the start of next is from that at the start of last.
func step16(last, next []byte) int32 { return int32(int16(le.Uint16(next) - le.Uint16(last))) }
func step32(last, next []byte) int32 { return int32(le.Uint32(next) - le.Uint32(last)) }

// shortStep is the same for integers of 64 bits, and reports whether that fits a residual.
func shortStep(last, next uint64) (step int32, fits bool) {
	long := int64(next - last)
	return int32(long), long == int64(int32(long))
}

// add16 adds to the integer at the start of b.
func add16(b []byte, residual int32) { le.PutUint16(b, le.Uint16(b)+uint16(residual)) }
func add32(b []byte, residual int32) { le.PutUint32(b, le.Uint32(b)+uint32(residual)) }
func add64(b []byte, residual int32) { le.PutUint64(b, le.Uint64(b)+uint64(residual)) }

func oneIf(condition bool) uint32 {
	if condition {
		return 1
	}
	return 0
}
