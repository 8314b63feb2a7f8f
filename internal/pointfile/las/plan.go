package las

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// degreesPerStep is the unit of scan_angle. That of scan_angle_rank is a degree.
const degreesPerStep = 0.006

// plan is a file that is about to be written.
type plan struct {
	survey
	batch *pointfile.Batch
	whole *pointfile.Whole
	// unplaced has the attributes that have no field yet, and inexact those that their
	// standard fields only approximate.
	unplaced map[string]pointfile.Column
	inexact  []approximation
	// rounded has the coordinates that their grids only approximate.
	rounded []pointfile.Attribute
	// taken has the fields' names, in lower case.
	taken        map[string]bool
	placed       []placement
	descriptions []byte
	size         int
	warnings     []string
}

// placement is a field, and the values to store in it.
type placement struct {
	field
	stored pointfile.Column
}

// approximation is an attribute, and how its standard field departs from it.
type approximation struct {
	pointfile.Attribute
	how string
}

func (p *plan) warn(format string, args ...any) {
	p.warnings = append(p.warnings, fmt.Sprintf(format, args...))
}

// placeAttributes finds each attribute a field. from is the schema that it was read with.
func (p *plan) placeAttributes(from schema) error {
	p.unplaced, p.taken = map[string]pointfile.Column{}, map[string]bool{"x": true, "y": true, "z": true}
	for _, a := range p.batch.Attributes {
		p.unplaced[a.Name] = a.Values
	}
	p.placeStandard()
	names := pointfile.CommonNames(from.declarations())
	var before []byte
	for _, e := range from.extras {
		// Exact values are worked out afresh, so that stale ones cannot survive.
		if before = append(before, e.descriptor...); !e.exact {
			p.placeAsBefore(e.descriptor, names[e.first:e.end])
		}
	}
	p.placeUndescribed(names[len(names)-from.undescribed:])
	for _, a := range p.batch.Attributes {
		if p.unplaced[a.Name] == nil {
			continue
		}
		if name := p.placeExtra(a.Name, a.Values, ""); name != a.Name {
			p.warn("%q is written as %q, since LAS needs distinct names of 1 to %d bytes", a.Name, name, nameSize)
		}
	}
	for _, a := range p.inexact {
		name := p.placeExtra(a.Name+exactSuffix, a.Values, exactDescription)
		p.warn("%s does not fit its LAS field, where it is %s; the exact values are in the extra bytes %q", a.Name, a.how, name)
	}
	p.placeRounded()
	if p.RecordSize = uint16(p.size); p.size > math.MaxUint16 {
		return pointfile.Unwritable("a LAS point has at most %d bytes, and these need %d; write PLY or .npy instead", math.MaxUint16, p.size)
	}
	if bytes.Equal(before, p.descriptions) {
		return nil
	}
	return p.describe(p.descriptions)
}

func (p *plan) placeStandard() {
	var fields []field
	fields, p.size = standardFields(p.Format)
	for _, f := range fields {
		c := p.unplaced[f.Name]
		delete(p.unplaced, f.Name)
		if p.taken[f.Name] = true; c == nil {
			c = p.absent(f)
		} else {
			c = p.fit(f, c)
		}
		if c != nil {
			p.placed = append(p.placed, placement{f, c})
		}
	}
}

// absent returns the values of a standard field that has no attribute, or nil for zeros.
func (p *plan) absent(f field) pointfile.Column {
	switch rank := p.batch.Find("scan_angle_rank"); {
	case f.Name == "return_number" || f.Name == "number_of_returns":
		return pointfile.ColumnOf(bytes.Repeat([]uint8{1}, len(p.batch.Points)))
	case f.Name == "scan_angle" && rank != nil:
		return f.approximate(rank, 1/degreesPerStep)
	}
	return nil
}

