package cloud

import (
	"fmt"
	"slices"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// PointCloud2 is the part of ROS's sensor_msgs/PointCloud2 that describes its points.
type PointCloud2 struct {
	Fields    []PointField
	PointStep int
	Data      []byte
	BigEndian bool
	// Width, Height and RowStep can be left out, if Data is nothing but points.
	Width, Height, RowStep int
}

// PointField is ROS's sensor_msgs/PointField.
type PointField struct {
	Name   string
	Offset int
	// Datatype is from 1 to 8 for int8, uint8, int16, uint16, int32, uint32, float32 and
	// float64, or 9, 10 or 11 for int64, uint64 and bool.
	Datatype uint8
	// Count is 1 if it is left out.
	Count int
}

var rosTypes = []pointfile.Type{
	0, pointfile.Int8, pointfile.Uint8, pointfile.Int16, pointfile.Uint16, pointfile.Int32, pointfile.Uint32,
	pointfile.Float32, pointfile.Float64, pointfile.Int64, pointfile.Uint64, pointfile.Uint8,
}

// FromPointCloud2 copies the points out of a message. A packed rgb or rgba field becomes
// red, green, blue and alpha, and one with a count becomes name_0, name_1 and so on. The
// cloud remembers the width and height, for the formats that can hold them.
func FromPointCloud2(m PointCloud2) (*Cloud, error) {
	layout, err := m.layout()
	if err != nil {
		return nil, err
	}
	width, height, rowStep := m.Width, max(m.Height, 1), m.RowStep
	if m.Width == 0 && m.Height == 0 {
		width = (len(m.Data) + m.PointStep - 1) / m.PointStep
	}
	if rowStep == 0 || height == 1 {
		rowStep = min(max(width, 0), len(m.Data)) * m.PointStep
	}
	size := len(m.Data)
	if width < 0 || m.Height < 0 || width > size/m.PointStep || rowStep < width*m.PointStep || rowStep > 0 && height-1 > (size-width*m.PointStep)/rowStep {
		return nil, fmt.Errorf("%w: %d bytes do not hold %d by %d points of %d bytes, in rows of %d", ErrCorrupt, size, width, height, m.PointStep, rowStep)
	}
	if size > height*max(rowStep, m.RowStep) {
		return nil, fmt.Errorf("%w: %d bytes are more than %d by %d points of %d bytes", ErrCorrupt, size, width, height, m.PointStep)
	}
	b := pointfile.NewBatch(&pointfile.Header{Attributes: layout.Declarations()}, width*height)
	for row := 0; row < height && width > 0; row++ {
		layout.Decode(b, b.Extend(width), m.Data[row*rowStep:][:width*m.PointStep])
	}
	return fromBatch(b, Source{view: pointfile.View{Width: int64(width), Height: int64(height)}}), nil
}

func (m PointCloud2) layout() (l pointfile.Layout, err error) {
	if m.PointStep < 1 || m.PointStep > 1<<20 {
		return l, fmt.Errorf("%w: the point step is %d", ErrCorrupt, m.PointStep)
	}
	var fields []pointfile.Field
	for _, f := range m.Fields {
		if f.Datatype == 0 || int(f.Datatype) >= len(rosTypes) {
			return l, fmt.Errorf("%w: field %q has datatype %d", ErrUnsupported, f.Name, f.Datatype)
		}
		t, count := rosTypes[f.Datatype], max(f.Count, 1)
		switch {
		case f.Offset < 0 || f.Offset > m.PointStep || f.Count < 0 || count > (m.PointStep-f.Offset)/t.Size():
			return l, fmt.Errorf("%w: field %q, %d %v at offset %d, does not fit the point step of %d", ErrCorrupt, f.Name, count, t, f.Offset, m.PointStep)
		case len(fields)+count > pointfile.MaxAttributes:
			return l, fmt.Errorf("%w: a point has more than %d values", ErrUnsupported, pointfile.MaxAttributes)
		case f.Name == "_" || f.Name == "":
		case slices.Contains([]string{"rgb", "rgba"}, f.Name) && t.Size() == 4 && count == 1:
			fields = append(fields, pointfile.PackedColour(f.Offset, m.BigEndian, f.Name == "rgba")...)
		default:
			for i := range count {
				d := pointfile.Declaration{Name: f.Name, Type: t}
				if count > 1 {
					d.Name = fmt.Sprint(f.Name, "_", i)
				}
				fields = append(fields, pointfile.Field{Declaration: d, Offset: f.Offset + i*t.Size(), BigEndian: m.BigEndian})
			}
		}
	}
	l, missing := pointfile.NewLayout(m.PointStep, fields)
	if missing != "" {
		return l, fmt.Errorf("%w: the message has no field %s", ErrUnsupported, missing)
	}
	return l, nil
}
