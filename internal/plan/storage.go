package plan

import (
	"cmp"
	"slices"

	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/cells"
	"github.com/golattice/go-lattice/internal/op/conv"
)

// storage says where each node's result lives. It holds for any number of rows.
//
// The sizes of a run are known only up to the next operator that sizes itself, such as pruning. So the nodes
// are cut into stages, each of which ends with such an operator or with the graph. The values that are
// used only within their stage share one block of memory, the arena. The others have memory of their own.
type storage struct {
	stages []stage
	homes  []home // for each node
	output []bool
}

// stage is the nodes from first up to end.
type stage struct {
	first, end int
	shared     []span // the buffers in the arena
	own        []span // the others, but for that of an operator that sizes itself
	dead       []int  // the nodes whose own memory is needed no more after this stage
}

// home is a range of columns in the buffer of a node, often the node's own.
type home struct{ owner, column int }

// span is a buffer, and the first and last nodes that touch it.
type span struct{ owner, first, last int }

func sizesItself(n ir.Node) bool {
	_, ok := n.Op.(op.SelfSized)
	return ok
}

// planner is what storage is worked out from.
type planner struct {
	storage
	graph   *ir.Graph
	stageOf []int // for each node, and then for the outputs; an input is in stage -1
	lastUse []int
}

// planStorage also ends a stage with each of the given nodes.
func planStorage(g *ir.Graph, ends ...int) storage {
	p := planner{graph: g, lastUse: make([]int, len(g.Nodes))}
	p.output = make([]bool, len(g.Nodes))
	g.EachUse(func(id, user int) {
		p.lastUse[id] = user
		p.output[id] = user == len(g.Nodes)
	})
	p.cutStages(ends)
	p.nest()
	spans := p.spans()
	for id := len(g.Inputs()); id < len(g.Nodes); id++ {
		if p.homes[id].owner == id {
			p.place(spans[id])
		}
	}
	return p.storage
}

func (p *planner) cutStages(ends []int) {
	nodes, inputs := p.graph.Nodes, len(p.graph.Inputs())
	p.stageOf = slices.Repeat([]int{-1}, inputs)
	first := inputs
	for id := inputs; id < len(nodes); id++ {
		p.stageOf = append(p.stageOf, len(p.stages))
		if sizesItself(nodes[id]) || id == len(nodes)-1 || slices.Contains(ends, id) {
			p.stages = append(p.stages, stage{first: first, end: id + 1})
			first = id + 1
		}
	}
	p.stageOf = append(p.stageOf, len(p.stages))
}

// nest puts values inside the result of a later node: the operands of a cat in
// their columns, and a residual under the sum that overwrites it.
func (p *planner) nest() {
	nodes := p.graph.Nodes
	p.homes = make([]home, len(nodes))
	for id := range p.homes {
		p.homes[id].owner = id
	}
	for user, n := range nodes {
		switch n.Op.(type) {
		case cells.Cat:
			left, right := n.In[0], n.In[1]
			for i, column := range []int{0, left.Channels()} {
				if id, ok := p.movable(n.In[i], user); ok && left.Support() == right.Support() {
					p.homes[id] = home{user, column}
				}
			}
		case conv.Conv:
			id, ok := p.movable(n.In[conv.Residual], user)
			_, holdsOthers := nodes[id].Op.(cells.Cat)
			if ok && !holdsOthers && p.lastUse[id] == user && !refersTo(n.In[:conv.Residual], id) {
				p.homes[id] = home{user, 0}
			}
		}
	}
}

// movable reports whether v can live inside the result of user. A value can have only one home.
func (p *planner) movable(v *op.Value, user int) (id int, ok bool) {
	id, ok = ir.ID(v)
	return id, ok && p.stageOf[id] == p.stageOf[user] && !p.output[id] && p.homes[id].owner == id
}

func refersTo(operands []*op.Value, id int) bool {
	return slices.ContainsFunc(operands, func(v *op.Value) bool {
		other, ok := ir.ID(v)
		return ok && other == id
	})
}

// spans follows each home to its outermost owner, and returns the span of each such owner.
func (p *planner) spans() map[int]span {
	spans := map[int]span{}
	for id := range slices.Backward(p.graph.Nodes) {
		h := &p.homes[id]
		outer := p.homes[h.owner] // an owner comes after what it holds, so its own home is final by now
		*h = home{outer.owner, outer.column + h.column}
		spans[h.owner] = span{h.owner, id, max(spans[h.owner].last, p.lastUse[id], id)}
	}
	return spans
}

// place puts a buffer in its stage's arena, or else gives it memory of its own.
func (p *planner) place(s span) {
	born, lastUsed := &p.stages[p.stageOf[s.owner]], p.stageOf[s.last]
	switch {
	case sizesItself(p.graph.Nodes[s.owner]):
	case lastUsed == p.stageOf[s.owner]:
		born.shared = append(born.shared, s)
		return
	default:
		born.own = append(born.own, s)
	}
	if !p.output[s.owner] {
		p.stages[lastUsed].dead = append(p.stages[lastUsed].dead, s.owner)
	}
}

// alignment suits cache lines and the widest device loads.
const alignment = 256

// layout gives each shared buffer an offset in the arena, by its owner, so that those which are alive
// together do not overlap. It waits for a frame because the sizes of a network's levels differ from cloud
// to cloud. Larger buffers go first, each into the lowest gap that fits.
func (s stage) layout(bytes func(owner int) int) (offsets []int, total int) {
	type placement struct {
		span
		offset, size int
	}
	todo := make([]placement, len(s.shared))
	for i, buffer := range s.shared {
		todo[i] = placement{buffer, 0, (bytes(buffer.owner) + alignment - 1) / alignment * alignment}
	}
	slices.SortStableFunc(todo, func(a, b placement) int { return cmp.Compare(b.size, a.size) })

	offsets = make([]int, s.end)
	placed := make([]placement, 0, len(todo)) // by offset
	for _, p := range todo {
		for _, q := range placed {
			aliveTogether := q.first <= p.last && p.first <= q.last
			if aliveTogether && q.offset < p.offset+p.size {
				p.offset = max(p.offset, q.offset+q.size)
			}
		}
		at, _ := slices.BinarySearchFunc(placed, p, func(a, b placement) int { return cmp.Compare(a.offset, b.offset) })
		placed = slices.Insert(placed, at, p)
		offsets[p.owner] = p.offset
		total = max(total, p.offset+p.size)
	}
	return offsets, total
}

// newBytes returns what a stage allocates before it runs, after an arena of the given size.
// What a frame frees stays in the device's pool, so nothing is ever taken off.
func (s stage) newBytes(bytes func(owner int) int, arena, lastArena int) (total int) {
	if arena > lastArena {
		total = arena
	}
	for _, buffer := range s.own {
		total += bytes(buffer.owner)
	}
	return total
}
