// Package graph records a module as a graph of operators, and runs that graph faster
// than the module itself would run.
//
// An operator is one step, such as a convolution. To trace a module is to call its Forward once on tensors
// that have a type but no data, and to note each operator that it applies: [Trace] gives a [Graph]. Whatever
// can be traced can be saved, by package artifact, and trained, by package train. A step that has to look at
// the data goes in a [Function].
//
// [Graph.Compile] gives a [Plan], which takes any number of cells. Compiling fuses batch norm, residual and
// activation into the convolution before them, so that they cost no pass over memory of their own. It lets the
// producers of a concatenation write straight into it, and works out which values can share memory.
package graph

import (
	"cmp"
	"slices"

	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/cells"
	"github.com/golattice/go-lattice/tensor"
)

// Graph is a recorded function. It never changes, and goroutines can share it.
type Graph ir.Handle

// Value is a *lattice.Tensor or a *tensor.Tensor.
type Value interface {
	Device() *tensor.Device
	Free()
	String() string
}

func (g *Graph) inner() *ir.Graph { return (*ir.Handle)(g).Graph() }

// Output describes a result of a graph. Those of a traced module are named "output", or
// "output_0", "output_1" and so on: see [Graph.WithOutputNames]. A dimension that depends on the input is 0.
type Output Input

func describe(name string, t op.Type) Input {
	in := Input{Name: name, Device: (*tensor.Device)(t.Device), DType: tensor.DType(t.DType), Stride: t.Support.Layout().Stride}
	if len(t.Shape) > 1 {
		in.Channels = max(t.Shape[1], 0)
	}
	for axis := 2; axis < min(len(t.Shape), 2+len(in.Size)); axis++ {
		in.Size[axis-2] = max(t.Shape[axis], 0)
	}
	return in
}

// Inputs describes the graph's inputs, in order. A dense one has a Stride of zeros.
func (g *Graph) Inputs() (inputs []Input) {
	if g.inner() != nil {
		for _, n := range g.inner().Inputs() {
			inputs = append(inputs, describe(n.Name, n.Out.Type()))
		}
	}
	return inputs
}

// Outputs describes the graph's outputs, in order. A dense one has a Stride of zeros.
func (g *Graph) Outputs() (outputs []Output) {
	if g.inner() != nil {
		for i, v := range g.inner().Outputs {
			outputs = append(outputs, Output(describe(g.inner().OutputNames[i], v.Type())))
		}
	}
	return outputs
}

// WithOutputNames returns the same graph with a name for each output, in order.
func (g *Graph) WithOutputNames(names ...string) (*Graph, error) {
	if err := cmp.Or(g.Verify(), ir.CheckOutputNames(names)); err != nil {
		return nil, err
	}
	named := *g.inner()
	if len(names) != len(named.Outputs) {
		return nil, fault.New(fault.ErrArgument, "there are %d names for %d outputs", len(names), len(named.Outputs))
	}
	named.OutputNames = slices.Clone(names)
	return (*Graph)(ir.Wrap(&named)), nil
}

// Summary counts what a graph is made of.
type Summary struct {
	Operators, Parameters int
	// Clips says that a layer drops the cells outside a spatial range: see conv.Clipped.
	Clips bool
}

// Summary returns that of g.
func (g *Graph) Summary() (s Summary) {
	if g.inner() == nil {
		return s
	}
	counted := map[*op.Value]bool{nil: true}
	g.inner().EachOperator(func(n ir.Node) {
		switch n.Op.(type) {
		case cells.Attach, op.Pick: // which compute nothing
		default:
			s.Operators++
		}
		s.Clips = s.Clips || op.Clips(n.Op)
		for _, v := range n.In {
			if ir.Constant(v) && !counted[v] {
				counted[v] = true
				s.Parameters += op.Product(v.Dims())
			}
		}
	})
	return s
}

// Verify checks that every value is computed before it is used, that operands and calls
// have the types they must, that names are unique, and that no weight has been freed.
func (g *Graph) Verify() error { return g.inner().Verify() }

// String lists the graph and the subgraph of each call, for people to read. The layout
// may change.
func (g *Graph) String() string { return g.inner().String() }

// Graphviz draws the graph in the DOT language, with a box around each call.
func (g *Graph) Graphviz() string { return g.inner().Graphviz() }
