package kmap

import (
	"cmp"
	"fmt"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/tensor"
)

// Outputs returns every cell that some input cell feeds through g, sorted by
// batch, x, y and z. Negative cells are kept; cells beyond int32 do not exist.
func Outputs(in *tensor.Tensor, g Geometry) (*tensor.Tensor, error) {
	defer op.Hold((*op.Value)(in)).Release()
	geometry := backend.Geometry(g).WithDefaults()
	if err := geometry.Check(); err != nil {
		return nil, err
	}
	source, err := op.IndexCells((*op.Value)(in))
	if err != nil {
		return nil, err
	}
	defer source.Free()
	d := (*op.Device)(in.Device())
	cells, err := op.Outputs(d, source, geometry)
	if err != nil {
		return nil, err
	}
	defer cells.Free()
	return compute(d, backend.Int32, []int{cells.Coords().Rows, 4}, func(dst backend.Matrix) error {
		return d.Backend().Pointwise(dst, cells.Coords(), backend.Epilogue{})
	})
}

// Build returns the out-in map between two lists of distinct cells: an int32
// tensor with a row for each output cell and a column for each kernel position,
// holding the input row that feeds it, or -1. Batches never mix.
//
// Cells are compared exactly, whichever [tensor.Route] the device takes.
func Build(in, out *tensor.Tensor, g Geometry) (*tensor.Tensor, error) {
	defer op.Hold((*op.Value)(in), (*op.Value)(out)).Release()
	geometry := backend.Geometry(g).WithDefaults()
	if err := cmp.Or(geometry.Check(), op.SameDevice((*op.Value)(in), (*op.Value)(out))); err != nil {
		return nil, err
	}
	source, err := op.IndexCells((*op.Value)(in))
	if err != nil {
		return nil, fmt.Errorf("input cells: %w", err)
	}
	defer source.Free()
	target, err := op.IndexCells((*op.Value)(out))
	if err != nil {
		return nil, fmt.Errorf("output cells: %w", err)
	}
	defer target.Free()
	d := (*op.Device)(in.Device())
	m, err := op.Map(d, source, target, geometry)
	if err != nil {
		return nil, err
	}
	defer m.Free()
	return compute(d, backend.Int32, []int{target.Coords().Rows, g.Volume()}, m.Table)
}

// Invert turns an (M,V) out-in map into the (size,V) map of the transposed
// convolution, where size is the number of input rows: wherever m[o,k] is i,
// the result's [i,k] is o, and the rest is -1. Columns are not mirrored.
//
// An entry of size or more is an error. If two rows claim one place, which no
// convolution's map does, the later one wins.
func Invert(m *tensor.Tensor, size int) (*tensor.Tensor, error) {
	defer op.Hold((*op.Value)(m)).Release()
	table := (*op.Value)(m)
	if err := cmp.Or(
		op.Expect(table, "map", backend.Int32, op.Any, op.Any),
		op.CheckRows(table.Data().Rows),
		op.CheckRows(size),
	); err != nil {
		return nil, err
	}
	d := table.Type().Device
	forward, err := d.Backend().LoadMap(table.Data(), size)
	if err != nil {
		return nil, err
	}
	defer forward.Free()
	inverse, err := d.Backend().Invert(forward)
	if err != nil {
		return nil, err
	}
	defer inverse.Free()
	return compute(d, backend.Int32, []int{size, table.Data().Cols}, inverse.Table)
}
