package nn

import (
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/tensor"
)

// Voxelize is [lattice.Voxelize] as a layer.
type Voxelize struct {
	Size, Origin [3]float64
	Sum          bool // of a cell's points, in place of their mean
	// Range is that of [lattice.WithRange], in cells: the points outside it are left out.
	// If it is all zeros, there is none.
	Range [3]int
}

// Forward voxelizes the points. batch may be nil.
func (v Voxelize) Forward(xyz, features, batch *tensor.Tensor) (*lattice.Tensor, *lattice.Points, error) {
	defer Enter(v, &xyz)()
	var opts []lattice.Option
	if v.Sum {
		opts = append(opts, lattice.SumOfDuplicates())
	}
	if v.Range != [3]int{} {
		opts = append(opts, lattice.WithRange(v.Range[0], v.Range[1], v.Range[2]))
	}
	return lattice.Voxelize(xyz, features, lattice.Grid{Size: v.Size, Origin: v.Origin, Batch: batch}, opts...)
}

// Devoxelize is [lattice.Devoxelize] as a layer: it undoes a [Voxelize] with the same size and origin.
type Devoxelize struct {
	Size, Origin [3]float64
	Linear       bool // makes it [lattice.DevoxelizeLinear]
	Nearest      bool // makes it [lattice.DevoxelizeNearest]
}

// Forward samples x at the points. batch may be nil.
func (d Devoxelize) Forward(x *lattice.Tensor, xyz, batch *tensor.Tensor) (*tensor.Tensor, error) {
	defer Enter(d, &x)()
	grid := lattice.Grid{Size: d.Size, Origin: d.Origin, Batch: batch}
	switch {
	case d.Linear && d.Nearest:
		return nil, fault.New(fault.ErrArgument, "a Devoxelize cannot be both Linear and Nearest")
	case d.Linear:
		return lattice.DevoxelizeLinear(x, xyz, grid)
	case d.Nearest:
		return lattice.DevoxelizeNearest(x, xyz, grid)
	}
	return lattice.Devoxelize(x, xyz, grid)
}
