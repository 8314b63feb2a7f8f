package conv

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/golattice/go-lattice/internal/activation"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
)

// The operands of a Conv.
const (
	Input = iota
	Weight
	Bias
	Target
	Scale
	Residual
	Operands // how many there are
)

// Conv is activation(convolution·scale + bias + residual). The scale, the residual and the activation
// come only from fusion.
type Conv struct {
	Relation
	Groups int `json:"groups"`
	// Normalized divides each sum by √(Eps + the squares of the weights it used).
	Normalized bool    `json:"normalized"`
	Eps        float64 `json:"eps"`

	Activation activation.Func `json:"-"`
	// Layer numbers the convolutions of a compiled graph.
	Layer int `json:"-"`
	// Half, unless it is 0, is the 16-bit type that training multiplies in. The operands, the result and their
	// gradients stay float32. It is not for a normalized convolution.
	Half backend.DType `json:"-"`

	// WithShortcuts sets these.
	layer       backend.ImageLayer
	transformed bool
}

func init() {
	op.Define(Conv{Relation: Relation{Geometry: backend.Point()}, Groups: 1}, op.Definition{
		Name: "conv", Operands: []string{"x", "weight", "bias?", "target?", op.Fused, op.Fused},
	})
}

// Unfused lists the operands of a Conv that nothing is fused into. bias and target may be nil.
func Unfused(x, weight, bias, target *op.Value) []*op.Value {
	return []*op.Value{Input: x, Weight: weight, Bias: bias, Target: target, Residual: nil}
}

// Apply applies c, with the defaults of its geometry filled in.
func (c Conv) Apply(x, weight, bias, target *op.Value) (*op.Value, error) {
	c.Geometry = c.Geometry.WithDefaults()
	c.Normalized = c.Normalized && c.Geometry != backend.Point() // as in torch-lattice
	return op.Apply(c, Unfused(x, weight, bias, target)...)
}

// ApplyLinear applies x·weight + bias. bias may be nil.
func ApplyLinear(x, weight, bias *op.Value) (*op.Value, error) {
	return Conv{Relation: Relation{Kind: Linear, Geometry: backend.Point()}, Groups: 1}.Apply(x, weight, bias, nil)
}

