package ascii

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// IsColour reports whether a field is colour packed in 32 bits, as PCL stores it.
func IsColour(d pointfile.Declaration) bool {
	return d.Type.Size() == 4 && (strings.EqualFold(d.Name, "rgb") || strings.EqualFold(d.Name, "rgba"))
}

// Unpack returns the channels of packed colour, or else the field itself.
func Unpack(f pointfile.Field, packed bool) []pointfile.Field {
	if !packed {
		return []pointfile.Field{f}
	}
	return pointfile.PackedColour(f.Offset, f.BigEndian, strings.EqualFold(f.Name, "rgba"))
}

// AxisNotes says which coordinates come from fields with other names than x, y and z.
func AxisNotes(l pointfile.Layout) (notes []string) {
	for axis, name := range []string{"x", "y", "z"} {
		if own := l.XYZ[axis].Name; own != "" && !strings.EqualFold(own, name) {
			notes = append(notes, fmt.Sprintf("%s is read as %s", Quote(own), name))
		}
	}
	return notes
}

// maxName keeps a name within the 256 bytes that some readers have for a word.
const maxName = 200

var (
	reserved = []string{"x", "y", "z", "rgb", "rgba", "_"}
	// Some readers look for this anywhere in the text.
	endHeader = regexp.MustCompile(`(?i)(end)_(header)`)
)

// Names gives each attribute a name that is harmless in a header.
type Names struct {
	// Warnings lists the names that had to change.
	Warnings []string
	taken    map[string]bool
}

// NewNames sets aside the names that need no change, so that no other takes their place.
func NewNames(attributes []pointfile.Attribute) *Names {
	n := &Names{taken: map[string]bool{}}
	for _, a := range attributes {
		if harmless(a.Name) == a.Name {
			n.taken[a.Name] = true
		}
	}
	return n
}

// For returns what to call one of the attributes.
func (n *Names) For(name string) string {
	if harmless(name) == name {
		return name
	}
	changed := n.Fresh(name)
	n.Warnings = append(n.Warnings, fmt.Sprintf("attribute %s is written as %q, since its own name is not safe in a header", Quote(name), changed))
	return changed
}

// Fresh returns a harmless name that is like the given one, and not yet in use.
func (n *Names) Fresh(like string) string {
	base := harmless(like)
	name := base
	for i := 2; n.taken[name]; i++ {
		name = fmt.Sprint(base, "_", i)
	}
	n.taken[name] = true
	return name
}

func harmless(name string) string {
	var word []byte
	for i, r := range name {
		switch {
		case r == utf8.RuneError: // a byte of some other encoding
			word = fmt.Appendf(word, "x%02x", name[i])
		case r > 0x7f: // Python's readers refuse a header that is not ASCII
			word = fmt.Appendf(word, "u%04x", r)
		case r <= ' ' || r == 0x7f || r == '#':
			word = append(word, '_')
		default:
			word = append(word, byte(r))
		}
	}
	name = endHeader.ReplaceAllString(string(word[:min(len(word), maxName)]), "$1-$2")
	if name == "" || slices.Contains(reserved, strings.ToLower(name)) {
		return name + "_value"
	}
	return name
}
