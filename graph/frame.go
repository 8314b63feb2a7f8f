package graph

import (
	"context"
	"fmt"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
)

// frame is one run of a plan.
type frame struct {
	*Plan
	values []*op.Value // for each node
	arena  backend.Buffer
	// owned and cells are what the frame made and has not handed to the caller.
	owned map[int]*op.Value
	cells []*op.Support
	// holds has the inputs and the constants, which another goroutine may free.
	holds op.Holds
}

// each visits the operators in order, with their operands.
func (f *frame) each(ctx context.Context, visit func(id int, o op.Op, in []*op.Value) error) error {
	var in []*op.Value
	for id := len(f.graph.Inputs()); id < len(f.values) && ctx.Err() == nil; id++ {
		n := f.graph.Nodes[id]
		in = ir.Substitute(in[:0], n.In, f.values)
		if err := visit(id, n.Op, in); err != nil {
			return n.Blame(err)
		}
	}
	return ctx.Err()
}

func (f *frame) hold(inputs []Value) {
	for _, v := range inputs {
		f.holds = f.holds.And(ir.Unwrap(v))
	}
	for _, n := range f.graph.Nodes {
		for _, v := range n.In {
			if v.Data().Present() { // a constant, but not a packed weight, which is the plan's alone
				f.holds = f.holds.And(v)
			}
		}
	}
}

// infer gives each node a value with cells but no memory, except that it runs the early ones.
func (f *frame) infer(ctx context.Context, inputs []Value) (err error) {
	f.hold(inputs)
	if f.values, err = ir.Bind(f.graph, inputs); err != nil {
		return err
	}
	f.owned = map[int]*op.Value{}
	return f.each(ctx, func(id int, o op.Op, in []*op.Value) error {
		t, err := op.Infer(o, in)
		if err != nil || !f.storage.early[id] {
			f.values[id] = op.NewValue(t, backend.Matrix{})
			return err
		}
		f.values[id], err = op.Run(ctx, o, in, t)
		if f.owned[id] = f.values[id]; op.SizesItself(o) {
			f.cells = append(f.cells, f.values[id].Type().Support)
		}
		return err
	})
}

// compute runs the other nodes. If around is not nil, it is left to run each.
func (f *frame) compute(ctx context.Context, around func(id int, forward func() error) error) error {
	if err := f.bind(); err != nil {
		return err
	}
	return f.each(ctx, func(id int, o op.Op, in []*op.Value) error {
		if f.storage.early[id] {
			return nil
		}
		var err error
		if around == nil {
			err = o.Forward(ctx, f.values[id], in)
		} else {
			err = around(id, func() error { return o.Forward(ctx, f.values[id], in) })
		}
		if err != nil {
			return fmt.Errorf("%v: %w", o, err)
		}
		return nil
	})
}

// flop returns the useful work of a node.
func (f *frame) flop(id int) (int64, error) {
	n := f.graph.Nodes[id]
	if counter, ok := n.Op.(op.Counter); ok {
		return counter.FLOP(f.values[id], ir.Substitute(nil, n.In, f.values))
	}
	return 0, nil
}

// bind gives the values their memory: the outputs their own, and the rest an arena.
func (f *frame) bind() (err error) {
	bytes := func(id int) int { return f.values[id].Type().Bytes() }
	offsets, total := f.storage.layout(bytes)
	if err := f.values[0].Type().Support.Meter().Take(int64(total + f.storage.outputBytes(bytes))); err != nil {
		return err
	}
	if f.arena, err = f.graph.Device().Backend().Alloc(total); err != nil {
		f.arena = nil
		return err
	}
	for id, h := range slices.Backward(f.storage.homes) { // owners first
		t := f.values[id].Type()
		switch {
		case f.storage.early[id]:
		case h.owner != id:
			f.values[id].Bind(f.values[h.owner].Data().Columns(h.column, t.Channels()))
		case f.storage.output[id]:
			if f.values[id], err = op.Alloc(t); err != nil {
				return err
			}
			f.owned[id] = f.values[id]
		default:
			rows, cols := t.Matrix()
			own := backend.View(f.arena, t.DType, rows, cols)
			own.Offset = offsets[id]
			f.values[id].Bind(own)
		}
	}
	return nil
}

func (f *frame) takeOutputs() []Value {
	var outputs []Value
	for i, v := range ir.Substitute(nil, f.graph.Outputs, f.values) {
		id, _ := ir.ID(f.graph.Outputs[i])
		delete(f.owned, id)
		if v.Type().Support != nil {
			f.cells = nil // its own may be among them, or derived from them
		}
		outputs = append(outputs, ir.Public(v).(Value))
	}
	return outputs
}

func (f *frame) release() {
	defer f.holds.Release()
	if f.arena != nil {
		f.arena.Free()
	}
	for _, v := range f.owned {
		v.Free()
	}
	for _, s := range f.cells {
		s.Free()
	}
}
