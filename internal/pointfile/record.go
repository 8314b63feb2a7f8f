package pointfile

import (
	"io"
	"slices"
	"unsafe"
)

// Field is a value at a fixed place in a record.
type Field struct {
	Declaration
	Offset    int
	BigEndian bool
}

// Layout describes records of a fixed size. Every field must lie inside one. Fields of words
// and lists are passed over: each format stores those in its own way.
type Layout struct {
	Size       int
	XYZ        [3]Field
	Attributes []Field
}

// NewLayout takes x, y and z from among the fields, by name. If one is absent it returns
// the name of that one.
func NewLayout(size int, fields []Field) (l Layout, missing string) {
	names := make([]string, len(fields))
	for i, f := range fields {
		if f.Type.IsNumber() {
			names[i] = f.Name
		}
	}
	xyz, missing := FindCoordinates(names)
	l.Size = size
	for i, f := range fields {
		if axis := slices.Index(xyz[:], i); axis >= 0 {
			l.XYZ[axis] = f
		} else {
			l.Attributes = append(l.Attributes, f)
		}
	}
	return l, missing
}

// Packed returns the little-endian layout of b with no padding: x, y, z, and then its attributes.
func Packed(b *Batch, coordinates Type) (l Layout) {
	next := func(name string, t Type) Field {
		l.Size += t.Size()
		return Field{Declaration: Declaration{name, t}, Offset: l.Size - t.Size()}
	}
	l.XYZ = [3]Field{next("x", coordinates), next("y", coordinates), next("z", coordinates)}
	for _, a := range b.Attributes {
		l.Attributes = append(l.Attributes, next(a.Name, a.Values.Type()))
	}
	return l
}

// PackedColour returns the fields of a 32-bit 0xAARRGGBB value, as PCL and ROS store
// colour: red, green and blue, and then alpha if it is wanted.
func PackedColour(offset int, bigEndian, alpha bool) (fields []Field) {
	places := []int{2, 1, 0, 3}
	if bigEndian {
		places = []int{1, 2, 3, 0}
	}
	for i, name := range []string{"red", "green", "blue", "alpha"} {
		if i < 3 || alpha {
			fields = append(fields, Field{Declaration: Declaration{name, Uint8}, Offset: offset + places[i]})
		}
	}
	return fields
}

// Declarations returns those of the attributes, for a Header.
func (l Layout) Declarations() []Declaration {
	list := make([]Declaration, len(l.Attributes))
	for i, f := range l.Attributes {
		list[i] = f.Declaration
	}
	return list
}

// blockBytes is how much is decoded field by field, so that it stays in cache.
const blockBytes = 1 << 17

// Block returns the number of records to work on at a time.
func (l Layout) Block() int { return max(blockBytes/l.Size, 1) }

// Decode fills in b from point first on, with all the records in data.
func (l Layout) Decode(b *Batch, first int, data []byte) {
	for block := range slices.Chunk(data, l.Block()*l.Size) {
		n := len(block) / l.Size
		for axis, f := range l.XYZ {
			f.Coordinates(b.Points[first:][:n], axis, block, l.Size)
		}
		for i, f := range l.Attributes {
			f.Gather(b.Attributes[i].Values, first, n, block, l.Size)
		}
		first += n
	}
}

// Read appends the next n records of src to b, through buf, which it returns for reuse.
func (l Layout) Read(b *Batch, src *Source, n int, buf []byte) (_ []byte, err error) {
	for ; n > 0; n -= l.Block() {
		count := min(n, l.Block())
		if buf, err = src.Next(buf, int64(count*l.Size), "the points"); err != nil {
			return buf, err
		}
		l.Decode(b, b.Extend(count), buf)
	}
	return buf, nil
}

// Encoding returns that of a file that is a head and then records.
func (l Layout) Encoding(head []byte, b *Batch, warnings []string) Encoding {
	return Encoding{Head: head, Records: func(w io.Writer) error { return l.Write(w, b) }, Warnings: warnings}
}

