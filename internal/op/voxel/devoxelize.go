package voxel

import (
	"cmp"
	"context"
	"fmt"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/op"
)

// Sampling says which cells a point at u takes its features from.
type Sampling string

// The samplings. For the last two, features sit on the corners of cells.
const (
	OwnCell   Sampling = "own"     // ⌊u⌋, where Voxelize puts the point
	Nearest   Sampling = "nearest" // ⌊u + 0.5⌋
	Trilinear Sampling = "linear"  // the eight from ⌊u⌋ upwards
)

// Devoxelize samples a sparse value at points. It has a row for each active one.
type Devoxelize struct {
	Grid
	Sampling Sampling `json:"sampling"`
}

func init() {
	op.Define(Devoxelize{Sampling: OwnCell}, op.Definition{
		Name: "devoxelize", Operands: []string{"x", op.Positions, "batch?", "active?"}, Needs: backend.Voxelizing, Uncast: true,
	})
}

func (d Devoxelize) String() string { return fmt.Sprintf("%s devoxelize, size %v", d.Sampling, d.Size) }

func pointsOf(in []*op.Value) cloud { return cloud{in[1], in[2], in[3]} }

// Infer implements op.Op.
func (d Devoxelize) Infer(in []*op.Value) (op.Type, error) {
	x := in[0]
	return x.Type().Dense(op.Any, x.Channels()), cmp.Or(
		op.OneOf("sampling", d.Sampling, OwnCell, Nearest, Trilinear),
		op.ExpectSparse(x, "input"),
		d.check(pointsOf(in)),
	)
}

// corners returns the eight rows of x from each of the points' voxels upwards.
func corners(s *op.Scratch, x *op.Value, points *Points) *op.Value {
	cube := backend.Point()
	cube.Size = [3]int{2, 2, 2}
	return op.Try(s, func() (*op.Value, error) { return op.LookUp(x.Support(), points.voxels.Support(), cube) })
}

// Build implements op.SelfSized.
func (d Devoxelize) Build(ctx context.Context, in []*op.Value) (*op.Value, error) {
	x := in[0]
	points, err := d.group(pointsOf(in), x)
	if err != nil {
		return nil, err
	}
	defer points.Free()
	s := op.NewScratch(ctx, x)
	defer s.Free()
	return op.Compute(x.Type().Dense(points.rows.Dims()[0], x.Channels()), func(dst backend.Matrix) error {
		if d.Sampling == OwnCell {
			voxels := s.Moved(x, x.Support(), points.voxels.Support(), 0)
			return s.Do(func() error { return points.GatherInto(dst, voxels) })
		}
		rows := corners(s, x, points)
		placed := op.Try(s, func() (backend.Points, error) { return d.place(pointsOf(in)) })
		return s.Do(func() error {
			return s.Backend().Interpolate(dst, x.Data(), placed, points.rows.Data(), rows.Data(), d.Sampling == Nearest)
		})
	})
}

// Backward implements op.Differentiable. It gives positions no gradient.
func (d Devoxelize) Backward(p *op.Pullback) {
	x := p.In[0]
	p.Give(0, func() *op.Value {
		if d.Sampling == OwnCell {
			return p.ThroughGather(x, d.rowsIn(p.Scratch, x, pointsOf(p.In)))
		}
		return d.shareOut(p)
	})
}

// shareOut gives each corner its share of each point's gradient.
func (d Devoxelize) shareOut(p *op.Pullback) *op.Value {
	x, c := p.In[0], pointsOf(p.In)
	points := op.Try(p.Scratch, func() (*Points, error) { return d.group(c, x) })
	if p.Err != nil {
		return nil
	}
	defer points.Free()
	placed := op.Try(p.Scratch, func() (backend.Points, error) { return d.place(c) })
	if card := p.Scatterer(); card != nil {
		rows, shares := p.Followed(points.rows, corners(p.Scratch, x, points)), d.shares(p.Scratch, placed, points)
		return p.Like(x, func(dx backend.Matrix) error { return card.ScatterSum(dx, p.Dy.Data(), rows.Data(), shares.Data()) })
	}
	cornerRows := op.Fetch[int32](p.Scratch, corners(p.Scratch, x, points))
	voxels := op.Fetch[int32](p.Scratch, points.rows)
	xyz := op.Fetch[float32](p.Scratch, c.xyz)
	dy := op.Fetch[float64](p.Scratch, p.Dy)
	if p.Err != nil {
		return nil
	}
	cols := x.Channels()
	dx := make([]float64, x.Data().Rows*cols)
	for point, voxel := range voxels {
		if voxel < 0 {
			continue
		}
		shares := placed.Shares(xyz[3*point:][:3], d.Sampling == Nearest)
		for corner, row := range cornerRows[8*int(voxel):][:8] {
			if row < 0 {
				continue
			}
			share := float64(shares[0][corner>>2]) * float64(shares[1][corner>>1&1]) * float64(shares[2][corner&1])
			for c := range cols {
				dx[int(row)*cols+c] += share * dy[point*cols+c]
			}
		}
	}
	return p.Upload(dx, x.Data().Rows, cols)
}

// shares returns those of each point's eight corners. They are what the point samples if corner k holds the k-th unit vector.
func (d Devoxelize) shares(s *op.Scratch, placed backend.Points, points *Points) *op.Value {
	const n = 8
	units := make([]float64, n*n)
	for k := range n {
		units[k*n+k] = 1
	}
	values := s.Upload(units, n, n)
	everyCorner := op.Reshaped(s.Make(func() (*op.Value, error) { return op.UploadRows(points.rows.Device(), op.Counting(n)) }).Data(), 1, n)
	everyCorner.Rows, everyCorner.Stride = points.voxels.Support().Rows(), 0
	rows := s.Contiguous(op.NewValue(op.Type{}, everyCorner))
	return s.Matrix(placed.XYZ.Rows, n, func(dst backend.Matrix) error {
		return s.Backend().Interpolate(dst, values.Data(), placed, points.rows.Data(), rows, d.Sampling == Nearest)
	})
}

// Anchored implements op.Anchored.
func (Devoxelize) Anchored() bool { return true }

// LikelyRows implements op.Estimator.
func (Devoxelize) LikelyRows(_ []*op.Value, rows []float64) float64 { return rows[1] }
