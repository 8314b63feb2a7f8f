package pointfile

import (
	"math"
	"slices"
	"strconv"
	"unsafe"
)

// Number lists the types that an attribute can hold.
type Number interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

// Type names one of those types, or Words, or a list. The zero value is none.
type Type uint8

// The types.
const (
	Int8 Type = iota + 1
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Float32
	Float64
	// Words is text, as the bytes that its file has.
	Words

	// listBit turns the type of a number into that of a list of them.
	listBit Type = 1 << 7
)

var types = [...]struct {
	name string
	size int
	make func(room int) Column
}{
	Int8: {"int8", 1, newColumn[int8]}, Int16: {"int16", 2, newColumn[int16]}, Int32: {"int32", 4, newColumn[int32]}, Int64: {"int64", 8, newColumn[int64]},
	Uint8: {"uint8", 1, newColumn[uint8]}, Uint16: {"uint16", 2, newColumn[uint16]}, Uint32: {"uint32", 4, newColumn[uint32]}, Uint64: {"uint64", 8, newColumn[uint64]},
	Float32: {"float32", 4, newColumn[float32]}, Float64: {"float64", 8, newColumn[float64]},
}

// String returns the Go name of the type.
func (t Type) String() string {
	switch {
	case t == Words:
		return "string"
	case t.IsList():
		return "[]" + t.Item().String()
	}
	return types[t].name
}

// Size returns the bytes in one number. It is 0 for words and lists, which have no fixed size.
func (t Type) Size() int {
	if !t.IsNumber() {
		return 0
	}
	return types[t].size
}

// IsNumber reports whether t is neither Words nor a list.
func (t Type) IsNumber() bool { return t <= Float64 }

// IsFloat reports whether t is Float32 or Float64.
func (t Type) IsFloat() bool { return t == Float32 || t == Float64 }

// IsSigned reports whether t is a signed integer.
func (t Type) IsSigned() bool { return t >= Int8 && t <= Int64 }

// List returns the type of a list of numbers of type t.
func (t Type) List() Type { return t | listBit }

// IsList reports whether List made t.
func (t Type) IsList() bool { return t&listBit != 0 }

// Item undoes List.
func (t Type) Item() Type { return t &^ listBit }

// NewColumn returns an empty column with room for some values.
func (t Type) NewColumn(room int) Column {
	if !t.IsNumber() {
		return &stringColumn{make([]string, 0, room), t}
	}
	return types[t].make(room)
}

// Zeros returns a column of n zeros, or of n empty strings.
func (t Type) Zeros(n int) Column {
	c := t.NewColumn(n)
	c.resize(n)
	return c
}

// Column is a slice of one of the types.
type Column interface {
	Type() Type
	Len() int
	// At returns value i as a float64, or NaN for words and lists.
	At(i int) float64
	// Set stores v as value i. It returns false if an integer type cannot hold it exactly.
	Set(i int, v float64) bool
	// Parse stores decimal text as value i, and returns false if it does not fit the type.
	// An integer may be written as a float, as in "3.0".
	Parse(i int, text []byte) bool
	// AppendText appends the shortest text that parses back to value i.
	AppendText(dst []byte, i int) []byte
	// Bytes returns the column's own memory, which is little-endian. For words and lists see [Strings].
	Bytes() []byte
	// Pick returns a new column with the values at the given indices.
	Pick(indices []int) Column
	// Slice returns a column that shares the values from lo up to hi.
	Slice(lo, hi int) Column

	resize(n int)
}

type column[T Number] struct {
	values []T
	typ    Type
}

func newColumn[T Number](room int) Column { return ColumnOf(make([]T, 0, room)) }

// ColumnOf returns a column that shares values.
func ColumnOf[T Number](values []T) Column {
	zeros := []any{nil, int8(0), int16(0), int32(0), int64(0), uint8(0), uint16(0), uint32(0), uint64(0), float32(0), float64(0)}
	return &column[T]{values, Type(slices.Index(zeros, any(T(0))))}
}

// Values returns the column's own slice, or false if it holds another type.
func Values[T Number](c Column) ([]T, bool) {
	if typed, ok := c.(*column[T]); ok {
		return typed.values, true
	}
	return nil, false
}

func (c *column[T]) Type() Type       { return c.typ }
func (c *column[T]) Len() int         { return len(c.values) }
func (c *column[T]) At(i int) float64 { return float64(c.values[i]) }
func (c *column[T]) resize(n int)     { c.values = resize(c.values, n) }

func (c *column[T]) Bytes() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(c.values))), len(c.values)*int(unsafe.Sizeof(T(0))))
}

func (c *column[T]) Pick(indices []int) Column {
	picked := make([]T, len(indices))
	for i, index := range indices {
		picked[i] = c.values[index]
	}
	return &column[T]{picked, c.typ}
}

func (c *column[T]) Set(i int, v float64) bool {
	c.values[i] = T(v)
	// Some processors saturate, and the greatest 64-bit integers round up to the next float.
	return c.typ.IsFloat() || float64(c.values[i]) == v && v < 1<<64 && (v < 1<<63 || !c.typ.IsSigned())
}

func (c *column[T]) Parse(i int, text []byte) bool {
	s := unsafe.String(unsafe.SliceData(text), len(text))
	switch bits := 8 * int(unsafe.Sizeof(T(0))); {
	case c.typ.IsSigned():
		if n, err := strconv.ParseInt(s, 10, bits); err == nil {
			c.values[i] = T(n)
			return true
		}
	case !c.typ.IsFloat():
		if n, err := strconv.ParseUint(s, 10, bits); err == nil {
			c.values[i] = T(n)
			return true
		}
	}
	v, ok := ParseFloat(text)
	if c.typ == Float32 && math.IsInf(float64(float32(v)), 0) && !math.IsInf(v, 0) {
		return false
	}
	return ok && c.Set(i, v)
}

func (c *column[T]) AppendText(dst []byte, i int) []byte {
	switch v := c.values[i]; {
	case c.typ.IsFloat():
		return AppendFloat(dst, float64(v), 8*int(unsafe.Sizeof(v)))
	case c.typ.IsSigned():
		return strconv.AppendInt(dst, int64(v), 10)
	default:
		return strconv.AppendUint(dst, uint64(v), 10)
	}
}

func (c *column[T]) Slice(lo, hi int) Column { return &column[T]{c.values[lo:hi:hi], c.typ} }

// Copy copies all of src into dst, which has the same type, from value first on.
func Copy(dst Column, first int, src Column) {
	dst = dst.Slice(first, first+src.Len())
	copy(dst.Bytes(), src.Bytes())
	copy(Strings(dst), Strings(src))
}
