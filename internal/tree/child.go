package tree

import (
	"iter"
	"reflect"
	"unsafe"
)

// child is a value that is one step inside another, its holder: a field, an element, a map's value, or
// what a pointer or an interface leads to.
type child struct {
	// value is addressable, and can be read and set even if its field is not exported.
	value reflect.Value
	place place

	field reflect.StructField // in a struct
	index int                 // in a slice or an array
	key   reflect.Value       // in a map
}

// place says what setting a child's value changes.
type place int

const (
	inHolder  place = iota // the holder itself, which is a struct or an array
	referred               // what the holder and all its copies refer to
	temporary              // nothing, until the child is stored: maps and interfaces give out copies
)

// children is the one step that every walk over a module takes. holder must be addressable, unless it is a map.
// A map's values come in no order, and elements that can only be numbers or text are left out.
func children(holder reflect.Value) iter.Seq[child] {
	return func(yield func(child) bool) {
		switch holder.Kind() {
		case reflect.Pointer:
			if !holder.IsNil() {
				yield(child{value: holder.Elem(), place: referred})
			}
		case reflect.Interface:
			if !IsNil(holder.Interface()) {
				yield(child{value: addressable(holder.Elem()), place: temporary})
			}
		case reflect.Struct:
			for field, value := range holder.Fields() {
				exposed := reflect.NewAt(field.Type, value.Addr().UnsafePointer()).Elem()
				if !yield(child{value: exposed, place: inHolder, field: field}) {
					return
				}
			}
		case reflect.Array:
			elements(holder, inHolder, yield)
		case reflect.Slice:
			elements(holder, referred, yield)
		case reflect.Map:
			entries(holder, yield)
		}
	}
}

func elements(holder reflect.Value, at place, yield func(child) bool) {
	if isPlain(holder.Type().Elem()) {
		return
	}
	for i := range holder.Len() {
		if !yield(child{value: holder.Index(i), place: at, index: i}) {
			return
		}
	}
}

func entries(holder reflect.Value, yield func(child) bool) {
	if isPlain(holder.Type().Elem()) {
		return
	}
	for key, value := range holder.Seq2() {
		if !yield(child{value: addressable(value), place: temporary, key: key}) {
			return
		}
	}
}

// isPlain reports whether t is a boolean, a number, a string, or an array of those.
func isPlain(t reflect.Type) bool {
	for t.Kind() == reflect.Array {
		t = t.Elem()
	}
	return t.Kind() <= reflect.Complex128 || t.Kind() == reflect.String
}

func addressable(v reflect.Value) reflect.Value {
	own := reflect.New(v.Type()).Elem()
	own.Set(v)
	return own
}

// detach makes holder refer to memory of its own, and returns its children. Once each has been stored, it
// has the contents that it had. So it is not for a map of plain values.
func detach(holder reflect.Value) iter.Seq[child] {
	t := holder.Type()
	old := addressable(holder)
	switch t.Kind() {
	case reflect.Pointer:
		holder.Set(addressable(old.Elem()).Addr())
	case reflect.Slice:
		holder.Set(reflect.AppendSlice(reflect.MakeSlice(t, 0, old.Len()), old))
	case reflect.Map:
		holder.Set(reflect.MakeMap(t)) // empty, since a NaN key could not be overwritten
		return children(old)
	}
	return children(holder)
}

// store puts a temporary child's value in holder. Any other is there already.
func (c child) store(holder reflect.Value) {
	switch holder.Kind() {
	case reflect.Interface:
		holder.Set(c.value)
	case reflect.Map:
		holder.SetMapIndex(c.key, c.value)
	}
}

// identity names what a pointer, a map or a slice refers to. For any other value it is only the type.
type identity struct {
	typ reflect.Type
	at  unsafe.Pointer
	len int
}

func identify(v reflect.Value) identity {
	switch v.Kind() {
	case reflect.Slice:
		return identity{v.Type(), v.UnsafePointer(), v.Len()}
	case reflect.Pointer, reflect.Map:
		return identity{v.Type(), v.UnsafePointer(), 0}
	}
	return identity{typ: v.Type()}
}

// refers reports whether the value refers to memory, which others may then share.
func (id identity) refers() bool { return id.at != nil }
