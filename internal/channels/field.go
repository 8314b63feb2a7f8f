package channels

import "github.com/golattice/go-lattice/cloud"

// Field is an attribute that is read for every point. In LAS those are bytes, which it reads without a call.
type Field struct {
	bytes     []uint8
	attribute *cloud.Attribute
}

// Optional returns one that is not present if the cloud lacks it, or has no points.
func Optional(c *cloud.Cloud, name string) Field {
	for i := range c.Attributes {
		if a := &c.Attributes[i]; a.Name() == name && a.Len() == len(c.Points) && a.Len() > 0 {
			bytes, _ := cloud.Values[uint8](*a)
			return Field{bytes, a}
		}
	}
	return Field{}
}

// Present reports whether it has values.
func (f Field) Present() bool { return f.attribute != nil }

// At returns that of a point.
func (f *Field) At(i int) float64 {
	if uint(i) < uint(len(f.bytes)) {
		return float64(f.bytes[i])
	}
	return f.slowAt(i)
}

//go:noinline
func (f *Field) slowAt(i int) float64 { return f.attribute.At(i) }
