// Package user has the operator that calls a user's own Go function.
package user

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
)

// Function is that function, on values.
type Function struct {
	Forward func(ctx context.Context, in []*op.Value) ([]*op.Value, error)
	// Gradient may be nil.
	Gradient func(ctx context.Context, in, out, dy []*op.Value) ([]*op.Value, error)
}

// Cells says which cells a result is on.
type Cells string

// The choices.
const (
	NoCells    Cells = "none"  // it is dense
	InputCells Cells = "input" // those of the first input, in their order
	NewCells   Cells = "new"   // any
)

// Result declares a result, since a graph must know its type without calling the function.
type Result struct {
	Cells Cells         `json:"cells"`
	DType backend.DType `json:"dtype,omitzero"`
	// Shape has the dimensions after the first, which may have any size.
	Shape []int `json:"shape"`
	// Stride is that of new cells.
	Stride [3]int `json:"stride"`
}

// Call calls a function, whose name is all that is stored of it.
//
// The function gets copies of its operands, and its results are copied in turn. So it sees no memory that a
// graph reuses, and a graph frees nothing that is the user's.
type Call struct {
	Name    string   `json:"function"`
	Results []Result `json:"results"`
	// EachRow promises that each row of a result depends on that row of the operands alone.
	EachRow bool `json:"row_wise"`

	Function *Function `json:"-"`
}

func init() {
	op.Define(Call{}, op.Definition{Name: "call", Operands: []string{"inputs..."}, Uncast: true})
}

func (c Call) String() string { return fmt.Sprintf("function %q", c.Name) }

// Infer implements op.Op.
func (c Call) Infer(in []*op.Value) (op.Type, error) {
	if c.Name == "" || len(c.Results) == 0 {
		return op.Type{}, fault.New(fault.ErrArgument, "it needs a name and a result")
	}
	for i, v := range in {
		if err := op.ExpectPlain(v, fmt.Sprint("input ", i)); err != nil {
			return op.Type{}, err
		}
	}
	types := make([]op.Type, len(c.Results))
	for i, r := range c.Results {
		var err error
		if types[i], err = r.typeFor(in[0]); err != nil {
			return op.Type{}, fmt.Errorf("result %d: %w", i, err)
		}
	}
	return op.TupleOf(types...), nil
}

func (r Result) typeFor(first *op.Value) (op.Type, error) {
	t := op.Type{Device: first.Device(), DType: r.DType, Shape: r.Shape}
	if err := cmp.Or(op.OneOf("choice of cells", r.Cells, NoCells, InputCells, NewCells), t.Check(), op.CheckRank(1+len(r.Shape))); err != nil {
		return t, err
	}
	if r.Cells == NoCells {
		return t.Dense(append([]int{op.Any}, r.Shape...)...), nil
	}
	if len(r.Shape) != 1 || r.Shape[0] < 1 || r.Shape[0] > op.MaxChannels || !r.DType.IsFloat() {
		return t, fault.New(fault.ErrShape, "a sparse tensor has from 1 to %d floating-point channels", op.MaxChannels)
	}
	if r.Cells == NewCells {
		layout := op.Layout{Stride: r.Stride}
		return t.On(op.NewSupport(t.Device, nil, layout)), layout.Check()
	}
	if err := op.ExpectCells(first, "first input"); err != nil {
		return t, err
	}
	return t.On(first.Support()), nil
}

// lend returns copies that s frees. nil stays nil.
func lend(s *op.Scratch, values []*op.Value) []*op.Value {
	copies := make([]*op.Value, len(values))
	for i, v := range values {
		if v != nil {
			copies[i] = s.Apply(op.Cast{To: v.DType()}, v)
		}
	}
	return copies
}

// Build implements op.SelfSized.
func (c Call) Build(ctx context.Context, in []*op.Value) (*op.Value, error) {
	s := op.NewScratch(ctx, in[0])
	defer s.Free()
	lent := lend(s, in)
	given := op.Try(s, func() ([]*op.Value, error) { return c.Function.Forward(ctx, lent) })
	if s.Err != nil {
		return nil, s.Err
	}
	if len(given) != len(c.Results) {
		return nil, fault.New(fault.ErrShape, "it gave %d results, and declares %d", len(given), len(c.Results))
	}
	results := make([]*op.Value, len(given))
	for i, v := range given {
		var err error
		if results[i], err = c.Results[i].adopt(v, in[0]); err != nil {
			op.Tuple(in[0].Device(), results...).Free()
			return nil, fmt.Errorf("result %d: %w", i, err)
		}
	}
	return op.Tuple(in[0].Device(), results...), nil
}

// adopt checks a result against what was declared, and returns a copy.
func (r Result) adopt(v, first *op.Value) (*op.Value, error) {
	defer op.Hold(v).Release()
	want, _ := r.typeFor(first) // Infer has checked it
	if err := cmp.Or(op.Expect(v, "tensor", want.DType, want.Shape...), op.SameDevice(first, v)); err != nil {
		return nil, err
	}
	switch got := v.Support(); {
	case r.Cells == InputCells && got != want.Support:
		return nil, fault.New(fault.ErrArgument, "it is not on the first input's cells: make it with WithFeatures, or declare new cells")
	case got.Layout().Stride != want.Support.Layout().Stride:
		return nil, fault.New(fault.ErrArgument, "it has stride %v, and is declared with %v (zeros if it is dense)",
			got.Layout().Stride, want.Support.Layout().Stride)
	}
	t := v.Type()
	if r.Cells == NewCells {
		list, err := v.Backend().Index(t.Support.Cells().Coords())
		if err != nil {
			return nil, err
		}
		t.Support = op.NewSupport(t.Device, list, t.Support.Layout())
	}
	return op.Compute(t, func(dst backend.Matrix) error { return v.Backend().Pointwise(dst, v.Data(), backend.Epilogue{}) })
}

// Backward implements op.Differentiable.
func (c Call) Backward(p *op.Pullback) {
	if c.Function.Gradient == nil {
		p.Err = fault.New(fault.ErrArgument, "it has no gradient: give the function one, or freeze the weights before it")
		return
	}
	in, out, dy := lend(p.Scratch, p.In), lend(p.Scratch, p.Out.Results()), lend(p.Scratch, p.Dy.Results())
	gradients := op.Try(p.Scratch, func() ([]*op.Value, error) { return c.Function.Gradient(p.Ctx, in, out, dy) })
	if p.Err == nil && len(gradients) != len(in) {
		p.Err = fault.New(fault.ErrShape, "it gave %d gradients for %d inputs", len(gradients), len(in))
	}
	for i, g := range gradients {
		if g == nil {
			continue
		}
		p.Give(i, func() *op.Value {
			p.Step(func() error {
				return cmp.Or(op.Expect(g, fmt.Sprint("gradient ", i), in[i].DType(), in[i].Dims()...), op.SameDevice(p.In[i], g))
			})
			return p.Apply(op.Cast{To: g.DType()}, g)
		})
	}
}

// Reach implements op.Local.
func (c Call) Reach(_ int, result op.Span) (op.Span, error) {
	if !c.EachRow {
		return result, errors.New("it is not declared to work row by row")
	}
	return result, nil
}

// Anchored implements op.Anchored.
func (c Call) Anchored() bool { return !c.EachRow }
