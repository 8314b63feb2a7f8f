package cpu

import (
	"cmp"

	"github.com/golattice/go-lattice/internal/activation"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/parallel"
	"github.com/golattice/go-lattice/internal/simd"
)

// SlopeSums implements backend.Fuser.
func (b *Backend) SlopeSums(dy, y, x backend.Matrix, f activation.Func) (sums, products []float64, _ error) {
	if !vectorized(dy) {
		if err := b.plain.Slope(dy, dy, y, f); err != nil {
			return nil, nil, err
		}
		return b.plain.ColumnSums(dy, x)
	}
	f = f.InFloat32()
	gradients, results := backend.Host[float32](dy), backend.Host[float32](y)
	sums, products = b.columnSums(dy, x, func(first, rows int) {
		lo, hi := first*dy.Cols, (first+rows)*dy.Cols
		b.slope(gradients[lo:hi], gradients[lo:hi], results[lo:hi], f)
	})
	return sums, products, nil
}

// Blend implements backend.Fuser.
func (b *Backend) Blend(dst, left, right, scaleLeft, scaleRight, shift backend.Matrix) error {
	if !vectorized(dst) {
		return cmp.Or(
			b.plain.Pointwise(dst, left, backend.Epilogue{Scale: scaleLeft, Shift: shift}),
			b.plain.Pointwise(dst, right, backend.Epilogue{Scale: scaleRight, Residual: dst}),
		)
	}
	if dst.Bytes() == 0 {
		return nil
	}
	// A strip is some rows taken as one. It is so short that the processor fetches both operands at once.
	const stripFloats = 256
	strip := parallel.Chunks(stripFloats, dst.Cols) * dst.Cols
	repeated := get[float32](b, 4*strip)
	defer put(b, repeated)
	ofLeft, ofRight, shifts, zeros := repeated[:strip], repeated[strip:][:strip], repeated[2*strip:][:strip], repeated[3*strip:]
	for at := 0; at < strip; at += dst.Cols {
		copy(ofLeft[at:], backend.Host[float32](scaleLeft))
		copy(ofRight[at:], backend.Host[float32](scaleRight))
		copy(shifts[at:], backend.Host[float32](shift))
	}
	fill(zeros, noShift[0])
	to, l, r := backend.Host[float32](dst), backend.Host[float32](left), backend.Host[float32](right)
	parallel.Ranges(b.threads, len(to), parallel.Chunks(4*chunk, strip)*strip, func(lo, hi int) {
		for at := lo; at < hi; at += strip {
			n, out := min(strip, hi-at), simd.Rows{Data: to[at:]}
			b.Kernels.Finish(out, simd.Rows{Data: l[at:]}, simd.Rows{}, ofLeft[:n], shifts, noFloor, 1)
			b.Kernels.Finish(out, simd.Rows{Data: r[at:]}, out, ofRight[:n], zeros, noFloor, 1)
		}
	})
	return nil
}
