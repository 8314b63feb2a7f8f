package op

import (
	"cmp"
	"context"
	"slices"

	"github.com/golattice/go-lattice/internal/activation"
	"github.com/golattice/go-lattice/internal/backend"
)

// Pullback takes the gradient of one operator's result back to its operands. Every value is
// contiguous, and float32 or float64.
type Pullback struct {
	*Scratch
	In  []*Value
	Out *Value
	// Dy is the gradient of Out. Backward may overwrite it, or give it to one operand.
	Dy *Value

	wanted    []bool
	soFar     []*Value
	gradients []*Value
}

// Pull returns the gradients of the wanted operands, each in memory of its own. One that stays
// nil is zero. It frees dy, or else returns it as one of them.
//
// soFar has what other operators have given each operand, or nil. It stays the caller's, but an
// operator may add to it there in place of returning a gradient.
func Pull(ctx context.Context, o Differentiable, in []*Value, wanted []bool, soFar []*Value, out, dy *Value) ([]*Value, error) {
	p := &Pullback{
		Scratch: NewScratch(ctx, out.Results()[0]),
		In:      in, Out: out, Dy: retyped(dy, out),
		wanted: wanted, soFar: soFar, gradients: make([]*Value, len(in)),
	}
	p.values = slices.Clone(dy.Results())
	defer p.Free()
	defer Hold(in...).And(out, dy).Release()
	if err := cmp.Or(SameDevice(in...), SameDevice(out, dy)); err != nil {
		return nil, err
	}
	o.Backward(p)
	if p.Err != nil {
		return nil, p.Err
	}
	for i, g := range p.gradients {
		for _, part := range g.Results() {
			if part != nil {
				p.spare(part)
			}
		}
		p.gradients[i] = retyped(g, in[i])
	}
	return p.gradients, nil
}

// retyped gives a gradient the type of the value that it is for.
func retyped(gradient, of *Value) *Value {
	if gradient == nil || gradient.results != nil {
		return gradient
	}
	rows, cols := of.typ.Matrix()
	return NewValue(of.typ, Reshaped(gradient.data, rows, cols))
}

// AddGradients takes over two gradients of one value, and returns their sum. Either may be nil.
func AddGradients(sum, more *Value) (_ *Value, err error) {
	if sum == nil || more == nil {
		return cmp.Or(sum, more), nil
	}
	if sum.results == nil {
		defer more.Free()
		return sum, sum.Backend().Combine(sum.data, sum.data, more.data, backend.Add)
	}
	for i, part := range more.results {
		var errPart error
		sum.results[i], errPart = AddGradients(sum.results[i], part)
		err = cmp.Or(err, errPart)
	}
	return sum, err
}

// Wants reports whether operand i needs a gradient.
func (p *Pullback) Wants(i int) bool { return p.wanted[i] }

// Give computes the gradient of operand i, if it is wanted.
func (p *Pullback) Give(i int, gradient func() *Value) {
	if p.wanted[i] && p.Err == nil {
		p.gradients[i] = p.As(gradient(), p.In[i].DType())
	}
}

// Accumulate is Give for a kernel with an epilogue, which adds to the gradient so far as it stores its result.
func (p *Pullback) Accumulate(i int, write func(dst backend.Matrix, e backend.Epilogue) error) {
	p.Give(i, func() *Value {
		sum := p.soFar[i].Data()
		if !sum.Present() {
			return p.Like(p.In[i], func(dst backend.Matrix) error { return write(dst, backend.Epilogue{}) })
		}
		sum = Reshaped(sum, p.In[i].data.Rows, p.In[i].data.Cols)
		p.Step(func() error { return write(sum, backend.Epilogue{Residual: sum}) })
		return nil
	})
}

// ThroughActivation multiplies Dy by the slope of f at Out, and then returns the ColumnSums of Dy and x.
func (p *Pullback) ThroughActivation(f activation.Func, x *Value) (sums, products []float64) {
	on, dy := p.Out.Support(), p.Dy.data
	if f.Kind == activation.Identity {
		return p.ColumnSums(p.Dy, x, on)
	}
	fuser, fuses := p.Backend().Core().(backend.Fuser)
	if !fuses || on != nil && Try(p.Scratch, on.Sorted) != on {
		p.Step(func() error { return p.Backend().Slope(dy, dy, p.Out.data, f) })
		return p.ColumnSums(p.Dy, x, on)
	}
	p.Step(func() (err error) {
		sums, products, err = fuser.SlopeSums(dy, p.Out.data, x.data, f)
		return err
	})
	return sums, products
}

// GiveBias gives operand i the sums of the columns of Dy.
func (p *Pullback) GiveBias(i int) {
	p.Give(i, func() *Value { return p.SumRows(nil) })
}

// SumRows returns the sum over the rows of Dy, or unless factors is nil, of Dy·factors.
func (p *Pullback) SumRows(factors *Value) *Value {
	on, card := p.Out.Support(), p.device.Learner()
	if card == nil {
		sums, products := p.ColumnSums(p.Dy, cmp.Or(factors, p.Dy), on)
		if factors != nil {
			sums = products
		}
		return p.Vector(sums)
	}
	dy, _ := p.InOrder(p.Dy, on)
	if factors != nil {
		factors, _ = p.InOrder(factors, on)
	}
	return p.Matrix(1, p.Dy.data.Cols, func(dst backend.Matrix) error { return card.SumColumns(dst, dy.data, factors.Data()) })
}

// ToCellsOf returns rows of the result as those of operand i, with zeros for the cells that it lacks.
func (p *Pullback) ToCellsOf(i int, v *Value) *Value {
	return p.Moved(v, p.Out.Support(), p.In[i].Support(), 0)
}

// ThroughBinary returns the gradient of each side of f, with the result's shape. side(0) and side(1) are
// the operands with that shape. Ask for the left one first, since the right one may be Dy itself.
//
// Where the sides of a minimum or a maximum are equal, the right one gets the gradient.
func (p *Pullback) ThroughBinary(f backend.Binary, side func(i int) *Value) (left, right func() *Value) {
	left = func() *Value { return p.Copy(p.Dy) }
	right = func() *Value { return p.Dy }
	switch f {
	case backend.Sub:
		right = func() *Value { return p.Times(p.Dy, -1) }
	case backend.Mul:
		left = func() *Value { return p.Mul(p.Dy, side(1)) }
		right = func() *Value { return p.Mul(p.Dy, side(0)) }
	case backend.Div:
		left = func() *Value { return p.Combine(p.Dy, side(1), backend.Div) }
		right = func() *Value { return p.Times(p.Mul(left(), p.Out), -1) }
	case backend.Minimum, backend.Maximum:
		lead := p.Sub(side(0), side(1))
		if f == backend.Minimum {
			lead = p.Times(lead, -1)
		}
		won := p.Like(lead, func(dst backend.Matrix) error {
			return p.Backend().Slope(dst, p.Dy.data, lead.data, activation.Func{Kind: activation.ReLU})
		})
		left = func() *Value { return won }
		right = func() *Value { return p.Sub(p.Dy, won) }
	}
	return left, right
}
