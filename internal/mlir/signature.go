package mlir

import (
	"cmp"
	"slices"
	"strings"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/tree"
)

var dtypes = map[string]backend.DType{"f16": backend.Float16, "f32": backend.Float32, "i32": backend.Int32, "i64": backend.Int64}

// parameter is an input of the graph: a dense argument, or the three that make a sparse
// tensor, with the sparse.make that gives their stride if there is one.
type parameter struct {
	arguments []*value
	names     []string
	maker     *operation
}

func (m *Module) parameters() (list []parameter) {
	names, roles := get[[]string](m.attributes, inputNamesKey), get[[]string](m.attributes, inputRolesKey)
	for i := 0; i < len(m.arguments); i += len(list[len(list)-1].arguments) {
		p := parameter{arguments: m.arguments[i : i+1], names: names[i : i+1]}
		if three := m.arguments[i:min(i+3, len(m.arguments))]; verifyValues("", three, dialect["sparse.make"].operands) == nil {
			var maker *operation
			if at := slices.IndexFunc(three[0].users, func(o *operation) bool { return o.name == "sparse.make" && slices.Equal(o.operands, three) }); at >= 0 {
				maker = three[0].users[at]
			}
			// Some writers give all three the role "tensor".
			onlyMade := maker != nil && !slices.ContainsFunc(three, func(v *value) bool { return len(v.users) > 1 || slices.Contains(m.returned, v) })
			if (onlyMade || slices.Equal(roles[i:i+3], sparseRoles)) && dtypes[three[1].typ.element].IsFloat() {
				p = parameter{three, names[i : i+3], maker}
			}
		}
		list = append(list, p)
	}
	return list
}

// Arguments lists the argument names behind each input of the graph: one for a dense
// input, and those of the coordinates, features and active count for a sparse one.
func (m *Module) Arguments() (names [][]string) {
	for _, p := range m.parameters() {
		if name := p.names[0]; p.arguments[0].typ.kind == sparse {
			p.names = SparseNames(name)
		}
		names = append(names, p.names)
	}
	return names
}

// SparseNames returns those of the three arguments that make a sparse input.
func SparseNames(name string) []string {
	return []string{name + "_coords", name + "_features", name + "_active"}
}

func (r *reader) input(p parameter, taken tree.Names) (in ir.Input, err error) {
	v, name, unit := p.arguments[0], p.names[0], [3]int{1, 1, 1}
	if len(p.arguments) == 3 {
		if v, name = p.arguments[1], strings.TrimSuffix(name, "_coords"); name == "coords" || name == "" {
			name = "input"
		}
		if p.maker != nil {
			unit = p.maker.triple(stride)
		}
	}
	t := op.Type{Device: r.device, DType: dtypes[v.typ.element], Shape: slices.Clone(v.typ.shape)}
	switch layout := (op.Layout{Stride: unit}); {
	case v.typ.kind == weight || v.typ.kind == dense && len(t.Shape) == 0:
		err = unsupported("%%%s is %v, which cannot be an input", v.name, v.typ)
	case len(p.arguments) == 3 || v.typ.kind == sparse:
		t, err = op.Sparse(op.NewSupport(r.device, nil, layout), t.DType, r.channels(v, map[*value]bool{})), layout.Check()
	case len(t.Shape) == 2:
		t.Shape = []int{op.Any, r.channels(v, map[*value]bool{})}
	default:
		t.Shape[0] = op.Any
	}
	if err != nil {
		return in, locate(r.source, v.at, err)
	}
	return ir.Input{Name: taken.Claim(name), Type: t}, nil
}

// channels returns those of v, looking ahead to what uses it if its type has a "?". It
// gives op.Any if nothing says.
func (r *reader) channels(v *value, seen map[*value]bool) int {
	if shape := v.typ.shape; len(shape) == 2 && shape[1] != op.Any {
		return shape[1]
	}
	seen[v] = true
	for _, o := range v.users {
		place, n := slices.Index(o.operands, v), op.Any
		s, next := dialect[o.name].operands[place], o.results[min(1, len(o.results)-1)]
		switch w := slices.IndexFunc(o.operands, func(v *value) bool { return v.typ.kind == weight }); {
		case s.cellsOnly || o.name == "sparse.cat":
		case len(s.shape) == 2 && s.shape[1] != op.Any:
			n = s.shape[1]
		case w >= 0:
			n = r.inputChannels(o.operands[w])
		case !seen[next]:
			n = r.channels(next, seen)
		}
		if n != op.Any {
			return n
		}
	}
	return op.Any
}

func (r *reader) inputChannels(w *value) int {
	if w.maker == nil {
		return op.Any
	}
	t, _ := r.weights.Lookup(get[string](w.maker.attributes, "storage_key"))
	switch rank := len(t.Shape); rank {
	case 0:
		return op.Any
	case 3:
		return cmp.Or(t.Shape[1], op.Any)
	default:
		return cmp.Or(t.Shape[rank-1], op.Any)
	}
}
