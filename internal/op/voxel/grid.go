// Package voxel has the operators between points and voxels. A voxel is the cell that some points lie in.
package voxel

import (
	"cmp"
	"math"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/cells"
)

// Grid is lattice.Grid.
type Grid struct {
	Size   [3]float64 `json:"voxel_size"`
	Origin [3]float64 `json:"origin"`
}

// cloud is the operands that say where points are. Only the first is needed.
type cloud struct{ xyz, batch, active *op.Value }

func (g Grid) check(c cloud) error {
	for axis, size := range g.Size {
		if !(math.Abs(g.Origin[axis]) <= math.MaxFloat32) {
			return fault.New(fault.ErrArgument, "origin %v is not finite", g.Origin)
		}
		if err := op.CheckVoxelSize(size); err != nil {
			return err
		}
	}
	err := cmp.Or(op.ExpectType(c.xyz, "points", backend.Float32, op.Any, 3), op.CheckRows(c.xyz.Data().Rows), cells.ExpectActive(c.active))
	if err != nil || c.batch == nil {
		return err
	}
	if err := op.ExpectType(c.batch, "batch indices", backend.Int32, op.Any); err != nil {
		return err
	}
	return op.SameRows(c.batch, c.xyz, "batch indices", "points")
}

// place puts the active points on the grid.
func (g Grid) place(c cloud) (p backend.Points, err error) {
	for axis, size := range g.Size {
		p.VoxelSize[axis] = float32(size)
		p.Origin[axis] = float32(g.Origin[axis])
	}
	n, err := cells.ActiveRows(c.active, c.xyz.Data().Rows)
	p.XYZ = c.xyz.Data().Slice(0, n)
	if c.batch != nil {
		p.Batch = c.batch.Data().Columns(0, n)
	}
	return p, err
}

// group returns the distinct cells that points lie in, with the stride of x. It crops none: a point just
// outside the range of x can still have a corner inside.
func (g Grid) group(c cloud, x *op.Value) (*Points, error) {
	v := Voxelize{Grid: g, Layout: op.Layout{Stride: x.Support().Layout().Stride}, Reduction: backend.Sum}
	voxels, points, err := v.run(c, c.xyz)
	voxels.Free()
	return points, err
}
