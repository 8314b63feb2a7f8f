package op

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/golattice/go-lattice/internal/activation"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
)

// The operands of a Conv. All but the first two are optional, and Scale and
// Residual come only from fusion.
const (
	ConvInput = iota
	ConvWeight
	ConvTarget
	ConvScale
	ConvBias
	ConvResidual
	ConvOperands // how many there are
)

// Conv is activation(convolution·scale + bias + residual).
type Conv struct {
	Relation
	Groups int
	// Normalized divides each sum by √(Eps + the squares of the weights it used).
	Normalized bool
	Eps        float64
	Activation activation.Func
	// Layer numbers the convolutions of a compiled graph.
	Layer int
}

// ApplyConv applies an unfused convolution. bias and target may be nil.
func ApplyConv(c Conv, x, weight, bias, target *Value) (*Value, error) {
	c.Geometry = c.Geometry.WithDefaults()
	c.Normalized = c.Normalized && c.Geometry != backend.Point() // as in torch-lattice
	in := [ConvOperands]*Value{ConvInput: x, ConvWeight: weight, ConvBias: bias, ConvTarget: target}
	return Apply(c, in[:]...)
}

// ApplyLinear applies x·weight + bias. bias may be nil.
func ApplyLinear(x, weight, bias *Value) (*Value, error) {
	return ApplyConv(Conv{Relation: Relation{Kind: Linear, Geometry: backend.Point()}, Groups: 1}, x, weight, bias, nil)
}

func (c Conv) String() string {
	s := string(c.Kind)
	if c.Kind != Linear {
		s += fmt.Sprintf(" conv, %v", c.Geometry)
	}
	if c.Groups != 1 {
		s += fmt.Sprintf(", %d groups", c.Groups)
	}
	if c.Normalized {
		s += ", normalized"
	}
	if c.Activation.Kind != activation.Identity {
		s += fmt.Sprintf(", %v", c.Activation)
	}
	return s
}

func (c Conv) rowWise() bool { return c.Kind == Linear }

// Infer implements Op.
func (c Conv) Infer(in []*Value) (Type, error) {
	if err := c.checkOperands(in); err != nil {
		return Type{}, err
	}
	return c.result(in, in[ConvInput].typ.DType, in[ConvWeight].typ.Channels())
}

func (c Conv) result(in []*Value, dtype backend.DType, channels int) (Type, error) {
	x := in[ConvInput].typ
	if c.Kind == Linear {
		x.DType, x.Shape = dtype, []int{x.Shape[0], channels}
		return x, nil
	}
	out, err := c.cells(x.Support, in[ConvTarget].Type().Support)
	if err != nil {
		return Type{}, err
	}
	return Sparse(out, dtype, channels), nil
}

func (c Conv) checkOperands(in []*Value) error {
	x, w := in[ConvInput], in[ConvWeight]
	if err := cmp.Or(c.Geometry.Check(), expectFloats(x, "input", Any, Any), expectTarget(in[ConvTarget])); err != nil {
		return err
	}
	if c.Normalized && !(float32(c.Eps) > 0) {
		return fault.New(fault.ErrArgument, "eps is %g, and must be positive", c.Eps)
	}
	shape := []int{Any, Any}
	if c.Kind != Linear {
		if err := expectSparse(x, "input"); err != nil {
			return err
		}
		shape = []int{c.Geometry.Volume(), Any, Any}
	}
	if err := checkWeight(x, w, c.Groups, shape...); err != nil {
		return err
	}
	return cmp.Or(expectPerChannel(in[ConvScale], "scale", w.typ.Channels()), expectPerChannel(in[ConvBias], "bias", w.typ.Channels()))
}

// Forward implements Op.
func (c Conv) Forward(ctx context.Context, out *Value, in []*Value) error {
	x, b := in[ConvInput], out.backend()
	m, errMap := c.kernelMap(x.typ.Support, out.typ.Support)
	w, errWeights := c.weights(in[ConvWeight], x.typ.DType)
	t := temporaries{err: cmp.Or(errMap, errWeights)}
	defer t.free()
	e := t.scaling(out, in[ConvScale], in[ConvBias])
	e.Residual, e.Activation = in[ConvResidual].Data(), c.Activation
	if !c.Normalized {
		t.do(func() error { return b.Conv(ctx, out.data, x.data, w.plain, m, e) })
		return t.err
	}

	// The divisor is the same convolution of ones with the squared weights. Both
	// are done wide, since either can overflow 16 bits where the quotient does not.
	d, wide, rows, cols := x.typ.Device, x.typ.DType.Wide(), out.data.Rows, out.data.Cols
	constant := func(v float64, n int) backend.Matrix {
		return t.make(func() (*Value, error) {
			return UploadFloats(Type{Device: d, DType: wide, Shape: []int{n}}, slices.Repeat([]float64{v}, n))
		}).Data()
	}
	ones, eps, wideX := constant(1, 1), constant(c.Eps, cols), t.as(x, wide)
	ones.Rows, ones.Stride = x.data.Rows, 0
	sums := t.compute(d, wide, rows, cols, func(dst backend.Matrix) error {
		return b.Conv(ctx, dst, wideX.data, w.plain, m, backend.Epilogue{})
	})
	factors := t.compute(d, wide, rows, cols, func(dst backend.Matrix) error {
		return b.Conv(ctx, dst, ones, w.squares, m, backend.Epilogue{Shift: eps, Activation: activation.Func{Kind: activation.InverseSqrt}})
	})
	t.do(func() error { return b.Combine(sums.data, sums.data, factors.data, backend.Mul) })
	t.do(func() error { return b.Pointwise(out.data, sums.data, e) })
	return t.err
}

// Prepare implements Preparer. The weight that it returns holds only its own
// packed form, so a compiled graph does not depend on the original.
func (c Conv) Prepare(in []*Value) ([]*Value, error) {
	w, dtype := in[ConvWeight], in[ConvInput].typ.DType
	if w.recorder != nil {
		return in, nil
	}
	defer Hold(w).Release()
	if err := Require(w, "weight"); err != nil {
		return nil, err
	}
	prepared := &Value{typ: w.typ, data: w.data, quantized: w.quantized}
	_, err := c.weights(prepared, dtype)
	prepared.typ.DType, prepared.data, prepared.quantized = dtype, backend.Matrix{}, nil
	in = slices.Clone(in)
	in[ConvWeight] = prepared
	return in, err
}

// FLOP implements Counter.
func (c Conv) FLOP(out *Value, in []*Value) (int64, error) {
	x := in[ConvInput].typ
	pairs := int64(x.Shape[0])
	m, err := c.kernelMap(x.Support, out.typ.Support)
	if m != nil {
		pairs, err = m.Pairs()
	}
	return 2 * pairs * int64(x.Channels()/c.Groups) * int64(out.typ.Channels()), err
}
