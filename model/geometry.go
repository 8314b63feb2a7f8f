package model

import (
	"errors"
	"fmt"
	"slices"

	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
)

// geometry is how a network's levels lie on the grid, and how far it sees. All is in cells.
type geometry struct {
	clips         bool
	anchored      bool    // see op.Anchored
	cellsPerVoxel float64 // of all the levels together, in a likely frame
	totalStride   [3]int64
	sight         [3]int64 // of the network
	halo          [3]int64 // that, and the reach of its features
	notLocal      error    // why there is no halo
}

func geometryOf(flat *ir.Graph, featureReach int64) (g geometry) {
	flat.EachOperator(func(n ir.Node) {
		g.clips = g.clips || op.Clips(n.Op)
		g.anchored = g.anchored || op.IsAnchored(n.Op)
	})
	g.cellsPerVoxel = flat.LikelyCells(sampleVoxels) / sampleVoxels
	for axis, stride := range flat.TotalStride() {
		g.totalStride[axis] = int64(stride)
	}
	var err error
	if slices.ContainsFunc(flat.Outputs, func(v *op.Value) bool { return v.Type().Support == nil }) {
		err = errors.New("one of its outputs is for the whole cloud")
	}
	for axis := 0; err == nil && axis < len(g.halo); axis++ {
		g.sight[axis], err = flat.Halo(axis)
	}
	g.halo = [3]int64{g.sight[0] + featureReach, g.sight[1] + featureReach, g.sight[2]}
	if err != nil {
		g.notLocal = fmt.Errorf("%w: %w", ErrNotLocal, err)
	}
	return g
}

// margin returns a distance that no convolution reaches across, as a multiple of the total stride.
func (g *geometry) margin(axis int) int64 {
	const least, most = 1 << 12, 1 << 20
	stride := g.totalStride[axis]
	return (min(max(g.sight[axis], least), most)/stride + 2) * stride
}
