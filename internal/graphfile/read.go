package graphfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/user"
	"github.com/golattice/go-lattice/internal/tensorfile"
)

// Source is what a graph needs beside its text.
type Source struct {
	Device  *op.Device
	Weights *tensorfile.File
	// Functions has the user's functions, by their names.
	Functions map[string]*user.Function
}

// Check validates the whole graph, every operator's attributes and operands included. Of the weights it
// looks only at the names, the dtypes and the shapes.
func (f *File) Check(from Source) error {
	inputs, err := f.inputTypes(from.Device)
	if err != nil {
		return err
	}
	standIns := make([]*op.Value, len(inputs))
	for i, in := range inputs {
		standIns[i] = op.StandIn(in.Type)
	}
	_, err = (&reader{File: f, Source: from}).run(standIns)
	return err
}

// Trace checks the graph, reads its weights, and applies its operators to traced values. So a loaded graph is
// like any other.
func (f *File) Trace(from Source) (*ir.Graph, error) {
	if err := f.Check(from); err != nil {
		return nil, err
	}
	inputs, _ := f.inputTypes(from.Device) // Check has seen them
	r := &reader{File: f, Source: from}
	g, err := ir.Record(nil, inputs, func(recorder *ir.Recorder, symbols []*op.Value) ([]*op.Value, error) {
		r.recorder = recorder
		return r.run(symbols)
	})
	if err != nil {
		for _, v := range r.loaded {
			v.Free()
		}
		return nil, err
	}
	for i, out := range f.outputs {
		g.OutputNames[i] = out.item.Name
	}
	return g, nil
}

func (f *File) inputTypes(d *op.Device) ([]ir.Input, error) {
	var inputs []ir.Input
	for _, in := range f.inputs {
		t, err := in.item.typeOn(d)
		if err != nil {
			return nil, f.blame(in.at, fmt.Errorf("input %q: %w", in.item.Name, err))
		}
		inputs = append(inputs, ir.Input{Name: in.item.Name, Type: t})
	}
	return inputs, nil
}

func (in input) typeOn(d *op.Device) (op.Type, error) {
	t := op.Type{Device: d, DType: in.DType, Shape: in.Shape}
	switch err := cmp.Or(op.CheckRank(len(in.Shape)), op.CheckDense(in.Shape...)); {
	case err != nil:
		return t, err
	case in.DType == 0:
		return t, errors.New("it has no dtype")
	case in.Shape[0] != op.Any:
		return t, errors.New("its first dimension must be -1, for any number of rows")
	case in.Stride == nil:
		return t, nil
	case len(in.Shape) != 2 || t.Channels() == 0 || t.Channels() > op.MaxChannels || !in.DType.IsFloat():
		return t, fmt.Errorf("a sparse one is rows of 1 to %d floating-point channels", op.MaxChannels)
	}
	layout := op.Layout{Stride: *in.Stride}
	return t.On(op.NewSupport(d, nil, layout)), layout.Check()
}

// reader applies the nodes of a file. With no recorder it only checks them, on stand-ins.
type reader struct {
	*File
	Source
	recorder *ir.Recorder

	values map[string]*op.Value
	stored map[*op.Value]bool // the weights among them
	loaded []*op.Value        // the tensors that have been read

	operators int // so far, as a recorder counts them
}

func (r *reader) run(inputs []*op.Value) ([]*op.Value, error) {
	r.values = map[string]*op.Value{}
	r.stored = map[*op.Value]bool{}
	for i, in := range r.inputs {
		if err := r.define(in.item.Name, inputs[i]); err != nil {
			return nil, r.blame(in.at, err)
		}
	}
	for _, c := range r.constants {
		if err := r.constant(c.item); err != nil {
			return nil, r.blame(c.at, fmt.Errorf("constant %q: %w", c.item.Name, err))
		}
	}
	for _, n := range r.nodes {
		if err := r.node(n.item); err != nil {
			return nil, r.blame(n.at, ir.Node{Name: n.item.Module}.Blame(err))
		}
	}
	var outputs []*op.Value
	var names []string
	for _, out := range r.outputs {
		v, err := r.value(out.item.Value)
		if err := cmp.Or(err, op.ExpectPlain(v, "output")); err != nil {
			return nil, r.blame(out.at, err)
		}
		outputs = append(outputs, v)
		names = append(names, out.item.Name)
	}
	if err := ir.CheckOutputNames(names); err != nil {
		return nil, r.blame(r.outputs[0].at, err)
	}
	return outputs, nil
}

