package las

import (
	"io"
	"slices"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// writePoints writes the records of the batch, a block at a time.
func (p *plan) writePoints(w io.Writer) error {
	block := pointfile.Layout{Size: p.size}.Block()
	most := min(block, len(p.batch.Points))
	// Every block fills the same bytes, so those of absent fields stay zero.
	buf, shared, first := make([]byte, most*p.size), make([]uint8, most), 0
	for points := range slices.Chunk(p.batch.Points, block) {
		records := buf[:len(points)*p.size]
		p.packCoordinates(records, points)
		p.packAttributes(records, first, shared[:len(points)])
		if _, err := w.Write(records); err != nil {
			return err
		}
		first += len(points)
	}
	return nil
}

func (p *plan) packCoordinates(records []byte, points [][3]float64) {
	x, y, z, size := p.grid(0), p.grid(1), p.grid(2), p.size
	for i := range points {
		r, point := (*[12]byte)(records[i*size:i*size+12]), &points[i]
		le.PutUint32(r[0:], uint32(int32(x.nearest(point[0]))))
		le.PutUint32(r[4:], uint32(int32(y.nearest(point[1]))))
		le.PutUint32(r[8:], uint32(int32(z.nearest(point[2]))))
	}
}

// packAttributes fills in records from point first on. The fields that share a byte meet in shared,
// which has a zero for each record, before and after.
func (p *plan) packAttributes(records []byte, first int, shared []uint8) {
	n := len(shared)
	for i, f := range p.placed {
		if f.bits == 0 {
			f.Scatter(records, p.size, f.stored, first, n)
			continue
		}
		f.mergeBits(shared, f.stored.Bytes()[first:][:n])
		if i+1 == len(p.placed) || p.placed[i+1].Offset != f.Offset {
			f.Scatter(records, p.size, pointfile.ColumnOf(shared), 0, n)
			clear(shared)
		}
	}
}
