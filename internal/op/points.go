package op

import (
	"cmp"
	"math"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
)

// Points remembers the voxel of each point.
type Points struct {
	support *Support
	rows    *Value
	skipped int
	traced  *Value // the voxels, in place of all the above
}

// Rows returns each point's row, or -1.
func (p *Points) Rows() *Value {
	p.traced.Observe("row of each point")
	return p.rows
}

// Skipped counts the points that have no row.
func (p *Points) Skipped() int {
	p.traced.Observe("number of skipped points")
	return p.skipped
}

// GatherType checks x, and returns the type of its features for each point.
func (p *Points) GatherType(x *Value) (Type, error) {
	if err := requireData(x, "sparse tensor"); err != nil {
		return Type{}, err
	}
	if p == nil || x.typ.Support != p.support {
		return Type{}, fault.New(fault.ErrArgument, "the tensor is not on the cells that these points were voxelized into, so it has no row for each point")
	}
	return Type{Device: x.typ.Device, DType: x.typ.DType, Shape: []int{p.rows.typ.Shape[0], x.typ.Channels()}}, nil
}

// Gather writes each point's features to dst, or NaN if it has none.
func (p *Points) Gather(dst backend.Matrix, x *Value) error {
	defer Hold(x, p.rows).Release()
	if err := cmp.Or(Require(x, "sparse tensor"), Require(p.rows, "row of each point")); err != nil {
		return err
	}
	return x.backend().Gather(dst, x.data, p.rows.data, math.NaN())
}

// Free gives back the rows, the cells, and all that was derived from them.
func (p *Points) Free() {
	p.rows.Free()
	p.support.Free()
}