// fit returns the values of a standard field: exact if it can, and else fit to be viewed.
func (p *plan) fit(f field, c pointfile.Column) pointfile.Column {
	// Colours are scaled alike, or the hue would change.
	colours := []string{"red", "green", "blue"}
	var shades []string
	switch f.Name {
	case "intensity", "nir":
		shades = []string{f.Name}
	case "red", "green", "blue":
		shades = colours
	}
	isColour := shades != nil && f.Name != "intensity"
	switch {
	case shades != nil && c.Type().IsFloat() && p.fractions(shades):
		p.keepExact(f.Name, c, "scaled from 0..1 to 0..65535")
		return f.approximate(c, math.MaxUint16)
	case isColour && p.eightBit(c, append(colours, f.Name)):
		if c.Type().IsFloat() && p.anyValue("not whole", []string{f.Name}, func(v float64) bool { return v != math.Floor(v) }) {
			p.keepExact(f.Name, c, "scaled from 0..255 to 0..65535")
		}
		return f.approximate(c, math.MaxUint16/math.MaxUint8)
	}
	stored, ok := f.store(c)
	if !p.whole.Any([3]any{"unfit", f.Name, p.Format}, func() bool { return !ok }) {
		return stored
	}
	p.keepExact(f.Name, c, "rounded and clamped")
	return f.approximate(c, 1)
}

// keepExact has an attribute written as extra bytes too. how says how its standard field departs from it.
func (p *plan) keepExact(name string, c pointfile.Column, how string) {
	p.inexact = append(p.inexact, approximation{pointfile.Attribute{Name: name, Values: c}, how})
}

// placeAsBefore keeps a descriptor, if its attributes are all still there and still fit.
func (p *plan) placeAsBefore(d descriptor, names []string) {
	var placed []placement
	fields := d.fields(p.size)
	for i := 0; i < len(fields); i++ {
		f, c := fields[i], p.unplaced[names[i]]
		if c == nil {
			return
		}
		var raw pointfile.Column
		if i+1 < len(fields) && fields[i+1].Offset == f.Offset {
			i++
			raw = p.unplaced[names[i]]
		}
		stored, ok := raw, raw != nil && raw.Type() == f.Type && f.gives(raw, c)
		if raw == nil {
			stored, ok = f.store(c)
		}
		if p.whole.Any([2]any{"changed", names[i]}, func() bool { return !ok }) {
			p.warn("%q no longer fits the file's description of it, and gets a new one as %v", d.name(), c.Type())
			return
		}
		placed = append(placed, placement{f, stored})
	}
	for _, name := range names {
		delete(p.unplaced, name)
	}
	p.taken[strings.ToLower(d.name())] = true
	p.placed, p.descriptions, p.size = append(p.placed, placed...), append(p.descriptions, d...), p.size+d.size()
}

// placeUndescribed leaves bytes without a description, unless something must follow them.
func (p *plan) placeUndescribed(names []string) {
	changed := func(name string) bool { return p.unplaced[name] == nil || p.unplaced[name].Type() != pointfile.Uint8 }
	if len(p.inexact)+len(p.rounded) > 0 || len(p.unplaced) != len(names) || slices.ContainsFunc(names, changed) {
		return
	}
	for _, name := range names {
		p.extend(p.unplaced[name])
		delete(p.unplaced, name)
	}
}

// placeExtra describes a new field, and returns the name that it got.
func (p *plan) placeExtra(name string, c pointfile.Column, description string) string {
	name = p.freeName(name)
	p.taken[strings.ToLower(name)] = true
	p.descriptions = append(p.descriptions, newDescriptor(name, c.Type(), description)...)
	p.extend(c)
	return name
}

func (p *plan) extend(c pointfile.Column) {
	f := whole("", c.Type())
	f.Offset, p.size = p.size, p.size+c.Type().Size()
	p.placed = append(p.placed, placement{f, c})
}

// freeName returns the nearest to a name that a descriptor can hold, and no field has.
func (p *plan) freeName(name string) string {
	if name = text([]byte(strings.ReplaceAll(name, "\x00", "_"))); name == "" {
		name = "unnamed"
	}
	for n, suffix := 1, ""; ; n, suffix = n+1, fmt.Sprint("_", n) {
		cut := strings.TrimSpace(strings.ToValidUTF8(name[:min(len(name), nameSize-len(suffix))], "")) + suffix
		if !p.taken[strings.ToLower(cut)] {
			return cut
		}
	}
}
