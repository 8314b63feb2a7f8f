package voxel

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/op"
)

// Voxelize groups points into cells, with the sum or the mean of their features. If the layout has a range,
// the points outside it are left out. Its results are the voxels, and each point's row among them or -1.
type Voxelize struct {
	Grid
	Layout    op.Layout         `json:"layout"`
	Reduction backend.Reduction `json:"reduction"`
	// Clip ends the spatial range at the greatest cell, as torch-lattice does.
	Clip bool `json:"clip"`
}

func init() {
	op.Define(Voxelize{Layout: op.Finest(), Reduction: backend.Mean}, op.Definition{
		Name: "voxelize", Operands: []string{op.Positions, "features", "batch?", "active?"}, Needs: backend.Voxelizing, Uncast: true,
	})
}

func (v Voxelize) String() string { return fmt.Sprintf("%v voxelize, size %v", v.Reduction, v.Size) }

// Infer implements op.Op.
func (v Voxelize) Infer(in []*op.Value) (op.Type, error) {
	xyz, features := in[0], in[1]
	if err := cmp.Or(
		v.check(cloud{xyz, in[2], in[3]}),
		v.Layout.Check(),
		op.OneOf("reduction", v.Reduction, backend.Sum, backend.Mean),
		op.ExpectType(features, "features", backend.Float32),
		op.ExpectChannels(features, "features"),
	); err != nil {
		return op.Type{}, err
	}
	voxels := features.Type().On(op.NewSupport(xyz.Device(), nil, v.Layout))
	return op.TupleOf(voxels, rowsType(xyz.Device(), op.Any)), op.SameRows(features, xyz, "features", "points")
}

func rowsType(d *op.Device, points int) op.Type {
	return op.Type{Device: d, DType: backend.Int32, Shape: []int{points}}
}

// Build implements op.SelfSized.
func (v Voxelize) Build(_ context.Context, in []*op.Value) (*op.Value, error) {
	voxels, points, err := v.run(cloud{in[0], in[2], in[3]}, in[1])
	if err != nil {
		return nil, err
	}
	return op.Tuple(voxels.Device(), voxels, points.rows), nil
}

// Apply applies v, and returns the way back to the points. batch may be nil.
func (v Voxelize) Apply(xyz, features, batch *op.Value) (*op.Value, *Points, error) {
	in := []*op.Value{xyz, features, batch, nil}
	defer op.Hold(in...).Release()
	if op.Traced(in...) {
		results, err := op.ApplyAll(v, in...)
		if err != nil {
			return nil, nil, err
		}
		return results[0], &Points{voxels: results[0], rows: results[1]}, nil
	}
	if _, err := op.Infer(v, in); err != nil {
		return nil, nil, err
	}
	return v.run(cloud{xyz: xyz, batch: batch}, features) // which also counts the skipped points
}

func (v Voxelize) run(c cloud, features *op.Value) (*op.Value, *Points, error) {
	p, err := v.place(c)
	if err != nil {
		return nil, nil, err
	}
	p.Crop = v.Layout.Ranged
	for axis, size := range v.Layout.Range {
		p.Range[axis] = int32(size)
	}
	d, n := c.xyz.Device(), p.XYZ.Rows
	made, err := d.Backend().Voxelize(p, features.Data().Slice(0, n), v.Reduction)
	if err != nil {
		return nil, nil, err
	}
	layout, err := v.layoutOf(d, made.Cells)
	s := op.NewSupport(d, made.Cells, layout).InOrder()
	voxels := op.NewValue(features.Type().On(s), made.Features)
	points := newPoints(s, op.NewValue(rowsType(d, n), op.Reshaped(made.Rows, 1, n)).RowsOf(s.Rows()), made.Skipped)
	if err != nil {
		voxels.Free()
		points.Free()
		return nil, nil, err
	}
	return voxels, points, nil
}

func (v Voxelize) layoutOf(d *op.Device, list backend.Cells) (op.Layout, error) {
	layout := v.Layout
	if !v.Clip {
		return layout, nil
	}
	bounds, err := op.BoundsOf(d, list)
	layout.Ranged = true
	for axis, hi := range bounds.Hi[1:] {
		layout.Range[axis] = min(max(int(hi)+1, 0), math.MaxInt32)
	}
	return layout, err
}

// Backward implements op.Differentiable. The positions of points get no gradient.
func (v Voxelize) Backward(p *op.Pullback) {
	p.Give(1, func() *op.Value { return p.ThroughReduction(p.In[1].Dense(), p.Out.Results()[1], v.Reduction) })
}
