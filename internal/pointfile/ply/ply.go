// Package ply reads the vertices of PLY files, in ASCII and both byte orders, and writes
// binary little-endian ones.
package ply

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/golattice/go-lattice/internal/pointfile"
	"github.com/golattice/go-lattice/internal/pointfile/ascii"
)

// Recognizes reports whether a file that starts with head is PLY.
func Recognizes(head []byte) bool {
	lines := ascii.Head(head)
	return len(lines) > 0 && len(lines[0]) == 1 && strings.EqualFold(lines[0][0], "ply")
}

// body is what follows the header, as text or in binary.
type body interface {
	// skip passes over an element. It is strict if the place of the vertices depends on it.
	skip(e *element, strict bool) error
	// begin checks that the file can hold the vertices, and returns Header.Reserve.
	begin(vertices *element) (int, error)
	// read appends the next n vertices to b, and returns their lists, one vertex after another.
	read(b *pointfile.Batch, layout pointfile.Layout, n int) (lists []string, err error)
	// end checks what follows the last element.
	end() error
}

type decoder struct {
	header pointfile.Header
	layout pointfile.Layout
	body   body
	left   int64
	after  []*element
	listed bool // the vertices have lists
	ended  bool
}

// Open reads the header, and passes over the elements before the vertices. Of the options
// it uses Decimal, and Names if the vertices have lists, which few formats can hold.
func Open(src *pointfile.Source, o pointfile.Options) (pointfile.Decoder, error) {
	lines := ascii.NewLines(src)
	h, err := readHeader(lines)
	if err != nil {
		return nil, err
	}
	at, err := h.findVertices(lines.Number())
	if err != nil {
		return nil, err
	}
	vertices := h.elements[at]
	if h.format == text && !slices.ContainsFunc(h.elements[:at], func(e *element) bool { return e.count > 0 }) {
		if err := vertices.widen(lines); err != nil {
			return nil, err
		}
	}
	layout, err := h.layout(vertices, o)
	if err != nil {
		return nil, err
	}
	if !h.view.Organises(int(vertices.count)) { // a range scan's grid has more cells than vertices
		h.view.Width, h.view.Height = 0, 0
	}
	d := &decoder{layout: layout, left: vertices.count, after: h.elements[at+1:], header: pointfile.Header{
		Format: "ply", Detail: details[h.format], Count: vertices.count, Attributes: layout.Declarations(),
		Notes: slices.Concat(h.notes, ascii.AxisNotes(layout), h.unread(vertices)), View: h.view,
	}}
	d.listed = vertices.lengths > 0
	if h.format == text {
		d.body = &textBody{lines: lines, decimal: o.Decimal, header: &d.header}
	} else {
		if err := lines.EndHeader(); err != nil {
			return nil, err
		}
		d.body = &binaryBody{src: src, bigEndian: h.format == bigEndian, header: &d.header}
	}
	if err := d.skip(h.elements[:at], true); err != nil {
		return nil, err
	}
	if d.header.Reserve, err = d.body.begin(vertices); err != nil {
		return nil, err
	}
	return d, nil
}

func (d *decoder) Header() *pointfile.Header { return &d.header }

func (d *decoder) Decode(b *pointfile.Batch, limit int) error {
	if d.left > 0 {
		return d.read(b, int(min(int64(limit), d.left)))
	}
	if !d.ended {
		d.ended = true
		if err := d.skip(d.after, false); err != nil {
			return err
		}
		if err := d.body.end(); err != nil {
			return err
		}
	}
	return io.EOF
}

// listedPoints is how many points with lists are read at a time, since nothing bounds their size.
const listedPoints = 64

func (d *decoder) read(b *pointfile.Batch, n int) error {
	if d.listed {
		n = min(n, listedPoints)
	}
	d.left -= int64(n)
	first := len(b.Points)
	lists, err := d.body.read(b, d.layout, n)
	if err != nil {
		return err
	}
	for slot, f := range d.layout.Attributes {
		for i := 0; f.Type.IsList() && i < n; i++ {
			pointfile.Strings(b.Attributes[slot].Values)[first+i] = lists[i*len(lists)/n+f.Offset]
		}
	}
	return nil
}

