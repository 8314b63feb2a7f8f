package fallback

import "github.com/golattice/go-lattice/internal/backend"

// compute has a kernel fill a host matrix of dst's shape, and copies that to dst. It returns the
// trip's first error.
func (t *trip) compute(dst backend.Matrix, kernel func(result backend.Matrix) error) error {
	result := t.borrow(t.cpu, dst.DType, dst.Rows, dst.Cols)
	t.do(func() error { return kernel(result) })
	t.store(dst, result)
	return t.err
}

// store copies a contiguous host matrix to dst, and leaves alone what lies between dst's rows.
func (t *trip) store(dst, onHost backend.Matrix) {
	switch {
	case dst.Bytes() == 0:
	case dst.Contiguous():
		t.do(func() error { return t.core.Upload(dst, backend.Host[byte](onHost)) })
	default:
		packed := t.borrow(t.core, dst.DType, dst.Rows, dst.Cols)
		t.store(packed, onHost)
		t.do(func() error { return t.core.Pointwise(dst, packed, backend.Epilogue{}) })
	}
}

// send moves a host matrix to a new one of the core's, which is the caller's if the trip succeeds.
// An absent matrix stays absent.
func (t *trip) send(onHost backend.Matrix) backend.Matrix {
	if !onHost.Present() {
		return onHost
	}
	defer onHost.Free()
	m := get(t, func() (backend.Matrix, error) {
		return backend.NewMatrix(t.core, onHost.DType, onHost.Rows, onHost.Cols)
	})
	t.atEnd(func() {
		if t.err != nil {
			m.Free()
		}
	})
	t.store(m, onHost)
	return m
}

// sendCells moves cells to the core. It must be a trip's last step, since nothing frees them later.
func (t *trip) sendCells(onHost backend.Cells) backend.Cells {
	if onHost == nil {
		return nil
	}
	defer onHost.Free()
	coords := t.borrow(t.core, backend.Int32, onHost.Coords().Rows, 4)
	t.store(coords, onHost.Coords())
	return get(t, func() (backend.Cells, error) { return t.core.Index(coords) })
}
