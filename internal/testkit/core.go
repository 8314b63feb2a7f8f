package testkit

import (
	"context"
	"errors"
	"time"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/backend/cpu"
)

// Core returns a back end with no capabilities. It has the CPU's kernels, and so their speed, but
// its buffers, cells and maps are sealed: host code that is given one panics, as with a card's.
func Core() backend.Core { return sealedCore{cpu.New(backend.Config{})} }

type (
	sealedCore   struct{ inner backend.Core }
	sealedBuffer struct{ backend.Buffer }
	sealedCells  struct{ backend.Cells }
	sealedMap    struct{ backend.Map }
)

var errNotContiguous = errors.New("a transfer needs a contiguous matrix")

// unseal panics, in its turn, on a matrix of the host's.
func unseal(m backend.Matrix) backend.Matrix {
	if m.Present() {
		m.Buffer = m.Buffer.(sealedBuffer).Buffer
	}
	return m
}

func unsealEpilogue(e backend.Epilogue) backend.Epilogue {
	e.Scale = unseal(e.Scale)
	e.Shift = unseal(e.Shift)
	e.Residual = unseal(e.Residual)
	return e
}

func sealCells(c backend.Cells, err error) (backend.Cells, error) {
	if err != nil {
		return nil, err
	}
	return sealedCells{c}, nil
}

func sealMap(m backend.Map, err error) (backend.Map, error) {
	if err != nil {
		return nil, err
	}
	return sealedMap{m}, nil
}

func (c sealedCells) Coords() backend.Matrix {
	coords := c.Cells.Coords()
	coords.Buffer = sealedBuffer{coords.Buffer}
	return coords
}

func (m sealedMap) Table(dst backend.Matrix) error { return m.Map.Table(unseal(dst)) }

func (c sealedCore) Info() backend.Info {
	info := c.inner.Info()
	info.Name = "core"
	return info
}

func (c sealedCore) Alloc(bytes int) (backend.Buffer, error) {
	buffer, err := c.inner.Alloc(bytes)
	if err != nil {
		return nil, err
	}
	return sealedBuffer{buffer}, nil
}

func (c sealedCore) Upload(dst backend.Matrix, src []byte) error {
	if !dst.Contiguous() {
		return errNotContiguous
	}
	return c.inner.Upload(unseal(dst), src)
}

func (c sealedCore) Download(dst []byte, src backend.Matrix) error {
	if !src.Contiguous() {
		return errNotContiguous
	}
	return c.inner.Download(dst, unseal(src))
}

func (c sealedCore) Deliver(dst []byte, write func(backend.Buffer) error) error {
	return c.inner.Deliver(dst, func(buffer backend.Buffer) error { return write(sealedBuffer{buffer}) })
}

func (c sealedCore) Sync() error { return c.inner.Sync() }

func (c sealedCore) Time(queue func() error) (time.Duration, error) { return c.inner.Time(queue) }

func (c sealedCore) Close() error { return c.inner.Close() }

func (c sealedCore) Index(coords backend.Matrix) (backend.Cells, error) {
	return sealCells(c.inner.Index(unseal(coords)))
}

func (c sealedCore) Outputs(in backend.Cells, r backend.Reach) (backend.Cells, error) {
	return sealCells(c.inner.Outputs(in.(sealedCells).Cells, r))
}

func (c sealedCore) Map(in, out backend.Cells, g backend.Geometry) (backend.Map, error) {
	return sealMap(c.inner.Map(in.(sealedCells).Cells, out.(sealedCells).Cells, g))
}

func (c sealedCore) LoadMap(table backend.Matrix, inputs int) (backend.Map, error) {
	return sealMap(c.inner.LoadMap(unseal(table), inputs))
}

func (c sealedCore) Invert(m backend.Map) (backend.Map, error) {
	return sealMap(c.inner.Invert(m.(sealedMap).Map))
}

func (c sealedCore) Pack(w backend.Matrix, volume, groups int) (backend.Weights, error) {
	return c.inner.Pack(unseal(w), volume, groups)
}

func (c sealedCore) Conv(
	ctx context.Context, dst, src backend.Matrix, w backend.Weights, m backend.Map, e backend.Epilogue,
) error {
	if m != nil {
		m = m.(sealedMap).Map
	}
	return c.inner.Conv(ctx, unseal(dst), unseal(src), w, m, unsealEpilogue(e))
}

func (c sealedCore) Pointwise(dst, src backend.Matrix, e backend.Epilogue) error {
	return c.inner.Pointwise(unseal(dst), unseal(src), unsealEpilogue(e))
}

func (c sealedCore) Gather(dst, src, rows backend.Matrix, fill float64) error {
	return c.inner.Gather(unseal(dst), unseal(src), unseal(rows), fill)
}
