package cpu

import (
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/activation"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/parallel"
	"github.com/golattice/go-lattice/internal/simd"
)

// band is some whole rows of a result, contiguous and in float32.
type band struct {
	first, rows int
	to, from    simd.Rows
}

// eachBand has do fill dst a band at a time, and applies e. src may be absent.
func (b *Backend) eachBand(dst, src backend.Matrix, e backend.Epilogue, do func(*scratch, band)) {
	const bandRows = 64
	blocks := b.blocksOf(dst.Cols)
	b.eachJob(parallel.Chunks(dst.Rows, bandRows), func(s *scratch, job int) {
		part := band{first: job * bandRows, rows: min(bandRows, dst.Rows-job*bandRows)}
		part.to = simd.Rows{Data: s.floats(&s.sums, part.rows*dst.Cols), Stride: dst.Cols}
		if src.Present() {
			part.from = s.load(&s.weights, src.Slice(part.first, part.rows))
		}
		do(s, part)
		for _, bl := range blocks {
			s.finish(dst, simd.Rows{Data: part.to.Data[bl.first:], Stride: dst.Cols}, e, tile{part.first, part.rows, bl})
		}
	})
}

// NormRows implements backend.Normalizer.
func (b *Backend) NormRows(dst, src backend.Matrix, n backend.RowNorm, eps float64, e backend.Epilogue) error {
	if !vectorized(src) {
		return b.plain.NormRows(dst, src, n, eps, e)
	}
	k, cols := b.Kernels, src.Cols
	b.eachBand(dst, src, e, func(_ *scratch, part band) {
		if n == backend.Softmax {
			softmax(k, part, cols)
			return
		}
		for i := range part.rows {
			sum, squares := k.Moments(part.from.Row(i, cols))
			if n == backend.RMSNorm {
				sum = 0
			}
			mean, scale := standardize(sum, squares, cols, eps)
			k.Rescale(part.to.Row(i, cols), part.from.Row(i, cols), mean, scale)
		}
	})
	return nil
}

func softmax(k *simd.Kernels, part band, cols int) {
	for i := range part.rows {
		k.Rescale(part.to.Row(i, cols), part.from.Row(i, cols), k.Largest(part.from.Row(i, cols)), 1)
	}
	k.Activate(part.to.Data, activation.Func{Kind: activation.Exp})
	for i := range part.rows {
		row := part.to.Row(i, cols)
		sum, _ := k.Moments(row)
		k.Rescale(row, row, 0, float32(1/sum))
	}
}

// NormGroups implements backend.Normalizer.
func (b *Backend) NormGroups(dst, src backend.Matrix, g backend.Groups, of backend.Matrix, channels int, eps float64, e backend.Epilogue) error {
	if !vectorized(src) {
		return b.plain.NormGroups(dst, src, g, of, channels, eps, e)
	}
	shifts, scales := make([]float32, len(g.Sizes)*src.Cols), make([]float32, len(g.Sizes)*src.Cols)
	for group, blocks := range b.reduceBlocks(src, g, backend.Sum, true) {
		for first := 0; first < src.Cols; first += channels {
			var sum, squares float64
			for _, p := range blocks {
				for c := first; c < first+channels; c++ {
					sum, squares = sum+p.values[c], squares+p.squares[c]
				}
			}
			mean, scale := standardize(sum, squares, int(g.Sizes[group])*channels, eps)
			fill(shifts[group*src.Cols+first:][:channels], -mean)
			fill(scales[group*src.Cols+first:][:channels], scale)
		}
	}
	groupOf, cols := backend.Host[int32](of), src.Cols
	ones, zeros := slices.Repeat(noScale[:1], cols), slices.Repeat(noShift[:1], cols)
	b.eachBand(dst, src, e, func(_ *scratch, part band) {
		// In two steps, since one would round away what is left after the subtraction.
		for i := range part.rows {
			at, to := int(groupOf[(part.first+i)*of.Stride])*cols, simd.Rows{Data: part.to.Row(i, cols)}
			b.Kernels.Finish(to, simd.Rows{Data: part.from.Row(i, cols)}, simd.Rows{}, ones, shifts[at:], noFloor, 1)
			b.Kernels.Finish(to, to, simd.Rows{}, scales[at:][:cols], zeros, noFloor, 1)
		}
	})
	return nil
}

// standardize takes float64 sums of float32 values, which leaves digits to spare
// for the subtraction.
func standardize(sum, squares float64, n int, eps float64) (mean, scale float32) {
	m := sum / float64(n)
	return float32(m), float32(1 / math.Sqrt(max(squares/float64(n)-m*m, 0)+eps))
}
