package las

import (
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// Extra bytes may declare a no-data value. It is read as NaN, and NaN is written as it again.

// missingNaN is the bytes of the NaN that an unscaled float's no-data value is read as. It differs
// from the usual ones, so that a NaN which the file itself stores is written back as it was.
var missingNaN = map[pointfile.Type]string{
	pointfile.Float32: string(le.AppendUint32(nil, 0x7fc0da7a)),
	pointfile.Float64: string(le.AppendUint64(nil, 0x7ff800000000da7a)),
}

// noData returns the stored bytes that stand for no data in value i, or "".
func (d descriptor) noData(i int) string {
	if d[3]&noDataOption == 0 || d[2] == 0 {
		return ""
	}
	// The descriptor has the value widened to 8 bytes.
	t, _, _ := d.shape()
	wide := d[40+8*i:][:8]
	switch number := math.Float64frombits(le.Uint64(wide)); {
	case t.IsFloat() && math.IsNaN(number):
		return ""
	case t == pointfile.Float32:
		return string(le.AppendUint32(nil, math.Float32bits(float32(number))))
	}
	// Writers pad an integer with zeros or ones, whatever its sign. With anything else, no point can have it.
	if slices.ContainsFunc(wide[t.Size():], func(b byte) bool { return b != wide[7] || b != 0 && b != 0xff }) {
		return ""
	}
	return string(wide[:t.Size()])
}

// replace changes each value that has the bytes from.
func replace(c pointfile.Column, from, to string) {
	for value := range slices.Chunk(c.Bytes(), len(from)) {
		if string(value) == from {
			copy(value, to)
		}
	}
}

// storeFloats is store for an unscaled float with a no-data value, and a column of its type.
func (f field) storeFloats(c pointfile.Column) (pointfile.Column, bool) {
	for value := range slices.Chunk(c.Bytes(), len(f.noData)) {
		if string(value) == f.noData { // it would be read as missing
			return nil, false
		}
	}
	stored := zeros(f.Type, c.Len())
	copy(stored.Bytes(), c.Bytes())
	replace(stored, missingNaN[f.Type], f.noData)
	return stored, true
}
