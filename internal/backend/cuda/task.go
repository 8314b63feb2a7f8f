package cuda

import (
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/cuda/device"
	"github.com/golattice/go-lattice/internal/hostmem"
)

// task is a device.Task whose steps take matrices.
type task struct {
	*device.Task
	b *Backend
}

func (b *Backend) begin() *task { return &task{Task: b.Device.Begin(), b: b} }

// alloc returns a matrix with arbitrary contents, or an absent one after a failure.
func (t *task) alloc(dtype backend.DType, rows, cols int) backend.Matrix {
	memory := t.Alloc(rows * cols * dtype.Size())
	if t.Failed() {
		return backend.Matrix{}
	}
	return backend.View(&buffer{memory: memory.Buffer}, dtype, rows, cols)
}

// keep makes matrices from alloc outlive the task, if it succeeds.
func (t *task) keep(matrices ...backend.Matrix) {
	for _, m := range matrices {
		t.Keep(span(m))
	}
}

func (t *task) zeros(dtype backend.DType, rows, cols int) backend.Matrix {
	m := t.alloc(dtype, rows, cols)
	t.Fill(span(m), 0)
	return m
}

// absent returns an int32 matrix of -1.
func (t *task) absent(rows, cols int) backend.Matrix {
	m := t.alloc(backend.Int32, rows, cols)
	t.Fill(span(m), 0xFF)
	return m
}

func write[T any](t *task, dst backend.Matrix, values []T) backend.Matrix {
	device.Write(t.Task, span(dst), values)
	return dst
}

// upload returns the bytes of values on the card. With none, a kernel gets a null pointer.
func upload[T any](t *task, values []T) backend.Matrix {
	if len(values) == 0 {
		return backend.Matrix{}
	}
	return write(t, t.alloc(backend.Uint8, len(values), hostmem.SizeOf[T]()), values)
}

func read[T any](t *task, m backend.Matrix) T { return device.Read[T](t.Task, span(m)) }

// kernel names a function in a source file of package kernels.
type kernel struct{ file, name string }

func (k kernel) onDevice() device.Kernel { return device.Kernel{File: k.file, Name: k.name} }

// trust checks a kernel that is about to have some work.
func (t *task) trust(k kernel, work int) {
	if work > 0 {
		t.Do(func() error { return t.b.checker.trust(k) })
	}
}

func (t *task) each(k kernel, items int, args ...any) {
	t.trust(k, items)
	t.Each(k.onDevice(), items, spans(args)...)
}

func (t *task) launch(k kernel, grid [2]int, threads int, args ...any) {
	t.trust(k, grid[0])
	t.Launch(k.onDevice(), grid, threads, spans(args)...)
}

// spans passes a matrix as its span, and a list as its entries.
func spans(args []any) []any { return appendSpans(make([]any, 0, 32), args) }

func appendSpans(flat, args []any) []any {
	for _, arg := range args {
		switch v := arg.(type) {
		case []any:
			flat = appendSpans(flat, v)
		case backend.Matrix:
			flat = append(flat, span(v))
		default:
			flat = append(flat, arg)
		}
	}
	return flat
}
