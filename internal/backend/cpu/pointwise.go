package cpu

import (
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/simd"
)

// Pointwise implements backend.Convolver.
func (b *Backend) Pointwise(dst, src backend.Matrix, e backend.Epilogue) error {
	switch {
	case dst.Bytes() == 0:
	case dst.DType == src.DType && e.IsIdentity() && dst.Contiguous() && src.Contiguous():
		b.copyBytes(backend.Host[byte](dst), backend.Host[byte](src))
	case dst.DType == src.DType && e.IsIdentity():
		b.copyRows(dst, src, nil, nil)
	case !vectorized(dst) || !vectorized(src):
		return b.plain.Pointwise(dst, src, e)
	default:
		b.eachTile(dst.Rows, b.blocksOf(dst.Cols), func(s *scratch, t tile) {
			s.finish(dst, s.load(&s.sums, t.of(src)), e, t)
		})
	}
	return nil
}

// Combine implements backend.Calculator.
func (b *Backend) Combine(dst, left, right backend.Matrix, f backend.Binary) error {
	if !vectorized(dst) {
		return b.plain.Combine(dst, left, right, f)
	}
	if f == backend.Add {
		return b.Pointwise(dst, left, backend.Epilogue{Residual: right})
	}
	b.eachTile(dst.Rows, b.blocksOf(dst.Cols), func(s *scratch, t tile) {
		l, r := s.load(&s.weights, t.of(left)), s.load(&s.operand, t.of(right))
		out := simd.Rows{Data: s.floats(&s.sums, t.rows*t.cols), Stride: t.cols}
		for i := range t.rows {
			combine(out.Row(i, t.cols), l.Row(i, t.cols), r.Row(i, t.cols), f)
		}
		s.finish(dst, out, backend.Epilogue{}, t)
	})
	return nil
}

func combine(dst, l, r []float32, f backend.Binary) {
	l, r = l[:len(dst)], r[:len(dst)]
	switch f {
	case backend.Sub:
		for c := range dst {
			dst[c] = l[c] - r[c]
		}
	case backend.Mul:
		for c := range dst {
			dst[c] = l[c] * r[c]
		}
	case backend.Div:
		for c := range dst {
			dst[c] = l[c] / r[c]
		}
	case backend.Minimum:
		for c := range dst {
			dst[c] = min(l[c], r[c])
		}
	default:
		for c := range dst {
			dst[c] = max(l[c], r[c])
		}
	}
}