func (r *reader) define(name string, v *op.Value) error {
	if name == "" || r.values[name] != nil {
		return fmt.Errorf("the name %q is empty or taken", name)
	}
	r.values[name] = v
	return nil
}

// value returns what a name stands for: a value so far, or else a tensor of the weight file.
func (r *reader) value(name string) (*op.Value, error) {
	if v := r.values[name]; v != nil {
		return v, nil
	}
	v, err := r.tensor(name)
	if err != nil {
		return nil, err
	}
	return v, r.defineWeight(name, v)
}

func (r *reader) defineWeight(name string, v *op.Value) error {
	r.stored[v] = true
	if r.recorder != nil {
		r.recorder.NameWeight(v, name)
	}
	return r.define(name, v)
}

func (r *reader) node(n node) error {
	in := make([]*op.Value, len(n.Inputs))
	for i, name := range n.Inputs {
		var err error
		if name == nil {
			continue
		}
		if in[i], err = r.value(*name); err != nil {
			return err
		}
	}
	// A small file could otherwise have any amount of work done while it loads.
	if !slices.ContainsFunc(in, func(v *op.Value) bool { return v != nil && !r.stored[v] }) {
		return fmt.Errorf("%s has only constants for inputs: store its result", n.Op)
	}
	results, err := r.apply(n, in)
	if err != nil {
		return err
	}
	if len(results) != len(n.Outputs) {
		return fmt.Errorf("%s has %d results, but %d are named", n.Op, len(results), len(n.Outputs))
	}
	for i, v := range results {
		if err := r.define(n.Outputs[i], v); err != nil {
			return err
		}
	}
	return nil
}

var definitions = sync.OnceValue(func() map[string]op.Definition {
	byName := map[string]op.Definition{}
	for _, d := range op.Definitions() {
		byName[d.Name] = d
	}
	delete(byName, "")
	return byName
})

func (r *reader) apply(n node, in []*op.Value) ([]*op.Value, error) {
	if n.Op == featuresOp {
		if len(in) != 1 || n.Attributes != nil {
			return nil, errors.New("features has one input, and no attributes")
		}
		return []*op.Value{in[0].Dense()}, op.ExpectCells(in[0], "input")
	}
	d, known := definitions()[n.Op]
	if !known {
		return nil, unsupported("there is no operator %q: check its spelling, or upgrade go-lattice", n.Op)
	}
	o, err := withAttributes(d, n.Attributes)
	if err != nil {
		return nil, fmt.Errorf("attributes of %s: %w", n.Op, err)
	}
	if call, ok := o.(user.Call); ok {
		if call.Function = r.Functions[call.Name]; call.Function == nil {
			return nil, unsupported("the model calls the Go function %q, so only a program that has it can run it: "+
				"give it to artifact.Loader or model.WithFunctions", call.Name)
		}
		o = call
	}
	if in, err = operands(d, in); err != nil {
		return nil, err
	}
	if r.recorder != nil {
		r.recorder.Label(n.Module)
	}
	results, err := op.ApplyAll(o, in...)
	if err != nil {
		return nil, err
	}
	r.operators++
	if len(results) > 1 {
		r.operators += len(results) // each is picked by one
	}
	return results, ir.CheckOperators(r.operators)
}

// operands checks which operands are given, and adds the absent ones at the end.
func operands(d op.Definition, given []*op.Value) ([]*op.Value, error) {
	if strings.HasSuffix(d.Operands[0], "...") {
		return given, nil
	}
	stored := slices.DeleteFunc(slices.Clone(d.Operands), func(name string) bool { return name == op.Fused })
	if len(given) > len(stored) {
		return nil, fmt.Errorf("%s has %d inputs, and takes %v", d.Name, len(given), stored)
	}
	in := make([]*op.Value, len(d.Operands))
	copy(in, given)
	for i, name := range stored {
		if in[i] == nil && !strings.HasSuffix(name, "?") {
			return nil, fmt.Errorf("%s lacks its %s, of %v", d.Name, name, stored)
		}
	}
	return in, nil
}
