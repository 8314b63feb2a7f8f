package las

import (
	"fmt"
	"slices"
	"strings"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// schema is how a file's records become attributes. The writer works it out again from
// the survey, to learn where each attribute came from.
type schema struct {
	// fields has one for each attribute: the standard ones, the described, and the rest.
	fields      []field
	extras      []extra
	coordinates []exactCoordinate
	// undescribed counts the fields at the end that are bytes without a description.
	undescribed int
	notes       []string
}

// extra is a descriptor and its range of the schema's fields.
type extra struct {
	descriptor
	first, end int
	// exact says that it stands in for a standard field or a coordinate, and so has no range.
	exact bool
}

func (s *survey) schema() (c schema) {
	standard, offset := standardFields(s.Format)
	c.fields = slices.Clone(standard)
	for _, payload := range s.find(extraBytesKind) {
		list, ok := descriptorsIn(payload, int(s.RecordSize)-offset)
		if !ok {
			c.notes = append(c.notes, "a description of extra bytes does not match the points, and is ignored")
			break
		}
		for _, d := range list {
			c.add(d, offset, standard)
			offset += d.size()
		}
	}
	for ; offset < int(s.RecordSize); offset++ {
		f := whole(fmt.Sprint("extra_byte_", c.undescribed), pointfile.Uint8)
		f.Offset = offset
		c.fields = append(c.fields, f)
		c.undescribed++
	}
	return c
}

func (c *schema) add(d descriptor, offset int, standard []field) {
	fields := d.fields(offset)
	name, _, suffixed := strings.Cut(d.name(), exactSuffix)
	exact := suffixed && d.isExact() && len(fields) == 1
	if axis := slices.Index(axisNames, name); exact && axis >= 0 && fields[0].Type.IsFloat() {
		c.coordinates = append(c.coordinates, exactCoordinate{fields[0].Field, axis})
		c.extras = append(c.extras, extra{descriptor: d, exact: true})
		return
	}
	i := slices.IndexFunc(standard, func(f field) bool { return f.Name == name })
	if exact && i >= 0 && c.fields[i] == standard[i] {
		c.fields[i] = fields[0]
		c.fields[i].Name = name
		c.extras = append(c.extras, extra{descriptor: d, exact: true})
		c.notes = append(c.notes, fmt.Sprintf("%s is read from the extra bytes %q, and not from the standard field", name, d.name()))
		return
	}
	if !d.grid(0).usable() {
		c.notes = append(c.notes, fmt.Sprintf("the extra bytes %q have no usable scale and offset, and are read as stored", d.name()))
	}
	c.extras = append(c.extras, extra{descriptor: d, first: len(c.fields), end: len(c.fields) + len(fields)})
	c.fields = append(c.fields, fields...)
}

func (c *schema) declarations() []pointfile.Declaration {
	list := make([]pointfile.Declaration, len(c.fields))
	for i, f := range c.fields {
		list[i] = f.declaration()
	}
	return list
}
