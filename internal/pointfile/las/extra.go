package las

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/pointfile"
)

const (
	descriptorSize = 192
	nameSize       = 32

	noDataOption = 1 << 0
	scaleOption  = 1 << 3
	offsetOption = 1 << 4

	// A field named <name>_exact with this description has the values that the standard
	// field or the coordinate <name> could not hold.
	exactSuffix      = "_exact"
	exactDescription = "go-lattice: the exact values"
)

// extraTypes lists the types by their codes, from 1. Adding 10 or 20 makes a pair or a triple.
var extraTypes = []pointfile.Type{
	pointfile.Uint8, pointfile.Int8, pointfile.Uint16, pointfile.Int16, pointfile.Uint32,
	pointfile.Int32, pointfile.Uint64, pointfile.Int64, pointfile.Float32, pointfile.Float64,
}

// descriptor describes some of a record's extra bytes.
type descriptor []byte

func newDescriptor(name string, t pointfile.Type, description string) descriptor {
	d := make(descriptor, descriptorSize)
	d[2] = uint8(slices.Index(extraTypes, t) + 1)
	copy(d[4:][:nameSize], name)
	copy(d[160:], description)
	return d
}

func (d descriptor) name() string { return text(d[4:][:nameSize]) }

func (d descriptor) isExact() bool { return text(d[160:]) == exactDescription }

// shape returns the type and the number of the values, or false for an unknown code.
func (d descriptor) shape() (t pointfile.Type, count int, ok bool) {
	code := int(d[2])
	if code == 0 { // bytes of no type, which the options count
		return pointfile.Uint8, int(d[3]), true
	}
	return extraTypes[(code-1)%10], (code-1)/10 + 1, code <= 30
}

func (d descriptor) size() int {
	t, count, _ := d.shape()
	return count * t.Size()
}

// grid returns that of value i.
func (d descriptor) grid(i int) grid {
	g := unscaled
	if d[3]&scaleOption != 0 && d[2] != 0 {
		g.scale = math.Float64frombits(le.Uint64(d[112+8*i:]))
	}
	if d[3]&offsetOption != 0 && d[2] != 0 {
		g.offset = math.Float64frombits(le.Uint64(d[136+8*i:]))
	}
	return g
}

// fields returns one for each value, from an offset on. A float64 that may not lead back to
// the stored number is followed by that number, as <name>_raw.
func (d descriptor) fields(offset int) (fields []field) {
	t, count, _ := d.shape()
	for i := range count {
		raw := whole(d.name(), t)
		raw.Offset = offset + i*t.Size()
		if count > 1 {
			raw.Name = fmt.Sprint(raw.Name, "_", i)
		}
		f := raw
		f.noData = d.noData(i)
		if g := d.grid(i); g.usable() && g != unscaled {
			f.grid = g
		}
		fields = append(fields, f)
		reversible := !t.IsFloat() && cmp.Or(f.grid, unscaled).separates(math.Ldexp(1, 8*t.Size()))
		if f.widened() && !reversible {
			raw.Name += "_raw"
			fields = append(fields, raw)
		}
	}
	return fields
}

// descriptorsIn splits a record's payload, and returns false unless it describes at most
// room bytes, in types that are known.
func descriptorsIn(payload []byte, room int) (list []descriptor, ok bool) {
	for ; len(payload) >= descriptorSize; payload = payload[descriptorSize:] {
		d := descriptor(payload[:descriptorSize])
		_, _, known := d.shape()
		if room -= d.size(); !known || room < 0 {
			return nil, false
		}
		list = append(list, d)
	}
	return list, true
}