// Write writes all of b as records. Its coordinates must be floats, and what no field
// covers is zero.
func (l Layout) Write(w io.Writer, b *Batch) error {
	return l.Encode(b, func(_ int, records []byte) error {
		_, err := w.Write(records)
		return err
	})
}

// Encode is Write for a caller who must finish each block of records. first is its first point.
func (l Layout) Encode(b *Batch, visit func(first int, records []byte) error) error {
	buf, first := make([]byte, min(l.Block(), len(b.Points))*l.Size), 0
	for points := range slices.Chunk(b.Points, l.Block()) {
		for axis, f := range l.XYZ {
			if f.Type == Float32 {
				storeCoordinates[float32](buf[f.Offset:], l.Size, points, axis)
			} else {
				storeCoordinates[float64](buf[f.Offset:], l.Size, points, axis)
			}
		}
		for i, f := range l.Attributes {
			f.Scatter(buf, l.Size, b.Attributes[i].Values, first, len(points))
		}
		if err := visit(first, buf[:len(points)*l.Size]); err != nil {
			return err
		}
		first += len(points)
	}
	return nil
}

// Gather copies the field of n records, stride bytes apart, into a column of its type.
func (f Field) Gather(c Column, first, n int, records []byte, stride int) {
	size := f.Type.Size()
	values := c.Bytes()[first*size:][:n*size]
	if len(values) > 0 {
		copyStrided(values, size, records[f.Offset:], stride, size, n)
	}
	for i := 0; f.BigEndian && i < len(values); i += size {
		slices.Reverse(values[i : i+size])
	}
}

// Scatter undoes Gather, for a little-endian field.
func (f Field) Scatter(records []byte, stride int, c Column, first, n int) {
	if size := f.Type.Size(); n*size > 0 {
		copyStrided(records[f.Offset:], stride, c.Bytes()[first*size:], size, size, n)
	}
}

// Coordinates is Gather for one axis of points.
func (f Field) Coordinates(points [][3]float64, axis int, records []byte, stride int) {
	switch {
	case len(points) == 0:
	case f.Type == Float32 && !f.BigEndian:
		loadCoordinates[float32](points, axis, records[f.Offset:], stride)
	case f.Type == Float64 && !f.BigEndian:
		loadCoordinates[float64](points, axis, records[f.Offset:], stride)
	default:
		c := f.Type.Zeros(len(points))
		f.Gather(c, 0, len(points), records, stride)
		for i := range points {
			points[i][axis] = c.At(i)
		}
	}
}

// at points to a value that need not be aligned, which amd64 and arm64 allow.
func at[T any](data []byte, offset int) *T {
	var zero T
	return (*T)(unsafe.Pointer(unsafe.SliceData(data[offset : offset+int(unsafe.Sizeof(zero))])))
}

func loadCoordinates[T float32 | float64](points [][3]float64, axis int, data []byte, stride int) {
	for i := range points {
		points[i][axis] = float64(*at[T](data, i*stride))
	}
}

func storeCoordinates[T float32 | float64](data []byte, stride int, points [][3]float64, axis int) {
	for i := range points {
		*at[T](data, i*stride) = T(points[i][axis])
	}
}

func copyStrided(dst []byte, dstStride int, src []byte, srcStride, size, n int) {
	[...]func([]byte, int, []byte, int, int){1: copyAs[uint8], 2: copyAs[uint16], 4: copyAs[uint32], 8: copyAs[uint64]}[size](dst, dstStride, src, srcStride, n)
}

// copyAs copies at least one value.
func copyAs[T Number](dst []byte, dstStride int, src []byte, srcStride, n int) {
	// The first and the last value are checked, which covers those between.
	to, from := unsafe.Pointer(at[T](dst, 0)), unsafe.Pointer(at[T](src, 0))
	*at[T](dst, (n-1)*dstStride) = *at[T](src, (n-1)*srcStride)
	for i := range n - 1 {
		*(*T)(unsafe.Add(to, i*dstStride)) = *(*T)(unsafe.Add(from, i*srcStride))
	}
}
