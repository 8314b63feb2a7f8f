package cells

import (
	"cmp"
	"context"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/op"
)

// The operators here put a sparse value together and take one apart, as torch-lattice does: its parts are
// coordinates, features, and a count of the active rows, which are those before any padding.

func init() {
	op.Define(Make{op.Finest()}, op.Definition{Name: "make_sparse", Operands: []string{"coords", "features", "active?"}, Uncast: true})
	op.Define(Coords{}, op.Definition{Name: "coords", Operands: []string{"x"}})
	op.Define(RowCount{}, op.Definition{Name: "row_count", Operands: []string{"x"}})
}

// ExpectActive checks an optional count of active rows.
func ExpectActive(active *op.Value) error {
	if active == nil {
		return nil
	}
	return op.ExpectType(active, "active row count", backend.Int32, op.Any)
}

// ActiveRows reads such a count. A nil one means all the rows.
func ActiveRows(active *op.Value, rows int) (int, error) {
	if active == nil {
		return rows, nil
	}
	if err := op.Expect(active, "active row count", backend.Int32, 1); err != nil {
		return 0, err
	}
	n, err := op.Download[int32](active)
	if err != nil {
		return 0, err
	}
	if n[0] < 0 || int(n[0]) > rows {
		return 0, fault.New(fault.ErrRange, "the active row count is %d, but there are %d rows", n[0], rows)
	}
	return int(n[0]), nil
}

// Make builds a sparse value from a copy of the active rows of its parts.
type Make struct {
	Layout op.Layout `json:"layout"`
}

func (Make) String() string { return "make sparse" }

// Infer implements op.Op.
func (m Make) Infer(in []*op.Value) (op.Type, error) {
	coords, features, active := in[0], in[1], in[2]
	if err := cmp.Or(
		m.Layout.Check(),
		op.ExpectType(coords, "coordinates", backend.Int32, op.Any, 4),
		op.ExpectChannels(features, "features"),
		ExpectActive(active),
	); err != nil {
		return op.Type{}, err
	}
	return features.Type().On(op.NewSupport(features.Device(), nil, m.Layout)), op.SameRows(features, coords, "features", "coordinates")
}

// Build implements op.SelfSized.
func (m Make) Build(_ context.Context, in []*op.Value) (*op.Value, error) {
	coords, features, active := in[0], in[1], in[2]
	n, err := ActiveRows(active, coords.Data().Rows)
	if err := cmp.Or(err, op.CheckRows(n)); err != nil {
		return nil, err
	}
	list, err := coords.Backend().Index(coords.Data().Slice(0, n))
	if err != nil {
		return nil, err
	}
	s := op.NewSupport(coords.Device(), list, m.Layout)
	out, err := op.Compute(features.Type().On(s), func(dst backend.Matrix) error {
		return features.Backend().Pointwise(dst, features.Data().Slice(0, n), backend.Epilogue{})
	})
	if err != nil {
		s.Free()
	}
	return out, err
}

// Backward implements op.Differentiable.
func (Make) Backward(p *op.Pullback) {
	p.Give(1, func() *op.Value {
		rows := op.NoRows(p.In[1].Data().Rows)
		copy(rows, op.Counting(p.Out.Data().Rows))
		return p.Gather(p.Dy.Data(), rows)
	})
}

// Coords copies the (N,4) cells of a sparse value.
type Coords struct{}

func (Coords) String() string { return "coordinates" }

// Infer implements op.Op.
func (Coords) Infer(in []*op.Value) (op.Type, error) {
	if err := op.ExpectCells(in[0], "input"); err != nil {
		return op.Type{}, err
	}
	return op.Type{Device: in[0].Device(), DType: backend.Int32, Shape: []int{in[0].Dims()[0], 4}}, nil
}

// Forward implements op.Kernel.
func (Coords) Forward(_ context.Context, out *op.Value, in []*op.Value) error {
	return out.Backend().Pointwise(out.Data(), in[0].Support().Cells().Coords(), backend.Epilogue{})
}

// Anchored implements op.Anchored.
func (Coords) Anchored() bool { return true }

// RowCount gives the number of cells of a sparse value, as one int32.
type RowCount struct{}

func (RowCount) String() string { return "row count" }

// Infer implements op.Op.
func (RowCount) Infer(in []*op.Value) (op.Type, error) {
	return op.Type{Device: in[0].Device(), DType: backend.Int32, Shape: []int{1}}, op.ExpectCells(in[0], "input")
}

// Forward implements op.Kernel.
func (RowCount) Forward(_ context.Context, out *op.Value, in []*op.Value) error {
	return out.Backend().Upload(out.Data(), hostmem.As[byte]([]int32{int32(in[0].Dims()[0])}))
}
