package graphfile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/cells"
	"github.com/golattice/go-lattice/internal/op/user"
	"github.com/golattice/go-lattice/internal/tensorfile"
	"github.com/golattice/go-lattice/internal/tree"
)

// Written is a graph in the format.
type Written struct {
	Text    []byte
	Weights []tensorfile.Entry
	// Functions names the user's functions that it calls.
	Functions []string
}

type writer struct {
	Written
	graph *ir.Graph
	names tree.Names

	inputs, constants, nodes, outputs []any

	results  [][]string           // of each node of the graph
	features map[string]string    // of each sparse value that is used as a dense one
	weights  map[*op.Value]string // of each constant
}

// Write spells a graph in the format, without its calls of modules or its dead operators.
func Write(g *ir.Graph) (Written, error) {
	g, err := ir.Passes(g, ir.Inline, ir.RemoveDead)
	if err != nil {
		return Written{}, err
	}
	w := &writer{graph: g, names: tree.Names{}, features: map[string]string{}, weights: map[*op.Value]string{}}
	w.names.Claim("__metadata__") // which safetensors keeps for itself
	for _, n := range g.Inputs() {
		w.input(n)
	}
	if err := w.allWeights(); err != nil {
		return Written{}, err
	}
	for _, n := range g.Nodes[len(g.Inputs()):] {
		if err := w.node(n); err != nil {
			return Written{}, n.Blame(fmt.Errorf("%v cannot be saved: %w", n.Op, err))
		}
	}
	for i, v := range g.Outputs {
		w.outputs = append(w.outputs, output{g.OutputNames[i], *w.nameOf(v)})
	}
	w.Text, err = w.text()
	return w.Written, err
}

func (w *writer) input(n ir.Node) {
	in := input{Name: w.names.Claim(n.Name), DType: n.Out.DType(), Shape: n.Out.Dims()}
	if s := n.Out.Support(); s != nil {
		in.Stride = new(s.Layout().Stride)
	}
	w.inputs = append(w.inputs, in)
	w.results = append(w.results, []string{in.Name})
}

// allWeights goes before the nodes, so that weights keep their names, by which checkpoints find them.
func (w *writer) allWeights() error {
	for _, n := range append(slices.Clip(w.graph.Nodes), ir.Node{In: w.graph.Outputs}) {
		for _, v := range n.In {
			if v == nil || !ir.Constant(v) || w.weights[v] != "" {
				continue
			}
			w.weights[v] = w.names.Claim(cmp.Or(w.graph.WeightNames[v], tree.Join(n.Name, "constant")))
			if err := w.weight(w.weights[v], v); err != nil {
				return fmt.Errorf("%s: %w", w.weights[v], err)
			}
		}
	}
	return nil
}

func (w *writer) weight(name string, v *op.Value) error {
	if q := v.Quantized(); q != nil {
		w.constants = append(w.constants, constant{Name: name, Quantization: &q.Scheme, Shape: v.Dims()})
		return w.tensors(name, quantizedParts, q.Codes, q.Scales, q.Offsets)
	}
	if v.Support() == nil {
		return w.tensors(name, []string{""}, v)
	}
	coords, err := op.Apply(cells.Coords{}, v)
	if err != nil {
		return err
	}
	defer coords.Free()
	w.constants = append(w.constants, constant{Name: name, Layout: new(v.Support().Layout())})
	return w.tensors(name, sparseParts, coords, v)
}

func (w *writer) tensors(name string, endings []string, parts ...*op.Value) error {
	for i, v := range parts {
		entry, err := EntryOf(name+endings[i], v)
		if err != nil {
			return err
		}
		w.names.Claim(entry.Name)
		w.Weights = append(w.Weights, entry)
	}
	return nil
}

// EntryOf returns the features of v, to be written to a safetensors file.
func EntryOf(name string, v *op.Value) (tensorfile.Entry, error) {
	data, err := op.Download[byte](v)
	return tensorfile.Entry{Name: name, DType: StoredTypes[v.DType()], Shape: v.Dims(), Data: data}, err
}

// nameOf returns nil for an operand that is absent.
func (w *writer) nameOf(v *op.Value) *string {
	id, computed := ir.ID(v)
	switch {
	case v == nil:
		return nil
	case !computed:
		return new(w.weights[v])
	}
	name := w.results[id][0]
	if v.Support() != nil || w.graph.Nodes[id].Out.Support() == nil {
		return &name
	}
	if w.features[name] == "" {
		w.features[name] = w.names.Claim(name + ".features")
		w.nodes = append(w.nodes, node{Op: featuresOp, Inputs: []*string{&name}, Outputs: []string{w.features[name]}})
	}
	return new(w.features[name])
}

func (w *writer) node(n ir.Node) (err error) {
	if pick, ok := n.Op.(op.Pick); ok {
		tuple, _ := ir.ID(n.In[0])
		w.results = append(w.results, w.results[tuple][pick.Result:][:1])
		return nil
	}
	if call, ok := n.Op.(user.Call); ok && !slices.Contains(w.Functions, call.Name) {
		w.Functions = append(w.Functions, call.Name)
	}
	stored := node{Op: op.DefinitionOf(n.Op).Name, Module: n.Name}
	if stored.Attributes, err = attributesOf(n.Op); err != nil {
		return err
	}
	for _, v := range n.In {
		stored.Inputs = append(stored.Inputs, w.nameOf(v))
	}
	for stored.Inputs[len(stored.Inputs)-1] == nil {
		stored.Inputs = stored.Inputs[:len(stored.Inputs)-1]
	}
	for range max(len(n.Out.Type().Results), 1) {
		stored.Outputs = append(stored.Outputs, w.names.Claim(cmp.Or(n.Name, stored.Op)))
	}
	w.nodes = append(w.nodes, stored)
	w.results = append(w.results, stored.Outputs)
	return nil
}

// text puts each entry on a line of its own.
func (w *writer) text() ([]byte, error) {
	text := fmt.Appendf(nil, "{\n  \"version\": %d", Version)
	for _, section := range []struct {
		key     string
		entries []any
	}{{"inputs", w.inputs}, {"constants", w.constants}, {"nodes", w.nodes}, {"outputs", w.outputs}} {
		text = fmt.Appendf(text, ",\n  %q: [", section.key)
		for i, entry := range section.entries {
			line, err := json.Marshal(entry)
			if err != nil {
				return nil, err
			}
			if i > 0 {
				text = append(text, ',')
			}
			text = fmt.Appendf(text, "\n    %s", line)
		}
		text = append(text, "\n  ]"...)
	}
	return append(text, "\n}\n"...), nil
}
