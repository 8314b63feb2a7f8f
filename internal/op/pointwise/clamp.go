package pointwise

import (
	"context"
	"fmt"
	"math"

	"github.com/golattice/go-lattice/internal/activation"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/op"
)

// Clamp brings each value between Min and Max.
type Clamp struct {
	eachElement
	Min op.Real `json:"min"`
	Max op.Real `json:"max"`
}

func init() {
	op.Define(Clamp{Min: op.Real(math.Inf(-1)), Max: op.Real(math.Inf(1))}, op.Definition{Name: "clamp", Operands: []string{"x"}})
}

func (c Clamp) String() string { return fmt.Sprintf("clamp from %g to %g", c.Min, c.Max) }

// Func implements Activation.
func (c Clamp) Func(dtype backend.DType) activation.Func {
	return activation.Func{Kind: activation.Clamp, Alpha: c.Min.In(dtype), Threshold: c.Max.In(dtype)}
}

// Infer implements op.Op.
func (c Clamp) Infer(in []*op.Value) (op.Type, error) { return inferActivation(c, in[0]) }

// Forward implements op.Kernel.
func (c Clamp) Forward(_ context.Context, out *op.Value, in []*op.Value) error {
	return activate(c, out, in[0])
}

// Backward implements op.Differentiable.
func (c Clamp) Backward(p *op.Pullback) { pullActivation(c, p) }

// OnCells implements op.Sparsifiable.
func (c Clamp) OnCells([]*op.Value) op.Op { return c }
