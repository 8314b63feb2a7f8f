package detect

import (
	"context"
	"fmt"

	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/backend/detection"
	"github.com/golattice/go-lattice/internal/detector"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/tensor"
)

// gridOf puts the settings in the back ends' terms.
func gridOf(in *detector.Input) *detection.Grid {
	g := &detection.Grid{
		Cells: in.Grid(), AnyHeight: in.AnyHeight, Features: len(in.Features), PointsInVoxel: in.PointsInVoxel, MaxVoxels: in.MaxVoxels,
	}
	for axis, size := range in.VoxelSize {
		g.Lo[axis], g.Hi[axis], g.Size[axis] = float32(in.Range[axis]), float32(in.Range[3+axis]), float32(size)
		g.FirstCenter[axis] = float32(size/2 + in.Range[axis])
	}
	for _, group := range in.Pillars {
		kind, first, end := detection.Plain, 0, 3
		switch group {
		case detector.Attributes:
			first, end = 3, g.Features
		case detector.FromMean:
			kind = detection.FromMean
		case detector.FromCenter:
			kind = detection.FromCenter
		case detector.Distance:
			kind, end = detection.Distance, 1
		}
		for feature := first; feature < end; feature++ {
			g.Columns = append(g.Columns, detection.Column{Kind: kind, Feature: int32(feature)})
		}
	}
	return g
}

// pointBytes is about what the host needs for each point, before the network runs.
func (d *Detector) pointBytes() int64 {
	const placeBytes = 80 // its position, its row, and a share of its voxel
	return placeBytes + 4*int64(3*d.grid.Features+2*len(d.grid.Columns))
}

// withInputs lends use the inputs of the graph, unless there is no point. Then it frees them, with every map.
func (r *run) withInputs(ctx context.Context, use func([]graph.Value) error) error {
	defer r.device.Hold().Release() // in case it is closed meanwhile
	if err := r.device.Check(); err != nil || r.sweep.Len() == 0 {
		return err
	}
	points, cells := r.sweep.Len(), r.grid.Cells
	held, mostVoxels := int64(points)*r.pointBytes(), min(points, cells[0]*cells[1]*cells[2])
	return r.budget.Lend(ctx, held+r.plan.EstimateMemory(mostVoxels), r.budget.Limit, func(meter *op.Meter) error {
		if err := meter.Take(held); err != nil {
			return err
		}
		v, err := r.sweep.Voxelize(r.device.Backend().Core())
		if err != nil {
			return err
		}
		r.Voxels, r.dropped = v.Means.Rows, v.Dropped
		layout := op.Finest()
		layout.Batches, layout.Ranged, layout.Range = 1, true, r.settings.Input.SpatialRange
		on := op.NewSupport(r.device, v.Cells, layout).InOrder()
		defer on.Free()
		if r.device.OnHost() {
			on.SetMeter(meter)
		}
		inputs := r.inputsOf(v, on)
		for _, input := range inputs {
			defer input.Free()
		}
		return use(inputs)
	})
}

func (r *run) inputsOf(v detection.Voxels, on *op.Support) []graph.Value {
	x := (*lattice.Tensor)(op.NewValue(op.Sparse(on, backend.Float32, v.Means.Cols), v.Means))
	if !v.Points.Present() {
		return []graph.Value{x}
	}
	n := v.Points.Rows
	points := op.NewValue(op.Type{Device: r.device, DType: backend.Float32, Shape: []int{n, v.Points.Cols}}, v.Points)
	rows := op.NewValue(op.Type{Device: r.device, DType: backend.Int32, Shape: []int{n}}, op.Reshaped(v.Rows, 1, n))
	return []graph.Value{x, (*tensor.Tensor)(points), (*tensor.Tensor)(rows.RowsOf(on.Rows()))}
}

// noteDropped says what the cap on voxels has cost.
func (r *run) noteDropped() {
	if r.dropped > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("the cap of %d voxels dropped %d points", r.grid.MaxVoxels, r.dropped))
	}
}
