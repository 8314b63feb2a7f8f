package cuda

import (
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/hostmem"
)

// tried is what both the card and the CPU have.
type tried interface {
	backend.Core
	backend.Hasher
	backend.Voxelizer
	backend.SetAlgebra
	backend.Pooler
	backend.Calculator
	backend.Normalizer
	backend.Differentiator
}

// trial is a check's work on one back end. After a step fails, the rest do nothing.
type trial struct {
	tried
	err    error
	values []float64 // that it has shown
	made   []interface{ Free() }
	random uint32
}

func try(b tried, work func(*trial)) ([]float64, error) {
	t := &trial{tried: b}
	work(t)
	for _, made := range t.made {
		made.Free()
	}
	return t.values, t.err
}

func (t *trial) do(step func() error) {
	if t.err == nil {
		t.err = step()
	}
}

// own takes a step whose result lasts as long as the trial.
func own[T interface{ Free() }](t *trial, step func() (T, error)) (made T) {
	t.do(func() (err error) {
		if made, err = step(); err == nil {
			t.made = append(t.made, made)
		}
		return err
	})
	return made
}

func (t *trial) matrix(dtype backend.DType, rows, cols int) backend.Matrix {
	return own(t, func() (backend.Matrix, error) { return backend.NewMatrix(t, dtype, rows, cols) })
}

func send[T any](t *trial, dtype backend.DType, cols int, values []T) backend.Matrix {
	m := t.matrix(dtype, len(values)/cols, cols)
	t.do(func() error { return t.Upload(m, hostmem.As[byte](values)) })
	return m
}

func (t *trial) as(dtype backend.DType, m backend.Matrix) backend.Matrix {
	cast := t.matrix(dtype, m.Rows, m.Cols)
	t.do(func() error { return t.Pointwise(cast, m, backend.Epilogue{}) })
	return cast
}

// noise has quarters from -2 up to 2. Every float type holds them, and float32 holds the sums of their
// products, so the order of a sum cannot hide a fault.
func (t *trial) noise(dtype backend.DType, rows, cols int) backend.Matrix {
	values := make([]float32, rows*cols)
	for i := range values {
		t.random = t.random*1664525 + 1013904223
		values[i] = float32(t.random>>28)/4 - 2
	}
	return t.as(dtype, send(t, backend.Float32, cols, values))
}

func (t *trial) expect(values ...float64) { t.values = append(t.values, values...) }

func (t *trial) number(step func() (float64, error)) {
	t.do(func() error {
		v, err := step()
		t.expect(v)
		return err
	})
}

func (t *trial) floats(m backend.Matrix) []float32 {
	values := make([]float32, m.Rows*m.Cols)
	t.do(func() error { return t.Download(hostmem.As[byte](values), m) })
	return values
}

// show adds a matrix to what is compared.
func (t *trial) show(m backend.Matrix) {
	wide, values := t.as(backend.Float64, m), make([]float64, m.Rows*m.Cols)
	t.do(func() error { return t.Download(hostmem.As[byte](values), wide) })
	t.expect(values...)
}

// compute shows what a step writes.
func (t *trial) compute(dtype backend.DType, rows, cols int, step func(dst backend.Matrix) error) {
	dst := t.matrix(dtype, rows, cols)
	t.do(func() error { return step(dst) })
	t.show(dst)
}

// trialRows is more than one tile.
const trialRows = 70

// patch returns that many cells of a rough surface, and their submanifold map.
func (t *trial) patch() (backend.Cells, backend.Map) {
	var coords []int32
	for i := range int32(trialRows) {
		coords = append(coords, 0, i%7, i/7, i*i%5)
	}
	given := send(t, backend.Int32, 4, coords)
	c := own(t, func() (backend.Cells, error) { return t.Index(given) })
	return c, own(t, func() (backend.Map, error) { return t.Map(c, c, cube(3, 1).Centered()) })
}

func cube(size, stride int) backend.Geometry {
	return backend.Geometry{Size: [3]int{size, size, size}, Stride: [3]int{stride, stride, stride}, Dilation: [3]int{1, 1, 1}}
}
