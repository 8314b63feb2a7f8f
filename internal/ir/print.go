package ir

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/golattice/go-lattice/internal/op"
)

// Describe gives a type, and says whether it is sparse and at what stride.
func Describe(t op.Type) string {
	switch stride := t.Support.Layout().Stride; {
	case t.Support == nil:
		return t.String()
	case stride == [3]int{1, 1, 1}:
		return "sparse " + t.String()
	default:
		return fmt.Sprintf("sparse %v at stride %v", t, stride)
	}
}

func (g *Graph) deviceName() string { return g.Device().Backend().Info().Name }

// String lists each graph, with a line for each input, operator and call.
func (g *Graph) String() string {
	if g == nil || len(g.Nodes) == 0 {
		return "empty graph\n"
	}
	var b strings.Builder
	g.each(func(sub *Graph) {
		fmt.Fprintf(&b, "graph %s on %s\n", sub.Name, sub.deviceName())
		for id, n := range sub.Nodes {
			what, results := strings.TrimSpace("input "+n.Name), []*op.Value{n.Out}
			switch {
			case n.Result > 0:
				continue
			case n.Callee != nil:
				what = fmt.Sprintf("call %s [%s]", n.Callee.Name, g.list(n.In))
				for i := 1; i < len(n.Callee.Outputs); i++ {
					results = append(results, sub.Nodes[id+i].Out)
				}
			case n.Op != nil:
				what = fmt.Sprintf("%v [%s]", n.Op, g.list(n.In))
				if needs := op.DefinitionOf(n.Op).Needs; needs != "" && !n.Out.Backend().Has(needs) {
					what += " on the host"
				}
			}
			types := make([]string, len(results))
			for i, v := range results {
				types[i] = Describe(v.Type())
			}
			fmt.Fprintf(&b, "  %s = %s -> %s\n", g.list(results), what, strings.Join(types, ", "))
		}
		fmt.Fprintf(&b, "  return %s\n", g.list(sub.Outputs))
	})
	return b.String()
}

// list gives symbols by number, and constants by name or else by type.
func (g *Graph) list(values []*op.Value) string {
	var names []string
	for _, v := range values {
		if id, ok := ID(v); ok {
			names = append(names, "%"+strconv.Itoa(id))
		} else if v != nil {
			names = append(names, cmp.Or(g.WeightNames[v], v.Type().String()))
		}
	}
	return strings.Join(names, " ")
}

// Graphviz draws the graph in the DOT language, with a box around each call.
func (g *Graph) Graphviz() string {
	d := drawing{}
	d.WriteString("digraph {\n  node [shape=box, style=rounded];\n")
	if g != nil && len(g.Nodes) > 0 {
		for i, from := range d.draw(g, nil, "  ") {
			d.edge(from, d.node(g.OutputNames[i], ", shape=ellipse", "  "), g.Outputs[i])
		}
	}
	// Edges come last, since a node belongs to the box that first mentions it.
	return d.String() + d.edges.String() + "}\n"
}

type drawing struct {
	strings.Builder
	edges strings.Builder
	count int
}

var dotEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func (d *drawing) node(label, style, indent string) int {
	d.count++
	fmt.Fprintf(d, "%sn%d [label=\"%s\"%s];\n", indent, d.count, dotEscapes.Replace(label), style)
	return d.count
}

func (d *drawing) edge(from, to int, v *op.Value) {
	if from > 0 {
		fmt.Fprintf(&d.edges, "  n%d -> n%d [label=\" %v\"];\n", from, to, v.Type())
	}
}

// draw takes the drawn nodes that feed a call, and returns those of its outputs. A
// constant has none, and is 0.
func (d *drawing) draw(g *Graph, arguments []int, indent string) []int {
	drawn := arguments
	sources := func(values []*op.Value) []int {
		from := make([]int, len(values))
		for i, v := range values {
			if id, ok := ID(v); ok {
				from[i] = drawn[id]
			}
		}
		return from
	}
	for len(drawn) < len(g.Nodes) {
		switch n := g.Nodes[len(drawn)]; {
		case n.isInput():
			drawn = append(drawn, d.node(n.Name, ", shape=ellipse", indent))
		case n.Callee != nil:
			d.count++
			fmt.Fprintf(d, "%ssubgraph cluster%d {\n%s  label=\"%s on %s\";\n", indent, d.count, indent, dotEscapes.Replace(n.Name), n.Callee.deviceName())
			drawn = append(drawn, d.draw(n.Callee, sources(n.In), indent+"  ")...)
			fmt.Fprintf(d, "%s}\n", indent)
		default:
			to := d.node(n.Op.String(), "", indent)
			for i, from := range sources(n.In) {
				d.edge(from, to, n.In[i])
			}
			drawn = append(drawn, to)
		}
	}
	return sources(g.Outputs)
}
