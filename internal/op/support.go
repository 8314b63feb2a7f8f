package op

import (
	"cmp"
	"math"
	"sync/atomic"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
)

// Support is a list of cells with an identity. Values with the same *Support
// have the same rows. Whatever is derived from it (kernel maps, coarser cells,
// joins) is built once and kept on it.
//
// A traced support has no cells, but derives others by the same rules, so a
// graph knows which of its values line up before it has seen a cloud.
type Support struct {
	device *Device
	cells  backend.Cells // nil if traced
	layout Layout
	serial uint64
	freed  atomic.Bool
	sorted bool // if it is false, the cells may still happen to be

	// A derived support has the guard of the one that it came from in place of its own. So to hold an
	// operand is to hold all the cells and maps that an operator can come to from it.
	own       backend.Guard
	inherited *backend.Guard

	// The strided convolution that made these cells, if a transposed one may undo it.
	origin *Support
	via    backend.Geometry

	allowance allowance
	derived   cache
}

// Layout is what is declared about cells, beside the list itself.
type Layout struct {
	Stride  [3]int // the size of a cell, in cells of the input grid
	Batches int    // 0 if it is not declared
	Ranged  bool
	Range   [3]int // if Ranged, the cells are meant to lie from 0 up to this
}

// MaxBatches bounds what is allocated for each batch.
const MaxBatches = 1 << 20

// Check reports a field that is out of range.
func (l Layout) Check() error {
	for axis, s := range l.Stride {
		if s < 1 || s > math.MaxInt32 {
			return fault.New(fault.ErrArgument, "tensor stride %v: each axis must be from 1 to %d", l.Stride, math.MaxInt32)
		}
		if l.Range[axis] < 0 || l.Range[axis] > math.MaxInt32 {
			return fault.New(fault.ErrArgument, "spatial range %v: each axis must be from 0 to %d", l.Range, math.MaxInt32)
		}
	}
	if l.Batches < 0 || l.Batches > MaxBatches {
		return fault.New(fault.ErrArgument, "%d batches: there can be from 1 to %d", l.Batches, MaxBatches)
	}
	return nil
}

var serials atomic.Uint64

// NewSupport takes over cells, which are nil for a traced support.
func NewSupport(d *Device, cells backend.Cells, l Layout) *Support {
	s := &Support{device: d, cells: cells, layout: l, serial: serials.Add(1)}
	s.allowance.seeds = s.Rows()
	return s
}

func newSorted(d *Device, cells backend.Cells, l Layout) *Support {
	s := NewSupport(d, cells, l)
	s.sorted = true
	return s
}

// IndexCells checks coords, and indexes a copy of them.
func IndexCells(coords *Value) (backend.Cells, error) {
	defer Hold(coords).Release()
	if err := cmp.Or(Expect(coords, "coordinates", backend.Int32, Any, 4), CheckRows(coords.Data().Rows)); err != nil {
		return nil, err
	}
	return coords.backend().Index(coords.data)
}

// Index makes a support from a copy of coords.
func Index(coords *Value, l Layout) (*Support, error) {
	if err := l.Check(); err != nil {
		return nil, err
	}
	cells, err := IndexCells(coords)
	if err != nil {
		return nil, err
	}
	return NewSupport(coords.typ.Device, cells, l), nil
}

// IndexHost makes a support from cells on the host.
func IndexHost(d *Device, cells []backend.Cell, l Layout) (*Support, error) {
	coords, err := Upload(Type{Device: d, DType: backend.Int32, Shape: []int{len(cells), 4}}, cells)
	if err != nil {
		return nil, err
	}
	defer coords.Free()
	return Index(coords, l)
}

// CheckRows checks that n rows can be numbered.
func CheckRows(n int) error {
	if n < 0 || n > math.MaxInt32 {
		return fault.New(fault.ErrRange, "%d rows: the count must be from 0 to %d", n, math.MaxInt32)
	}
	return nil
}

// Rows returns the number of cells, or Any if s is traced.
func (s *Support) Rows() int {
	if s.traced() {
		return Any
	}
	return s.cells.Coords().Rows
}

// Layout returns what is declared about s, which for nil is nothing.
func (s *Support) Layout() Layout {
	if s == nil {
		return Layout{}
	}
	return s.layout
}

func (s *Support) traced() bool  { return s.cells == nil }
func (s *Support) isFreed() bool { return s != nil && s.freed.Load() }

func (s *Support) family() *backend.Guard { return cmp.Or(s.inherited, &s.own) }

// joinFamily is for a support that nothing else has seen yet, or nil.
func (s *Support) joinFamily(of *Support) {
	if s != nil {
		s.inherited = of.family()
	}
}

func (s *Support) onHost() ([]backend.Cell, error) {
	return download[backend.Cell](s.device.backend, s.cells.Coords())
}

// Free gives back the cells and all that was derived from them, once their family has no
// holder. Traced cells, and nil, have nothing to free.
func (s *Support) Free() {
	if s == nil || s.traced() || s.freed.Swap(true) {
		return
	}
	s.family().WhenIdle(func() {
		s.derived.free()
		s.cells.Free()
	})
}
