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

// Forward implements op.Kernel. It lays out the columns that have a cell, and then gives each pixel its own.
func (o StackPixels) Forward(ctx context.Context, out *op.Value, in []*op.Value) error {
	x := in[0]
	places, err := o.placeOfRows(x.Support())
	if err != nil {
		return err
	}
	_, _, heights := o.axes()
	area := o.places() / heights
	columnOf := op.NoRows(out.Data().Rows)
	var rows []int32 // for each column, at each height
	for row, place := range places {
		if place < 0 {
			continue
		}
		plane := int(place) / area
		pixel := plane/heights*area + int(place)%area
		if columnOf[pixel] < 0 {
			columnOf[pixel] = int32(len(rows) / heights)
			for range heights {
				rows = append(rows, -1)
			}
		}
		rows[int(columnOf[pixel])*heights+plane%heights] = int32(row)
	}

	s := op.NewScratch(ctx, out)
	defer s.Free()
	count := len(rows) / heights
	byHeight := s.Matrix(len(rows), x.Channels(), func(dst backend.Matrix) error { return s.GatherInto(dst, x.Data(), rows, 0) })
	columns := s.Matrix(count, out.Channels(), func(dst backend.Matrix) error {
		return s.PermuteInto(dst, byHeight.Data(), []int{count, heights, x.Channels()}, 0, 2, 1)
	})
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
