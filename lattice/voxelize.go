package lattice

import (
	"cmp"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/voxel"
	"github.com/golattice/go-lattice/tensor"
)

// Grid places points on cells. A point is at (xyz − Origin)/Size, with every step in
// float32, and its cell is the floor of that. Subtract an origin from survey
// coordinates before narrowing them to float32; package model does that for a cloud.
type Grid struct {
	Size, Origin [3]float64
	// Batch, if it is not nil, is an (N) int32 batch index for each point.
	Batch *tensor.Tensor
}

// Cubes returns a grid of cubes with the given side, from origin 0.
func Cubes(side float64) Grid { return Grid{Size: [3]float64{side, side, side}} }

func (g Grid) inner() voxel.Grid { return voxel.Grid{Size: g.Size, Origin: g.Origin} }

// Voxelize turns (N,3) points with (N,C) features, both float32, into a sparse
// tensor. The cells are sorted, and each has the mean of its points' features, or
// with [SumOfDuplicates] their sum.
//
// Points with a NaN or infinite coordinate are left out. So, with [WithRange], are
// those whose cells are outside it, as in spconv's PointToVoxel. Any other cell beyond
// int32 is an error.
func Voxelize(xyz, features *tensor.Tensor, g Grid, opts ...Option) (*Tensor, *Points, error) {
	c := configure(opts)
	o := voxel.Voxelize{Grid: g.inner(), Layout: c.Layout, Reduction: cmp.Or(c.reduction, backend.Mean)}
	v, points, err := o.Apply((*op.Value)(xyz), (*op.Value)(features), (*op.Value)(g.Batch))
	return (*Tensor)(v), (*Points)(points), err
}

// Devoxelize undoes [Voxelize]: it gives each of (N,3) float32 points the features of the
// cell of x that it lies in, or 0 if that is absent, and returns (N,C). A point that is not
// finite gets NaN. The grid's Size is that of the cells of x, whatever its stride.
func Devoxelize(x *Tensor, xyz *tensor.Tensor, g Grid) (*tensor.Tensor, error) {
	return devoxelize(x, xyz, g, voxel.OwnCell)
}

// DevoxelizeNearest is [Devoxelize] for a network that was trained with torch-lattice's
// "nearest". There features sit on the corners of cells, so a point at u gets cell ⌊u + 0.5⌋.
func DevoxelizeNearest(x *Tensor, xyz *tensor.Tensor, g Grid) (*tensor.Tensor, error) {
	return devoxelize(x, xyz, g, voxel.Nearest)
}

// DevoxelizeLinear is [DevoxelizeNearest] with trilinear weights on the eight cells
// around a point. Absent cells count as 0, and the weights are not renormalized.
func DevoxelizeLinear(x *Tensor, xyz *tensor.Tensor, g Grid) (*tensor.Tensor, error) {
	return devoxelize(x, xyz, g, voxel.Trilinear)
}

func devoxelize(x *Tensor, xyz *tensor.Tensor, g Grid, s voxel.Sampling) (*tensor.Tensor, error) {
	o := voxel.Devoxelize{Grid: g.inner(), Sampling: s}
	v, err := op.Apply(o, x.value(), (*op.Value)(xyz), (*op.Value)(g.Batch), nil)
	return (*tensor.Tensor)(v), err
}

// Points is the way back from voxels to the points that they were made from.
type Points voxel.Points

// Rows returns each point's row in the voxelized tensor, or -1 for a point that
// was left out, as an (N) int32 tensor.
func (p *Points) Rows() *tensor.Tensor { return (*tensor.Tensor)((*voxel.Points)(p).Rows()) }

// Skipped returns the number of points that were left out.
func (p *Points) Skipped() int { return (*voxel.Points)(p).Skipped() }

// Gather returns the features of each point's voxel, as an (N,C) tensor in the
// points' order. Points that were left out get NaN. x must be on the cells that
// [Voxelize] made, as the output of a U-Net is, or on those that [Locate] was given.
func (p *Points) Gather(x *Tensor) (*tensor.Tensor, error) {
	v, err := (*voxel.Points)(p).Gather(x.value())
	return (*tensor.Tensor)(v), err
}

// Scatter goes the other way from [Points.Gather]: it gives each voxel the mean of the (N,C) features of its
// points, or with [SumOfDuplicates] their sum. A voxel with no point gets 0.
func (p *Points) Scatter(features *tensor.Tensor, opts ...Option) (*Tensor, error) {
	c := configure(opts)
	if c.Layout != op.Finest() {
		return nil, fault.New(fault.ErrArgument, "the voxels have their stride, range and batches already")
	}
	return wrap((*voxel.Points)(p).Scatter((*op.Value)(features), cmp.Or(c.reduction, backend.Mean)))
}

// Locate finds the cell of x that each of (N,3) float32 points lies in, so that features can go between the
// points and any level of a network. The grid's Size is that of the cells of x, whatever its stride. A point
// whose cell x lacks is left out.
func Locate(x *Tensor, xyz *tensor.Tensor, g Grid) (*Points, error) {
	points, err := voxel.Locate{Grid: g.inner()}.Apply(x.value(), (*op.Value)(xyz), (*op.Value)(g.Batch))
	return (*Points)(points), err
}
