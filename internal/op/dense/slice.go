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
)

// Slice keeps the indices from Start up to End on an axis. As in Python, a negative one counts from the end,
// and one beyond the end stops there. A sparse value can be sliced on axis -1, its channels.
type Slice struct {
	Axis  int `json:"axis"`
	Start int `json:"start"`
	End   int `json:"end"`
}

func init() {
	op.Define(Slice{End: math.MaxInt32}, op.Definition{Name: "slice", Operands: []string{"x"}})
}

func (o Slice) String() string { return fmt.Sprintf("slice %d:%d of axis %d", o.Start, o.End, o.Axis) }

// span returns the first index that is kept of so many, and how many are.
func (o Slice) span(size int) (first, n int) {
	within := func(index int) int {
		if index < 0 {
			return max(index+size, 0)
		}
		return min(index, size)
	}
	return within(o.Start), max(within(o.End)-within(o.Start), 0)
}

// Infer implements op.Op.
func (o Slice) Infer(in []*op.Value) (op.Type, error) {
	x := in[0]
	t := x.Type()
	if o.RowWise(in) {
		x = x.Dense()
	}
	axis, err := resolve(o.Axis, x)
	if err := cmp.Or(op.ExpectDense(x, "input"), op.ExpectPlain(in[0], "input"), err); err != nil {
		return op.Type{}, err
	}
	t.Shape = slices.Clone(t.Shape)
	if t.Shape[axis] != op.Any {
		_, t.Shape[axis] = o.span(t.Shape[axis])
	}
	if t.Support != nil && t.Channels() == 0 {
		return op.Type{}, fault.New(fault.ErrShape, "it leaves none of the %d channels", x.Channels())
	}
	return t, nil
}

// kept returns the part that the result has, of the input or of its gradient.
func (o Slice) kept(data backend.Matrix, x *op.Value) (m backend.Matrix, axis int) {
	axis, _ = resolve(o.Axis, x)
	first, n := o.span(x.Dims()[axis])
	return part(data, x.Dims(), axis, first, n), axis
}

// Forward implements op.Kernel.
func (o Slice) Forward(_ context.Context, out *op.Value, in []*op.Value) error {
	src, axis := o.kept(in[0].Data(), in[0])
	return out.Backend().Pointwise(whole(out.Data(), out.Dims(), axis), src, backend.Epilogue{})
}

// Backward implements op.Differentiable.
func (o Slice) Backward(p *op.Pullback) {
	x := p.In[0]
	p.Give(0, func() *op.Value {
		dx := p.Gather(op.Reshaped(x.Data(), 0, x.Channels()), op.NoRows(x.Data().Rows)) // zeros
		p.Step(func() error {
			dst, axis := o.kept(dx.Data(), x)
			return p.Backend().Pointwise(dst, whole(p.Dy.Data(), p.Out.Dims(), axis), backend.Epilogue{})
		})
		return dx
	})
}

// RowWise implements op.RowWise.
func (o Slice) RowWise(in []*op.Value) bool { return len(in[0].Dims()) == 2 && o.Axis == -1 }

// OnCells implements op.Sparsifiable.
func (o Slice) OnCells(in []*op.Value) op.Op {
	if axis, _ := resolve(o.Axis, in[0]); axis != 1 {
		return nil
	}
	if _, n := o.span(in[0].Dims()[1]); n == 0 {
		return nil
	}
	o.Axis = -1
	return o
}
