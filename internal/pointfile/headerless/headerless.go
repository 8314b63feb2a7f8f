// Package headerless reads rows of little-endian floats, as KITTI and nuScenes store scans.
//
// Any bytes are valid floats, so the values at the start of a file must show its layout:
// width.go tells float32 from float64, and columns.go finds the length of a row.
package headerless

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/pointfile"
)

const (
	maxColumns   = 1024
	kittiColumns = 4
)

type decoder struct {
	header pointfile.Header
	src    *pointfile.Source
	layout pointfile.Layout
	buf    []byte
}

// Open takes a point to have o.Columns values, or as many as o.Names. With neither, it has
// the usual number unless the values show another.
func Open(src *pointfile.Source, o pointfile.Options) (pointfile.Decoder, error) {
	head, err := src.Peek(pointfile.MaxLine)
	if err != nil {
		return nil, err
	}
	s := takeSample(head)
	d := &decoder{src: src, header: pointfile.Header{Format: "bin", Count: -1}}
	columns := cmp.Or(o.Columns, len(o.Names))
	if columns == 0 {
		usual := cmp.Or(o.UsualColumns, kittiColumns)
		if columns, err = s.columns(usual); err != nil {
			return nil, err
		}
		if columns != usual {
			const found = "the values repeat in rows of %d, and are read so; cloud.WithColumns gives another number"
			d.header.Notes = append(d.header.Notes, fmt.Sprintf(found, columns))
		}
	}
	if columns < 3 || columns > maxColumns {
		return nil, pointfile.AtByte(0, pointfile.ErrUnsupported,
			"%d columns; a headerless file has from 3 to %d", columns, maxColumns)
	}
	fields := make([]pointfile.Field, columns)
	for i, name := range s.names(columns) {
		fields[i].Declaration = pointfile.Declaration{Name: name, Type: s.typ}
		fields[i].Offset = i * s.typ.Size()
	}
	if d.layout, err = pointfile.NamedLayout(columns*s.typ.Size(), fields, o, 0); err != nil {
		return nil, err
	}
	d.header.Detail = fmt.Sprintf("%d %v columns", columns, s.typ)
	d.header.Attributes = d.layout.Declarations()
	if src.Size() >= 0 {
		d.header.Count = src.Size() / int64(d.layout.Size)
		d.header.Reserve = int(d.header.Count)
		err = d.checkEnd(src.Size())
	}
	return d, err
}

// names are those of any table with no header, if it has colours or normals. Otherwise they are
// a scan's, where the values fit.
func (s sample) names(columns int) []string {
	values := s.values[min((columns-s.first%columns)%columns, len(s.values)):]
	rows := len(values) / columns
	value := func(row, column int) float64 { return values[row*columns+column] }
	const enough = 8 // rows, to tell colours from an intensity and a ring
	judged := rows
	if rows < enough {
		judged = 0
	}
	names, _ := pointfile.UnnamedColumns(columns, value, judged)
	if columns == 3 || slices.Contains(names, "red") || slices.Contains(names, "normal_x") {
		return names
	}
	// A float32 is too coarse for a clock.
	if s.typ == pointfile.Float32 || !pointfile.LooksLikeTime(func(row int) float64 { return value(row, 3) }, rows) {
		names[3] = "intensity"
	}
	if columns == 4 {
		return names
	}
	for row := range rows {
		if ring := value(row, 4); ring != math.Floor(ring) && !math.IsNaN(ring) || ring < 0 || ring > math.MaxUint16 {
			return names
		}
	}
	names[4] = "ring"
	return names
}

func (d *decoder) checkEnd(size int64) error {
	row := int64(d.layout.Size)
	if size%row == 0 {
		return nil
	}
	return pointfile.AtByte(size-size%row, pointfile.ErrCorrupt,
		"%d bytes are left over after %d points of %s; the file is truncated, or needs another cloud.WithColumns",
		size%row, size/row, d.header.Detail)
}

func (d *decoder) Header() *pointfile.Header { return &d.header }

func (d *decoder) Decode(b *pointfile.Batch, limit int) error {
	if d.buf == nil {
		d.buf = make([]byte, d.layout.Block()*d.layout.Size)
	}
	n, err := io.ReadFull(d.src, d.buf[:min(limit, d.layout.Block())*d.layout.Size])
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = d.checkEnd(d.src.Offset())
	}
	if err == nil {
		d.layout.Decode(b, b.Extend(n/d.layout.Size), d.buf[:n])
	}
	return err
}
