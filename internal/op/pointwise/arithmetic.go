package pointwise

import (
	"cmp"
	"context"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/cells"
)

// Arithmetic combines two values element by element. Their shapes are lined up at the last dimension, and
// one that is 1 or absent is repeated, as in NumPy. The left one may be sparse, and then keeps its rows.
type Arithmetic struct {
	Func backend.Binary `json:"function"`
}

func init() {
	op.Define(Arithmetic{}, op.Definition{Name: "arithmetic", Operands: []string{"left", "right"}, Needs: backend.Arithmetic})
}

func (a Arithmetic) String() string { return a.Func.String() }

// padded returns dims with ones in front, up to a rank.
func padded(dims []int, rank int) []int {
	return append(slices.Repeat([]int{1}, rank-len(dims)), dims...)
}

// Infer implements op.Op.
func (Arithmetic) Infer(in []*op.Value) (op.Type, error) {
	left, right := in[0], in[1]
	if err := cmp.Or(op.ExpectFloats(left, "left operand"), op.ExpectFloats(right, "right operand")); err != nil {
		return op.Type{}, err
	}
	if err := cmp.Or(op.ExpectDense(left.Dense(), "left operand"), op.ExpectDense(right, "right operand"), op.MixableDTypes(left, right)); err != nil {
		return op.Type{}, err
	}
	shape, fits := broadcast(left.Dims(), right.Dims())
	if s := left.Support(); fits && s != nil {
		if len(shape) == 2 && op.Agree(shape[0], s.Rows()) {
			return op.Sparse(s, left.DType(), shape[1]), nil
		}
		fits = false
	}
	if !fits {
		return op.Type{}, fault.New(fault.ErrShape, "the shapes %s and %s do not fit", op.FormatShape(left.Dims()), op.FormatShape(right.Dims()))
	}
	return left.Type().Dense(shape...), op.CheckDense(shape...)
}

func broadcast(left, right []int) (shape []int, fits bool) {
	rank := max(len(left), len(right))
	shape = padded(left, rank)
	for axis, n := range padded(right, rank) {
		switch own := shape[axis]; {
		case n == 1:
		case own == 1 || own == op.Any:
			shape[axis] = n
		case !op.Agree(own, n):
			return nil, false
		}
	}
	return shape, true
}

// stretched returns v with the shape and the dtype of out. It is only for reading.
func stretched(s *op.Scratch, v, out *op.Value) backend.Matrix {
	v = s.As(v, out.DType())
	m, want := v.Data(), out.Data()
	switch {
	case s.Err != nil, m.Rows == want.Rows && m.Cols == want.Cols:
		return m
	case m.Rows == 1 && m.Cols == want.Cols:
		m.Rows, m.Stride = want.Rows, 0
		return m
	}
	dims := padded(v.Dims(), len(out.Dims()))
	strides := op.Strides(dims)
	for axis, n := range dims {
		if n == 1 {
			strides[axis] = 0
		}
	}
	src := s.Contiguous(v)
	return s.Like(out, func(dst backend.Matrix) error { return s.Backend().Rearrange(dst, src, out.Dims(), strides) }).Data()
}

// Forward implements op.Kernel.
func (a Arithmetic) Forward(ctx context.Context, out *op.Value, in []*op.Value) error {
	s := op.NewScratch(ctx, out)
	defer s.Free()
	left := stretched(s, in[0], out)
	right := stretched(s, in[1], out)
	return s.Do(func() error { return s.Backend().Combine(out.Data(), left, right, a.Func) })
}

// Backward implements op.Differentiable.
func (a Arithmetic) Backward(p *op.Pullback) {
	side := func(i int) *op.Value { return op.NewValue(p.Out.Type(), stretched(p.Scratch, p.In[i], p.Out)) }
	left, right := p.ThroughBinary(a.Func, side)
	p.Give(0, func() *op.Value { return sumTo(p, left(), p.In[0].Dims()) })
	p.Give(1, func() *op.Value { return sumTo(p, right(), p.In[1].Dims()) })
}

// sumTo undoes stretching: it sums a gradient with the result's shape over the axes that were repeated.
func sumTo(p *op.Pullback, gradient *op.Value, dims []int) *op.Value {
	shape := p.Out.Dims()
	var repeated, kept []int
	for axis, n := range padded(dims, len(shape)) {
		if n == shape[axis] {
			kept = append(kept, axis)
		} else {
			repeated = append(repeated, axis)
		}
	}
	if repeated == nil {
		return gradient
	}
	if repeated[0] == 0 {
		gradient, _ = p.InOrder(gradient, p.Out.Support())
	}
	repeats := op.Product(op.Permuted(shape, repeated))
	stacked := p.Matrix(repeats, op.Product(dims), func(dst backend.Matrix) error {
		return p.PermuteInto(dst, gradient.Data(), shape, slices.Concat(repeated, kept)...)
	})
	return p.SumInto(stacked, make([]int32, repeats), 1)
}

// RowWise implements op.RowWise.
func (Arithmetic) RowWise(in []*op.Value) bool {
	return len(in[0].Dims()) == 2 && len(in[1].Dims()) <= 2
}

// OnCells implements op.Sparsifiable.
func (a Arithmetic) OnCells(in []*op.Value) op.Op {
	if !slices.Equal(in[0].Dims(), in[1].Dims()) {
		return nil
	}
	return cells.Binary{Func: a.Func, Join: cells.Join{Keep: cells.Inner}}
}

// LikelyRows implements op.Estimator.
func (Arithmetic) LikelyRows(_ []*op.Value, rows []float64) float64 { return slices.Max(rows) }
