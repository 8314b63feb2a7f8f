package fallback

import (
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/backend/cpu"
)

// host runs kernels on the CPU for a core that lacks them.
type host struct {
	core backend.Core
	cpu  *cpu.Backend
}

// trip is one call's way to the host and back. After a step fails the rest do nothing, so a call
// reads as a straight list of steps.
type trip struct {
	*host
	err      error
	cleanups []func()
}

func (h *host) begin() *trip { return &trip{host: h} }

// end frees what the trip has borrowed, on both sides.
func (t *trip) end() {
	for _, cleanup := range t.cleanups {
		cleanup()
	}
}

func (t *trip) atEnd(cleanup func()) { t.cleanups = append(t.cleanups, cleanup) }

func (t *trip) do(step func() error) {
	if t.err == nil {
		t.err = step()
	}
}

// get is do for a step with a result, which is zero after a failure.
func get[T any](t *trip, step func() (T, error)) T {
	var zero T
	if t.err != nil {
		return zero
	}
	result, err := step()
	if err != nil {
		t.err = err
		return zero
	}
	return result
}

// borrow returns a contiguous matrix that lasts as long as the trip.
func (t *trip) borrow(memory backend.Memory, dtype backend.DType, rows, cols int) backend.Matrix {
	m := get(t, func() (backend.Matrix, error) { return backend.NewMatrix(memory, dtype, rows, cols) })
	t.atEnd(m.Free)
	return m
}
