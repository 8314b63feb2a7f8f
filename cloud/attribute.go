package cloud

import "github.com/golattice/go-lattice/internal/pointfile"

// Number lists the types that an attribute can hold.
type Number interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

// Attribute is a named column with one value for each point. The values are numbers, unless
// a file gave words or lists, which [Attribute.Text] returns.
type Attribute struct {
	name   string
	values pointfile.Column
}

// NewAttribute names a slice of values. It does not copy them.
func NewAttribute[T Number](name string, values []T) Attribute {
	return Attribute{name, pointfile.ColumnOf(values)}
}

// Values returns the attribute's own slice, or false if it holds another type.
func Values[T Number](a Attribute) ([]T, bool) { return pointfile.Values[T](a.values) }

// Name returns the attribute's name.
func (a Attribute) Name() string { return a.name }

// Type names the Go type of the values, such as "uint16". It is "string" for words, and as
// in "[]int32" for lists.
func (a Attribute) Type() string {
	if a.values == nil {
		return ""
	}
	return a.values.Type().String()
}

// Len returns the number of values.
func (a Attribute) Len() int {
	if a.values == nil {
		return 0
	}
	return a.values.Len()
}

// At returns the value of point i, whatever type it is stored in, or NaN for words and lists.
// Like a slice index, i must be in range.
func (a Attribute) At(i int) float64 { return a.values.At(i) }

// Text returns the value of point i as text that loses nothing. Words are the bytes that their file
// had, and the numbers of a list have blanks between them.
func (a Attribute) Text(i int) string { return string(a.values.AppendText(nil, i)) }
