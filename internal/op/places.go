package op

import (
	"cmp"
	"context"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
)

// The methods here work out where rows go: on the device if it is a backend.Placer, and otherwise on the host.

// Placer returns nil unless the device is one.
func (d *Device) Placer() backend.Placer {
	p, _ := d.backend.Core().(backend.Placer)
	return p
}

func (d *Device) rowsType(n int) Type {
	return Type{Device: d, DType: backend.Int32, Shape: []int{n, 1}}
}

// enclosure is Bounds for a caller that can do with wider ones, which cost a card no wait.
func (s *Support) enclosure() (b Bounds, err error) {
	if p := s.device.Placer(); p != nil && s.Rows() > 0 {
		b.Lo, b.Hi = p.Enclosure(s.cells)
		return b, nil
	}
	return s.Bounds()
}

// Within returns what refuse makes of the first row whose cell is outside a box, if one is.
func (s *Support) Within(box backend.Box, refuse func(row int, c backend.Cell) error) error {
	for _, bounds := range []func() (Bounds, error){s.enclosure, s.Bounds} {
		if b, err := bounds(); err != nil || s.Rows() == 0 || box.Holds(b.Lo) && box.Holds(b.Hi) {
			return err
		}
	}
	list, err := s.OnHost()
	for row, c := range list {
		if !box.Holds(c) {
			return refuse(row, c)
		}
	}
	return err
}

// PlacesOnHost returns the place of each row.
func (s *Support) PlacesOnHost(n backend.Numbering) ([]int32, error) {
	list, err := s.OnHost()
	places := make([]int32, len(list))
	for row, c := range list {
		places[row] = n.Of(row, c)
	}
	return places, err
}

// Places returns the same as a column.
func (s *Support) Places(n backend.Numbering) (*Value, error) {
	if p := s.device.Placer(); p != nil {
		return Compute(s.device.rowsType(s.Rows()), func(dst backend.Matrix) error { return p.Number(dst, s.cells, n) })
	}
	places, err := s.PlacesOnHost(n)
	if err != nil {
		return nil, err
	}
	return UploadRows(s.device, places)
}

// RowsAt returns a column with the row at each of that many places, or -1. No two rows share a place.
func (s *Support) RowsAt(n backend.Numbering, count int) (*Value, error) {
	if p := s.device.Placer(); p != nil {
		places, err := s.Places(n)
		if err != nil {
			return nil, err
		}
		defer places.Free()
		return Compute(s.device.rowsType(count), func(dst backend.Matrix) error { return p.RowsAt(dst, places.data) })
	}
	places, err := s.PlacesOnHost(n)
	if err != nil {
		return nil, err
	}
	rows := NoRows(count)
	for row, place := range places {
		if place >= 0 {
			rows[place] = int32(row)
		}
	}
	return UploadRows(s.device, rows)
}

// GroupByPlace has a group for each of that many places. Its rows go in the order of their cells, so that a
// sum does not depend on the order of the rows.
func (s *Support) GroupByPlace(n backend.Numbering, count int) (backend.Groups, error) {
	if p := s.device.Placer(); p != nil {
		places, err := s.Places(n)
		if err != nil {
			return backend.Groups{}, err
		}
		defer places.Free()
		return p.Group(places.data, s.cells, count)
	}
	places, errPlaces := s.PlacesOnHost(n)
	visits, errOrder := s.SortedRows()
	if err := cmp.Or(errPlaces, errOrder); err != nil {
		return backend.Groups{}, err
	}
	return GroupRows(s.device, visits, places, count)
}

// Filter returns the cells in a box whose value in mask is not zero, and a column of their rows. mask may be nil.
func (s *Support) Filter(box backend.Box, mask *Value) (kept *Support, rows *Value, err error) {
	if p := s.device.Placer(); p != nil {
		return s.filterOn(p, box, mask)
	}
	list, err := s.OnHost()
	var values []float64
	if err == nil && mask != nil {
		values, err = DownloadAs[float64](mask)
	}
	if err != nil {
		return nil, nil, err
	}
	return s.Subset(slices.DeleteFunc(Counting(len(list)), func(row int32) bool {
		return mask != nil && values[row] == 0 || !box.Holds(list[row])
	}))
}

func (s *Support) filterOn(p backend.Placer, box backend.Box, mask *Value) (*Support, *Value, error) {
	steps := &Scratch{Ctx: context.Background(), device: s.device}
	defer steps.Free()
	wide := steps.Contiguous(steps.As(mask, backend.Float64))
	if steps.Err != nil {
		return nil, nil, steps.Err
	}
	list, rows, err := p.Filter(s.cells, box, wide)
	if err != nil {
		return nil, nil, err
	}
	return s.adopt(NewSupport(s.device, list, s.layout)), NewValue(s.device.rowsType(rows.Rows), rows), nil
}

// Subset is Select for ascending rows. Its cells keep all that is known of s.
func (s *Support) Subset(rows []int32) (*Support, *Value, error) {
	if err := s.Meter().Take(int64(len(rows)) * cellBytes); err != nil {
		return nil, nil, err
	}
	subset, column, err := s.Select(rows)
	if err != nil {
		return nil, nil, err
	}
	return s.adopt(subset), column, nil
}

func (s *Support) adopt(subset *Support) *Support {
	subset.sorted = s.sorted
	subset.joinFamily(s)
	return subset.MadeFrom(s).WithOrigin(s.origin)
}

// Select returns the cells of the listed rows, and that list as a column.
func (s *Support) Select(rows []int32) (*Support, *Value, error) {
	column, err := UploadRows(s.device, rows)
	if err != nil {
		return nil, nil, err
	}
	steps := NewScratch(context.Background(), column)
	defer steps.Free()
	coords := steps.Matrix(len(rows), 4, func(dst backend.Matrix) error { return steps.Backend().Gather(dst, s.cells.Coords(), column.data, 0) })
	selected := Try(steps, func() (*Support, error) { return Index(coords, s.layout) })
	if steps.Err != nil {
		column.Free()
		return nil, nil, steps.Err
	}
	return selected, column, nil
}

// RowsOf notes that v is int32 row numbers, all below count, and returns it. Nothing else has seen v yet.
func (v *Value) RowsOf(count int) *Value {
	v.rowsOf = count
	return v
}

// Trusted reports whether v is known to list rows of a matrix with that many, and so needs no check on the host.
func (v *Value) Trusted(rows int) bool { return v.rowsOf > 0 && v.rowsOf <= rows }
