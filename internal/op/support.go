package op

import (
	"cmp"
	"math"
	"slices"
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
	origin Origin

	// A derived support has the guard of the one that it came from in place of its own. So to hold an
	// operand is to hold all the cells and maps that an operator can come to from it.
	own       backend.Guard
	inherited *backend.Guard

	allowance allowance
	derived   cache
}

// Origin is the cells that a strided convolution started from, and its kernel. A transposed
// convolution with that kernel goes back to them.
type Origin struct {
	Cells  *Support
	Kernel backend.Geometry
}

// Layout is what is declared about cells, beside the list itself.
type Layout struct {
	Stride  [3]int `json:"stride"`  // the size of a cell, in cells of the input grid
	Batches int    `json:"batches"` // 0 if it is not declared
	Ranged  bool   `json:"ranged"`
	Range   [3]int `json:"range"` // if Ranged, the cells are meant to lie from 0 up to this
}

// Finest returns the layout of stride 1 that declares nothing.
func Finest() Layout { return Layout{Stride: [3]int{1, 1, 1}} }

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

// The next three methods finish a support that nothing else has seen yet, and return it.

// InOrder notes that the cells are sorted.
func (s *Support) InOrder() *Support {
	s.sorted = true
	return s
}

// MadeFrom puts s under the limits, and on the meter, of the cells that it was made from.
func (s *Support) MadeFrom(sources ...*Support) *Support {
	s.allowance = allowance{}
	for _, source := range sources {
		s.allowance = s.allowance.with(source.allowance)
	}
	return s
}

// WithOrigin says where a transposed convolution goes from s.
func (s *Support) WithOrigin(o Origin) *Support {
	s.origin = o
	return s
}

// Like returns traced cells with the layout and the origin of s, for a result whose rows are not known yet.
func (s *Support) Like() *Support { return NewSupport(s.device, nil, s.layout).WithOrigin(s.origin) }

// Index makes a support from a copy of coords.
func Index(coords *Value, l Layout) (*Support, error) {
	defer Hold(coords).Release()
	if err := cmp.Or(l.Check(), Expect(coords, "coordinates", backend.Int32, Any, 4), CheckRows(coords.Data().Rows)); err != nil {
		return nil, err
	}
	list, err := coords.Backend().Index(coords.data)
	if err != nil {
		return nil, err
	}
	return NewSupport(coords.Device(), list, l), nil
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

// Rows returns the number of cells, or Any if s is traced.
func (s *Support) Rows() int {
	if s.Traced() {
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

// Device returns the device that holds the cells.
func (s *Support) Device() *Device { return s.device }

// Cells returns the back end's list.
func (s *Support) Cells() backend.Cells { return s.cells }

// Origin returns what WithOrigin was given.
func (s *Support) Origin() Origin { return s.origin }

// Traced reports whether s stands for cells that are not known yet.
func (s *Support) Traced() bool { return s.cells == nil }

// Freed reports whether Free has been called. s may be nil.
func (s *Support) Freed() bool { return s != nil && s.freed.Load() }

// OnHost returns a copy of the cells, or nothing if they are traced.
func (s *Support) OnHost() ([]backend.Cell, error) {
	if s.Traced() {
		return nil, nil
	}
	return DownloadMatrix[backend.Cell](s.device.backend, s.cells.Coords())
}

// SortedRows lists the rows in the order of their cells.
func (s *Support) SortedRows() ([]int32, error) {
	rows := Counting(s.Rows())
	if s.sorted {
		return rows, nil
	}
	list, err := s.OnHost()
	if err != nil {
		return nil, err
	}
	slices.SortFunc(rows, func(a, b int32) int { return backend.CompareCells(list[a], list[b]) })
	return rows, nil
}

func (s *Support) family() *backend.Guard { return cmp.Or(s.inherited, &s.own) }

// joinFamily is for a support that nothing else has seen yet, or nil.
func (s *Support) joinFamily(of *Support) {
	if s != nil {
		s.inherited = of.family()
	}
}

// Free gives back the cells and all that was derived from them, once their family has no
// holder. Traced cells, and nil, have nothing to free.
func (s *Support) Free() {
	if s == nil || s.Traced() || s.freed.Swap(true) {
		return
	}
	s.family().WhenIdle(func() {
		s.derived.free()
		s.cells.Free()
	})
}
