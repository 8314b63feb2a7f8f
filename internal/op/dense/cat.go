package dense

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/cells"
)

// Cat puts two arrays one after the other along an axis.
type Cat struct {
	Axis int `json:"axis"`
}

func init() { op.Define(Cat{}, op.Definition{Name: "cat", Operands: []string{"left", "right"}}) }

func (c Cat) String() string { return fmt.Sprintf("cat along axis %d", c.Axis) }

// Infer implements op.Op.
func (c Cat) Infer(in []*op.Value) (op.Type, error) {
	left, right := in[0], in[1]
	axis, err := resolve(c.Axis, left)
	if err := cmp.Or(op.ExpectDense(left, "left operand"), op.ExpectDense(right, "right operand"), op.MixableDTypes(left, right), err); err != nil {
		return op.Type{}, err
	}
	shape, other := slices.Clone(left.Dims()), right.Dims()
	fits := len(shape) == len(other)
	for i := 0; fits && i < len(shape); i++ {
		switch {
		case i != axis:
			fits = op.Agree(shape[i], other[i])
			shape[i] = max(shape[i], other[i])
		case shape[i] == op.Any || other[i] == op.Any:
			shape[i] = op.Any
		default:
			shape[i] += other[i]
		}
	}
	if !fits {
		return op.Type{}, fault.New(fault.ErrShape, "the shapes %s and %s differ on another axis", op.FormatShape(left.Dims()), op.FormatShape(other))
	}
	return left.Type().Dense(shape...), op.CheckDense(shape...)
}

// Forward implements op.Kernel.
func (c Cat) Forward(_ context.Context, out *op.Value, in []*op.Value) error {
	axis, _ := resolve(c.Axis, out)
	first := 0
	for _, v := range in {
		n := v.Dims()[axis]
		dst := part(out.Data(), out.Dims(), axis, first, n)
		if err := out.Backend().Pointwise(dst, whole(v.Data(), v.Dims(), axis), backend.Epilogue{}); err != nil {
			return err
		}
		first += n
	}
	return nil
}

// Backward implements op.Differentiable.
func (c Cat) Backward(p *op.Pullback) {
	axis, _ := resolve(c.Axis, p.Out)
	border := p.In[0].Dims()[axis]
	p.Give(0, func() *op.Value { return p.Apply(Slice{Axis: axis, End: border}, p.Dy) })
	p.Give(1, func() *op.Value { return p.Apply(Slice{Axis: axis, Start: border, End: math.MaxInt}, p.Dy) })
}

// OnCells implements op.Sparsifiable.
func (c Cat) OnCells(in []*op.Value) op.Op {
	if axis, _ := resolve(c.Axis, in[0]); axis != 1 {
		return nil
	}
	return cells.Cat{Join: cells.Join{Keep: cells.Inner}}
}

// LikelyRows implements op.Estimator.
func (c Cat) LikelyRows(in []*op.Value, rows []float64) float64 {
	if axis, _ := resolve(c.Axis, in[0]); in[0].Dims()[axis] == op.Any {
		return rows[0] + rows[1]
	}
	return slices.Max(rows)
}
