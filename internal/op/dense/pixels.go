// Package dense has the operators on dense values: those that rearrange any array, and the layers of images.
//
// An image is (batches, channels, height, width), as in PyTorch. Its layers have no kernels of their own.
// They turn it into a sparse value with a cell for each pixel, apply a sparse operator, and turn that back.
// A graph drops the conversions between one layer and the next, so images are fused, planned, quantized and
// trained as cells are.
package dense

import (
	"context"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
)

func init() {
	op.Define(ToPixels{}, op.Definition{Operands: []string{"image"}, Needs: backend.Arithmetic})
	op.Define(ToImage{}, op.Definition{Operands: []string{"pixels"}, Needs: backend.Arithmetic})
}

// onPixels applies an operator to the pixels of in[0], with the other operands as they are.
func onPixels(s *op.Scratch, o op.Op, in []*op.Value) *op.Value {
	operands := slices.Clone(in)
	operands[0] = s.Apply(ToPixels{}, in[0])
	return s.Apply(ToImage{}, s.Apply(o, operands...))
}

func expectImage(v *op.Value) error {
	return op.ExpectFloats(v, "image", op.Any, op.Any, op.Any, op.Any)
}

// ToPixels gives each pixel of an image a row.
type ToPixels struct{}

func (ToPixels) String() string { return "to pixels" }

// Infer implements op.Op.
func (ToPixels) Infer(in []*op.Value) (op.Type, error) {
	if err := expectImage(in[0]); err != nil {
		return op.Type{}, err
	}
	dims := in[0].Dims()
	if dims[1] < 1 {
		return op.Type{}, fault.New(fault.ErrShape, "the image %s needs channels, in a number that is known", op.FormatShape(dims))
	}
	batches := dims[0]
	if op.Traced(in[0]) {
		batches = op.Any // so that tracing lists no pixels
	}
	pixels, err := in[0].Device().Pixels(batches, dims[2], dims[3])
	if err != nil {
		return op.Type{}, err
	}
	return op.Sparse(pixels, in[0].DType(), dims[1]), nil
}

// Forward implements op.Kernel.
func (ToPixels) Forward(ctx context.Context, out *op.Value, in []*op.Value) error {
	s := op.NewScratch(ctx, out)
	defer s.Free()
	return s.PermuteInto(out.Data(), in[0].Data(), in[0].Dims(), 0, 2, 3, 1)
}

// Backward implements op.Differentiable.
func (ToPixels) Backward(p *op.Pullback) {
	p.Give(0, func() *op.Value { return p.Apply(ToImage{}, p.Dy) })
}

// LikelyRows implements op.Estimator.
func (ToPixels) LikelyRows(in []*op.Value, _ []float64) float64 { return op.Known(in[0].Dims()[2:]) }

// ToImage undoes ToPixels.
type ToImage struct{}

func (ToImage) String() string { return "to image" }

// Infer implements op.Op.
func (ToImage) Infer(in []*op.Value) (op.Type, error) {
	x := in[0]
	size := x.Support().Layout().Range
	batches, err := x.Support().BatchCount()
	return x.Type().Dense(batches, x.Channels(), size[0], size[1]), err
}

// Forward implements op.Kernel.
func (ToImage) Forward(ctx context.Context, out *op.Value, in []*op.Value) error {
	s := op.NewScratch(ctx, out)
	defer s.Free()
	channelsLast := op.Permuted(out.Dims(), []int{0, 2, 3, 1})
	return s.PermuteInto(out.Data(), s.Contiguous(in[0]), channelsLast, 0, 3, 1, 2)
}

// Backward implements op.Differentiable.
func (ToImage) Backward(p *op.Pullback) {
	p.Give(0, func() *op.Value { return p.Apply(ToPixels{}, p.Dy) })
}

// LikelyRows implements op.Estimator.
func (ToImage) LikelyRows([]*op.Value, []float64) float64 { return 1 }
