package op

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
)

// CheckVoxelSize checks that size is positive and finite, as a float32 too.
func CheckVoxelSize(size float64) error {
	if !(float32(size) > 0 && size <= math.MaxFloat32) {
		return fault.New(fault.ErrArgument, "voxel size %g: it must be positive, and within the range of float32", size)
	}
	return nil
}

// Grid is lattice.Grid.
type Grid struct{ Size, Origin [3]float64 }

// check checks the grid, and points with their optional batch indices and active count.
func (g Grid) check(xyz, batch, active *Value) (err error) {
	for axis, size := range g.Size {
		if err = cmp.Or(err, CheckVoxelSize(size)); !(math.Abs(g.Origin[axis]) <= math.MaxFloat32) {
			err = fault.New(fault.ErrArgument, "origin %v is not finite", g.Origin)
		}
	}
	err = cmp.Or(err, expectType(xyz, "points", backend.Float32, Any, 3), CheckRows(xyz.Data().Rows), expectActive(active))
	if err == nil && batch != nil {
		err = cmp.Or(expectType(batch, "batch indices", backend.Int32, Any), sameRows(batch, xyz, "batch indices", "points"))
	}
	return err
}

// place puts the active points on the grid.
func (g Grid) place(xyz, batch, active *Value) (p backend.Points, err error) {
	for axis, size := range g.Size {
		p.VoxelSize[axis], p.Origin[axis] = float32(size), float32(g.Origin[axis])
	}
	n, err := ActiveRows(active, xyz.data.Rows)
	if p.XYZ = xyz.data.Slice(0, n); batch != nil {
		p.Batch = batch.data.Columns(0, n)
	}
	return p, err
}

// Voxelize groups points into cells, with the sum or the mean of their features. Its
// operands are the points, their features, and the optional batch indices and count
// of active rows. If the layout has a range, the points outside it are left out.
type Voxelize struct {
	selfSized
	Grid      Grid
	Layout    Layout
	Reduction backend.Reduction
	// Clip ends the spatial range at the greatest cell, as torch-lattice does.
	Clip bool
}

func (v Voxelize) String() string {
	return fmt.Sprintf("%v voxelize, size %v", v.Reduction, v.Grid.Size)
}

// Infer implements Op.
func (v Voxelize) Infer(in []*Value) (Type, error) {
	if err := cmp.Or(v.Grid.check(in[0], in[2], in[3]), v.Layout.Check(), expectType(in[1], "features", backend.Float32), expectChannels(in[1])); err != nil {
		return Type{}, err
	}
	features := in[1].typ
	return Sparse(NewSupport(features.Device, nil, v.Layout), features.DType, features.Channels()), sameRows(in[1], in[0], "features", "points")
}

// Forward implements Op.
func (v Voxelize) Forward(_ context.Context, out *Value, in []*Value) error {
	points, err := v.run(out, in)
	if err == nil {
		points.rows.Free()
	}
	return err
}

// ApplyVoxelize applies v, and also returns the way back to the points. batch may be nil.
func ApplyVoxelize(v Voxelize, xyz, features, batch *Value) (*Value, *Points, error) {
	defer Hold(xyz, features, batch).Release()
	in := []*Value{xyz, features, batch, nil}
	if recorderOf(in) != nil {
		out, err := Apply(v, in...)
		if err != nil {
			return nil, nil, err
		}
		return out, &Points{traced: out}, nil
	}
	if _, err := Infer(v, in); err != nil {
		return nil, nil, err
	}
	out := &Value{}
	points, err := v.run(out, in)
	if err != nil {
		return nil, nil, err
	}
	return out, points, nil
}

func (v Voxelize) run(out *Value, in []*Value) (*Points, error) {
	p, err := v.Grid.place(in[0], in[2], in[3])
	if err != nil {
		return nil, err
	}
	p.Crop = v.Layout.Ranged
	for axis, size := range v.Layout.Range {
		p.Range[axis] = int32(size)
	}
	d, n := in[0].typ.Device, p.XYZ.Rows
	voxels, err := d.backend.Voxelize(p, in[1].data.Slice(0, n), v.Reduction)
	if err != nil {
		return nil, err
	}
	s := newSorted(d, voxels.Cells, v.Layout)
	rows := NewValue(Type{Device: d, DType: backend.Int32, Shape: []int{n}}, backend.View(voxels.Rows.Buffer, backend.Int32, 1, n))
	out.typ, out.data = Sparse(s, backend.Float32, voxels.Features.Cols), voxels.Features
	if v.Clip {
		var b bounds
		b, err = s.bounds()
		s.layout.Ranged = true
		for axis, hi := range b.hi[1:] {
			s.layout.Range[axis] = min(max(int(hi)+1, 0), math.MaxInt32)
		}
	}
	return &Points{support: s, rows: rows, skipped: voxels.Skipped}, err
}

// group returns the cells that points lie in, without any features.
func (g Grid) group(l Layout, xyz, batch, active *Value) (*Points, error) {
	voxels := &Value{}
	defer voxels.Free()
	return Voxelize{Grid: g, Layout: l, Reduction: backend.Sum}.run(voxels, []*Value{xyz, xyz, batch, active})
}
