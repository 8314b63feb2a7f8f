package op

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
)

// reindex copies the features of v to the rows of dst, whose cells are to.
func reindex(dst backend.Matrix, to *Support, v *Value, fill float64) error {
	rows, err := lookUp(v.typ.Support, to, backend.Point())
	if err != nil {
		return err
	}
	return v.backend().Gather(dst, v.data, rows.data, fill)
}

// Reindex moves its first operand onto the cells of its second.
type Reindex struct {
	cellWise
	Fill float64
}

func (Reindex) String() string { return "reindex" }

// Infer implements Op.
func (Reindex) Infer(in []*Value) (Type, error) {
	if err := cmp.Or(expectSparse(in[0], "input"), expectSparse(in[1], "target")); err != nil {
		return Type{}, err
	}
	x, target := in[0].typ, in[1].typ.Support
	return Sparse(target, x.DType, x.Channels()), sameStride(x.Support, target)
}

// Forward implements Op.
func (r Reindex) Forward(_ context.Context, out *Value, in []*Value) error {
	return reindex(out.data, out.typ.Support, in[0], r.Fill)
}

// Crop keeps the cells from Lo up to, but not including, Hi. It picks them on the host.
type Crop struct {
	cellWise
	Lo, Hi [3]int
}

func (c Crop) String() string { return fmt.Sprintf("crop from %v to %v", c.Lo, c.Hi) }

// Infer implements Op.
func (c Crop) Infer(in []*Value) (Type, error) {
	if err := expectSparse(in[0], "input"); err != nil {
		return Type{}, err
	}
	x := in[0].typ
	s, err := derive(x.Support, x.Support, c, func() (*Support, error) {
		if x.Support.traced() {
			return NewSupport(x.Device, nil, x.Support.layout), nil
		}
		cells, err := x.Support.onHost()
		if err != nil {
			return nil, err
		}
		s, err := IndexHost(x.Device, slices.DeleteFunc(cells, c.excludes), x.Support.layout)
		if err == nil {
			s.allowance = x.Support.allowance
		}
		return s, err
	})
	if err != nil {
		return Type{}, err
	}
	return Sparse(s, x.DType, x.Channels()), nil
}

func (c Crop) excludes(cell backend.Cell) bool {
	for axis, v := range cell[1:] {
		if int(v) < c.Lo[axis] || int(v) >= c.Hi[axis] {
			return true
		}
	}
	return false
}

// Forward implements Op.
func (Crop) Forward(ctx context.Context, out *Value, in []*Value) error {
	return Reindex{}.Forward(ctx, out, in)
}

// Prune keeps the listed rows, in the listed order.
func Prune(x *Value, rows []int) (*Value, error) {
	defer Hold(x).Release()
	cells, err := HostCells(x)
	if err != nil {
		return nil, err
	}
	narrow, kept := make([]int32, len(rows)), make([]backend.Cell, len(rows))
	for i, row := range rows {
		if row < 0 || row >= len(cells) {
			return nil, fault.New(fault.ErrRange, "entry %d asks for row %d, but there are %d rows", i, row, len(cells))
		}
		narrow[i], kept[i] = int32(row), cells[row]
	}
	return selectRows(x, narrow, kept, x.typ.Support.layout)
}

// selectRows puts rows of x, dense or sparse, on new cells.
func selectRows(x *Value, rows []int32, cells []backend.Cell, l Layout) (*Value, error) {
	d := x.typ.Device
	s, errCells := IndexHost(d, cells, l)
	order, errRows := uploadRows(d, rows)
	defer order.Free()
	if err := cmp.Or(errCells, errRows); err != nil {
		s.Free()
		return nil, err
	}
	return Compute(Sparse(s, x.typ.DType, x.typ.Channels()), func(dst backend.Matrix) error {
		return d.backend.Gather(dst, x.data, order.data, 0)
	})
}

// Embedding looks up its first operand, int32 or int64, among the rows of its
// second. It checks the indices on the host.
type Embedding struct{}

func (Embedding) String() string { return "embedding" }

// Infer implements Op.
func (Embedding) Infer(in []*Value) (Type, error) {
	if err := cmp.Or(expectIndices(in[0]), expectFloats(in[1], "table", Any, Any)); err != nil {
		return Type{}, err
	}
	t := in[1].Dense().typ
	t.Shape = append(slices.Clone(in[0].typ.Shape), t.Channels())
	return t, CheckRows(in[1].data.Rows)
}

// Forward implements Op.
func (Embedding) Forward(_ context.Context, out *Value, in []*Value) error {
	indices, err := Indices(in[0])
	rows := make([]int32, len(indices))
	for i, index := range indices {
		if rows[i] = int32(index); index < 0 || index >= int64(in[1].data.Rows) {
			return fault.New(fault.ErrRange, "index %d is %d, but the table has %d rows", i, index, in[1].data.Rows)
		}
	}
	t := temporaries{err: err}
	defer t.free()
	order := t.make(func() (*Value, error) { return uploadRows(out.typ.Device, rows) })
	t.do(func() error { return out.backend().Gather(out.data, in[1].data, order.data, 0) })
	return t.err
}
