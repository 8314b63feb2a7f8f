package op

import (
	"cmp"

	"github.com/golattice/go-lattice/internal/backend"
)

// NewMap builds the kernel map from in to out, if the limits allow it. The caller frees it.
func NewMap(in, out *Support, g backend.Geometry) (backend.Map, error) {
	return AdmitMap(in, out, g.Volume(), func() (backend.Map, error) { return in.device.backend.Map(in.cells, out.cells, g) })
}

// LookUp returns the table of the map from in to out: (rows of out, kernel positions) int32. It is cached.
func LookUp(in, out *Support, g backend.Geometry) (*Value, error) {
	type table backend.Geometry
	return Derive(in, out, table(g), func() (*Value, error) {
		m, err := NewMap(in, out, g)
		if err != nil {
			return nil, err
		}
		defer m.Free()
		return Compute(Type{Device: in.device, DType: backend.Int32, Shape: []int{out.Rows(), g.Volume()}}, m.Table)
	})
}

// MoveRows copies the features of v to the rows of dst, whose cells are to. A cell that v lacks gets fill.
func MoveRows(dst backend.Matrix, to *Support, v *Value, fill float64) error {
	rows, err := LookUp(v.Support(), to, backend.Point())
	if err != nil {
		return err
	}
	return v.Backend().Gather(dst, v.data, rows.data, fill)
}

// GatherRows puts rows of x, which is dense or sparse, on the cells of s. It frees rows, and after an error, s.
func GatherRows(x, rows *Value, s *Support) (*Value, error) {
	defer rows.Free()
	out, err := Compute(x.typ.On(s), func(dst backend.Matrix) error { return x.Backend().Gather(dst, x.data, rows.data, 0) })
	if err != nil {
		s.Free()
	}
	return out, err
}

// Sorted returns the same cells in sorted order: s itself if that is its order.
func (s *Support) Sorted() (*Support, error) {
	if s.sorted {
		return s, nil
	}
	type sorting struct{}
	twin, err := Derive(s, s, sorting{}, s.sortedCopy)
	return cmp.Or(twin, s), err
}

// sortedCopy returns nil if the cells are sorted already.
func (s *Support) sortedCopy() (*Support, error) {
	b := s.device.backend
	sorted, err := b.Join(s.cells, s.cells, backend.Intersection)
	if err != nil {
		return nil, err
	}
	if equal, err := b.Equal(s.cells, sorted); equal || err != nil {
		sorted.Free()
		return nil, err
	}
	return NewSupport(s.device, sorted, s.layout).InOrder(), nil
}
