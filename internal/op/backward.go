package op

import (
	"cmp"
	"context"
	"slices"

	"github.com/golattice/go-lattice/internal/activation"
	"github.com/golattice/go-lattice/internal/backend"
)

// Differentiable is an Op that training can go through.
type Differentiable interface {
	// Backward gives p the gradient of each operand that it wants.
	Backward(p *Pullback)
}

// Pullback takes the gradient of one operator's result back to its operands. Every value is
// contiguous, and float32 or float64.
//
// Its methods make scratch values, shaped as matrices. After an error they do nothing and
// return nil, so a Backward reads as a list of formulas.
type Pullback struct {
	temporaries
	ctx context.Context
	in  []*Value
	// out is the operator's result, and dy its gradient, which Backward may overwrite or hand on.
	out, dy   *Value
	wanted    []bool
	gradients []*Value
}

// Pull returns the gradients of the wanted operands, each in memory of its own. One that stays
// nil is zero. It frees dy, or else returns it as one of them.
func Pull(ctx context.Context, o Differentiable, in []*Value, wanted []bool, out, dy *Value) ([]*Value, error) {
	p := &Pullback{ctx: ctx, in: in, out: out, dy: NewValue(out.typ, dy.data), wanted: wanted, gradients: make([]*Value, len(in))}
	p.values = append(p.values, p.dy)
	defer p.free()
	defer Hold(in...).And(out, dy).Release()
	if err := cmp.Or(SameDevice(in...), SameDevice(out, dy)); err != nil {
		return nil, err
	}
	if o.Backward(p); p.err != nil {
		return nil, p.err
	}
	for i, g := range p.gradients {
		if g != nil {
			p.values = slices.DeleteFunc(p.values, func(v *Value) bool { return v != nil && v.data.Buffer == g.data.Buffer })
			rows, cols := in[i].typ.Matrix()
			p.gradients[i] = NewValue(in[i].typ, backend.View(g.data.Buffer, g.typ.DType, rows, cols))
		}
	}
	return p.gradients, nil
}

// give computes the gradient of operand i, if it is wanted.
func (p *Pullback) give(i int, gradient func() *Value) {
	if p.wanted[i] && p.err == nil {
		p.gradients[i] = p.as(gradient(), p.in[i].typ.DType)
	}
}

func (p *Pullback) backend() backend.Backend { return p.out.backend() }

func (p *Pullback) matrix(rows, cols int, write func(backend.Matrix) error) *Value {
	return p.compute(p.out.typ.Device, p.out.typ.DType, rows, cols, write)
}

func (p *Pullback) like(v *Value, write func(backend.Matrix) error) *Value {
	return p.matrix(v.Data().Rows, v.Data().Cols, write)
}

func (p *Pullback) upload(values []float64, rows, cols int) *Value {
	return p.make(func() (*Value, error) {
		return UploadFloats(Type{Device: p.out.typ.Device, DType: p.out.typ.DType, Shape: []int{rows, cols}}, values)
	})
}

func (p *Pullback) vector(values []float64) *Value { return p.upload(values, 1, len(values)) }

func (p *Pullback) constant(v float64, cols int) *Value {
	return p.vector(slices.Repeat([]float64{v}, cols))
}

// ones repeats one row, so it is only for reading.
func (p *Pullback) ones(rows, cols int) backend.Matrix {
	m := p.constant(1, cols).Data()
	m.Rows, m.Stride = rows, 0
	return m
}

func fetch[T float32 | float64 | int32 | int64](p *Pullback, v *Value) (values []T) {
	p.do(func() (err error) {
		values, err = DownloadAs[T](v)
		return err
	})
	return values
}

// step is do for what returns a value too.
func step[T any](p *Pullback, f func() (T, error)) (result T) {
	p.do(func() (err error) {
		result, err = f()
		return err
	})
	return result
}

func (p *Pullback) pointwise(v *Value, e backend.Epilogue) *Value {
	return p.like(v, func(dst backend.Matrix) error { return p.backend().Pointwise(dst, v.data, e) })
}

func (p *Pullback) copy(v *Value) *Value { return p.pointwise(v, backend.Epilogue{}) }

func (p *Pullback) times(v *Value, factor float64) *Value {
	return p.pointwise(v, backend.Epilogue{Scale: p.constant(factor, v.Data().Cols).Data()})
}

// inverseRoot returns 1/√(v + eps).
func (p *Pullback) inverseRoot(v *Value, eps float64) *Value {
	return p.pointwise(v, backend.Epilogue{Shift: p.constant(eps, v.Data().Cols).Data(), Activation: activation.Func{Kind: activation.InverseSqrt}})
}

func (p *Pullback) combine(a, b *Value, f backend.Binary) *Value {
	return p.like(a, func(dst backend.Matrix) error { return p.backend().Combine(dst, a.data, b.data, f) })
}

func (p *Pullback) mul(a, b *Value) *Value { return p.combine(a, b, backend.Mul) }
func (p *Pullback) sub(a, b *Value) *Value { return p.combine(a, b, backend.Sub) }

// gather gives zeros for a negative row.
func (p *Pullback) gather(src backend.Matrix, rows []int32) *Value {
	order := p.make(func() (*Value, error) { return uploadRows(p.out.typ.Device, rows) })
	return p.matrix(len(rows), src.Cols, func(dst backend.Matrix) error { return p.backend().Gather(dst, src, order.data, 0) })
}

// moved returns the rows of v, which are those of from, as those of to.
func (p *Pullback) moved(v *Value, from, to *Support, fill float64) *Value {
	if from == to || p.err != nil {
		return v
	}
	return p.matrix(to.Rows(), v.data.Cols, func(dst backend.Matrix) error {
		return reindex(dst, to, NewValue(Sparse(from, v.typ.DType, v.data.Cols), v.data), fill)
	})
}

// inOrder returns the rows of v, which are those of s, in the order of their cells, and those
// cells. That is how sums across rows come to be the same for any order of rows. s may be nil.
func (p *Pullback) inOrder(v *Value, s *Support) (*Value, *Support) {
	if s == nil || s.sorted {
		return v, s
	}
	type sorting struct{}
	twin := step(p, func() (joined, error) {
		return derive(s, s, sorting{}, func() (joined, error) { return s.sortedCopy() })
	})
	sorted := cmp.Or(twin.Support, s)
	return p.moved(v, s, sorted, 0), sorted
}

// sortedCopy returns nothing if the cells are sorted already.
func (s *Support) sortedCopy() (joined, error) {
	cells, err := s.device.backend.Join(s.cells, s.cells, backend.Intersection)
	if err != nil {
		return joined{}, err
	}
	if equal, err := s.device.backend.Equal(s.cells, cells); equal || err != nil {
		cells.Free()
		return joined{}, err
	}
	return joined{newSorted(s.device, cells, s.layout)}, nil
}

// columnSums returns those of a and of a·b, which have the rows of the result.
func (p *Pullback) columnSums(a, b *Value) (sums, products []float64) {
	sorted, _ := p.inOrder(a, p.out.typ.Support)
	if b != a {
		b, _ = p.inOrder(b, p.out.typ.Support)
	} else {
		b = sorted
	}
	p.do(func() (err error) {
		sums, products, err = p.backend().ColumnSums(sorted.data, b.data)
		return err
	})
	return sums, products
}

// giveBias gives operand i the sums of the gradient's columns.
func (p *Pullback) giveBias(i int) {
	p.give(i, func() *Value {
		sums, _ := p.columnSums(p.dy, p.dy)
		return p.vector(sums)
	})
}
