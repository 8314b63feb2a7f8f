package ascii

import (
	"slices"
	"strings"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// A remark is a comment in a header that tells this library how to undo what it did for other
// readers. It is the signature, a kind, the name of an attribute, and the fields that hold it.
const (
	signature   = "go-lattice:"
	exactValues = "exact"  // a field with the values that the attribute's own only approximates
	halves      = "halves" // the low and the high 32 bits
)

func remark(words ...string) string { return signature + " " + strings.Join(words, " ") }

// HalvesRemark says that two fields, the second right after the first, are one 64-bit integer.
func HalvesRemark(name, low, high string) string { return remark(halves, name, low, high) }

// IsRemark reports whether the words of a comment are for [Restore].
func IsRemark(words []string) bool { return len(words) >= 4 && words[0] == signature }

// Restore returns the fields of a record as the remarks describe them. It ignores those that no
// longer fit, because another program has changed the fields and kept the comments.
func Restore(fields []pointfile.Field, remarks [][]string) []pointfile.Field {
	find := func(name string) int {
		return slices.IndexFunc(fields, func(f pointfile.Field) bool { return f.Name == name })
	}
	for _, words := range remarks {
		kind, name, parts := words[1], words[2], words[3:]
		first, last := find(parts[0]), find(parts[len(parts)-1])
		if first < 0 || last < 0 {
			continue
		}
		field, place := fields[first], -1
		switch kind {
		case exactValues:
			place = find(name)
		case halves:
			field.Type = joined(field, fields[last])
			place = first
		}
		if place >= 0 && place != last && field.Type != 0 {
			field.Name = name
			fields[place] = field
			fields = slices.Delete(fields, last, last+1)
		}
	}
	return fields
}

// joined returns the type of which two fields are the halves, or none.
func joined(low, high pointfile.Field) pointfile.Type {
	switch {
	case low.Type != pointfile.Uint32 || low.BigEndian || high.Offset != low.Offset+4:
		return 0
	case high.Type == pointfile.Int32:
		return pointfile.Int64
	case high.Type == pointfile.Uint32:
		return pointfile.Uint64
	}
	return 0
}
