package pcd

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/golattice/go-lattice/internal/pointfile"
	"github.com/golattice/go-lattice/internal/pointfile/ascii"
)

// maxRecord bounds the bytes in a point, padding included.
const maxRecord = 1 << 20

// field is count values side by side in a record. Padding has no type.
type field struct {
	pointfile.Field
	size, count int
}

func (f field) isPadding() bool { return f.Name == "_" }
func (f field) isColour() bool {
	return f.count == 1 && !f.isPadding() && ascii.IsColour(f.Declaration)
}
func (f field) bytes() int { return f.size * f.count }

// values returns one Field for each of the values, and none for padding.
func (f field) values() (list []pointfile.Field) {
	for i := 0; i < f.count && !f.isPadding(); i++ {
		value := f.Field
		if value.Offset += i * f.size; f.count > 1 {
			value.Name = fmt.Sprint(f.Name, "_", i)
		}
		list = append(list, value)
	}
	return list
}

// letter returns the TYPE of t.
func letter(t pointfile.Type) string {
	switch {
	case t.IsFloat():
		return "F"
	case t.IsSigned():
		return "I"
	}
	return "U"
}

// fields returns those of a record, and its layout.
func (h *header) fields() (fields []field, layout pointfile.Layout, err error) {
	names := h.entries["FIELDS"]
	if len(names.words) == 0 {
		return nil, layout, h.entries["DATA"].corrupt(`the header names no fields; add a line such as "FIELDS x y z"`)
	}
	for _, key := range []string{"SIZE", "TYPE", "COUNT"} {
		if e := h.entries[key]; h.has(key) && len(e.words) != len(names.words) {
			return nil, layout, e.corrupt("%s has %d values for %d fields; correct the header", key, len(e.words), len(names.words))
		}
	}
	if !h.has("SIZE") {
		h.note("the header has no SIZE, so each value is taken to have 4 bytes")
	}
	if !h.has("TYPE") {
		h.note("the header has no TYPE, so values of 4 or 8 bytes are taken as floats, and others as unsigned")
	}
	var columns []pointfile.Field
	size, column := 0, 0
	xyz, _ := pointfile.FindCoordinates(names.words)
	for i := range names.words {
		f, err := h.field(i)
		if err != nil {
			return nil, layout, err
		}
		if f.count == 0 {
			continue
		}
		plain := f.count == 1 && !f.isColour() && !slices.Contains(xyz[:], i)
		if plain && f.Type == pointfile.Float32 && ascii.Overflows(h.rows, column) {
			f.Type, f.size = pointfile.Float64, 8
		}
		column += f.count
		f.Offset, size = size, size+f.bytes()
		if size > maxRecord || !f.isPadding() && len(columns)+f.count > pointfile.MaxAttributes+3 {
			return nil, layout, names.unsupported("a point has more than %d attributes or %d bytes; save the file with fewer fields", pointfile.MaxAttributes, maxRecord)
		}
		fields = append(fields, f)
		for _, value := range f.values() {
			columns = append(columns, ascii.Unpack(value, f.isColour())...)
		}
	}
	layout, missing := pointfile.NewLayout(size, ascii.Restore(columns, h.remarks))
	if missing != "" {
		return nil, layout, names.unsupported("the points have no field %s; save the file with x, y and z", missing)
	}
	h.notes = append(h.notes, ascii.AxisNotes(layout)...)
	return fields, layout, nil
}

// field returns field i, without its offset.
func (h *header) field(i int) (f field, err error) {
	f.Name = h.entries["FIELDS"].words[i]
	if f.size, err = h.fieldNumber("SIZE", i, 4); err != nil {
		return f, err
	}
	if f.count, err = h.fieldNumber("COUNT", i, 1); err != nil {
		return f, err
	}
	if f.isPadding() {
		return f, nil
	}
	if f.count == 0 {
		h.note("the field %s has COUNT 0, so it has no values", ascii.Quote(f.Name))
		return f, nil
	}
	kind := "F"
	if h.has("TYPE") {
		kind = strings.ToUpper(h.entries["TYPE"].words[i])
	} else if f.size < 4 {
		kind = "U"
	}
	for t := pointfile.Int8; t <= pointfile.Float64; t++ {
		if t.Size() == f.size && letter(t) == kind {
			f.Type = t
			return f, nil
		}
	}
	e, fault := h.entries["SIZE"], entry.corrupt
	if h.has("TYPE") {
		e = h.entries["TYPE"]
	}
	if kind == "F" && (f.size == 2 || f.size == 16) {
		fault = entry.unsupported
	}
	return f, fault(e, "the field %s has TYPE %s and SIZE %d; use I or U with 1, 2, 4 or 8 bytes, or F with 4 or 8", ascii.Quote(f.Name), ascii.Quote(kind), f.size)
}

func (h *header) fieldNumber(key string, i, absent int) (int, error) {
	if !h.has(key) {
		return absent, nil
	}
	e := h.entries[key]
	n, err := strconv.ParseInt(e.words[i], 10, 32)
	if err != nil || n < 0 {
		return 0, e.corrupt("%s %s is not a count; correct the header", key, ascii.Quote(e.words[i]))
	}
	return int(n), nil
}
