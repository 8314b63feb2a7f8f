package op

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/golattice/go-lattice/internal/backend"
)

// Definition is what is true of an operator whatever its attributes.
type Definition struct {
	// Name is the operator's in a stored graph, where its exported fields are its attributes, as JSON.
	// It is empty for one that only compiling makes.
	Name string
	// Operands names the operands. One that ends in "?" may be absent, and one that ends in "..." stands
	// for all the rest. [Fused] is one that only compiling adds.
	Operands []string
	// Needs is what a back end must have beyond its core, or the operator runs on the host.
	Needs backend.Capability
	// Uncast keeps the dtypes of the operands in a graph that is compiled for another precision.
	Uncast bool

	defaults Op
}

const (
	// Fused is the name of an operand that is never stored.
	Fused = "-"
	// Positions is the name of an operand that holds x, y and z of points. Nothing that it is computed
	// from is rounded to another precision, which would move points into other cells.
	Positions = "points"
)

// definitions is written only while the program starts.
var definitions = map[reflect.Type]Definition{}

// Define announces an operator, from the init of its file. defaults has the attributes that a stored
// graph may leave out.
func Define(defaults Op, d Definition) {
	d.defaults = defaults
	definitions[reflect.TypeOf(defaults)] = d
}

// DefinitionOf returns what Define was given for the type of o.
func DefinitionOf(o Op) Definition { return definitions[reflect.TypeOf(o)] }

// Definitions returns all of them, in the order of their names.
func Definitions() []Definition {
	return slices.SortedFunc(maps.Values(definitions), func(a, b Definition) int { return cmp.Compare(a.Name, b.Name) })
}

// Defaults returns the operator with its default attributes.
func (d Definition) Defaults() Op { return d.defaults }

// Real is an attribute that may be infinite or NaN, which JSON has no numbers for. They are stored as
// the strings "+Inf", "-Inf" and "NaN".
type Real float64

// MarshalJSON implements json.Marshaler.
func (r Real) MarshalJSON() ([]byte, error) {
	if v := float64(r); math.IsNaN(v) || math.IsInf(v, 0) {
		return json.Marshal(fmt.Sprint(v))
	}
	return json.Marshal(float64(r))
}

// UnmarshalJSON implements json.Unmarshaler.
func (r *Real) UnmarshalJSON(text []byte) error {
	v, err := strconv.ParseFloat(strings.Trim(string(text), `"`), 64)
	if err != nil {
		return fmt.Errorf(`%s is not a number, "+Inf", "-Inf" or "NaN"`, text)
	}
	*r = Real(v)
	return nil
}

// In returns r as arithmetic on dtype sees it, so that every back end compares with the same number.
func (r Real) In(dtype backend.DType) float64 {
	if dtype.Wide() == backend.Float32 {
		return float64(float32(r))
	}
	return float64(r)
}
