package cloud

import (
	"bytes"
	"slices"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// ToPointCloud2 undoes [FromPointCloud2]. Coordinates are float32 if that rounds none, and else float64. Colours that
// are bytes are packed as rgb or rgba, and each field is aligned to its size. Words and lists are an [ErrUnsupported].
func ToPointCloud2(c *Cloud) (PointCloud2, error) {
	b, err := c.batch()
	if err != nil {
		return PointCloud2{}, err
	}
	var m PointCloud2
	var layout pointfile.Layout
	coordinates := coordinateType(c.Points)
	for axis, name := range []string{"x", "y", "z"} {
		layout.XYZ[axis] = m.addField(name, coordinates)
	}
	colour, channels := packedColour(b)
	var places []pointfile.Field
	for _, a := range b.Attributes {
		t := a.Values.Type()
		if !t.IsNumber() {
			return PointCloud2{}, pointfile.Unwritable("attribute %q is of type %v, and a PointCloud2 holds only numbers", a.Name, t)
		}
		channel := slices.Index(channels, a.Name)
		if channel < 0 {
			layout.Attributes = append(layout.Attributes, m.addField(a.Name, t))
			continue
		}
		if places == nil {
			places = pointfile.PackedColour(m.addField(colour.Name, colour.Type).Offset, false, true)
		}
		layout.Attributes = append(layout.Attributes, places[channel])
	}
	widest := 1
	for _, f := range m.Fields {
		widest = max(widest, rosTypes[f.Datatype].Size())
	}
	m.align(widest)
	layout.Size = m.PointStep

	m.Width, m.Height = len(c.Points), 1
	if b.View.Organises(len(c.Points)) {
		m.Width, m.Height = int(b.View.Width), int(b.View.Height)
	}
	m.RowStep = m.Width * m.PointStep
	data := bytes.NewBuffer(make([]byte, 0, m.Height*m.RowStep))
	err = layout.Write(data, b)
	m.Data = data.Bytes()
	return m, err
}

func (m *PointCloud2) align(size int) { m.PointStep += -m.PointStep & (size - 1) }

func (m *PointCloud2) addField(name string, t pointfile.Type) pointfile.Field {
	m.align(t.Size())
	offset := m.PointStep
	m.PointStep += t.Size()
	m.Fields = append(m.Fields, PointField{Name: name, Offset: offset, Datatype: uint8(slices.Index(rosTypes, t)), Count: 1})
	return pointfile.Field{Declaration: pointfile.Declaration{Name: name, Type: t}, Offset: offset}
}

func coordinateType(points [][3]float64) pointfile.Type {
	rounded := func(v float64) bool { return finite(v) && float64(float32(v)) != v }
	if slices.ContainsFunc(points, func(p [3]float64) bool { return rounded(p[0]) || rounded(p[1]) || rounded(p[2]) }) {
		return pointfile.Float64
	}
	return pointfile.Float32
}

// packedColour returns the field for a cloud's colour, and the attributes that go in it, if any.
func packedColour(b *pointfile.Batch) (field pointfile.Declaration, channels []string) {
	isByte := func(name string) bool { return b.Find(name) != nil && b.Find(name).Type() == pointfile.Uint8 }
	nameTaken := b.Find("rgb") != nil || b.Find("rgba") != nil
	switch {
	case nameTaken || !isByte("red") || !isByte("green") || !isByte("blue"):
		return field, nil
	case isByte("alpha"):
		return pointfile.Declaration{Name: "rgba", Type: pointfile.Uint32}, []string{"red", "green", "blue", "alpha"}
	}
	return pointfile.Declaration{Name: "rgb", Type: pointfile.Float32}, []string{"red", "green", "blue"}
}
