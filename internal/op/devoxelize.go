package op

import (
	"cmp"
	"context"
	"fmt"

	"github.com/golattice/go-lattice/internal/backend"
)

// Sampling says which cells a point at u takes its features from.
type Sampling string

// The samplings. For the last two, features sit on the corners of cells.
const (
	OwnCell   Sampling = "own cell" // ⌊u⌋, where Voxelize puts the point
	Nearest   Sampling = "nearest"  // ⌊u + 0.5⌋
	Trilinear Sampling = "linear"   // the eight from ⌊u⌋ upwards
)

// Devoxelize samples a sparse value at points. Its operands are that value, the
// points, and the optional batch indices and count of active rows.
type Devoxelize struct {
	selfSized
	Grid     Grid
	Sampling Sampling
}

func (d Devoxelize) String() string {
	return fmt.Sprintf("%s devoxelize, size %v", d.Sampling, d.Grid.Size)
}

// Infer implements Op.
func (d Devoxelize) Infer(in []*Value) (Type, error) {
	x := in[0].typ
	t := Type{Device: x.Device, DType: x.DType, Shape: []int{Any, x.Channels()}}
	return t, cmp.Or(expectSparse(in[0], "input"), d.Grid.check(in[1], in[2], in[3]))
}

// locate returns the distinct cells that the points lie in. It crops none: a point just outside
// the input's range can still have a corner inside.
func (d Devoxelize) locate(in []*Value) (*Points, error) {
	return d.Grid.group(Layout{Stride: in[0].typ.Support.layout.Stride}, in[1], in[2], in[3])
}

// cornersOf returns the eight rows of s from each of the cells upwards.
func cornersOf(s, cells *Support) (*Value, error) {
	cube := backend.Point()
	cube.Size = [3]int{2, 2, 2}
	return lookUp(s, cells, cube)
}

// Forward implements Op.
func (d Devoxelize) Forward(_ context.Context, out *Value, in []*Value) error {
	x := in[0]
	points, err := d.locate(in)
	if err != nil {
		return err
	}
	defer points.Free()
	out.typ.Shape = []int{points.rows.typ.Shape[0], x.typ.Channels()}
	if err := out.alloc(); err != nil {
		return err
	}
	if d.Sampling == OwnCell {
		return gatherOwnCells(out.data, x, points)
	}
	corners, errCorners := cornersOf(x.typ.Support, points.support)
	p, errPlace := d.Grid.place(in[1], in[2], in[3])
	if err := cmp.Or(errCorners, errPlace); err != nil {
		return err
	}
	return x.backend().Interpolate(out.data, x.data, p, points.rows.data, corners.data, d.Sampling == Nearest)
}

func gatherOwnCells(dst backend.Matrix, x *Value, points *Points) error {
	voxels, err := Compute(Sparse(points.support, x.typ.DType, x.typ.Channels()), func(rows backend.Matrix) error {
		return reindex(rows, points.support, x, 0)
	})
	if err != nil {
		return err
	}
	defer voxels.Free()
	return points.Gather(dst, voxels)
}

// Backward implements Differentiable. It gives positions no gradient.
func (d Devoxelize) Backward(p *Pullback) {
	p.give(0, func() *Value {
		points := step(p, func() (*Points, error) { return d.locate(p.in) })
		if points == nil {
			return nil
		}
		defer points.Free()
		if d.Sampling == OwnCell {
			sums := p.sumInto(fetch[int32](p, points.rows), points.support.Rows())
			return p.moved(sums, points.support, p.in[0].typ.Support, 0)
		}
		return d.shareOut(p, points)
	})
}

// shareOut gives each corner its share of each point's gradient, on the host.
func (d Devoxelize) shareOut(p *Pullback, points *Points) *Value {
	x, cols := p.in[0], p.out.data.Cols
	grid := step(p, func() (backend.Points, error) { return d.Grid.place(p.in[1], p.in[2], p.in[3]) })
	corners := fetch[int32](p, step(p, func() (*Value, error) { return cornersOf(x.typ.Support, points.support) }))
	voxels, xyz, dy := fetch[int32](p, points.rows), fetch[float32](p, p.in[1]), fetch[float64](p, p.dy)
	dx := make([]float64, x.data.Rows*cols)
	for point, voxel := range voxels {
		for corner := 0; p.err == nil && voxel >= 0 && corner < 8; corner++ {
			shares := grid.Shares(xyz[3*point:][:3], d.Sampling == Nearest)
			share := float64(shares[0][corner>>2]) * float64(shares[1][corner>>1&1]) * float64(shares[2][corner&1])
			for c, row := 0, int(corners[8*int(voxel)+corner]); row >= 0 && c < cols; c++ {
				dx[row*cols+c] += share * dy[point*cols+c]
			}
		}
	}
	return p.upload(dx, x.data.Rows, cols)
}
