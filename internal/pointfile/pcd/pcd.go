// Package pcd reads the Point Cloud Library's PCD files, whether ascii, binary or
// binary_compressed, and writes binary ones.
package pcd

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/golattice/go-lattice/internal/pointfile"
	"github.com/golattice/go-lattice/internal/pointfile/ascii"
)

// Recognizes reports whether a file that starts with head is PCD. The format has no magic
// number, and a text file may have a column called "width" or "count", so one key is not enough.
func Recognizes(head []byte) bool {
	seen, banner := map[string]bool{}, false
	for _, words := range ascii.Head(head) {
		if startsRow(words[0]) {
			return false
		}
		banner = banner || strings.HasPrefix(strings.ToUpper(strings.Join(words, "")), "#.PCD")
		if key := keyOf(words[0]); key != "" {
			if seen[key] = true; banner || seen["FIELDS"] && len(seen) > 1 {
				return true
			}
		}
	}
	return banner
}

type decoder struct {
	header pointfile.Header
	layout pointfile.Layout
	left   int64
	// read appends the next n points to b, and end checks what follows the last.
	read func(b *pointfile.Batch, n int) error
	end  func() error
}

// Open reads the header, and all of a compressed body. Of the options it uses
// only Decimal and MaxMemory.
func Open(src *pointfile.Source, o pointfile.Options) (pointfile.Decoder, error) {
	lines := ascii.NewLines(src)
	h, err := readHeader(lines)
	if err != nil {
		return nil, err
	}
	data := h.entries["DATA"]
	encoding := strings.ToLower(strings.Join(data.words, " "))
	if encoding == "binary_compressed" {
		h.remarks = nil // they describe records, which such a body does not have
	}
	if encoding == "ascii" {
		if h.rows, err = lines.Ahead(); err != nil {
			return nil, err
		}
	}
	fields, layout, err := h.fields()
	if err != nil {
		return nil, err
	}
	count, height, err := h.shape()
	if err != nil {
		return nil, err
	}
	view := pointfile.View{Width: count / height, Height: height, Pose: h.pose(), Units: h.view.Units}
	d := &decoder{layout: layout, left: count, header: pointfile.Header{
		Format: "pcd", Detail: encoding, Count: count, Attributes: layout.Declarations(), Notes: h.notes, View: view,
	}}
	if height > 1 && count > 0 {
		d.header.Detail += fmt.Sprintf(", organised %d x %d", count/height, height)
	}
	if view.Pose != "" {
		d.header.Detail += fmt.Sprintf(", viewpoint %.200s", view.Pose)
	}
	switch encoding {
	case "ascii":
		err = d.openText(lines, fields, o.Decimal)
	case "binary":
		if err = lines.EndHeader(); err == nil {
			err = d.openBinary(src)
		}
	case "binary_compressed":
		if err = lines.EndHeader(); err == nil {
			err = d.openCompressed(src, fields, o.MaxMemory)
		}
	default:
		if _, err := lines.Words(); errors.Is(err, io.EOF) && count > 0 {
			return nil, data.corrupt("the file ends at its DATA line; it is truncated")
		}
		err = data.unsupported("DATA %s is unknown; save the file as ascii, binary or binary_compressed", ascii.Quote(data.words...))
	}
	if err != nil {
		return nil, err
	}
	return d, nil
}

func (d *decoder) Header() *pointfile.Header { return &d.header }

func (d *decoder) Decode(b *pointfile.Batch, limit int) error {
	if n := min(int64(limit), d.left); d.left > 0 {
		d.left -= n
		return d.read(b, int(n))
	}
	if err := d.end(); err != nil {
		return err
	}
	return io.EOF
}

func (d *decoder) openText(lines *ascii.Lines, fields []field, decimal rune) (err error) {
	rows := &ascii.Rows{Lines: lines, Count: d.left, What: "points", Decimal: decimal, Header: &d.header}
	for _, f := range fields {
		switch {
		case f.isPadding():
			rows.Items = append(rows.Items, ascii.Item{Kind: ascii.Padding, Count: f.count})
		case f.isColour():
			rows.Items = append(rows.Items, ascii.Item{Kind: ascii.Colour, Field: f.Field})
		default:
			for _, value := range f.values() {
				rows.Items = append(rows.Items, ascii.Item{Field: value})
			}
		}
	}
	d.read = func(b *pointfile.Batch, n int) error { return rows.Read(b, d.layout, n) }
	d.end = func() error { return lines.End(&d.header) }
	d.header.Reserve, err = rows.Reserve()
	return err
}
