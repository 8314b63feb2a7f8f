package kmap

import (
	"cmp"
	"context"
	"fmt"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/conv"
	"github.com/golattice/go-lattice/internal/sysmem"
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
	source, err := op.Index((*op.Value)(in), op.Finest())
	if err != nil {
		return nil, err
	}
	defer source.Free()
	reached, err := source.Reached(backend.Unclipped(geometry), op.Finest())
	if err != nil {
		return nil, err
	}
	defer reached.Free()
	d := source.Device()
	return compute(d, backend.Int32, []int{reached.Rows(), 4}, func(dst backend.Matrix) error {
		return d.Backend().Pointwise(dst, reached.Cells().Coords(), backend.Epilogue{})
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
	source, err := op.Index((*op.Value)(in), op.Finest())
	if err != nil {
		return nil, fmt.Errorf("input cells: %w", err)
	}
	defer source.Free()
	target, err := op.Index((*op.Value)(out), op.Finest())
	if err != nil {
		return nil, fmt.Errorf("output cells: %w", err)
	}
	defer target.Free()
	m, err := op.NewMap(source, target, geometry)
	if err != nil {
		return nil, err
	}
	defer m.Free()
	return compute(target.Device(), backend.Int32, []int{target.Rows(), g.Volume()}, m.Table)
}

// Invert turns an (M,V) out-in map into the (size,V) map of the transposed
// convolution, where size is the number of input rows: wherever m[o,k] is i,
// the result's [i,k] is o, and the rest is -1. Columns are not mirrored.
//
// It also takes the (V,M) int64 map that [Query] gives, and then returns (V,size) int64.
//
// An entry of size or more is an error. If two rows claim one place, which no
// convolution's map does, the later one wins.
func Invert(m *tensor.Tensor, size int) (*tensor.Tensor, error) {
	table := (*op.Value)(m)
	defer op.Hold(table).Release()
	_, volume, err := conv.TableSize(table)
	if err := cmp.Or(op.RequireData(table, "map"), err, op.CheckRows(size)); err != nil {
		return nil, err
	}
	// A back end lays out the inverse before it allocates the result, which would be refused.
	if bytes := 4 * int64(size) * int64(volume); bytes > sysmem.Limit() {
		return nil, fault.NoMemory("a tensor", bytes, sysmem.Limit())
	}
	d := table.Device()
	if direct, ok := d.Backend().Core().(backend.QueryInverter); ok && table.DType() == backend.Int64 {
		return compute(d, backend.Int64, []int{volume, size}, func(dst backend.Matrix) error {
			return direct.InvertQuery(dst, table.Data())
		})
	}
	s := op.NewScratch(context.Background(), table)
	defer s.Free()
	forward := conv.LoadTable(s, table, size)
	if s.Err != nil {
		return nil, s.Err
	}
	defer forward.Free()
	inverse, err := s.Backend().Invert(forward)
	if err != nil {
		return nil, err
	}
	defer inverse.Free()
	if table.DType() == backend.Int32 {
		return compute(d, backend.Int32, []int{size, volume}, inverse.Table)
	}
	byPosition := conv.TransposedTable(s, s.MatrixOf(backend.Int32, size, volume, inverse.Table))
	if s.Err != nil {
		return nil, s.Err
	}
	wide, err := op.AsDType(byPosition, backend.Int64)
	return (*tensor.Tensor)(wide), err
}
