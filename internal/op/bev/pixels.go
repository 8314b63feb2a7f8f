package bev

import (
	"context"
	"fmt"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/dense"
)

// StackPixels is a Rasterize that stacks heights, straight onto the pixels that a 2D layer reads. Compiling
// makes it, to save two passes over an image that is mostly empty.
type StackPixels struct{ View }

func init() {
	op.Define(StackPixels{}, op.Definition{Operands: []string{"x"}, Needs: backend.Arithmetic})
}

func (o StackPixels) String() string {
	return fmt.Sprintf("pixels of size %v along axis %d", o.Size, o.Axis)
}

// Infer implements op.Op.
func (o StackPixels) Infer(in []*op.Value) (op.Type, error) {
	image, err := Rasterize(o).Infer(in)
	if err != nil {
		return op.Type{}, err
	}
	batches := image.Shape[0]
	if op.Traced(in[0]) {
		batches = op.Any // so that tracing lists no pixels
	}
	pixels, err := image.Device.Pixels(batches, image.Shape[2], image.Shape[3])
	if err != nil {
		return op.Type{}, err
	}
	return op.Sparse(pixels, image.DType, image.Shape[1]), nil
}

// Forward implements op.Kernel.
func (o StackPixels) Forward(ctx context.Context, out *op.Value, in []*op.Value) error {
	n, err := o.numbering(in[0].Support())
	if err != nil {
		return err
	}
	// The places go by batch, U, V and height here, as the result does.
	u, v, heights := o.axes()
	n.Steps[u], n.Steps[v], n.Steps[o.Axis] = o.Size[v]*heights, heights, 1
	s := op.NewScratch(ctx, out)
	defer s.Free()
	if out.Device().Placer() == nil {
		return stackColumns(s, out, in[0], n, heights)
	}
	rows := s.Make(func() (*op.Value, error) { return in[0].Support().RowsAt(n, out.Data().Rows*heights) })
	return stack(s, out.Data(), in[0], rows)
}

// stack fills each row of dst with the rows of x that are listed for its heights.
func stack(s *op.Scratch, dst backend.Matrix, x, rows *op.Value) error {
	gather := func(dst backend.Matrix) error { return s.Backend().Gather(dst, x.Data(), rows.Data(), 0) }
	heights := dst.Cols / x.Channels()
	if heights == 1 {
		return s.Do(func() error { return gather(dst) })
	}
	byHeight := s.Matrix(dst.Rows*heights, x.Channels(), gather)
	return s.PermuteInto(dst, byHeight.Data(), []int{dst.Rows, heights, x.Channels()}, 0, 2, 1)
}

// stackColumns saves the host a pass over the image. It lays out the columns that have a cell, and then gives each pixel its own.
func stackColumns(s *op.Scratch, out, x *op.Value, n backend.Numbering, heights int) error {
	columnOf := op.NoRows(out.Data().Rows)
	var rows []int32 // for each column, at each height
	for row, place := range op.Try(s, func() ([]int32, error) { return x.Support().PlacesOnHost(n) }) {
		if place < 0 {
			continue
		}
		pixel := int(place) / heights
		if columnOf[pixel] < 0 {
			columnOf[pixel] = int32(len(rows) / heights)
			for range heights {
				rows = append(rows, -1)
			}
		}
		rows[int(columnOf[pixel])*heights+int(place)%heights] = int32(row)
	}
	listed := s.Make(func() (*op.Value, error) { return op.UploadRows(x.Device(), rows) })
	columns := s.Matrix(len(rows)/heights, out.Channels(), func(dst backend.Matrix) error { return stack(s, dst, x, listed) })
	return s.GatherInto(out.Data(), columns.Data(), columnOf, 0)
}

// Backward implements op.Differentiable.
func (o StackPixels) Backward(p *op.Pullback) {
	p.Give(0, func() *op.Value { return p.Apply(Sample(o), p.Apply(dense.ToImage{}, p.Dy), p.In[0]) })
}

// LikelyRows implements op.Estimator.
func (o StackPixels) LikelyRows([]*op.Value, []float64) float64 {
	u, v, _ := o.axes()
	return float64(o.Size[u] * o.Size[v])
}
