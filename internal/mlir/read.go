package mlir

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/cells"
	"github.com/golattice/go-lattice/internal/tensorfile"
	"github.com/golattice/go-lattice/internal/tree"
)

type reader struct {
	*Module
	device  *op.Device
	weights *tensorfile.File
	clip    bool

	recorder *ir.Recorder
	values   map[*value]*op.Value
	parts    map[*value]part // those not yet in values
	loaded   map[weightKey]*op.Value
}

// part is the coordinates, features or active count of a sparse value. It is computed
// only if something uses it.
type part struct {
	whole *op.Value
	index int
}

// Trace applies the module's operations to traced values, with its weights on d. With
// clip, strided operations bound their cells as torch-lattice does.
func (m *Module) Trace(d *op.Device, weights *tensorfile.File, clip bool) (*ir.Graph, error) {
	r := &reader{m, d, weights, clip, nil, map[*value]*op.Value{}, map[*value]part{}, map[weightKey]*op.Value{}}
	parameters, taken := m.parameters(), tree.Names{}
	inputs := make([]ir.Input, len(parameters))
	for i, p := range parameters {
		var err error
		if inputs[i], err = r.input(p, taken); err != nil {
			return nil, err
		}
	}
	if len(inputs) == 0 {
		return nil, locate(m.source, m.at, unsupported("the function has no arguments"))
	}
	g, err := ir.Record(nil, inputs, func(recorder *ir.Recorder, symbols []*op.Value) ([]*op.Value, error) {
		r.recorder = recorder
		for i, p := range parameters {
			r.bind(p, symbols[i])
		}
		return r.run()
	})
	if err != nil {
		for _, v := range r.loaded {
			v.Free()
		}
		return nil, err
	}
	g.OutputNames = get[[]string](m.attributes, outputNamesKey)
	return g, nil
}

func (r *reader) bind(p parameter, symbol *op.Value) {
	if len(p.arguments) == 1 {
		r.values[p.arguments[0]] = symbol
		return
	}
	for i, v := range p.arguments {
		r.parts[v] = part{symbol, i}
	}
	if p.maker != nil {
		r.values[p.maker.results[0]] = symbol
	}
}

func (r *reader) run() (outputs []*op.Value, err error) {
	for _, o := range r.body {
		r.recorder.Label(o.results[0].name)
		if err := r.operation(o); err != nil {
			return nil, locate(r.source, o.at, fmt.Errorf("lattice.%s: %w", o.name, err))
		}
	}
	for _, v := range r.returned {
		out, err := r.value(v)
		if err != nil {
			return nil, locate(r.source, v.at, err)
		}
		outputs = append(outputs, out)
	}
	return outputs, nil
}

func (r *reader) value(v *value) (_ *op.Value, err error) {
	switch p, isPart := r.parts[v]; {
	case v.typ.kind == weight:
		err = unsupported("%%%s is a weight, which cannot be an output", v.name)
	case !isPart || r.values[v] != nil:
	case p.index == 1:
		r.values[v], err = r.asDeclared(p.whole.Dense(), v)
	default:
		r.values[v], err = op.Apply([]op.Op{0: cells.Coords{}, 2: cells.RowCount{}}[p.index], p.whole)
	}
	return r.values[v], err
}

func (r *reader) operation(o *operation) error {
	switch {
	case o.name == "weight": // it is loaded where it is used, since that gives its shape
		return r.checkStored(o)
	case o.name == "sparse.decompose":
		for i, v := range o.results {
			r.parts[v] = part{r.values[o.operands[0]], i}
		}
		return nil
	case r.values[o.results[0]] != nil: // an input
		return nil
	}
	in, err := r.operands(o)
	if err != nil {
		return err
	}
	out, err := dialect[o.name].read(o, in, r.clip)
	if err == nil {
		r.values[o.results[0]], err = r.asDeclared(out, o.results[0])
	}
	return err
}

// operands returns a value for each slot. The format lets float16 meet float32, and the
// operation is then done in float32.
func (r *reader) operands(o *operation) (in []*op.Value, err error) {
	slots := dialect[o.name].operands
	in = make([]*op.Value, len(slots))
	mixes := func(i int) bool {
		return slots[i].kind == sparse && !slots[i].cellsOnly && o.name != "devoxelize" || slots[i].family == "conv3d" || slots[i].family == "linear" || i == 0 && o.name == "linear"
	}
	dtype := backend.Float16
	for i, v := range o.operands {
		if mixes(i) && v.typ.element == "f32" {
			dtype = backend.Float32
		}
	}
	for i, v := range o.operands {
		own := dtypes[v.typ.element]
		if mixes(i) {
			own = dtype
		}
		if v.typ.kind == weight {
			in[i], err = r.weight(v, o, own, in[0].Type().Channels())
		} else if in[i], err = r.value(v); err == nil {
			in[i], err = op.AsDType(in[i], own)
		}
		if t := in[i].Type(); err == nil && len(t.Shape) == 2 && t.Channels() == op.Any && !slots[i].cellsOnly {
			err = unsupported("nothing says how many channels %%%s has: write the number in place of the \"?\" in the function's argument", v.name)
		}
		if err != nil {
			return nil, err
		}
	}
	return in, nil
}

// asDeclared gives a result the dtype in the text, and checks its channels against it.
func (r *reader) asDeclared(out *op.Value, v *value) (*op.Value, error) {
	if shape, got := v.typ.shape, out.Type().Channels(); len(shape) == 2 && !slices.Contains([]int{shape[1], op.Any}, got) && shape[1] != op.Any {
		return nil, invalid("%%%s is declared with %d channels, but has %d: a weight has the wrong shape", v.name, shape[1], got)
	}
	return op.AsDType(out, cmp.Or(dtypes[v.typ.element], out.Type().DType))
}
