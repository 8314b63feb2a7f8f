package tree

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
)

// need says whether a module or a tensor may be nil.
type need int

const (
	unknown need = iota // only the Forward that uses it knows
	required
	optional
)

// requiredFields is written only while the program starts.
var requiredFields = map[reflect.Type][]string{}

// Require says which fields of the struct T cannot be nil, nor have nil elements. Its other fields can.
// It is for a package's init.
func Require[T any](fields ...string) { requiredFields[reflect.TypeFor[T]()] = fields }

func needOf(holder reflect.Type, field string) need {
	fields, known := requiredFields[holder]
	switch {
	case !known:
		return unknown
	case slices.Contains(fields, field):
		return required
	}
	return optional
}

// IsNil reports whether module is nil, or is a nil pointer or function.
func IsNil(module any) bool {
	v := reflect.ValueOf(module)
	return module == nil || (v.Kind() == reflect.Pointer || v.Kind() == reflect.Func) && v.IsNil()
}

// isLayer reports whether a value of type t has a Forward method.
func isLayer(t reflect.Type) bool {
	_, ok := t.MethodByName("Forward")
	return ok
}

// noteNil records a part that is a nil module or tensor.
func (w *walker) noteNil(p Part) {
	t := p.Value.Type()
	if !isTensor(t) && !isLayer(t) {
		return
	}
	if !IsNil(p.Value.Interface()) {
		return
	}
	isTypedNil := t.Kind() == reflect.Interface && !p.Value.IsNil()
	switch {
	case p.Parent < 0 && isTensor(t): // not in a module
	case p.need == required || p.Parent < 0 || isTypedNil:
		w.missing = append(w.missing, p)
	case p.need == unknown && !isTensor(t):
		w.unset = append(w.unset, p)
	}
}

func describe(p Part) string {
	switch {
	case isTensor(p.Value.Type()):
		return "the tensor " + p.Path
	case p.Path != "":
		return "the layer " + p.Path
	}
	return "the module"
}

// Check reports the first layer or weight of root that is nil and cannot be.
func Check(root any) error { return firstOf(walk(root).missing) }

// CheckLayers is Check for the layers alone.
func CheckLayers(root any) error {
	return firstOf(slices.DeleteFunc(walk(root).missing, func(p Part) bool { return isTensor(p.Value.Type()) }))
}

func firstOf(missing []Part) error {
	if len(missing) == 0 {
		return nil
	}
	return fmt.Errorf("%w: %s is %w", fault.ErrArgument, describe(missing[0]), op.ErrNil)
}

// Call runs forward, which calls the Forward of root. If that fails for something nil, or panics as a
// call of a nil interface does, the error says which of root's parts are nil.
func Call(root any, forward func() error) (err error) {
	defer func() {
		if failure := recover(); failure != nil {
			suspects := nilParts(root)
			if !isNilDereference(failure) || suspects == "" {
				panic(failure)
			}
			err = fault.New(fault.ErrArgument, "%s: %v", suspects, failure)
		}
	}()
	if err = forward(); errors.Is(err, op.ErrNil) {
		if suspects := nilParts(root); suspects != "" {
			return fmt.Errorf("%w (%s)", err, suspects)
		}
	}
	return err
}

func isNilDereference(failure any) bool {
	err, ok := failure.(runtime.Error)
	return ok && strings.Contains(err.Error(), "nil ")
}

// nilParts names the parts that cannot be nil and are, and the layers that were never set.
func nilParts(root any) string {
	w := walk(root)
	var clauses []string
	for _, part := range slices.Concat(w.missing, w.unset) {
		clauses = append(clauses, describe(part)+" is nil")
	}
	return strings.Join(clauses, ", ")
}
