package cells

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
)

// These functions take lists from the caller, or give one, so they are no operators and cannot be traced.

// BatchCount returns that of a sparse value.
func BatchCount(x *op.Value) (int, error) {
	defer op.Hold(x).Release()
	if err := cmp.Or(op.RequireData(x, "sparse tensor"), op.ExpectCells(x, "tensor")); err != nil {
		return 0, err
	}
	return x.Support().BatchCount()
}

// Collate stacks values that each have one batch, as batches 0, 1, 2 and so on.
func Collate(parts []*op.Value) (*op.Value, error) {
	defer op.Hold(parts...).Release()
	if len(parts) == 0 {
		return nil, fault.New(fault.ErrArgument, "there are no tensors to batch")
	}
	first := parts[0]
	layout := first.Support().Layout()
	layout.Batches = len(parts)
	var all []backend.Cell
	for batch, x := range parts {
		list, err := cellsOfBatch(x, first)
		if err != nil {
			return nil, fmt.Errorf("tensor %d: %w", batch, err)
		}
		for _, c := range list {
			all = append(all, backend.Cell{int32(batch), c[1], c[2], c[3]})
		}
		if own := x.Support().Layout(); !own.Ranged || own.Range != layout.Range {
			layout.Ranged, layout.Range = false, [3]int{}
		}
	}
	s, err := op.IndexHost(first.Device(), all, layout)
	if err != nil {
		return nil, err
	}
	return op.Compute(first.Type().On(s), func(dst backend.Matrix) error {
		row := 0
		for _, x := range parts {
			if err := x.Backend().Pointwise(dst.Slice(row, x.Data().Rows), x.Data(), backend.Epilogue{}); err != nil {
				return err
			}
			row += x.Data().Rows
		}
		return nil
	})
}

// cellsOfBatch checks that x can be stacked with first.
func cellsOfBatch(x, first *op.Value) ([]backend.Cell, error) {
	list, err := op.HostCells(x)
	if err := cmp.Or(err, op.SameDevice(first, x)); err != nil {
		return nil, err
	}
	if err := cmp.Or(
		op.ExpectShape(x, "features", op.Any, first.Channels()),
		op.SameDType(x, first, "tensor", "first"),
		op.SameStride(first.Support(), x.Support()),
	); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(list, func(c backend.Cell) bool { return c[0] != list[0][0] }) {
		return nil, fault.New(fault.ErrArgument, "it has several batches already: split it first")
	}
	return list, nil
}

// Split undoes Collate.
func Split(x *op.Value) ([]*op.Value, error) {
	defer op.Hold(x).Release()
	count, errCount := BatchCount(x)
	list, errCells := op.HostCells(x)
	if err := cmp.Or(errCount, errCells); err != nil {
		return nil, err
	}
	rows := make([][]int32, count)
	kept := make([][]backend.Cell, count)
	for row, c := range list {
		rows[c[0]] = append(rows[c[0]], int32(row))
		kept[c[0]] = append(kept[c[0]], backend.Cell{0, c[1], c[2], c[3]})
	}
	layout := x.Support().Layout()
	layout.Batches = 1
	parts := make([]*op.Value, count)
	for batch := range parts {
		var err error
		if parts[batch], err = PutRows(x, rows[batch], kept[batch], layout); err != nil {
			return nil, err
		}
	}
	return parts, nil
}

// SelectRows keeps the listed rows, in the listed order.
func SelectRows(x *op.Value, rows []int) (*op.Value, error) {
	defer op.Hold(x).Release()
	if err := cmp.Or(op.RequireData(x, "sparse tensor"), op.ExpectCells(x, "tensor")); err != nil {
		return nil, err
	}
	narrow, count := make([]int32, len(rows)), x.Support().Rows()
	for i, row := range rows {
		if row < 0 || row >= count {
			return nil, fault.New(fault.ErrRange, "entry %d asks for row %d, but there are %d rows", i, row, count)
		}
		narrow[i] = int32(row)
	}
	selected, column, err := x.Support().Select(narrow)
	if err != nil {
		return nil, err
	}
	return op.GatherRows(x, column, selected)
}

// PutRows puts rows of x, which is dense or sparse, on new cells.
func PutRows(x *op.Value, rows []int32, places []backend.Cell, l op.Layout) (*op.Value, error) {
	s, err := op.IndexHost(x.Device(), places, l)
	if err != nil {
		return nil, err
	}
	column, err := op.UploadRows(x.Device(), rows)
	if err != nil {
		s.Free()
		return nil, err
	}
	return op.GatherRows(x, column, s)
}
