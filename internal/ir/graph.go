// Package ir is the representation of a traced function: a list of operators and of
// calls, each call with a graph of its own. Package graph optimizes and runs it, and
// package graphfile reads and writes it.
package ir

import (
	"slices"

	"github.com/golattice/go-lattice/internal/op"
)

// Graph is a recorded function. It never changes.
type Graph struct {
	// Name is the path of the module that was called, and is unique in the whole trace.
	Name string
	// Nodes is in running order, and starts with the inputs. A node's result is a symbol
	// whose id is its index.
	Nodes   []Node
	Outputs []*op.Value

	// Only the outermost graph has these.
	OutputNames []string
	WeightNames map[*op.Value]string
}

// Node is an input, an operator, or one result of a call.
type Node struct {
	// Name is an input's own, or else that of the module which the node came from.
	Name string
	Op   op.Op
	// A call has a node for each of the callee's outputs, one after the other.
	Callee *Graph
	Result int
	// In holds symbols, constants, and nil where an optional operand is absent.
	In  []*op.Value
	Out *op.Value
}

func (n Node) isInput() bool { return n.Op == nil && n.Callee == nil }

// Inputs returns the nodes that are inputs.
func (g *Graph) Inputs() []Node {
	if n := slices.IndexFunc(g.Nodes, func(n Node) bool { return !n.isInput() }); n >= 0 {
		return g.Nodes[:n]
	}
	return g.Nodes
}

// Device returns the device of every value in the graph.
func (g *Graph) Device() *op.Device { return g.Nodes[0].Out.Type().Device }

// ID returns the node that computes v. Constants and nil have none.
func ID(v *op.Value) (id int, ok bool) {
	r, id := v.Symbol()
	return id, r != nil
}

// Constant reports whether no value is computed by a node.
func Constant(values ...*op.Value) bool {
	return !slices.ContainsFunc(values, func(v *op.Value) bool {
		_, computed := ID(v)
		return computed
	})
}

// Substitute appends to dst what stands for each operand, given a value for each node.
func Substitute(dst, operands, values []*op.Value) []*op.Value {
	for _, v := range operands {
		if id, ok := ID(v); ok {
			v = viewLike(v, values[id])
		}
		dst = append(dst, v)
	}
	return dst
}

// viewLike returns v, without its cells if the operand that it replaces has none.
func viewLike(operand, v *op.Value) *op.Value {
	if operand.Type().Support == nil && v.Type().Support != nil {
		return v.Dense()
	}
	return v
}

// EachUse visits uses in running order. The outputs are used by len(g.Nodes).
func (g *Graph) EachUse(visit func(id, user int)) {
	each := func(operands []*op.Value, user int) {
		for _, v := range operands {
			if id, ok := ID(v); ok {
				visit(id, user)
			}
		}
	}
	for user, n := range g.Nodes {
		each(n.In, user)
	}
	each(g.Outputs, len(g.Nodes))
}

// Ancestors marks the nodes that the seeds depend on, and the seeds themselves. An
// index past the nodes stands for the outputs.
func (g *Graph) Ancestors(seed func(id int) bool) []bool {
	marked := make([]bool, len(g.Nodes)+1)
	for id, n := range slices.Backward(append(slices.Clip(g.Nodes), Node{In: g.Outputs})) {
		if marked[id] = marked[id] || seed(id); !marked[id] {
			continue
		}
		for _, v := range n.In {
			if operand, ok := ID(v); ok {
				marked[operand] = true
			}
		}
	}
	return marked[:len(g.Nodes)]
}

// EachOperator visits the operators of g and of all that it calls.
func (g *Graph) EachOperator(visit func(Node)) {
	g.each(func(sub *Graph) {
		for _, n := range sub.Nodes {
			if n.Op != nil {
				visit(n)
			}
		}
	})
}

// each visits g and all that it calls, callers first.
func (g *Graph) each(visit func(*Graph)) {
	visit(g)
	for _, n := range g.Nodes {
		if n.Callee != nil && n.Result == 0 {
			n.Callee.each(visit)
		}
	}
}

// Handle hides a graph's fields from users. The public graph type is defined on it.
type Handle struct{ graph *Graph }

// Wrap returns a handle to g.
func Wrap(g *Graph) *Handle { return &Handle{g} }

// Graph returns what Wrap was given, or nil.
func (h *Handle) Graph() *Graph {
	if h == nil {
		return nil
	}
	return h.graph
}
