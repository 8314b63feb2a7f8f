package voxel

import (
	"cmp"
	"math"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
)

// Points remembers the voxel of each point.
type Points struct {
	voxels  *op.Value // only for its cells
	rows    *op.Value
	skipped int
}

// newPoints keeps no features, since their owner may free them.
func newPoints(s *op.Support, rows *op.Value, skipped int) *Points {
	return &Points{op.NewValue(op.Sparse(s, backend.Float32, 0), backend.Matrix{}), rows, skipped}
}

var errOtherCells = fault.New(fault.ErrArgument,
	"the tensor is not on the cells that these points were voxelized into, so it has no row for each point")

// Rows returns each point's row, or -1.
func (p *Points) Rows() *op.Value { return p.rows }

// Skipped counts the points that have no row.
func (p *Points) Skipped() int {
	p.rows.Observe("number of skipped points")
	return p.skipped
}

// Holds reports whether x is on the cells of the voxels.
func (p *Points) Holds(x *op.Value) bool {
	return p != nil && p.voxels != nil && x.Support() == p.voxels.Support()
}

// Gather returns each point's features, or NaN if it has none.
func (p *Points) Gather(x *op.Value) (*op.Value, error) {
	if err := op.Require(x, "sparse tensor"); err != nil {
		return nil, err
	}
	if !p.Holds(x) {
		return nil, errOtherCells
	}
	if op.Traced(x, p.rows) {
		return op.Apply(Gather{Fill: op.Real(math.NaN())}, x, p.rows)
	}
	t := x.Type().Dense(p.rows.Dims()[0], x.Channels())
	return op.Compute(t, func(dst backend.Matrix) error { return p.GatherInto(dst, x) })
}

// GatherInto is Gather into dst. It trusts the rows, so they stay on the device.
func (p *Points) GatherInto(dst backend.Matrix, x *op.Value) error {
	defer op.Hold(x, p.rows).Release()
	if err := cmp.Or(op.Require(x, "sparse tensor"), op.Require(p.rows, "row of each point")); err != nil {
		return err
	}
	return x.Backend().Gather(dst, x.Data(), p.rows.Data(), math.NaN())
}

// Scatter reduces a row for each point onto the voxels.
func (p *Points) Scatter(features *op.Value, r backend.Reduction) (*op.Value, error) {
	if p == nil {
		return nil, fault.New(fault.ErrArgument, "the points are nil")
	}
	return op.Apply(Scatter{r}, features, p.rows, p.voxels)
}

// Free gives back the rows, the cells, and all that was derived from them.
func (p *Points) Free() {
	p.rows.Free()
	p.voxels.Support().Free()
}