func (c Conv) String() string {
	s := string(c.Kind)
	if c.Kind != Linear {
		s += fmt.Sprintf(" conv, %v%s", c.Geometry, c.boundsText())
	}
	if c.Image != [2]int{} {
		s = "image " + s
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

// RowWise implements op.RowWise.
func (c Conv) RowWise([]*op.Value) bool { return c.Kind == Linear }

// Infer implements op.Op.
func (c Conv) Infer(in []*op.Value) (op.Type, error) {
	if err := cmp.Or(c.checkAttributes(in[Target]), c.checkInput(in[Input]), op.ExpectTarget(in[Target])); err != nil {
		return op.Type{}, err
	}
	shape := []int{c.Geometry.Volume(), op.Any, op.Any}
	if c.Kind == Linear {
		shape = shape[1:]
	}
	if err := CheckWeight(in[Input], in[Weight], c.Groups, shape...); err != nil {
		return op.Type{}, err
	}
	channels := in[Weight].Channels()
	if err := cmp.Or(op.ExpectPerChannel(in[Scale], "scale", channels), op.ExpectPerChannel(in[Bias], "bias", channels)); err != nil {
		return op.Type{}, err
	}
	return c.result(in, in[Input].DType(), channels)
}

func (c Conv) checkAttributes(target *op.Value) error {
	switch {
	case c.Normalized && !(float32(c.Eps) > 0):
		return fault.New(fault.ErrArgument, "eps is %g, and must be positive", c.Eps)
	case c.Kind == Linear && (c.Geometry != backend.Point() || target != nil):
		return fault.New(fault.ErrArgument, "a linear layer has no kernel and no target")
	}
	return cmp.Or(op.OneOf("kind", c.Kind, Submanifold, Strided, Transposed, Generative, Linear), c.Geometry.Check())
}

func (c Conv) checkInput(x *op.Value) error {
	if err := op.ExpectFloats(x, "input", op.Any, op.Any); err != nil || c.Kind == Linear {
		return err
	}
	return op.ExpectSparse(x, "input")
}

func (c Conv) result(in []*op.Value, dtype backend.DType, channels int) (op.Type, error) {
	t := in[Input].Type()
	if c.Kind == Linear {
		t.DType = dtype
		t.Shape = []int{t.Shape[0], channels}
		return t, nil
	}
	out, err := c.cells(t.Support, in[Target].Support())
	if err != nil {
		return op.Type{}, err
	}
	return op.Sparse(out, dtype, channels), nil
}

// Forward implements op.Kernel.
func (c Conv) Forward(ctx context.Context, out *op.Value, in []*op.Value) error {
	s := op.NewScratch(ctx, out)
	defer s.Free()
	x := in[Input]
	m := c.mapBetween(s, x.Support(), out.Support())
	w := c.packing().of(s, in[Weight], cmp.Or(c.Half, x.DType()))
	e := s.Scaling(in[Scale], in[Bias])
	if c.Half != 0 {
		rounded := s.As(x, c.Half)
		y := s.MatrixOf(c.Half, out.Data().Rows, out.Data().Cols, func(dst backend.Matrix) error {
			return s.Backend().Conv(ctx, dst, rounded.Data(), w.plain, m, e)
		})
		return s.Do(func() error { return op.Copy(out, y) })
	}
	e.Residual = in[Residual].Data()
	e.Activation = c.Activation
	if !c.Normalized {
		return s.Do(func() error { return c.convolve(ctx, out, x, w, m, e) })
	}

	// Both parts are computed wide, since either can overflow 16 bits where the quotient does not.
	wideX := s.As(x, x.DType().Wide())
	sums := convolveWide(s, out, wideX.Data(), w.plain, m, backend.Epilogue{})
	factors := c.inverseDivisors(s, out, x, w, m)
	s.Step(func() error { return s.Backend().Combine(sums.Data(), sums.Data(), factors.Data(), backend.Mul) })
	return s.Do(func() error { return s.Backend().Pointwise(out.Data(), sums.Data(), e) })
}

// convolveWide returns a convolution with the sides of out, in the type that its sums are kept in.
func convolveWide(s *op.Scratch, out *op.Value, src backend.Matrix, w backend.Weights, m backend.Map, e backend.Epilogue) *op.Value {
	return s.MatrixOf(out.DType().Wide(), out.Data().Rows, out.Data().Cols, func(dst backend.Matrix) error {
		return s.Backend().Conv(s.Ctx, dst, src, w, m, e)
	})
}

// inverseDivisors returns what a normalized convolution's sums are multiplied by. The squares under
// the root are the same convolution of ones with the squared weights.
func (c Conv) inverseDivisors(s *op.Scratch, out, x *op.Value, w packedWeights, m backend.Map) *op.Value {
	wide := x.DType().Wide()
	ones := s.Filled(wide, 1, x.Data().Rows, 1)
	eps := s.Filled(wide, c.Eps, 1, out.Channels())
	return convolveWide(s, out, ones, w.squares, m, backend.Epilogue{Shift: eps, Activation: activation.Func{Kind: activation.InverseSqrt}})
}

// Backward implements op.Differentiable, for a convolution that nothing has been fused into.
func (c Conv) Backward(p *op.Pullback) {
	x, w := p.In[Input], p.In[Weight]
	from, to := x.Support(), p.Out.Support()
	p.GiveBias(Bias)
	dSums := p.Dy
	var dSquares *op.Value
	if c.Normalized {
		dSums, dSquares = c.throughDivisor(p)
	}
	p.Give(Weight, func() *op.Value {
		sortedX, sortedFrom := p.InOrder(x, from)
		outerProducts := func(left backend.Matrix, dy *op.Value) *op.Value {
			sortedDy, sortedTo := p.InOrder(dy, to)
			m, card := c.mapBetween(p.Scratch, sortedFrom, sortedTo), x.Device().Learner()
			if c.Half == 0 || card == nil {
				return WeightGradient(p, w, left, sortedDy, m, c.Groups)
			}
			return p.Like(w, func(dw backend.Matrix) error {
				return card.RoundedWeightGradient(p.Ctx, dw, left, sortedDy.Data(), m, c.Groups, c.Half)
			})
		}
		dw := outerProducts(sortedX.Data(), dSums)
		if !c.Normalized {
			return dw
		}
		ones := p.Filled(x.DType(), 1, x.Data().Rows, x.Channels())
		return p.Combine(dw, p.Mul(outerProducts(ones, dSquares), w), backend.Add)
	})
	// A submanifold map is its own inverse, with the positions in reverse.
	reversed := c.Kind == Submanifold
	if c.Half != 0 && p.Wants(Input) {
		dSums = p.As(dSums, c.Half)
	}
	GiveInput(p, w, dSums, func() backend.Map { return c.mapBack(p.Scratch, from, to) }, c.Groups, reversed)
}

// throughDivisor returns the gradient of a normalized convolution's sums, and twice that of the
// squares in its divisor.
func (c Conv) throughDivisor(p *op.Pullback) (dSums, dSquares *op.Value) {
	x := p.In[Input]
	m := c.mapBetween(p.Scratch, x.Support(), p.Out.Support())
	w := c.packing().of(p.Scratch, p.In[Weight], x.DType())
	sums := convolveWide(p.Scratch, p.Out, x.Data(), w.plain, m, backend.Epilogue{})
	factors := c.inverseDivisors(p.Scratch, p.Out, x, w, m)
	dSums = p.Mul(p.Dy, factors)
	dSquares = p.Mul(p.Mul(dSums, sums), p.Mul(factors, factors))
	return dSums, p.Times(dSquares, -1)
}

func (c Conv) packing() packing { return packing{c.Groups, c.Normalized, c.transformed} }

// Prepare implements op.Preparer. The weight that it returns holds only its own
// packed form, so a compiled graph does not depend on the original.
func (c Conv) Prepare(in []*op.Value) (_ []*op.Value, err error) {
	w, dtype := in[Weight], in[Input].DType()
	if op.Traced(w) {
		return in, nil
	}
	defer op.Hold(w).Release()
	if err := op.Require(w, "weight"); err != nil {
		return nil, err
	}
	in = slices.Clone(in)
	in[Weight], err = w.Detached(dtype, func(w *op.Value) error {
		_, err := c.packing().pack(w, dtype)
		return err
	})
	return in, err
}

// FLOP implements op.Counter.
func (c Conv) FLOP(out *op.Value, in []*op.Value) (int64, error) {
	x := in[Input]
	pairs := int64(x.Dims()[0])
	m, err := c.kernelMap(x.Support(), out.Support())
	if m != nil {
		pairs, err = m.Pairs()
	}
	return 2 * pairs * int64(x.Channels()/c.Groups) * int64(out.Channels()), err
}
