package graphfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/golattice/go-lattice/internal/op"
)

// attributesOf returns those of o that differ from its defaults, or nil.
func attributesOf(o op.Op) (json.RawMessage, error) {
	own, errOwn := recode[map[string]json.RawMessage](o)
	defaults, errDefaults := recode[map[string]json.RawMessage](op.DefinitionOf(o).Defaults())
	if err := cmp.Or(errOwn, errDefaults); err != nil {
		return nil, err
	}
	maps.DeleteFunc(own, func(key string, value json.RawMessage) bool { return bytes.Equal(value, defaults[key]) })
	if len(own) == 0 {
		return nil, nil
	}
	return json.Marshal(own)
}

// withAttributes returns the operator that d defines, with attributes laid over its defaults.
func withAttributes(d op.Definition, attributes json.RawMessage) (op.Op, error) {
	o := reflect.New(reflect.TypeOf(d.Defaults()))
	o.Elem().Set(reflect.ValueOf(d.Defaults()))
	if attributes != nil {
		if err := decodeStrictly(attributes, o.Interface()); err != nil {
			return nil, err
		}
	}
	return o.Elem().Interface().(op.Op), nil
}

// recode returns the JSON of v as a T.
func recode[T any](v any) (decoded T, err error) {
	text, err := json.Marshal(v)
	if err != nil {
		return decoded, err
	}
	err = json.Unmarshal(text, &decoded)
	return decoded, err
}

// decodeStrictly refuses what package json lets pass for a default: an unknown key, and a list with the
// wrong length for its array.
func decodeStrictly(text json.RawMessage, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return err
	}
	given, errGiven := recode[any](text)
	kept, errKept := recode[any](into)
	return cmp.Or(errGiven, errKept, sameLengths("", given, kept))
}

func sameLengths(key string, given, kept any) error {
	switch given := given.(type) {
	case map[string]any:
		fields, _ := kept.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(given)) {
			if err := sameLengths(key, given[key], fields[strings.ToLower(key)]); err != nil {
				return err
			}
		}
	case []any:
		list, isList := kept.([]any)
		if isList && len(list) != len(given) {
			return fmt.Errorf("%q has %d entries, and must have %d", key, len(given), len(list))
		}
		for i := range list {
			if err := sameLengths(key, given[i], list[i]); err != nil {
				return err
			}
		}
	}
	return nil
}
