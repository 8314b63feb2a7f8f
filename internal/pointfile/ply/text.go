package ply

import (
	"github.com/golattice/go-lattice/internal/pointfile"
	"github.com/golattice/go-lattice/internal/pointfile/ascii"
)

// textBody has a row for each vertex, face and so on.
type textBody struct {
	lines    *ascii.Lines
	decimal  rune
	header   *pointfile.Header
	vertices *ascii.Rows
}

func (t *textBody) rows(e *element) *ascii.Rows {
	items := make([]ascii.Item, len(e.properties))
	for i, p := range e.properties {
		if items[i].Field = p.Field; p.isList() {
			items[i].Kind = ascii.List
		} else if ascii.IsColour(p.Declaration) {
			items[i].Kind = ascii.Colour
		}
	}
	return &ascii.Rows{Lines: t.lines, Items: items, Count: e.count, What: e.plural(), Decimal: t.decimal, Header: t.header}
}

func (t *textBody) skip(e *element, strict bool) error {
	if strict {
		return t.rows(e).Skip()
	}
	return t.rows(e).SkipLines()
}

func (t *textBody) begin(vertices *element) (int, error) {
	t.vertices = t.rows(vertices)
	return t.vertices.Reserve()
}

func (t *textBody) read(b *pointfile.Batch, layout pointfile.Layout, n int) ([]string, error) {
	err := t.vertices.Read(b, layout, n)
	return t.vertices.Lists, err
}

func (t *textBody) end() error { return t.lines.End(t.header) }
