package op

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
)

// bounds is the least and greatest value in each column. With no cells the
// greatest is -1.
type bounds struct{ lo, hi backend.Cell }

func (bounds) Free() {}

func (s *Support) bounds() (bounds, error) {
	return derive(s, s, bounds{}, func() (b bounds, err error) {
		if b.hi = (backend.Cell{-1, -1, -1, -1}); s.Rows() > 0 {
			b.lo, b.hi, err = s.device.backend.Bounds(s.cells)
		}
		return b, err
	})
}

// batchCount returns the declared number of batches, or else one more than the
// greatest index. For traced cells it is Any.
func (s *Support) batchCount() (int, error) {
	if s.traced() {
		return Any, nil
	}
	b, err := s.bounds()
	if limit := cmp.Or(s.layout.Batches, MaxBatches); err == nil && (b.lo[0] < 0 || int(b.hi[0]) >= limit) {
		return 0, fault.New(fault.ErrRange, "the batch indices run from %d to %d, and must be from 0 to %d", b.lo[0], b.hi[0], limit-1)
	}
	return cmp.Or(s.layout.Batches, int(b.hi[0])+1), err
}

// BatchCount is batchCount for a caller, who must not ask a traced value.
func BatchCount(x *Value) (int, error) {
	defer Hold(x).Release()
	if err := cmp.Or(requireData(x, "sparse tensor"), expectSparse(x, "tensor")); err != nil {
		return 0, err
	}
	return x.typ.Support.batchCount()
}

// byBatch groups the rows into at least batchCount batches.
func (s *Support) byBatch(count int) (backend.Groups, error) {
	type batches int
	return derive(s, s, batches(count), func() (backend.Groups, error) { return s.device.backend.Batches(s.cells, count) })
}

// Collate stacks values that each have one batch, as batches 0, 1, 2 and so on.
func Collate(parts []*Value) (*Value, error) {
	defer Hold(parts...).Release()
	if len(parts) == 0 {
		return nil, fault.New(fault.ErrArgument, "there are no tensors to batch")
	}
	var all []backend.Cell
	layout := Layout{Stride: parts[0].Type().Support.Layout().Stride, Batches: len(parts), Ranged: true}
	for batch, x := range parts {
		cells, err := HostCells(x)
		if err = cmp.Or(err, SameDevice(parts[0], x)); err == nil {
			err = cmp.Or(expectShape(x, "features", Any, parts[0].typ.Channels()), sameDType(x, parts[0], "tensor", "first"), sameStride(parts[0].typ.Support, x.typ.Support))
		}
		if err == nil && slices.ContainsFunc(cells, func(c backend.Cell) bool { return c[0] != cells[0][0] }) {
			err = fault.New(fault.ErrArgument, "it has several batches already: split it first")
		}
		if err != nil {
			return nil, fmt.Errorf("tensor %d: %w", batch, err)
		}
		for _, c := range cells {
			all = append(all, backend.Cell{int32(batch), c[1], c[2], c[3]})
		}
		own := x.typ.Support.layout
		layout.Ranged = layout.Ranged && own.Ranged && own.Range == parts[0].typ.Support.layout.Range
	}
	if layout.Ranged {
		layout.Range = parts[0].typ.Support.layout.Range
	}
	first := parts[0].typ
	s, err := IndexHost(first.Device, all, layout)
	if err != nil {
		return nil, err
	}
	return Compute(Sparse(s, first.DType, first.Channels()), func(dst backend.Matrix) (err error) {
		for i, row := 0, 0; err == nil && i < len(parts); i++ {
			err = first.Device.backend.Pointwise(dst.Slice(row, parts[i].data.Rows), parts[i].data, backend.Epilogue{})
			row += parts[i].data.Rows
		}
		return err
	})
}

// Split undoes Collate.
func Split(x *Value) ([]*Value, error) {
	defer Hold(x).Release()
	count, errCount := BatchCount(x)
	cells, errCells := HostCells(x)
	if err := cmp.Or(errCount, errCells); err != nil {
		return nil, err
	}
	rows, kept := make([][]int32, count), make([][]backend.Cell, count)
	for row, c := range cells {
		rows[c[0]], kept[c[0]] = append(rows[c[0]], int32(row)), append(kept[c[0]], backend.Cell{0, c[1], c[2], c[3]})
	}
	layout, parts := x.typ.Support.layout, make([]*Value, count)
	layout.Batches = 1
	for batch := range parts {
		var err error
		if parts[batch], err = selectRows(x, rows[batch], kept[batch], layout); err != nil {
			return nil, err
		}
	}
	return parts, nil
}
