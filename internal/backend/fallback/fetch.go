package fallback

import "github.com/golattice/go-lattice/internal/backend"

// fetch copies a matrix of the core's to the host. The copy is contiguous, unless m is one row
// repeated, which crosses once. An absent matrix stays absent.
func (t *trip) fetch(m backend.Matrix) backend.Matrix {
	if !m.Present() {
		return m
	}
	if m.Stride == 0 && m.Rows > 1 {
		repeated := t.fetch(m.Row(0))
		repeated.Rows = m.Rows
		repeated.Stride = 0
		return repeated
	}
	onHost := t.borrow(t.cpu, m.DType, m.Rows, m.Cols)
	if m.Bytes() > 0 {
		packed := t.pack(m)
		t.do(func() error { return t.core.Download(backend.Host[byte](onHost), packed) })
	}
	return onHost
}

// pack makes m contiguous in the core's memory. What lies between the rows of a view belongs to
// others, and may never have been written.
func (t *trip) pack(m backend.Matrix) backend.Matrix {
	if m.Contiguous() {
		return m
	}
	packed := t.borrow(t.core, m.DType, m.Rows, m.Cols)
	t.do(func() error { return t.core.Pointwise(packed, m, backend.Epilogue{}) })
	return packed
}

// fetchWithStride is fetch for a kernel that counts elements in memory: rows stay as far apart as m's.
func (t *trip) fetchWithStride(m backend.Matrix) backend.Matrix {
	packed := t.fetch(m)
	if m.Contiguous() || m.Stride == 0 {
		return packed
	}
	spread := t.borrow(t.cpu, m.DType, m.Rows, m.Stride).Columns(0, m.Cols)
	t.do(func() error { return t.cpu.Pointwise(spread, packed, backend.Epilogue{}) })
	return spread
}

func (t *trip) fetchCells(c backend.Cells) backend.Cells {
	coords := t.fetch(c.Coords())
	onHost := get(t, func() (backend.Cells, error) { return t.cpu.Index(coords) })
	if t.err == nil {
		t.atEnd(onHost.Free)
	}
	return onHost
}

// fetchMap needs the rows on both sides, which a map does not tell. A nil map stays nil.
func (t *trip) fetchMap(m backend.Map, inputs, outputs int) backend.Map {
	if m == nil {
		return nil
	}
	table := t.borrow(t.core, backend.Int32, outputs, m.Volume())
	t.do(func() error { return m.Table(table) })
	entries := t.fetch(table)
	onHost := get(t, func() (backend.Map, error) { return t.cpu.LoadMap(entries, inputs) })
	if t.err == nil {
		t.atEnd(onHost.Free)
	}
	return onHost
}

func (t *trip) fetchGroups(g backend.Groups) backend.Groups {
	g.Order = t.fetch(g.Order)
	g.Starts = t.fetch(g.Starts)
	return g
}

func (t *trip) fetchPoints(p backend.Points) backend.Points {
	p.XYZ = t.fetch(p.XYZ)
	p.Batch = t.fetch(p.Batch)
	return p
}

func (t *trip) fetchEpilogue(e backend.Epilogue) backend.Epilogue {
	e.Scale = t.fetch(e.Scale)
	e.Shift = t.fetch(e.Shift)
	e.Residual = t.fetch(e.Residual)
	return e
}
