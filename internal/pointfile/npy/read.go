package npy

import (
	"fmt"
	"io"
	"slices"

	"github.com/golattice/go-lattice/internal/pointfile"
)

type decoder struct {
	header pointfile.Header
	file   *io.SectionReader
	array  array
	record record
	// byColumn says that the file holds one column after the other.
	byColumn bool

	layout      pointfile.Layout
	next        int64
	buf, column []byte
}

// Open reads a structured array, or one whose last dimension is the columns.
func Open(src *pointfile.Source, o pointfile.Options) (_ pointfile.Decoder, err error) {
	d := &decoder{header: pointfile.Header{Format: "npy"}}
	if d.file, err = src.Random(); err != nil {
		return nil, err
	}
	if d.array, err = readHeader(d.file); err != nil {
		return nil, err
	}
	entries, structured := d.array.descr.([]any)
	if structured {
		err = d.openStructured(entries)
	} else {
		err = d.openPlain(o)
	}
	if err == nil {
		err = d.checkSize()
	}
	if err == nil && !structured && o.Names == nil {
		err = d.nameColumns()
	}
	if err != nil {
		return nil, err
	}
	if d.layout, err = pointfile.NamedLayout(d.record.size, d.record.fields, o, headerStart); err != nil {
		return nil, err
	}
	d.header.Reserve = int(d.header.Count)
	d.header.Attributes, err = d.record.declare(d.layout)
	return d, err
}

func (d *decoder) openStructured(entries []any) error {
	d.record.special = map[int]scalar{}
	for _, entry := range entries {
		if err := d.record.add(entry); err != nil {
			return err
		}
	}
	d.header.Detail, d.header.Notes = "structured", d.record.notes
	d.setShape(d.array.shape)
	return nil
}

// setShape takes the dimensions along which the points lie. Two make an organised cloud.
func (d *decoder) setShape(shape []int64) {
	d.header.Count = product(shape)
	if len(shape) == 2 {
		d.header.View = pointfile.View{Width: shape[1], Height: shape[0]}
	}
}

func (d *decoder) openPlain(o pointfile.Options) error {
	descr, _ := d.array.descr.(string)
	s, err := parseScalar(descr)
	f := pointfile.Field{Declaration: pointfile.Declaration{Type: s.number()}, BigEndian: s.bigEndian}
	shape, last := d.array.shape, len(d.array.shape)-1
	switch {
	case err != nil:
		return err
	case f.Type == 0 || s.unit != "":
		return unsupported("dtype %.40q: save the points as float32 or float64", descr)
	case last < 1 || shape[last] < 3:
		return unsupported("shape %s: points are (N,3) or wider, or a structured array", d.array.shapeText())
	case last == 1 && shape[0] >= 3 && shape[0] <= 9 && shape[1] > 4*shape[0] && o.Names == nil:
		return pointfile.AtByte(headerStart, pointfile.ErrAmbiguous,
			"shape %v seems to have a row for each axis: save its transpose, or name its columns with cloud.WithNames", shape)
	case shape[last] > pointfile.MaxAttributes:
		return unsupported("%d columns; there can be %d", shape[last], pointfile.MaxAttributes)
	case last > 1 && d.array.fortran:
		return unsupported("shape %s in Fortran order: reshape it to (N,%d)", d.array.shapeText(), shape[last])
	}
	for i := range int(shape[last]) {
		f.Offset = i * s.size
		d.record.fields = append(d.record.fields, f)
	}
	d.record.size, d.byColumn = len(d.record.fields)*s.size, d.array.fortran
	d.header.Detail = fmt.Sprintf("%v %s", f.Type, d.array.shapeText())
	d.setShape(shape[:last])
	return nil
}

func (d *decoder) checkSize() error {
	left, size := d.file.Size()-d.array.start, int64(max(d.record.size, 1))
	if d.header.Count > left/size {
		return pointfile.AtByte(d.file.Size(), pointfile.ErrCorrupt,
			"the header declares %d points of %d bytes, but only %d bytes follow; the file is truncated", d.header.Count, size, left)
	}
	if left -= d.header.Count * size; left > 0 {
		d.header.Notes = append(d.header.Notes, fmt.Sprintf("%d bytes follow the first array, and are not read", left))
	}
	return nil
}

func (d *decoder) nameColumns() error {
	fields, size := d.record.fields, d.record.size
	n := int(min(d.header.Count, 256))
	records, err := d.records(0, n)
	if err != nil {
		return err
	}
	names, note := pointfile.UnnamedColumns(len(fields), func(row, column int) float64 {
		var p [1][3]float64
		fields[column].Coordinates(p[:], 0, records[row*size:], size)
		return p[0][0]
	}, n)
	for i, name := range names {
		fields[i].Name = name
	}
	if note != "" {
		d.header.Notes = append(d.header.Notes, note)
	}
	return nil
}

// records returns n of them, row by row.
func (d *decoder) records(first int64, n int) ([]byte, error) {
	size := d.record.size
	if cap(d.buf) < n*size {
		d.buf, d.column = make([]byte, n*size), make([]byte, n*8)
	}
	records := d.buf[:n*size]
	if n == 0 {
		return records, nil
	}
	if d.array.fortran && !d.byColumn && len(d.array.shape) > 1 {
		return records, d.readTransposed(records, first)
	}
	if !d.byColumn {
		return records, d.readAt(records, first*int64(size))
	}
	for i, f := range d.record.fields {
		width := f.Type.Size()
		if err := d.readAt(d.column[:n*width], (int64(i)*d.header.Count+first)*int64(width)); err != nil {
			return nil, err
		}
		for row := range n {
			copy(records[row*size+f.Offset:][:width], d.column[row*width:])
		}
	}
	return records, nil
}

// readTransposed reads the records of a structured array in Fortran order, whose first index
// changes fastest. The points are numbered as NumPy's ravel does, with the last index fastest.
func (d *decoder) readTransposed(records []byte, point int64) error {
	for record := range slices.Chunk(records, d.record.size) {
		place, rest := int64(0), point
		for _, n := range slices.Backward(d.array.shape) {
			place = place*n + rest%n
			rest /= n
		}
		if err := d.readAt(record, place*int64(len(record))); err != nil {
			return err
		}
		point++
	}
	return nil
}

func (d *decoder) readAt(p []byte, offset int64) error {
	if n, err := d.file.ReadAt(p, d.array.start+offset); n < len(p) {
		return pointfile.AtByte(d.array.start+offset+int64(n), pointfile.ErrCorrupt, "the points cannot be read: %v", err)
	}
	return nil
}

func (d *decoder) Header() *pointfile.Header { return &d.header }

func (d *decoder) Decode(b *pointfile.Batch, limit int) error {
	n := int(min(d.header.Count-d.next, int64(min(limit, d.layout.Block()))))
	if n == 0 {
		return io.EOF
	}
	records, err := d.records(d.next, n)
	if d.next += int64(n); err == nil {
		first := b.Extend(n)
		d.layout.Decode(b, first, records)
		d.record.finish(d.layout, b, first, records)
	}
	return err
}
