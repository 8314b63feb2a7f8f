package pointwise

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/op"
)

// Affine is x·scale + shift, for each channel. Compiling turns a batch norm into one.
type Affine struct{ eachElement }

func init() { op.Define(Affine{}, op.Definition{Operands: []string{"x", "scale", "shift"}}) }

func (Affine) String() string { return "affine" }

// Infer implements op.Op.
func (Affine) Infer(in []*op.Value) (op.Type, error) {
	x := in[0]
	return x.Type(), cmp.Or(
		op.ExpectFloats(x, "input", op.Any, op.Any),
		op.ExpectFloats(in[1], "scale", x.Channels()),
		op.ExpectFloats(in[2], "shift", x.Channels()),
	)
}

// Forward implements op.Kernel.
func (Affine) Forward(ctx context.Context, out *op.Value, in []*op.Value) error {
	s := op.NewScratch(ctx, out)
	defer s.Free()
	e := s.Scaling(in[1], in[2])
	return s.Do(func() error { return s.Backend().Pointwise(out.Data(), in[0].Data(), e) })
}

// Scaling is the scale and the shift of an Affine.
type Scaling struct{ Scale, Shift *op.Value }

// Free frees both.
func (s Scaling) Free() {
	s.Scale.Free()
	s.Shift.Free()
}

// Then returns the scaling that does s and then next, to values like x. A nil scale is 1, and a nil shift is 0.
func (s Scaling) Then(next Scaling, x *op.Value) (Scaling, error) {
	steps := op.NewScratch(context.Background(), x)
	scale := PerChannel(steps, x, s.Scale, 1)
	shift := PerChannel(steps, x, s.Shift, 0)
	nextScale := PerChannel(steps, x, next.Scale, 1)
	nextShift := PerChannel(steps, x, next.Shift, 0)
	if steps.Err != nil {
		return Scaling{}, steps.Err
	}
	for c := range scale {
		scale[c] *= nextScale[c]
		shift[c] = math.FMA(shift[c], nextScale[c], nextShift[c])
	}
	return UploadScaling(x, scale, shift)
}

// PerChannel returns a vector on the host. If it is nil, each channel of x gets the value absent.
func PerChannel(s *op.Scratch, x, vector *op.Value, absent float64) []float64 {
	if vector == nil {
		return slices.Repeat([]float64{absent}, x.Channels())
	}
	return op.Fetch[float64](s, vector)
}

// UploadScaling makes a scaling for values like x.
func UploadScaling(x *op.Value, scales, shifts []float64) (s Scaling, err error) {
	t := op.Type{Device: x.Device(), DType: x.DType().Wide(), Shape: []int{x.Channels()}}
	if s.Scale, err = op.UploadFloats(t, scales); err != nil {
		return Scaling{}, err
	}
	if s.Shift, err = op.UploadFloats(t, shifts); err != nil {
		s.Free()
	}
	return s, err
}
