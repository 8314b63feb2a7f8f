package op

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
)

// denseRows returns the product of the sides of a dense result, if that many rows
// can be numbered.
func denseRows(sides ...int) (int, error) {
	rows := 1
	for _, side := range sides {
		if side < 0 || side > math.MaxInt32/max(rows, 1) {
			return 0, fault.New(fault.ErrRange, "a dense result of %s cells is negative or too large: crop it, or use a smaller range", formatShape(sides))
		}
		rows *= side
	}
	return rows, nil
}

func denseRow(c backend.Cell, size [3]int) int {
	return ((int(c[0])*size[0]+int(c[1]))*size[1]+int(c[2]))*size[2] + int(c[3])
}

func outside(row int, cell backend.Cell, size [3]int) error {
	return fault.New(fault.ErrRange, "row %d has cell %v, which falls outside the size %v: crop the tensor first", row, cell, size)
}

// ToDense writes a sparse value into zeros of shape (B,X,Y,Z,C). It places the rows
// on the host.
type ToDense struct{}

func (ToDense) String() string { return "to dense" }

// Infer implements Op.
func (ToDense) Infer(in []*Value) (Type, error) {
	if err := expectSparse(in[0], "input"); err != nil {
		return Type{}, err
	}
	x := in[0].typ
	t, size := Type{Device: x.Device, DType: x.DType, Shape: []int{Any, Any, Any, Any, x.Channels()}}, x.Support.layout.Range
	if x.Support.traced() {
		return t, nil
	}
	if !x.Support.layout.Ranged {
		return t, fault.New(fault.ErrArgument, "the tensor has no spatial range: make it with lattice.WithRange")
	}
	batches, err := x.Support.batchCount()
	copy(t.Shape, []int{batches, size[0], size[1], size[2]})
	_, errSize := denseRows(t.Shape[:4]...)
	return t, cmp.Or(err, errSize)
}

// Forward implements Op.
func (o ToDense) Forward(_ context.Context, out *Value, in []*Value) error {
	s := in[0].typ.Support
	rows, err := derive(s, s, o, func() (*Value, error) {
		cells, err := s.onHost()
		if err != nil {
			return nil, err
		}
		rows, size := slices.Repeat([]int32{-1}, out.data.Rows), s.layout.Range
		for row, c := range cells {
			if (Crop{Hi: size}).excludes(c) {
				return nil, outside(row, c, size)
			}
			rows[denseRow(c, size)] = int32(row)
		}
		return uploadRows(s.device, rows)
	})
	if err != nil {
		return err
	}
	return out.backend().Gather(out.data, in[0].data, rows.data, 0)
}

// FromDense keeps the cells of a (B,X,Y,Z,C) value that are not all zero. It finds
// them on the host.
func FromDense(v *Value, stride [3]int) (*Value, error) {
	defer Hold(v).Release()
	if err := cmp.Or(expectFloats(v, "dense tensor", Any, Any, Any, Any, Any), CheckRows(v.Data().Rows)); err != nil {
		return nil, err
	}
	if v.typ.Channels() == 0 {
		return nil, fault.New(fault.ErrShape, "the dense tensor has no channels")
	}
	values, err := DownloadAs[float64](v)
	if err != nil {
		return nil, err
	}
	var rows []int32
	var cells []backend.Cell
	shape := v.typ.Shape
	for row := range v.data.Rows {
		if slices.ContainsFunc(values[row*shape[4]:][:shape[4]], func(x float64) bool { return x != 0 }) {
			var c backend.Cell
			for i, rest := 3, row; i >= 0; i-- {
				c[i], rest = int32(rest%shape[i]), rest/shape[i]
			}
			rows, cells = append(rows, int32(row)), append(cells, c)
		}
	}
	return selectRows(v, rows, cells, Layout{Stride: stride, Batches: shape[0], Ranged: true, Range: [3]int(shape[1:4])})
}
