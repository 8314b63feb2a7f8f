package graph

import (
	"context"

	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/lattice"
)

// Plan is a compiled graph. Any number of goroutines can run it at once.
type Plan struct {
	graph      *ir.Graph
	storage    storage
	constants  []*op.Value // those that the caller could free; a packed weight is the plan's alone
	leastBytes int64       // for any input, as the images take
}

func newPlan(g *ir.Graph) *Plan {
	p := &Plan{graph: g, storage: planStorage(g)}
	for _, n := range g.Nodes {
		for _, v := range n.In {
			if v != nil && ir.Constant(v) && (v.Data().Present() || v.Support() != nil) {
				p.constants = append(p.constants, v)
			}
		}
	}
	p.leastBytes = p.EstimateMemory(0)
	return p
}

// String lists the operators that are left after fusion, and says which of them the host runs because the
// back end lacks their kernels.
func (p *Plan) String() string { return p.graph.String() }

// Run is [Plan.RunAll] for a graph with one sparse input and one sparse output.
func (p *Plan) Run(ctx context.Context, x *lattice.Tensor) (*lattice.Tensor, error) {
	if out := p.graph.Outputs; len(out) != 1 || out[0].Support() == nil {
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
	f := frame{Plan: p}
	defer f.release()
	if err := f.start(inputs); err != nil {
		return nil, err
	}
	if err := f.run(ctx, p.storage.stages); err != nil {
		return nil, err
	}
	return f.takeOutputs(), nil
}

// RunAndCount is [Plan.RunAll], and also returns what [Plan.FLOP] would, without running anything twice.
func (p *Plan) RunAndCount(ctx context.Context, inputs ...Value) (outputs []Value, flop int64, err error) {
	f := frame{Plan: p}
	defer f.release()
	if err := f.start(inputs); err != nil {
		return nil, 0, err
	}
	if err := f.run(ctx, p.storage.stages); err != nil {
		return nil, 0, err
	}
	if flop, err = f.totalFLOP(); err != nil {
		return nil, 0, err
	}
	return f.takeOutputs(), flop, nil
}

// Prepare builds the coarser cells and the kernel maps that a run needs, up to the first operator whose rows
// depend on data, and leaves them cached on the cells of the inputs. A run does this by itself; calling
// Prepare first lets it overlap the previous frame, or be timed alone.
func (p *Plan) Prepare(ctx context.Context, inputs ...Value) error {
	f := frame{Plan: p}
	defer f.release()
	if err := f.start(inputs); err != nil {
		return err
	}
	return f.infer(ctx, p.storage.stages[0])
}

// FLOP returns the useful work of a run: 2·pairs·Cin·Cout, summed over the convolutions and linear layers.
// It runs only those that the rows of others depend on.
func (p *Plan) FLOP(ctx context.Context, inputs ...Value) (total int64, err error) {
	f := frame{Plan: p}
	defer f.release()
	stages := p.storage.stages
	last := len(stages) - 1
	if err := f.start(inputs); err != nil {
		return 0, err
	}
	if err := f.run(ctx, stages[:last]); err != nil {
		return 0, err
	}
	if err := f.infer(ctx, stages[last]); err != nil {
		return 0, err
	}
	return f.totalFLOP()
}

// EstimateMemory returns the bytes of features in a run on that many cells, if they lie on surfaces,
// as a scan's do: each halving of the resolution is taken to halve the cells. Pruning is taken to keep
// every cell, and images to come one at a time.
func (p *Plan) EstimateMemory(cells int) (total int64) {
	rows := p.graph.LikelyRows(cells)
	bytes := func(id int) int { return ir.LikelyBytes(p.graph.Nodes[id].Out.Type(), rows[id]) }
	largest := 0
	for _, s := range p.storage.stages {
		_, arena := s.layout(bytes)
		total += int64(s.newBytes(bytes, arena, largest))
		largest = max(largest, arena)
		if last := s.end - 1; sizesItself(p.graph.Nodes[last]) {
			total += int64(bytes(last))
		}
	}
	return total
}
