package las

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// store returns c as the field keeps it, or false if that would change a value.
func (f field) store(c pointfile.Column) (pointfile.Column, bool) {
	if c.Type() == f.Type && f.noData != "" && !f.widened() {
		return f.storeFloats(c)
	}
	if c.Type() != f.Type || f.widened() {
		var ok bool
		if c, ok = conversions[f.Type].store(f, c); !ok {
			return nil, false
		}
	}
	if f.bits > 0 && usedBits(c.Bytes()) > f.mask() {
		return nil, false
	}
	return c, true
}

// usedBits returns those that are set in any of the bytes.
func usedBits(values []uint8) uint8 {
	var used uint64
	for ; len(values) >= 8; values = values[8:] {
		used |= le.Uint64(values)
	}
	for _, v := range values {
		used |= uint64(v)
	}
	used |= used >> 32
	used |= used >> 16
	return uint8(used | used>>8)
}

// gives reports whether a reader makes values of stored.
func (f field) gives(stored, values pointfile.Column) bool {
	loaded := make([]float64, values.Len())
	conversions[f.Type].load(f, loaded, stored)
	for i, v := range loaded {
		if !same(v, values.At(i)) {
			return false
		}
	}
	return true
}

func same(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }

// approximate returns the nearest that the field has to c times a factor. In an integer
// field NaN is 0.
func (f field) approximate(c pointfile.Column, factor float64) pointfile.Column {
	bits := 8 * f.Type.Size()
	if f.bits > 0 {
		bits = int(f.bits)
	}
	lo, end := 0.0, math.Ldexp(1, bits)
	if f.Type.IsSigned() {
		lo, end = -end/2, end/2
	}
	hi := math.Floor(math.Nextafter(end, 0))
	stored := zeros(f.Type, c.Len())
	for i := range c.Len() {
		if v := c.At(i) * factor; f.Type.IsFloat() {
			stored.Set(i, v)
		} else if !math.IsNaN(v) {
			stored.Set(i, min(max(math.Round(v), lo), hi))
		}
	}
	return stored
}

// anyValue reports whether something holds for a value of the named attributes, in the whole cloud.
// what names the question.
func (p *plan) anyValue(what string, names []string, holds func(v float64) bool) bool {
	return p.whole.Any([2]string{what, strings.Join(names, ",")}, func() bool {
		return slices.ContainsFunc(names, func(name string) bool { return contains(p.batch.Find(name), holds) })
	})
}

// fractions reports whether the attributes lie in 0..1, with some value in between. NaN and
// absent attributes do not count.
func (p *plan) fractions(names []string) bool {
	outside := p.anyValue("outside 0..1", names, func(v float64) bool { return v < 0 || v > 1 })
	return !outside && p.anyValue("inside 0..1", names, func(v float64) bool { return v > 0 && v < 1 })
}

// eightBit reports whether c, which is one of the named attributes, is a colour from 0 to 255.
// A type of 8 or 16 bits says so itself. Text and arrays have wider ones, so there the values tell.
func (p *plan) eightBit(c pointfile.Column, names []string) bool {
	if c.Type() == pointfile.Uint8 {
		return true
	}
	for _, name := range names {
		if shade := p.batch.Find(name); shade != nil && shade.Type() == pointfile.Uint16 {
			return false
		}
	}
	return !p.anyValue("outside 0..255", names, func(v float64) bool { return v < 0 || v > math.MaxUint8 })
}

// checkClasses refuses what no LAS format can hold. Rounded or clamped, it would be another class.
func (p *plan) checkClasses() error {
	classes := p.batch.Find("classification")
	if classes == nil || classes.Type() == pointfile.Uint8 {
		return nil
	}
	first := pointfile.Fold(p.whole, "unfit class", func() string {
		for i := range classes.Len() {
			if v := classes.At(i); v < 0 || v > math.MaxUint8 || v != math.Floor(v) {
				return string(classes.AppendText(nil, i))
			}
		}
		return ""
	}, func(a, b string) string { return cmp.Or(a, b) })
	if first == "" {
		return nil
	}
	return pointfile.Unwritable("LAS classes are whole numbers from 0 to 255, and the classification has %s; "+
		"write PLY, PCD, CSV or .npy, which keep it", first)
}

// contains is false if c is nil.
func contains(c pointfile.Column, holds func(v float64) bool) bool {
	for i := 0; c != nil && i < c.Len(); i++ {
		if holds(c.At(i)) {
			return true
		}
	}
	return false
}
