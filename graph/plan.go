package graph

import (
	"context"

	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/plan"
	"github.com/golattice/go-lattice/lattice"
)

// Plan is a compiled graph. Any number of goroutines can run it at once.
type Plan plan.Plan

func (p *Plan) inner() *plan.Plan { return (*plan.Plan)(p) }

func unwrap(inputs []Value) []*op.Value {
	values := make([]*op.Value, len(inputs))
	for i, v := range inputs {
		values[i] = ir.Unwrap(v)
	}
	return values
}

func (p *Plan) run(ctx context.Context, inputs []Value, count bool) (outputs []Value, flop int64, _ error) {
	values, flop, err := p.inner().Run(ctx, unwrap(inputs), count)
	for _, v := range values {
		outputs = append(outputs, ir.Public(v).(Value))
	}
	return outputs, flop, err
}

// String lists the operators that are left after fusion, and says which of them the host runs because the
// back end lacks their kernels.
func (p *Plan) String() string { return p.inner().Graph().String() }

// Run is [Plan.RunAll] for a graph with one sparse input and one sparse output.
func (p *Plan) Run(ctx context.Context, x *lattice.Tensor) (*lattice.Tensor, error) {
	if out := p.inner().Graph().Outputs; len(out) != 1 || out[0].Support() == nil {
		return nil, fault.New(fault.ErrArgument, "the graph has a dense output, or several outputs: use RunAll")
	}
	outputs, err := p.RunAll(ctx, x)
	if err != nil {
		return nil, err
	}
	return outputs[0].(*lattice.Tensor), nil
}

// RunAll computes the graph's outputs. The inputs must be on the plan's device, and have
// the traced channels, dtypes and strides. Each output is the caller's to free.
// Intermediate features share one block of memory, which the device keeps for the next call.
func (p *Plan) RunAll(ctx context.Context, inputs ...Value) ([]Value, error) {
	outputs, _, err := p.run(ctx, inputs, false)
	return outputs, err
}

// RunAndCount is [Plan.RunAll], and also returns what [Plan.FLOP] would, without running anything twice.
func (p *Plan) RunAndCount(ctx context.Context, inputs ...Value) (outputs []Value, flop int64, err error) {
	return p.run(ctx, inputs, true)
}

// Prepare builds the coarser cells and the kernel maps that a run needs, up to the first operator whose rows
// depend on data, and leaves them cached on the cells of the inputs. A run does this by itself; calling
// Prepare first lets it overlap the previous frame, or be timed alone.
func (p *Plan) Prepare(ctx context.Context, inputs ...Value) error {
	return p.inner().Prepare(ctx, unwrap(inputs))
}

// FLOP returns the useful work of a run: 2·pairs·Cin·Cout, summed over the convolutions and linear layers.
// It runs only those that the rows of others depend on.
func (p *Plan) FLOP(ctx context.Context, inputs ...Value) (total int64, err error) {
	return p.inner().FLOP(ctx, unwrap(inputs))
}

// EstimateMemory returns the bytes of features in a run on that many cells, if they lie on surfaces,
// as a scan's do: each halving of the resolution is taken to halve the cells. Pruning is taken to keep
// every cell, and images to come one at a time.
func (p *Plan) EstimateMemory(cells int) (total int64) {
	return p.inner().EstimateMemory(cells)
}