func (d *decoder) skip(elements []*element, strict bool) error {
	for _, e := range elements {
		if err := d.body.skip(e, strict); err != nil {
			return err
		}
	}
	return nil
}

// findVertices returns the element called vertex, or else the first with coordinates.
func (h *header) findVertices(lastLine int) (int, error) {
	at := slices.IndexFunc(h.elements, (*element).isVertex)
	if at < 0 {
		at = slices.IndexFunc(h.elements, func(e *element) bool {
			_, missing := pointfile.NewLayout(e.size, e.fields(false))
			return missing == ""
		})
		if at < 0 {
			return 0, pointfile.AtLine(lastLine, pointfile.ErrUnsupported, "the file has no vertex element; save it with its points")
		}
		h.notes = append(h.notes, fmt.Sprintf("there is no vertex element, so %s is read as the points", ascii.Quote(h.elements[at].name)))
	}
	for _, e := range h.elements[at+1:] {
		if e.isVertex() && e.count > 0 {
			return 0, pointfile.AtLine(e.line, pointfile.ErrUnsupported, "the file has a second vertex element; save each cloud in its own file")
		}
	}
	return at, nil
}

// unread returns a note for each element that is passed over.
func (h *header) unread(vertices *element) (notes []string) {
	for _, e := range h.elements {
		if e != vertices && e.count > 0 {
			notes = append(notes, fmt.Sprintf("the %s element (%d) is not read", ascii.Quote(e.name), e.count))
		}
	}
	return notes
}

func (e *element) isVertex() bool { return strings.EqualFold(e.name, "vertex") }

// plural names the element's rows in an error.
func (e *element) plural() string {
	if e.isVertex() {
		return "vertices"
	}
	return ascii.Quote(e.name) + " elements"
}

// layout describes a record of the vertices' scalars, and their lists.
func (h *header) layout(vertices *element, o pointfile.Options) (pointfile.Layout, error) {
	fields := ascii.Restore(vertices.fields(h.format == bigEndian), h.remarks)
	if vertices.lengths > 0 && o.Names != nil {
		return pointfile.NamedLayout(vertices.size, fields, o, 0)
	}
	layout, missing := pointfile.NewLayout(vertices.size, fields)
	if missing != "" && (vertices.count > 0 || len(vertices.properties) > 0) {
		return layout, pointfile.AtLine(vertices.line, pointfile.ErrUnsupported,
			"the vertices have no property %s; save the file with x, y and z", missing)
	}
	return layout, nil
}

// fields returns the properties. The Offset of a list is its place among the lists.
func (e *element) fields(bigEndian bool) (fields []pointfile.Field) {
	lists := 0
	for _, p := range e.properties {
		f := p.Field
		f.BigEndian = bigEndian
		if p.isList() {
			f.Type = f.Type.List()
			f.Offset = lists
			lists++
		}
		fields = append(fields, ascii.Unpack(f, ascii.IsColour(f.Declaration))...)
	}
	return fields
}

// widen makes a double of each float attribute that the next lines print with more digits than it holds.
func (e *element) widen(lines *ascii.Lines) error {
	if e.lengths > 0 { // a property's place varies from row to row
		return nil
	}
	rows, err := lines.Ahead()
	rows = rows[:min(int64(len(rows)), e.count)]
	layout, _ := pointfile.NewLayout(e.size, e.fields(false))
	e.size = 0
	for i := range e.properties {
		p := &e.properties[i]
		plain := !ascii.IsColour(p.Declaration) && !slices.Contains(layout.XYZ[:], p.Field)
		if plain && p.Type == pointfile.Float32 && ascii.Overflows(rows, i) {
			p.Type = pointfile.Float64
		}
		p.Offset = e.size
		e.size += p.Type.Size()
	}
	return err
}
