package las

import (
	"io"
	"slices"

	"github.com/golattice/go-lattice/internal/pointfile"
	"github.com/golattice/go-lattice/internal/pointfile/laz"
)

// WriteLAZ is [Write] with the points compressed. The header depends on their compressed size, so
// w gets nothing until all are compressed.
func WriteLAZ(w io.Writer, cloud pointfile.Batches) (warnings []string, err error) {
	var last *plan
	layOutAndKeep := func(b *pointfile.Batch, whole *pointfile.Whole) (e pointfile.Encoding, err error) {
		if last, err = newPlan(b, whole); err != nil {
			return e, err
		}
		return last.encoding()
	}
	plain, err := pointfile.Settle(cloud, layOutAndKeep)
	if err != nil {
		return nil, err
	}
	settled := last // writing the records plans each batch again
	points, err := laz.Compress(int(settled.Format), int(settled.RecordSize), settled.batch.Threads, plain.Records)
	if err != nil {
		return nil, err
	}
	defer points.Close()
	compressed, err := settled.around(points)
	if err != nil {
		return nil, err
	}
	return compressed.Warnings, compressed.Write(w)
}

// around returns the planned file with compressed points in place of its own.
func (p *plan) around(points *laz.Compressed) (pointfile.Encoding, error) {
	isIndex := func(r record) bool { return r.kind() == laxKind } // in LAZ it is never kept
	p.evlrs = slices.DeleteFunc(slices.Clone(p.evlrs), isIndex)
	p.vlrs = slices.DeleteFunc(slices.Clone(p.vlrs), isIndex)
	p.vlrs = append(p.vlrs, newVLR(laszipKind.user, laszipKind.id, "go-lattice").with(points.VLR))
	p.Format |= lazBit
	if err := p.locate(uint64(points.Size())); err != nil {
		return pointfile.Encoding{}, err
	}
	e, err := p.encoding()
	e.Records = func(w io.Writer) error { return points.Write(w, int64(p.PointOffset)) }
	return e, err
}
