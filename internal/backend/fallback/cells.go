package fallback

import (
	"bytes"

	"github.com/golattice/go-lattice/internal/backend"
)

// Hash implements backend.Hasher.
func (h *host) Hash(dst, coords backend.Matrix, offsets [][3]int32) error {
	t := h.begin()
	defer t.end()
	coords = t.fetch(coords)
	return t.compute(dst, func(result backend.Matrix) error {
		return h.cpu.Hash(result, coords, offsets)
	})
}

// Query implements backend.Hasher.
func (h *host) Query(dst, queries, references backend.Matrix) error {
	t := h.begin()
	defer t.end()
	queries = t.fetch(queries)
	references = t.fetch(references)
	return t.compute(dst, func(result backend.Matrix) error {
		return h.cpu.Query(result, queries, references)
	})
}

// Voxelize implements backend.Voxelizer.
func (h *host) Voxelize(p backend.Points, features backend.Matrix, r backend.Reduction) (backend.Voxels, error) {
	t := h.begin()
	defer t.end()
	p = t.fetchPoints(p)
	features = t.fetch(features)
	v := get(t, func() (backend.Voxels, error) { return h.cpu.Voxelize(p, features, r) })
	v.Features = t.send(v.Features)
	v.Rows = t.send(v.Rows)
	v.Cells = t.sendCells(v.Cells)
	if t.err != nil {
		return backend.Voxels{}, t.err
	}
	return v, nil
}

// Interpolate implements backend.Voxelizer.
func (h *host) Interpolate(dst, src backend.Matrix, p backend.Points, voxel, corners backend.Matrix, nearest bool) error {
	t := h.begin()
	defer t.end()
	src = t.fetch(src)
	p = t.fetchPoints(p)
	voxel = t.fetch(voxel)
	corners = t.fetch(corners)
	return t.compute(dst, func(result backend.Matrix) error {
		return h.cpu.Interpolate(result, src, p, voxel, corners, nearest)
	})
}

// Bounds implements backend.SetAlgebra.
func (h *host) Bounds(c backend.Cells) (lo, hi backend.Cell, err error) {
	t := h.begin()
	defer t.end()
	c = t.fetchCells(c)
	if t.err != nil {
		return lo, hi, t.err
	}
	return h.cpu.Bounds(c)
}

// Batches implements backend.SetAlgebra.
func (h *host) Batches(c backend.Cells, count int) (backend.Groups, error) {
	t := h.begin()
	defer t.end()
	c = t.fetchCells(c)
	g := get(t, func() (backend.Groups, error) { return h.cpu.Batches(c, count) })
	g.Order = t.send(g.Order)
	g.Starts = t.send(g.Starts)
	if t.err != nil {
		return backend.Groups{}, t.err
	}
	return g, nil
}

// Equal implements backend.SetAlgebra.
func (h *host) Equal(a, b backend.Cells) (bool, error) {
	t := h.begin()
	defer t.end()
	left := t.fetch(a.Coords())
	right := t.fetch(b.Coords())
	if t.err != nil {
		return false, t.err
	}
	return bytes.Equal(backend.Host[byte](left), backend.Host[byte](right)), nil
}

// Join implements backend.SetAlgebra.
func (h *host) Join(a, b backend.Cells, kind backend.Join) (backend.Cells, error) {
	t := h.begin()
	defer t.end()
	a = t.fetchCells(a)
	b = t.fetchCells(b)
	onHost := get(t, func() (backend.Cells, error) { return h.cpu.Join(a, b, kind) })
	joined := t.sendCells(onHost)
	return joined, t.err
}
