package ascii

import (
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/pointfile"
)

var channels = []string{"red", "green", "blue"}

// Viewable returns b with red, green and blue as bytes, which is all that the usual viewers of PLY and
// PCD show. If bytes cannot hold them, the originals follow as further attributes. The remarks, for
// the header's comments, say so to [Restore].
func Viewable(b *pointfile.Batch, whole *pointfile.Whole) (_ *pointfile.Batch, remarks []string) {
	var colours []pointfile.Column
	for _, name := range channels {
		c := b.Find(name)
		if c == nil || !c.Type().IsNumber() {
			return b, nil
		}
		colours = append(colours, c)
	}
	if !slices.ContainsFunc(colours, func(c pointfile.Column) bool { return c.Type() != pointfile.Uint8 }) {
		return b, nil
	}
	shade, exact := shading(colours, whole)
	out := *b
	out.Attributes = slices.Clone(b.Attributes)
	names := NewNames(b.Attributes)
	for i, a := range b.Attributes {
		if !slices.Contains(channels, a.Name) {
			continue
		}
		shades := make([]uint8, a.Values.Len())
		for k := range shades {
			if v := shade(a.Values.At(k)); v > 0 {
				shades[k] = uint8(min(v, math.MaxUint8))
			}
		}
		out.Attributes[i].Values = pointfile.ColumnOf(shades)
		if !exact {
			original := pointfile.Attribute{Name: names.Fresh(a.Name + "_exact"), Values: a.Values}
			out.Attributes = append(out.Attributes, original)
			remarks = append(remarks, remark(exactValues, a.Name, original.Name))
		}
	}
	return &out, remarks
}

// shading returns what takes colours to the range of a byte, and whether they are bytes in all but
// type. The three are scaled alike, or the hue would change.
func shading(colours []pointfile.Column, whole *pointfile.Whole) (shade func(float64) float64, exact bool) {
	some := func(key string, holds func(v float64) bool) bool {
		return whole.Any("colour "+key, func() bool {
			for _, c := range colours {
				for i := range c.Len() {
					if holds(c.At(i)) {
						return true
					}
				}
			}
			return false
		})
	}
	wide := some("wide", func(v float64) bool { return v >= 256 })
	// Fractions get some slack, since filters overshoot 1.
	bright := some("bright", func(v float64) bool { return v >= 2 })
	inexact := some("inexact", func(v float64) bool { return v < 0 || v != math.Trunc(v) })
	lit := some("lit", func(v float64) bool { return v > 0 })
	switch {
	case wide:
		return func(v float64) float64 { return math.Floor(v / 256) }, false
	case colours[0].Type().IsFloat() && lit && !bright:
		return func(v float64) float64 { return math.Round(v * math.MaxUint8) }, false
	}
	return math.Round, !inexact
}
