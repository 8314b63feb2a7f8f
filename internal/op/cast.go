package op

import (
	"context"
	"fmt"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
)

// Cast converts its operand to another dtype. It is here because other operators convert with it.
type Cast struct {
	To backend.DType `json:"to"`
}

func init() { Define(Cast{backend.Float32}, Definition{Name: "cast", Operands: []string{"x"}}) }

// AsDType applies Cast, unless v is nil or has that dtype already. It decodes a quantized value.
func AsDType(v *Value, dtype backend.DType) (*Value, error) {
	if v.Quantized() != nil {
		if !dtype.IsFloat() {
			return nil, fault.New(fault.ErrDType, "a quantized tensor can be cast only to a float type, not to %v", dtype)
		}
		return dequantize(v, dtype)
	}
	if v == nil || v.typ.DType == dtype {
		return v, nil
	}
	return Apply(Cast{dtype}, v)
}

func (c Cast) String() string { return fmt.Sprintf("cast to %v", c.To) }

// Infer implements Op.
func (c Cast) Infer(in []*Value) (Type, error) {
	t := in[0].typ
	if c.To.Size() == 0 || t.Support != nil && !c.To.IsFloat() {
		return t, fault.New(fault.ErrDType, "this tensor cannot have that dtype")
	}
	t.DType = c.To
	return t, ExpectPlain(in[0], "input")
}

// Forward implements Kernel.
func (Cast) Forward(_ context.Context, out *Value, in []*Value) error { return Copy(out, in[0]) }

// Backward implements Differentiable.
func (Cast) Backward(p *Pullback) { p.Give(0, func() *Value { return p.Dy }) }

// RowWise implements RowWise.
func (c Cast) RowWise([]*Value) bool { return c.To.IsFloat() }

// OnCells implements Sparsifiable.
func (c Cast) OnCells([]*Value) Op {
	if !c.To.IsFloat() {
		return nil
	}
	return c
}

// Copy sets the features of dst to those of src, in the dtype of dst.
func Copy(dst, src *Value) error {
	return dst.Backend().Pointwise(dst.data, src.data, backend.Epilogue{})
}
