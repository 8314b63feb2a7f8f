package mlir

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/golattice/go-lattice/internal/op"
)

// The attributes of a module.
const (
	versionKey     = "lattice.ir_version"
	digestKey      = "lattice.schema_digest"
	inputNamesKey  = "lattice.input_names"
	inputRolesKey  = "lattice.input_roles"
	outputNamesKey = "lattice.output_names"
	outputRolesKey = "lattice.output_roles"
	weightFileKey  = "lattice.weight_file"
)

var (
	sparseRoles = []string{"sparse_coords", "sparse_features", "sparse_active"}
	inputRoles  = append([]string{"tensor"}, sparseRoles...)
	outputRoles = []string{"tensor", "sparse_tensor"}
)

func (m *Module) verifyVersion() error {
	a, _ := m.attributes.find(versionKey)
	switch version, ok := a.value.(int64); {
	case ok && version > Version:
		return locate(m.source, a.at, unsupported("the model has format version %d, which is newer than version %d, the one this release reads: upgrade go-lattice", version, Version))
	case ok && version < Version:
		return locate(m.source, a.at, unsupported("the model has format version %d, and only version %d can be read: export it again with torch-lattice 0.5 or later", version, Version))
	}
	return nil
}

func (m *Module) verifyHeader() error {
	names := func(key, of string, n int) field {
		return declare(key, fmt.Sprintf("a list of %d distinct names that are not empty, one for each %s", n, of), func(names []string) bool {
			return len(names) == n && !slices.Contains(names, "") && len(slices.Compact(slices.Sorted(slices.Values(names)))) == n
		})
	}
	roles := func(key string, n int, known []string) field {
		return declare(key, fmt.Sprintf("a list of %d roles from %s", n, join(known, strconv.Quote)), func(roles []string) bool {
			return len(roles) == n && !slices.ContainsFunc(roles, func(role string) bool { return !slices.Contains(known, role) })
		})
	}
	at, err := verifyFields(m.at, m.attributes, []field{
		declare[int64](versionKey, "an integer", nil), text(digestKey, digest), text(weightFileKey, WeightFile),
		names(inputNamesKey, "argument", len(m.arguments)), roles(inputRolesKey, len(m.arguments), inputRoles),
		names(outputNamesKey, "result", len(m.results)), roles(outputRolesKey, len(m.results), outputRoles),
	})
	if err != nil {
		return locate(m.source, at, invalid("%v", err))
	}
	return nil
}

func verifyFields(at position, list attributes, fields []field) (position, error) {
	for _, f := range fields {
		a, ok := list.find(f.name)
		if !ok {
			return at, fmt.Errorf("attribute %s is missing", f.name)
		}
		if !f.valid(a.value) {
			return a.at, fmt.Errorf("attribute %s must be %s, not %.100s", f.name, f.want, formatValue(a.value))
		}
	}
	return at, nil
}

func (o *operation) verify() (position, error) {
	d := dialect[o.name]
	if err := cmp.Or(verifyValues("operand", o.operands, d.operands), verifyValues("result", o.results, d.results)); err != nil {
		return o.at, err
	}
	for _, a := range o.attributes {
		if !d.declares(a.name) {
			return a.at, fmt.Errorf("it has no attribute %.60s", a.name)
		}
	}
	at, err := verifyFields(o.at, o.attributes, d.fields)
	for _, check := range d.checks {
		if err == nil {
			err = check(o)
		}
	}
	return at, err
}

// slot declares an operand or a result.
type slot struct {
	name     string
	kind     kind
	family   string // if it is not empty, the one that a weight must have
	element  string // likewise
	shape    []int  // likewise, with op.Any for any size
	optional bool
	// cellsOnly marks a target, whose features are not read.
	cellsOnly bool
}

func (s slot) maybe() slot { s.optional = true; return s }

func (s slot) accepts(t valueType) bool {
	fits := func(want, got int) bool { return want == op.Any || got == want }
	return t.kind == s.kind && cmp.Or(s.family, t.family) == t.family && cmp.Or(s.element, t.element) == t.element &&
		(s.shape == nil || slices.EqualFunc(s.shape, t.shape, fits))
}

func (s slot) String() string {
	switch {
	case s.family != "":
		return "a weight of family " + s.family
	case s.shape != nil:
		return valueType{element: cmp.Or(s.element, "T"), shape: s.shape}.String()
	}
	return s.kind.String()
}

func verifyValues(what string, values []*value, slots []slot) error {
	least := len(slots)
	if least > 0 && slots[least-1].optional {
		least--
	}
	if len(values) < least || len(values) > len(slots) {
		return fmt.Errorf("it has %d %ss, and must have these: %s", len(values), what, join(slots, func(s slot) string {
			return s.name + map[bool]string{true: " (optional)"}[s.optional]
		}))
	}
	for i, v := range values {
		if !slots[i].accepts(v.typ) {
			return fmt.Errorf("its %s, %%%s, must be %v, not %v", slots[i].name, v.name, slots[i], v.typ)
		}
	}
	return nil
}

// keepsDType checks that the result has the element type of some operands.
func keepsDType(operands ...int) func(*operation) error {
	return func(o *operation) error {
		for _, i := range operands {
			if v, result := o.operands[i], o.results[0].typ; v.typ.element != result.element {
				return fmt.Errorf("the dtypes differ: %%%s is %s, but the result is %s", v.name, v.typ.element, result.element)
			}
		}
		return nil
	}
}

func sameRowCounts(o *operation) error {
	if m, n := o.operands[0].typ.shape[0], o.operands[1].typ.shape[0]; m != n && m != op.Any && n != op.Any {
		return fmt.Errorf("the coordinates have %d rows, but the features have %d", m, n)
	}
	return nil
}

// oneCount lets a "?" stand for the 1, which is what torch-lattice's exporter writes.
func oneCount(o *operation) error {
	if v := o.operands[3]; v.typ.shape[0] != 1 && v.typ.shape[0] != op.Any {
		return fmt.Errorf("its %s, %%%s, must be %v, not %v", active.name, v.name, active, v.typ)
	}
	return nil
}

func oddKernel(o *operation) error {
	if size := o.triple(kernelSize); slices.ContainsFunc(size[:], func(n int) bool { return n%2 == 0 }) {
		return fmt.Errorf("kernel_size %v must be odd on every axis", size)
	}
	return nil
}

func storedAsDeclared(o *operation) error {
	family, p := o.results[0].typ.family, get[packing](o.attributes, "packing")
	switch {
	case layout.of(o) != family:
		return fmt.Errorf("a %s weight must have layout %s", family, formatValue(layout.wordFor(family)))
	case p.kind != "dense" && family != "conv3d" && family != "linear":
		return fmt.Errorf("a %s weight cannot be packed", family)
	case p.kind != "dense" && p.groupSize < 1:
		return fmt.Errorf("group_size must be positive, not %d", p.groupSize)
	}
	return nil
}
