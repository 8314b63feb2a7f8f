// Package tree names the parts of a module by the fields that lead to them, as PyTorch
// does by attributes. Traces, saved weights and checkpoints all use these paths.
// It also copies a module with some of its contents replaced. Both walks step through [children].
package tree

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/golattice/go-lattice/internal/op"
)

// Part is a module or a tensor inside a module.
type Part struct {
	// Path is empty for the root, and for what it embeds.
	Path string
	// Value is addressable and can be read, even if its field is not exported. Pointers
	// to modules have been followed.
	Value reflect.Value
	// Parent is the index of the nearest module around the part, or -1 for the root.
	Parent int
	// Copy says that setting Value would not change the root.
	Copy bool

	need need
}

var valueType = reflect.TypeFor[*op.Value]()

// Tensor returns the part's tensor, which may be nil, or false if it is a module.
func (p Part) Tensor() (*op.Value, bool) {
	if !isTensor(p.Value.Type()) {
		return nil, false
	}
	return p.Value.Convert(valueType).Interface().(*op.Value), true
}

func isTensor(t reflect.Type) bool { return t.Kind() == reflect.Pointer && t.ConvertibleTo(valueType) }

func isModule(t reflect.Type) bool {
	_, ok := reflect.PointerTo(t).MethodByName("Forward")
	return ok
}

// Parts lists root, and then its modules and tensors in the order of their fields. One
// that is held twice is listed twice.
func Parts(root any) []Part { return walk(root).parts }

func walk(root any) *walker {
	w := &walker{around: map[identity]bool{}}
	if root != nil {
		w.visit(Part{Value: addressable(reflect.ValueOf(root)), Parent: -1, Copy: true})
	}
	return w
}

type walker struct {
	parts  []Part
	around map[identity]bool // what is being visited, so that a cycle ends
	// Of the parts that are nil, missing has those that cannot be, and unset the layers that might.
	missing, unset []Part
}

func (w *walker) visit(p Part) {
	v := p.Value
	t := v.Type()
	w.noteNil(p)
	if isTensor(t) {
		w.parts = append(w.parts, p)
		return
	}
	if id := identify(v); id.refers() {
		if w.around[id] {
			return
		}
		w.around[id] = true
		defer delete(w.around, id)
	}
	if indirect := t.Kind() == reflect.Pointer || t.Kind() == reflect.Interface; !indirect && (p.Parent < 0 || isModule(t)) {
		w.parts = append(w.parts, p)
		p.Parent = len(w.parts) - 1
	}
	if t.Kind() == reflect.Slice && isModule(t) { // such as nn.Sequential
		p.need = required
	}
	for _, inner := range w.inside(p) {
		w.visit(inner)
	}
}

// inside returns the children of p that have a path, in order.
func (w *walker) inside(p Part) []Part {
	var parts []Part
	t := p.Value.Type()
	for c := range children(p.Value) {
		inner := p
		inner.Value = c.value
		inner.Copy = c.place == temporary || c.place == inHolder && p.Copy
		switch t.Kind() {
		case reflect.Struct:
			name := fieldName(c.field)
			// Another package's private state, such as a logger's, may be in use.
			own := t.PkgPath() == "" || t.PkgPath() == w.parts[p.Parent].Value.Type().PkgPath()
			if name == "-" || !own && !c.field.IsExported() {
				continue
			}
			inner.Path = Join(p.Path, name)
			inner.need = needOf(t, c.field.Name)
		case reflect.Slice, reflect.Array:
			inner.Path = Join(p.Path, strconv.Itoa(c.index))
		case reflect.Map:
			inner.Path = Join(p.Path, fmt.Sprint(c.key))
		}
		parts = append(parts, inner)
	}
	if t.Kind() == reflect.Map {
		slices.SortFunc(parts, func(a, b Part) int { return cmp.Compare(a.Path, b.Path) })
	}
	return parts
}

func fieldName(f reflect.StructField) string {
	if name, tagged := f.Tag.Lookup("lattice"); tagged || f.Anonymous {
		return name
	}
	return SnakeCase(f.Name)
}

// SnakeCase turns "DownSample" into "down_sample", "BN1" into "bn1" and "RMSNorm" into
// "rms_norm".
func SnakeCase(name string) string {
	name = strings.ReplaceAll(name, "eLU", "elu")
	var b strings.Builder
	letters := []rune(strings.ReplaceAll(name, "iLU", "ilu"))
	for i, r := range letters {
		if i > 0 && unicode.IsUpper(r) && letters[i-1] != '_' && (!unicode.IsUpper(letters[i-1]) || i+1 < len(letters) && unicode.IsLower(letters[i+1])) {
			b.WriteByte('_')
		}
		b.WriteRune(unicode.ToLower(r))
	}
	return b.String()
}

// Join joins two paths, either of which may be empty.
func Join(outer, inner string) string {
	if outer == "" || inner == "" {
		return outer + inner
	}
	return outer + "." + inner
}

// Find returns the paths at which parts, from Parts, hold module. A module that was
// passed by value is known only by its type, so it is sought only directly in the root.
func Find(parts []Part, module any) (paths []string) {
	id := identify(reflect.ValueOf(module))
	for _, p := range parts[min(1, len(parts)):] {
		if (identify(p.Value) == id || identify(p.Value.Addr()) == id) && (id.refers() || p.Parent == 0) {
			paths = append(paths, p.Path)
		}
	}
	return paths
}

// Names hands out names that are unique.
type Names map[string]int

// Claim returns name, or if that is taken, name with the next free suffix of _1, _2...
func (n Names) Claim(name string) string {
	unique := name
	for n[unique] > 0 {
		unique = name + "_" + strconv.Itoa(n[name])
		n[name]++
	}
	n[unique] = 1
	return unique
}
