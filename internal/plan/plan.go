// Package plan runs a compiled graph: it gives each value a place in memory, and computes the nodes in order.
// The public plan of package graph is defined on it.
package plan

import (
	"context"

	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
)

// Plan can be run by any number of goroutines at once.
type Plan struct {
	graph      *ir.Graph
	storage    storage
	constants  []*op.Value // those that the caller could free; a packed weight is the plan's alone
	leastBytes int64       // for any input, as the images take
}

// New takes a graph that has been compiled.
func New(g *ir.Graph) *Plan {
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

// Graph returns what New was given.
func (p *Plan) Graph() *ir.Graph { return p.graph }

// Run returns the outputs, which are the caller's to free, and if it is asked to count, their useful work.
func (p *Plan) Run(ctx context.Context, inputs []*op.Value, count bool) (outputs []*op.Value, flop int64, err error) {
	f := frame{Plan: p}
	defer f.release()
	if err := f.start(inputs); err != nil {
		return nil, 0, err
	}
	if err := f.run(ctx, p.storage.stages); err != nil {
		return nil, 0, err
	}
	if count {
		if flop, err = f.totalFLOP(); err != nil {
			return nil, 0, err
		}
	}
	return f.takeOutputs(), flop, nil
}

// Lend is Run for a caller that needs the outputs only during use. It counts afterwards, when a card has nothing left to wait for.
func (p *Plan) Lend(ctx context.Context, inputs []*op.Value, count bool, use func(outputs []*op.Value) error) (flop int64, err error) {
	f := frame{Plan: p}
	defer f.release()
	if err := f.start(inputs); err != nil {
		return 0, err
	}
	if err := f.run(ctx, p.storage.stages); err != nil {
		return 0, err
	}
	f.freeArena()
	if err := use(ir.Substitute(nil, p.graph.Outputs, f.values)); err != nil || !count {
		return 0, err
	}
	return f.totalFLOP()
}

// Step is a node that is about to run.
type Step struct {
	ID    int
	frame *frame
	// Run computes it. Only then are its result and its work known.
	Run func() error
}

// Result returns the node's value.
func (s Step) Result() *op.Value { return s.frame.values[s.ID] }

// FLOP returns its useful work.
func (s Step) FLOP() (int64, error) { return s.frame.flop(s.ID) }

// Watch is Run with no outputs. It leaves it to around to run each node. The inputs come first, with nothing to do.
func (p *Plan) Watch(ctx context.Context, inputs []*op.Value, around func(Step) error) error {
	f := frame{Plan: p, around: around}
	defer f.release()
	err := f.start(inputs)
	for id := 0; err == nil && id < len(inputs); id++ {
		err = around(Step{id, &f, func() error { return nil }})
	}
	if err != nil {
		return err
	}
	return f.run(ctx, p.storage.stages)
}

// Prepare builds the cells and the maps of the first stage.
func (p *Plan) Prepare(ctx context.Context, inputs []*op.Value) error {
	f := frame{Plan: p}
	defer f.release()
	if err := f.start(inputs); err != nil {
		return err
	}
	return f.infer(ctx, p.storage.stages[0])
}

// FLOP returns the useful work of a run, but leaves out computing the last stage.
func (p *Plan) FLOP(ctx context.Context, inputs []*op.Value) (total int64, err error) {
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

// EstimateMemory returns the bytes of features in a run on that many cells, if they lie on surfaces.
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
