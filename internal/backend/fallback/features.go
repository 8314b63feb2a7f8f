package fallback

import (
	"context"

	"github.com/golattice/go-lattice/internal/activation"
	"github.com/golattice/go-lattice/internal/backend"
)

// Pool implements backend.Pooler.
func (h *host) Pool(dst, src backend.Matrix, m backend.Map, r backend.Reduction, shares backend.Matrix) error {
	t := h.begin()
	defer t.end()
	m = t.fetchMap(m, src.Rows, dst.Rows)
	src = t.fetch(src)
	shares = t.fetch(shares)
	return t.compute(dst, func(result backend.Matrix) error {
		return h.cpu.Pool(result, src, m, r, shares)
	})
}

// Reduce implements backend.Pooler.
func (h *host) Reduce(dst, src backend.Matrix, g backend.Groups, r backend.Reduction) error {
	t := h.begin()
	defer t.end()
	src = t.fetch(src)
	g = t.fetchGroups(g)
	return t.compute(dst, func(result backend.Matrix) error {
		return h.cpu.Reduce(result, src, g, r)
	})
}

// Combine implements backend.Calculator.
func (h *host) Combine(dst, a, b backend.Matrix, f backend.Binary) error {
	t := h.begin()
	defer t.end()
	a = t.fetch(a)
	b = t.fetch(b)
	return t.compute(dst, func(result backend.Matrix) error {
		return h.cpu.Combine(result, a, b, f)
	})
}

// Rearrange implements backend.Calculator.
func (h *host) Rearrange(dst, src backend.Matrix, sizes, strides []int) error {
	t := h.begin()
	defer t.end()
	src = t.fetchWithStride(src)
	return t.compute(dst, func(result backend.Matrix) error {
		return h.cpu.Rearrange(result, src, sizes, strides)
	})
}

// NormRows implements backend.Normalizer.
func (h *host) NormRows(dst, src backend.Matrix, n backend.RowNorm, eps float64, e backend.Epilogue) error {
	t := h.begin()
	defer t.end()
	src = t.fetch(src)
	e = t.fetchEpilogue(e)
	return t.compute(dst, func(result backend.Matrix) error {
		return h.cpu.NormRows(result, src, n, eps, e)
	})
}

// NormGroups implements backend.Normalizer.
func (h *host) NormGroups(
	dst, src backend.Matrix, g backend.Groups, of backend.Matrix, channels int, eps float64, e backend.Epilogue,
) error {
	t := h.begin()
	defer t.end()
	src = t.fetch(src)
	g = t.fetchGroups(g)
	of = t.fetch(of)
	e = t.fetchEpilogue(e)
	return t.compute(dst, func(result backend.Matrix) error {
		return h.cpu.NormGroups(result, src, g, of, channels, eps, e)
	})
}

// WeightGradient implements backend.Differentiator.
func (h *host) WeightGradient(ctx context.Context, dst, x, dy backend.Matrix, m backend.Map, groups int) error {
	t := h.begin()
	defer t.end()
	t.do(ctx.Err)
	m = t.fetchMap(m, x.Rows, dy.Rows)
	x = t.fetch(x)
	dy = t.fetch(dy)
	return t.compute(dst, func(result backend.Matrix) error {
		return h.cpu.WeightGradient(ctx, result, x, dy, m, groups)
	})
}

// Slope implements backend.Differentiator.
func (h *host) Slope(dst, dy, x backend.Matrix, f activation.Func) error {
	t := h.begin()
	defer t.end()
	dy = t.fetch(dy)
	x = t.fetch(x)
	return t.compute(dst, func(result backend.Matrix) error {
		return h.cpu.Slope(result, dy, x, f)
	})
}

// ColumnSums implements backend.Differentiator.
func (h *host) ColumnSums(a, b backend.Matrix) (sums, products []float64, err error) {
	t := h.begin()
	defer t.end()
	a = t.fetch(a)
	b = t.fetch(b)
	if t.err != nil {
		return nil, nil, t.err
	}
	return h.cpu.ColumnSums(a, b)
}
