package plan

import (
	"cmp"
	"context"
	"slices"

	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
)

// Split is a U-Net's plan in three legs: down to a coarse level, across that and all below it, and up again.
//
// Nearly all of the work is in the fine levels, and nearly all of the reach in the coarse ones. So a large cloud can
// go down and up in small pieces with thin halos, and only the leg across needs the wide one. Each row is
// computed as the whole plan computes it.
type Split struct {
	plan *Plan
	cut  ir.Cut
	// These are in cells of the input. Stride is the coarse level's. Fine is the halo of the legs down and up, and Coarse is
	// how far around a tile the leg across needs the coarse level.
	Stride       [3]int64
	Fine, Coarse [2]int64
}

// Split cuts at the coarsest level that leaves thin halos. It returns nil if there is none. The graph must
// have a halo.
func (p *Plan) Split() (best *Split) {
	const thinner = 8
	g := p.graph
	if slices.ContainsFunc(g.Nodes, sizesItself) {
		return nil
	}
	seen := map[*op.Support]bool{nil: true, g.Nodes[0].Out.Support(): true}
	for in, n := range g.Nodes {
		if seen[n.Out.Support()] {
			continue
		}
		seen[n.Out.Support()] = true
		s := &Split{cut: cutFrom(g, in)}
		thin := s.cut != ir.Cut{}
		for axis := 0; thin && axis < 2; axis++ {
			whole, errWhole := g.Halo(axis)
			fine, errFine := g.HaloOf(0, axis, s.cut)
			coarse, errCoarse := g.HaloOf(in, axis, ir.Cut{})
			s.Fine[axis], s.Coarse[axis] = fine, coarse
			thin = cmp.Or(errWhole, errFine, errCoarse) == nil && fine*thinner <= whole
		}
		if thin {
			best = s
		}
	}
	if best == nil {
		return nil
	}
	for axis, stride := range strideOf(g.Nodes[best.cut.In]) {
		best.Stride[axis] = int64(stride / strideOf(g.Nodes[0])[axis])
	}
	best.plan = &Plan{graph: g, storage: planStorage(g, best.cut.In, best.cut.Out), constants: p.constants}
	return best
}

func strideOf(n ir.Node) [3]int { return n.Out.Support().Layout().Stride }

// cutFrom returns the longest cut that starts at the node which makes some cells, or zero if the nodes after it
// are tied to those before in another way.
func cutFrom(g *ir.Graph, in int) (cut ir.Cut) {
	coarse := strideOf(g.Nodes[in])
	finer := map[*op.Support]bool{nil: true}
	for _, n := range g.Nodes[:in] {
		finer[n.Out.Support()] = true
		for axis, stride := range strideOf(n) {
			if stride == 0 || coarse[axis]%stride != 0 {
				return cut
			}
		}
	}
	for id, n := range g.Nodes[1 : in+1] {
		made := !slices.ContainsFunc(g.Nodes[:id+1], func(before ir.Node) bool { return before.Out.Support() == n.Out.Support() })
		if made && slices.ContainsFunc(n.In[1:], func(v *op.Value) bool { return v.Support() != nil && v.Support() != n.In[0].Support() }) {
			return cut // new cells from two operands, as of a join
		}
	}
	lastUse, firstUsed := make([]int, len(g.Nodes)), slices.Repeat([]int{len(g.Nodes)}, len(g.Nodes)+1)
	g.EachUse(func(id, user int) { lastUse[id], firstUsed[user] = user, min(firstUsed[user], id) })
	if lastUse[0] > in { // the input's features would have to be kept
		return cut
	}
	leaves := 0 // the last use of a node inside
	for out := in + 1; out < len(g.Nodes)-1 && firstUsed[out] >= in && !finer[g.Nodes[out].Out.Support()]; out++ {
		if g.Nodes[out].Out.Support() == g.Nodes[in].Out.Support() && leaves <= out {
			cut = ir.Cut{In: in, Out: out}
		}
		leaves = max(leaves, lastUse[out])
	}
	return cut
}

// Paused is a frame between its legs down and up.
type Paused struct {
	frame
	cut ir.Cut
}

// Down runs the first leg. The caller may then free x's features, but not its cells.
func (s *Split) Down(ctx context.Context, x *op.Value) (*Paused, error) {
	p := &Paused{frame{Plan: s.plan}, s.cut}
	err := p.start([]*op.Value{x})
	if err == nil {
		err = p.run(ctx, s.plan.storage.stages[:1])
	}
	p.meter.Add(-int64(max(p.arenaBytes(), 0)))
	p.freeArena()
	p.holds.Release()
	if p.holds = nil; err != nil {
		p.Free()
		return nil, err
	}
	return p, nil
}

// Prepare builds the cells and the maps that Down needs.
func (s *Split) Prepare(ctx context.Context, x *op.Value) error {
	return s.plan.Prepare(ctx, []*op.Value{x})
}

// Coarse returns what the leg down has made, on cells in sorted order. It is the frame's own.
func (p *Paused) Coarse() *op.Value { return p.values[p.cut.In] }

// Across runs the second leg, on rows like those of [Paused.Coarse]. The result is on the same cells, and is the
// caller's to free.
func (s *Split) Across(ctx context.Context, coarse *op.Value) (result *op.Value, flop int64, err error) {
	f := frame{
		Plan: s.plan, values: make([]*op.Value, len(s.plan.graph.Nodes)), owned: map[int]*op.Value{},
		meter: coarse.Support().Meter(), holds: op.Hold(coarse).And(s.plan.constants...),
	}
	defer f.release()
	f.values[s.cut.In] = coarse
	if err := f.run(ctx, s.plan.storage.stages[1:2]); err != nil {
		return nil, 0, err
	}
	if flop, err = f.flopOf(s.plan.storage.stages[1]); err != nil {
		return nil, 0, err
	}
	result = f.values[s.cut.Out]
	delete(f.owned, s.cut.Out)
	return result, flop, nil
}

// Up runs the last leg, on the rows of [Split.Across] for the cells of [Paused.Coarse]. The outputs are the caller's to free.
func (p *Paused) Up(ctx context.Context, across *op.Value) ([]*op.Value, error) {
	p.holds = op.Hold(across).And(p.constants...)
	p.values[p.cut.Out] = across
	if err := p.run(ctx, p.storage.stages[2:]); err != nil {
		return nil, err
	}
	return p.takeOutputs(), nil
}

// FLOP returns the useful work of the legs that have run.
func (p *Paused) FLOP() (int64, error) {
	down, err := p.flopOf(p.storage.stages[0])
	if err != nil || p.values[p.cut.Out] == nil {
		return down, err
	}
	up, err := p.flopOf(p.storage.stages[2])
	return down + up, err
}

// Free gives back all that the frame holds.
func (p *Paused) Free() {
	p.release()
	p.holds, p.owned = nil, nil
}
