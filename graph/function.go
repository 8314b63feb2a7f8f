package graph

import (
	"cmp"
	"context"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/user"
	"github.com/golattice/go-lattice/tensor"
)

// Function is an operator of your own, written in Go. [Function.Call] runs it at once, or in a trace records
// it, so that each run of the graph calls it with real tensors. It can read their data, as a traced
// function cannot.
//
// Saving a graph stores the name, and artifact.Loader takes the function again.
//
// The tensors that it is given are freed when it returns. Those that it returns are copied, and stay its own.
// Goroutines that share a plan call it at the same time.
type Function struct {
	Name    string
	Forward func(ctx context.Context, inputs []Value) ([]Value, error)
	// Gradient, which may be nil, lets training go through the function. It is given the gradient of each
	// result's features, or nil where that is zero, and returns the same for each input.
	Gradient func(ctx context.Context, inputs, results []Value, gradients []*tensor.Tensor) ([]*tensor.Tensor, error)
	// Results declares what Forward returns. Without it, that is one tensor like the first input.
	Results []Result
	// RowWise promises that each row of a result depends on that row of the inputs alone, and not on
	// where its cell lies. Only then can a model that calls the function run in tiles.
	RowWise bool
}

// Result declares a result of a [Function]. What is left out is as in the function's first input.
type Result struct {
	Cells Cells
	// Shape has the dimensions after the first, such as the channels. The first may have any size.
	Shape []int
	DType tensor.DType
	// Stride is that of [NewCells].
	Stride [3]int
}

// Cells says which cells a [Result] is on.
type Cells string

// The choices.
const (
	SameCells = Cells(user.InputCells) // those of the first input, as its WithFeatures gives them
	NewCells  = Cells(user.NewCells)   // any others
	NoCells   = Cells(user.NoCells)    // it is dense
)

// Call applies the function.
func (f *Function) Call(inputs ...Value) ([]Value, error) {
	if f == nil || f.Forward == nil || len(inputs) == 0 {
		return nil, fault.New(fault.ErrArgument, "a function needs a Forward, and an input")
	}
	in := ir.UnwrapAll(inputs)
	if err := op.Require(in[0], "first input"); err != nil {
		return nil, err
	}
	call := user.Call{Name: f.Name, EachRow: f.RowWise, Function: ir.Bridge(f.Forward, f.Gradient)}
	declared := f.Results
	if declared == nil {
		declared = []Result{{}}
	}
	for _, r := range declared {
		call.Results = append(call.Results, r.after(in[0]))
	}
	results, err := op.ApplyAll(call, in...)
	return ir.PublicAll[Value](results), err
}

// after fills in what was left out.
func (r Result) after(first *op.Value) user.Result {
	like := user.Result{Cells: user.NoCells, DType: first.DType(), Shape: first.Dims()[1:]}
	if first.Support() != nil {
		like.Cells = user.InputCells
	}
	like.Cells = cmp.Or(user.Cells(r.Cells), like.Cells)
	like.DType = cmp.Or(backend.DType(r.DType), like.DType)
	if r.Shape != nil {
		like.Shape = slices.Clone(r.Shape)
	}
	if like.Cells == user.NewCells {
		like.Stride = cmp.Or(r.Stride, first.Support().Layout().Stride, op.Finest().Stride)
	}
	return like
}
