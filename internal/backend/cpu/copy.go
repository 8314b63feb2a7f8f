package cpu

import (
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/backend/ref"
	"github.com/golattice/go-lattice/internal/parallel"
)

// Gather implements backend.Convolver.
func (b *Backend) Gather(dst, src, rows backend.Matrix, fill float64) error {
	if !rows.Contiguous() {
		packed := b.Matrix(rows.DType, rows.Rows, rows.Cols)
		defer packed.Free()
		b.copyRows(packed, rows, nil, nil)
		rows = packed
	}
	filler := b.Matrix(dst.DType, 1, dst.Cols)
	defer filler.Free()
	ref.Fill(filler, fill)
	b.copyRows(dst, src, backend.Host[int32](rows), backend.Host[byte](filler))
	return nil
}

// copiedInJob is the most bytes that one job copies.
const copiedInJob = 1 << 18

// copyPlan cuts a copy into jobs: bands of short rows, or pieces of long ones.
type copyPlan struct{ bandRows, bands, pieces int }

func planCopy(rows, rowBytes int) copyPlan {
	bandRows := min(max(copiedInJob/rowBytes, 1), 4*tileRows)
	return copyPlan{
		bandRows: bandRows,
		bands:    parallel.Chunks(rows, bandRows),
		pieces:   parallel.Chunks(rowBytes, copiedInJob),
	}
}

// copyRows sets row i of dst to row order[i] of src, or to filler where that is
// negative.
func (b *Backend) copyRows(dst, src backend.Matrix, order []int32, filler []byte) {
	if dst.Bytes() == 0 {
		return
	}
	to := backend.Host[byte](dst)
	from := backend.Host[byte](src)
	size := dst.DType.Size()
	rowBytes := dst.Cols * size
	p := planCopy(dst.Rows, rowBytes)
	parallel.For(b.threads, p.bands*p.pieces, func(_, job int) {
		firstRow := job / p.pieces * p.bandRows
		lo := job % p.pieces * copiedInJob
		hi := min(lo+copiedInJob, rowBytes)
		for i := firstRow; i < min(firstRow+p.bandRows, dst.Rows); i++ {
			row := filler
			if at := int(rowAt(order, i)); at >= 0 {
				row = from[at*src.Stride*size:]
			}
			copy(to[i*dst.Stride*size:][lo:hi], row[lo:hi])
		}
	})
}

// Upload implements backend.Memory.
func (b *Backend) Upload(dst backend.Matrix, src []byte) error {
	b.copyBytes(backend.Host[byte](dst), src)
	return nil
}

// Download implements backend.Memory.
func (b *Backend) Download(dst []byte, src backend.Matrix) error {
	b.copyBytes(dst, backend.Host[byte](src))
	return nil
}

func (b *Backend) copyBytes(dst, src []byte) {
	parallel.Ranges(b.threads, min(len(dst), len(src)), copiedInJob, func(lo, hi int) { copy(dst[lo:hi], src[lo:hi]) })
}
