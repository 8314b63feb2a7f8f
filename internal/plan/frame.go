package plan

import (
	"context"
	"fmt"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
)

// frame is one run of a plan.
type frame struct {
	*Plan
	values []*op.Value // for each node
	arena  backend.Buffer
	meter  *op.Meter
	// around, unless it is nil, is left to run each node.
	around func(Step) error

	// owned and cells are what the frame made and has not handed to the caller.
	owned map[int]*op.Value
	cells []*op.Support
	// holds has the inputs and the constants, which another goroutine may free.
	holds op.Holds

	operands []*op.Value // reused from node to node
}

// start takes the caller's inputs. Call release afterwards, even if it fails.
func (f *frame) start(inputs []*op.Value) (err error) {
	f.holds = op.Hold(inputs...).And(f.constants...)
	if f.values, err = ir.Bind(f.graph, inputs); err != nil {
		return err
	}
	f.owned = map[int]*op.Value{}
	f.meter = f.values[0].Support().Meter()
	return f.meter.Admit(f.leastBytes)
}

// run computes the stages.
func (f *frame) run(ctx context.Context, stages []stage) error {
	for _, s := range stages {
		if err := f.infer(ctx, s); err != nil {
			return err
		}
		if err := f.allocate(s); err != nil {
			return err
		}
		if err := f.compute(ctx, s); err != nil {
			return err
		}
		for _, id := range s.dead {
			f.owned[id].Free()
		}
	}
	return nil
}

// lookUp returns operands, which last until the next call.
func (f *frame) lookUp(traced []*op.Value) []*op.Value {
	f.operands = ir.Substitute(f.operands[:0], traced, f.values)
	return f.operands
}

func (f *frame) infer(ctx context.Context, s stage) error {
	return Infer(ctx, f.graph.Nodes[s.first:s.end], f.values[s.first:], f.lookUp)
}

func (f *frame) bytes(id int) int { return f.values[id].Type().Bytes() }

// allocate gives the values of a stage their memory.
func (f *frame) allocate(s stage) error {
	offsets, total := s.layout(f.bytes)
	if err := f.meter.Take(int64(s.newBytes(f.bytes, total, f.arenaBytes()))); err != nil {
		return err
	}
	if err := f.growArena(total); err != nil {
		return err
	}
	for _, buffer := range s.shared {
		v := f.values[buffer.owner]
		rows, cols := v.Type().Matrix()
		data := backend.View(f.arena, v.DType(), rows, cols)
		data.Offset = offsets[buffer.owner]
		v.Bind(data)
	}
	for _, buffer := range s.own {
		v, err := op.Alloc(f.values[buffer.owner].Type())
		if err != nil {
			return err
		}
		f.values[buffer.owner] = v
		f.owned[buffer.owner] = v
	}
	for id := s.first; id < s.end; id++ {
		if h := f.storage.homes[id]; h.owner != id {
			f.values[id].Bind(f.values[h.owner].Data().Columns(h.column, f.values[id].Channels()))
		}
	}
	return nil
}

func (f *frame) arenaBytes() int {
	if f.arena == nil {
		return -1
	}
	return f.arena.Len()
}

func (f *frame) growArena(bytes int) error {
	if bytes <= f.arenaBytes() {
		return nil
	}
	f.freeArena()
	arena, err := f.graph.Device().Backend().Alloc(bytes)
	if err == nil {
		f.arena = arena
	}
	return err
}

func (f *frame) freeArena() {
	if f.arena != nil {
		f.arena.Free()
		f.arena = nil
	}
}

// compute runs the nodes of a stage.
func (f *frame) compute(ctx context.Context, s stage) error {
	for id := s.first; id < s.end && ctx.Err() == nil; id++ {
		n := f.graph.Nodes[id]
		var err error
		if f.around == nil {
			err = f.forward(ctx, id)
		} else {
			err = f.around(Step{id, f, func() error { return f.forward(ctx, id) }})
		}
		if err != nil {
			return n.Blame(fmt.Errorf("%v: %w", n.Op, err))
		}
	}
	return ctx.Err()
}

func (f *frame) forward(ctx context.Context, id int) error {
	o, in := f.graph.Nodes[id].Op, f.lookUp(f.graph.Nodes[id].In)
	if kernel, ok := o.(op.Kernel); ok {
		return kernel.Forward(ctx, f.values[id], in)
	}
	// Its size is known only afterwards. Until then its input stands in, of which most keep a part.
	if err := f.meter.Admit(int64(in[0].Type().Bytes())); err != nil {
		return err
	}
	result, err := o.(op.SelfSized).Build(ctx, in)
	if err != nil {
		return err
	}
	f.values[id] = result
	f.owned[id] = result
	for _, made := range op.NewCells(result, in) {
		made.SetMeter(f.meter)
		f.cells = append(f.cells, made)
	}
	return f.meter.Take(int64(f.bytes(id)))
}

// flop returns the useful work of a node.
func (f *frame) flop(id int) (int64, error) {
	n := f.graph.Nodes[id]
	if counter, ok := n.Op.(op.Counter); ok {
		return counter.FLOP(f.values[id], ir.Substitute(nil, n.In, f.values))
	}
	return 0, nil
}

func (f *frame) totalFLOP() (int64, error) { return f.flopOf(stage{end: len(f.values)}) }

func (f *frame) flopOf(s stage) (total int64, _ error) {
	for id := s.first; id < s.end; id++ {
		flop, err := f.flop(id)
		if err != nil {
			return 0, err
		}
		total += flop
	}
	return total, nil
}

func (f *frame) takeOutputs() []*op.Value {
	outputs := ir.Substitute(nil, f.graph.Outputs, f.values)
	for i, v := range outputs {
		id, _ := ir.ID(f.graph.Outputs[i])
		delete(f.owned, id)
		if v.Support() != nil {
			f.cells = nil // its own may be among them, or derived from them
		}
	}
	return outputs
}

func (f *frame) release() {
	defer f.holds.Release()
	f.freeArena()
	for _, v := range f.owned {
		v.Free()
	}
	for _, s := range f.cells {
		s.Free()
	}
}
