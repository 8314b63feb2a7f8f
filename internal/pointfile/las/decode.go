package las

import (
	"cmp"
	"fmt"
	"io"

	"github.com/golattice/go-lattice/internal/parallel"
	"github.com/golattice/go-lattice/internal/pointfile"
	"github.com/golattice/go-lattice/internal/pointfile/laz"
)

// expansion bounds the memory reserved for each byte of compressed points. Surveys need about 15.
const expansion = 64

// mostExpansion bounds the memory that the points may ever take, for each byte of the file.
const mostExpansion = 1 << 17

type decoder struct {
	header  pointfile.Header
	layout  pointfile.Layout // only for its Size and Block
	grids   [3]grid
	fields  []field
	exact   []exactCoordinate
	threads int

	// Plain records are read from file, with a buffer for each worker.
	file     io.ReaderAt
	at, left int64
	buffers  [][]byte

	// Compressed ones come from unzip.
	unzip   *laz.Reader
	pending []byte
}

func (p *parser) decoder(threads int) (pointfile.Decoder, error) {
	c := p.schema()
	if len(c.fields) > pointfile.MaxAttributes {
		return nil, pointfile.AtByte(recordSizeAt, pointfile.ErrUnsupported, "the points have %d attributes; save the file with at most %d", len(c.fields), pointfile.MaxAttributes)
	}
	d := &decoder{
		header: pointfile.Header{
			Format: "las", Detail: fmt.Sprintf("LAS 1.%d, point format %d", p.Minor, p.Format),
			Count: p.count, Reserve: int(p.count), Attributes: c.declarations(), Notes: append(p.notes, c.notes...), Survey: p.survey,
			View: p.view(),
		},
		layout: pointfile.Layout{Size: int(p.RecordSize)}, grids: [3]grid{p.grid(0), p.grid(1), p.grid(2)},
		fields: c.fields, exact: c.coordinates, threads: threads,
		file: p.file, at: int64(p.PointOffset), left: p.count, buffers: make([][]byte, threads),
	}
	if p.copc {
		d.header.Detail += ", COPC"
	}
	if p.compressed {
		d.header.Format = "laz"
	}
	// A LAZ file with no points still has the start of a chunk table, and a pointer to it.
	const emptyTable = 16
	if !p.compressed || p.count == 0 && p.pointsEnd-d.at < emptyTable+int64(p.RecordSize) {
		return d, nil
	}
	if p.laszip == nil {
		return nil, pointfile.AtByte(formatAt, pointfile.ErrCorrupt, "the points are marked as compressed, but no LASzip record says how; export the file again")
	}
	memory := int64(d.header.PointBytes())
	if p.count > p.file.Size()*mostExpansion/memory {
		return nil, pointfile.AtByte(d.at, pointfile.ErrUnsupported, "the header declares %d points of %d bytes, more than %d times the file's size; the file is damaged, or has no real survey",
			p.count, memory, mostExpansion)
	}
	d.header.Reserve = int(min(p.count, (p.pointsEnd-d.at)*expansion/memory))
	var err error
	d.unzip, err = laz.NewReader(p.file, laz.Config{
		VLR: p.laszip, VLROffset: p.laszipAt, PointOffset: d.at, After: p.file.Size() - p.pointsEnd,
		PointFormat: int(p.Format), RecordSize: d.layout.Size, Count: p.count, Threads: threads,
	})
	if err != nil {
		return nil, err
	}
	return d, nil
}

func (d *decoder) Header() *pointfile.Header { return &d.header }

func (d *decoder) Decode(b *pointfile.Batch, limit int) error {
	switch {
	case d.unzip != nil:
		return d.decodeCompressed(b, limit)
	case d.left == 0:
		return io.EOF
	}
	// Open has checked that the file holds them all.
	n, size, block := int(min(d.left, int64(limit))), d.layout.Size, d.layout.Block()
	first, errs := b.Extend(n), make([]error, d.threads)
	parallel.For(d.threads, parallel.Chunks(n, block), func(worker, job int) {
		length := min(block, n-job*block) * size
		if len(d.buffers[worker]) < length {
			d.buffers[worker] = make([]byte, length)
		}
		records := d.buffers[worker][:length]
		if err := readAt(d.file, records, d.at+int64(job*block)*int64(size), "the points"); err != nil {
			errs[worker] = err
			return
		}
		d.unpack(b, first+job*block, records)
	})
	if err := cmp.Or(errs...); err != nil {
		b.Resize(first)
		return err
	}
	d.at, d.left = d.at+int64(n)*int64(size), d.left-int64(n)
	return nil
}

func (d *decoder) decodeCompressed(b *pointfile.Batch, limit int) error {
	for len(d.pending) == 0 {
		records, err := d.unzip.Next()
		if err != nil {
			return err
		}
		d.pending = records
	}
	size := d.layout.Size
	n := min(len(d.pending)/size, limit)
	first := b.Extend(n)
	parallel.Ranges(d.threads, n, d.layout.Block(), func(lo, hi int) { d.unpack(b, first+lo, d.pending[lo*size:hi*size]) })
	d.pending = d.pending[n*size:]
	return nil
}

// unpack fills in b from point first on.
func (d *decoder) unpack(b *pointfile.Batch, first int, records []byte) {
	size := d.layout.Size
	points := b.Points[first:][:len(records)/size]
	x, y, z := d.grids[0], d.grids[1], d.grids[2]
	for i := range points {
		r, p := (*[12]byte)(records[i*size:]), &points[i]
		p[0] = x.value(float64(int32(le.Uint32(r[0:]))))
		p[1] = y.value(float64(int32(le.Uint32(r[4:]))))
		p[2] = z.value(float64(int32(le.Uint32(r[8:]))))
	}
	for _, e := range d.exact {
		e.refine(points, d.grids[e.axis], records, size)
	}
	for i, f := range d.fields {
		f.gather(b.Attributes[i].Values, first, len(points), records, size)
	}
}
