package pointfile

import (
	"math"
	"slices"
)

// stringColumn holds words, or lists. A list is the little-endian bytes of its numbers.
type stringColumn struct {
	values []string
	typ    Type
}

// stringBytes is the memory that a string takes apart from its contents.
const stringBytes = 16

// Strings returns the own slice of a column of words or lists, and nil for one of numbers.
func Strings(c Column) []string {
	if s, ok := c.(*stringColumn); ok {
		return s.values
	}
	return nil
}

func (c *stringColumn) Type() Type             { return c.typ }
func (c *stringColumn) Len() int               { return len(c.values) }
func (c *stringColumn) At(int) float64         { return math.NaN() }
func (c *stringColumn) Set(int, float64) bool  { return false }
func (c *stringColumn) Parse(int, []byte) bool { return false }
func (c *stringColumn) Bytes() []byte          { return nil }
func (c *stringColumn) resize(n int)           { c.values = resize(c.values, n) }

func (c *stringColumn) Slice(lo, hi int) Column { return &stringColumn{c.values[lo:hi:hi], c.typ} }

func (c *stringColumn) Pick(indices []int) Column {
	picked := make([]string, len(indices))
	for i, index := range indices {
		picked[i] = c.values[index]
	}
	return &stringColumn{picked, c.typ}
}

// AppendText puts blanks between the numbers of a list.
func (c *stringColumn) AppendText(dst []byte, i int) []byte {
	if c.typ == Words {
		return append(dst, c.values[i]...)
	}
	items := c.typ.Item().Zeros(len(c.values[i]) / c.typ.Item().Size())
	copy(items.Bytes(), c.values[i])
	for k := range items.Len() {
		if k > 0 {
			dst = append(dst, ' ')
		}
		dst = items.AppendText(dst, k)
	}
	return dst
}

// Without returns the cloud for a format that cannot hold some types. An attribute of such a
// type is left out if it is empty for every point, and is otherwise an error.
func Without(cloud Batches, format string, lacks func(Type) bool) Batches {
	return without{cloud, format, lacks}
}

type without struct {
	cloud  Batches
	format string
	lacks  func(Type) bool
}

func (w without) Each(visit func(*Batch) error) error {
	return w.cloud.Each(func(b *Batch) error {
		rest := *b
		rest.Attributes = nil
		for _, a := range b.Attributes {
			if !w.lacks(a.Values.Type()) {
				rest.Attributes = append(rest.Attributes, a)
			} else if slices.ContainsFunc(Strings(a.Values), func(s string) bool { return s != "" }) {
				return w.refuse(a)
			}
		}
		return visit(&rest)
	})
}

func (w without) refuse(a Attribute) error {
	what, formats := "words", ".csv or .npy"
	if a.Values.Type().IsList() {
		what, formats = "lists", ".ply, .csv or .npy"
	}
	return Unwritable("%s cannot hold the %s in the column %.60q; write %s, or leave it out with a _ in cloud.WithNames",
		w.format, what, a.Name, formats)
}
