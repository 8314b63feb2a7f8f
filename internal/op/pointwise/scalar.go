package pointwise

import (
	"cmp"
	"context"
	"fmt"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/op"
)

// Scalar adds a number to each value, or multiplies or divides by it. The number is not rounded to 16 bits.
type Scalar struct {
	eachElement
	Func  backend.Binary `json:"function"`
	Value op.Real        `json:"value"`
}

func init() {
	op.Define(Scalar{}, op.Definition{Name: "scalar", Operands: []string{"x"}, Needs: backend.Arithmetic})
}

func (o Scalar) String() string { return fmt.Sprintf("%v %g", o.Func, o.Value) }

// Infer implements op.Op.
func (o Scalar) Infer(in []*op.Value) (op.Type, error) {
	return in[0].Type(), cmp.Or(op.OneOf("function", o.Func, backend.Add, backend.Mul, backend.Div), op.ExpectFloats(in[0], "input"))
}

// Forward implements op.Kernel.
func (o Scalar) Forward(ctx context.Context, out *op.Value, in []*op.Value) error {
	s := op.NewScratch(ctx, out)
	defer s.Free()
	wide, dst := out.DType().Wide(), out.Data()
	number := s.Filled(wide, float64(o.Value), dst.Rows, dst.Cols)
	if wide == out.DType() {
		return s.Do(func() error { return s.Backend().Combine(dst, in[0].Data(), number, o.Func) })
	}
	x := s.As(in[0], wide)
	s.Step(func() error { return s.Backend().Combine(x.Data(), x.Data(), number, o.Func) })
	return s.Do(func() error { return op.Copy(out, x) })
}

// Backward implements op.Differentiable.
func (o Scalar) Backward(p *op.Pullback) {
	p.Give(0, func() *op.Value {
		if o.Func == backend.Add {
			return p.Dy
		}
		return p.Apply(o, p.Dy)
	})
}

// OnCells implements op.Sparsifiable.
func (o Scalar) OnCells([]*op.Value) op.Op { return o }
