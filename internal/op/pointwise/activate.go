// Package pointwise has the operators that work element by element, or row by row, on sparse and dense
// values alike: activations, arithmetic and lookups.
package pointwise

import (
	"context"

	"github.com/golattice/go-lattice/internal/activation"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
)

// Activation is an operator that applies a function of one value, which can be fused into a convolution.
type Activation interface {
	// Func returns the function, for values of a dtype.
	Func(dtype backend.DType) activation.Func
}

// eachElement is embedded in an operator whose result is like its one operand.
type eachElement struct{}

// RowWise implements op.RowWise.
func (eachElement) RowWise([]*op.Value) bool { return true }

func inferActivation(a Activation, x *op.Value) (op.Type, error) {
	if err := a.Func(x.DType()).Check(); err != nil {
		return op.Type{}, fault.New(fault.ErrArgument, "%v", err)
	}
	return x.Type(), op.ExpectFloats(x, "input")
}

func activate(a Activation, out, x *op.Value) error {
	return out.Backend().Pointwise(out.Data(), x.Data(), backend.Epilogue{Activation: a.Func(x.DType())})
}

func pullActivation(a Activation, p *op.Pullback) {
	x := p.In[0]
	p.Give(0, func() *op.Value {
		p.Step(func() error { return p.Backend().Slope(p.Dy.Data(), p.Dy.Data(), x.Data(), a.Func(x.DType())) })
		return p.Dy
	})
}

// Activate applies a function to each value.
type Activate struct {
	eachElement
	Kind activation.Kind `json:"function"`
	// Slope is that of a leaky ReLU below zero, or of an ELU just below.
	Slope float64 `json:"slope"`
	// Beta is that of softplus.
	Beta float64 `json:"beta"`
	// Threshold is where softplus turns linear, or what a value must be above.
	Threshold op.Real `json:"threshold"`
}

func init() { op.Define(Activate{}, op.Definition{Name: "activate", Operands: []string{"x"}}) }

func (a Activate) String() string { return activation.Func{Kind: a.Kind}.String() }

// Func implements Activation.
func (a Activate) Func(dtype backend.DType) activation.Func {
	f := activation.Func{Kind: a.Kind}
	switch a.Kind {
	case activation.LeakyReLU, activation.ELU:
		f.Alpha = op.Real(a.Slope).In(dtype)
	case activation.Softplus:
		f.Alpha = op.Real(a.Beta).In(dtype)
		f.Threshold = a.Threshold.In(dtype)
	case activation.Above:
		f.Alpha = a.Threshold.In(dtype)
	}
	return f
}

// Infer implements op.Op.
func (a Activate) Infer(in []*op.Value) (op.Type, error) {
	if a.Kind == activation.Clamp {
		return op.Type{}, fault.New(fault.ErrArgument, "clamp is an operator of its own")
	}
	return inferActivation(a, in[0])
}

// Forward implements op.Kernel.
func (a Activate) Forward(_ context.Context, out *op.Value, in []*op.Value) error {
	return activate(a, out, in[0])
}

// Backward implements op.Differentiable.
func (a Activate) Backward(p *op.Pullback) { pullActivation(a, p) }

// OnCells implements op.Sparsifiable.
func (a Activate) OnCells([]*op.Value) op.Op { return a }
