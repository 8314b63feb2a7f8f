package pointfile

import (
	"math"
	"slices"
)

// Batch is points with their attributes.
type Batch struct {
	Points     [][3]float64
	Attributes []Attribute
	// Survey is Header.Survey, if the points came from such a file.
	Survey any
	// View is Header.View.
	View View
	// Threads is the most goroutines to write it with, or 0 for one for each core.
	Threads int
}

// Attribute is a named column.
type Attribute struct {
	Name   string
	Values Column
}

// NewBatch returns no points, with room for some, and the declared attributes under
// their common names.
func NewBatch(h *Header, room int) *Batch {
	b := &Batch{Points: make([][3]float64, 0, room), Survey: h.Survey, View: h.View}
	for i, name := range CommonNames(h.Attributes) {
		b.Attributes = append(b.Attributes, Attribute{name, h.Attributes[i].Type.NewColumn(room)})
	}
	return b
}

// Extend adds n points with arbitrary contents, and returns the index of the first.
func (b *Batch) Extend(n int) (first int) {
	first = len(b.Points)
	b.Resize(first + n)
	return first
}

// Resize sets the number of points. New ones have arbitrary contents.
func (b *Batch) Resize(n int) {
	b.Points = resize(b.Points, n)
	for _, a := range b.Attributes {
		a.Values.resize(n)
	}
}

// resize doubles, where append would copy a large cloud four times over.
func resize[T any](s []T, n int) []T {
	if n > cap(s) {
		s = slices.Grow(s, max(n, 2*len(s))-len(s))
	}
	return s[:n]
}

// Append adds the points of a batch that has the same attributes.
func (b *Batch) Append(more *Batch) {
	first := b.Extend(len(more.Points))
	copy(b.Points[first:], more.Points)
	for i, a := range more.Attributes {
		Copy(b.Attributes[i].Values, first, a.Values)
	}
}

// StringBytes returns the memory in the words and lists of the points from first on.
func (b *Batch) StringBytes(first int) (bytes int64) {
	for _, a := range b.Attributes {
		for _, s := range Strings(a.Values.Slice(first, len(b.Points))) {
			bytes += int64(len(s))
		}
	}
	return bytes
}

// Find returns the attribute with a name, or nil.
func (b *Batch) Find(name string) Column {
	if i := slices.IndexFunc(b.Attributes, func(a Attribute) bool { return a.Name == name }); i >= 0 {
		return b.Attributes[i].Values
	}
	return nil
}

// CoordinateType returns Float32 if that holds every coordinate of the cloud exactly, and else Float64.
func (b *Batch) CoordinateType(whole *Whole) Type {
	rounded := func(v float64) bool { return float64(float32(v)) != v && !math.IsNaN(v) }
	if whole.Any("wide coordinates", func() bool {
		return slices.ContainsFunc(b.Points, func(p [3]float64) bool { return rounded(p[0]) || rounded(p[1]) || rounded(p[2]) })
	}) {
		return Float64
	}
	return Float32
}
