package op

import (
	"cmp"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
)

// Bounds is the least and the greatest value in each column of some cells. With no cells the greatest is -1.
type Bounds struct{ Lo, Hi backend.Cell }

// Free lets a cache hold Bounds.
func (Bounds) Free() {}

// Bounds returns those of real cells.
func (s *Support) Bounds() (Bounds, error) {
	return Derive(s, s, Bounds{}, func() (Bounds, error) { return BoundsOf(s.device, s.cells) })
}

// BoundsOf is Support.Bounds for a back end's list.
func BoundsOf(d *Device, cells backend.Cells) (b Bounds, err error) {
	if cells.Coords().Rows == 0 {
		return Bounds{Hi: backend.Cell{-1, -1, -1, -1}}, nil
	}
	b.Lo, b.Hi, err = d.backend.Bounds(cells)
	return b, err
}

// BatchCount returns the declared number of batches, or else one more than the greatest index.
// For traced cells it is Any.
func (s *Support) BatchCount() (int, error) {
	if s.Traced() {
		return Any, nil
	}
	if declared := s.layout.Batches; declared > 0 {
		if b, err := s.enclosure(); err != nil || b.Lo[0] >= 0 && int(b.Hi[0]) < declared {
			return declared, err
		}
	}
	b, err := s.Bounds()
	if err != nil {
		return 0, err
	}
	first, last := int(b.Lo[0]), int(b.Hi[0])
	if limit := cmp.Or(s.layout.Batches, MaxBatches); first < 0 || last >= limit {
		return 0, fault.New(fault.ErrRange, "the batch indices run from %d to %d, and must be from 0 to %d", first, last, limit-1)
	}
	return cmp.Or(s.layout.Batches, last+1), nil
}

// ByBatch groups the rows into count batches, which is at least BatchCount.
func (s *Support) ByBatch(count int) (backend.Groups, error) {
	type batches int
	return Derive(s, s, batches(count), func() (backend.Groups, error) { return s.device.backend.Batches(s.cells, count) })
}

// Batches is ByBatch for BatchCount batches.
func (s *Support) Batches() (backend.Groups, error) {
	count, err := s.BatchCount()
	if err != nil {
		return backend.Groups{}, err
	}
	return s.ByBatch(count)
}

// BatchOfRows returns the batch of each row, as a column of int32.
func (s *Support) BatchOfRows() (*Value, error) {
	type batchOfRows struct{}
	return Derive(s, s, batchOfRows{}, func() (*Value, error) {
		t := Type{Device: s.device, DType: backend.Int32, Shape: []int{s.Rows(), 1}}
		return Compute(t, func(dst backend.Matrix) error {
			return s.device.backend.Pointwise(dst, s.cells.Coords().Columns(0, 1), backend.Epilogue{})
		})
	})
}
