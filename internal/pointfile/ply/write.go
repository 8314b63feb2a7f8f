package ply

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/pointfile"
	"github.com/golattice/go-lattice/internal/pointfile/ascii"
)

// usualNames are those that PLY viewers look for. They read back under the common names.
var usualNames = map[string]string{"normal_x": "nx", "normal_y": "ny", "normal_z": "nz"}

// Write writes the vertices of a binary little-endian file.
func Write(w io.Writer, cloud pointfile.Batches) (warnings []string, err error) {
	wordless := pointfile.Without(cloud, "PLY", func(t pointfile.Type) bool { return t == pointfile.Words })
	return pointfile.Write(w, wordless, layOut)
}

// vertices is a batch as the properties that PLY has.
type vertices struct {
	pointfile.Batch
	whole    *pointfile.Whole
	names    *ascii.Names
	remarks  []string
	warnings []string
}

func layOut(b *pointfile.Batch, whole *pointfile.Whole) (e pointfile.Encoding, _ error) {
	b, remarks := ascii.Viewable(b, whole)
	v := &vertices{whole: whole, names: ascii.NewNames(b.Attributes), remarks: remarks}
	v.Points, v.View = b.Points, b.View
	for _, a := range b.Attributes {
		name := v.names.For(a.Name)
		if usual := usualNames[name]; usual != "" && b.Find(usual) == nil {
			name = v.names.Fresh(usual)
		}
		if t := a.Values.Type(); t == pointfile.Int64 || t == pointfile.Uint64 {
			v.addWide(name, a.Values)
		} else {
			v.add(name, a.Values)
		}
	}
	if len(v.Attributes) > pointfile.MaxAttributes {
		return e, pointfile.Unwritable("%d PLY attributes are more than the %d that can be read back; leave some out",
			len(v.Attributes), pointfile.MaxAttributes)
	}
	layout := pointfile.Packed(&v.Batch, b.CoordinateType(whole))
	lengths := v.lengthTypes()
	e = layout.Encoding(v.head(layout, lengths), &v.Batch, append(v.names.Warnings, v.warnings...))
	if len(lengths) > 0 {
		e.Records = func(w io.Writer) error { return v.writeWithLists(w, layout, lengths) }
	}
	return e, nil
}

func (v *vertices) add(name string, values pointfile.Column) {
	v.Attributes = append(v.Attributes, pointfile.Attribute{Name: name, Values: values})
}

// addWide adds 64-bit integers, which PLY lacks, as doubles if they are small and else in halves.
func (v *vertices) addWide(name string, c pointfile.Column) {
	doubles := make([]float64, c.Len())
	for i := range doubles {
		doubles[i] = c.At(i)
	}
	large := func(value float64) bool { return math.Abs(value) >= 1<<53 }
	if !v.whole.Any("large "+name, func() bool { return slices.ContainsFunc(doubles, large) }) {
		v.add(name, pointfile.ColumnOf(doubles))
		return
	}
	half := func(suffix string, t pointfile.Type, offset int) string {
		values := t.Zeros(c.Len())
		pointfile.Field{Declaration: pointfile.Declaration{Type: t}, Offset: offset}.Gather(values, 0, c.Len(), c.Bytes(), 8)
		fresh := v.names.Fresh(name + suffix)
		v.add(fresh, values)
		return fresh
	}
	highType := pointfile.Uint32
	if c.Type().IsSigned() {
		highType = pointfile.Int32
	}
	low := half("_low", pointfile.Uint32, 0)
	high := half("_high", highType, 4)
	v.remarks = append(v.remarks, ascii.HalvesRemark(name, low, high))
	v.warnings = append(v.warnings, fmt.Sprintf(
		"PLY has no 64-bit integers, so other programs see %q in halves, as %q * 2^32 + %q", name, high, low))
}

// lengthTypes gives each attribute that is a list the type of its length.
func (v *vertices) lengthTypes() map[string]pointfile.Type {
	types := map[string]pointfile.Type{}
	for _, a := range v.Attributes {
		t := a.Values.Type()
		if !t.IsList() {
			continue
		}
		types[a.Name] = pointfile.Uint8
		long := func(list string) bool { return len(list)/t.Item().Size() > math.MaxUint8 }
		if v.whole.Any("long "+a.Name, func() bool { return slices.ContainsFunc(pointfile.Strings(a.Values), long) }) {
			types[a.Name] = pointfile.Uint32
		}
	}
	return types
}

func (v *vertices) head(layout pointfile.Layout, lengths map[string]pointfile.Type) []byte {
	head := fmt.Appendf(nil, "ply\nformat %s 1.0\n", littleEndian)
	for _, remark := range v.remarks {
		head = fmt.Appendf(head, "comment %s\n", remark)
	}
	if units := v.View.UnitsComment(); units != "" {
		head = fmt.Appendf(head, "comment %s\n", units)
	}
	if v.View.Pose != "" {
		head = fmt.Appendf(head, "comment viewpoint %s\n", v.View.Pose)
	}
	if v.View.Organises(v.whole.Count()) {
		head = fmt.Appendf(head, "obj_info num_cols %d\nobj_info num_rows %d\n", v.View.Width, v.View.Height)
	}
	head = fmt.Appendf(head, "element vertex %d\n", v.whole.Count())
	for _, f := range slices.Concat(layout.XYZ[:], layout.Attributes) {
		// Only a PLY file can have given a list of a type with no original name.
		spelling := cmp.Or(typeNames[f.Type.Item()], f.Type.Item().String())
		if f.Type.IsList() {
			spelling = fmt.Sprintf("list %s %s", typeNames[lengths[f.Name]], spelling)
		}
		head = fmt.Appendf(head, "property %s %s\n", spelling, f.Name)
	}
	return append(head, "end_header\n"...)
}

// writeWithLists puts each list in its place among the scalars of a record.
func (v *vertices) writeWithLists(w io.Writer, layout pointfile.Layout, lengths map[string]pointfile.Type) error {
	var out []byte
	return layout.Encode(&v.Batch, func(point int, records []byte) error {
		out = out[:0]
		for record := range slices.Chunk(records, layout.Size) {
			done := 0
			for i, f := range layout.Attributes {
				if !f.Type.IsList() {
					continue
				}
				list := pointfile.Strings(v.Attributes[i].Values)[point]
				length := binary.LittleEndian.AppendUint32(nil, uint32(len(list)/f.Type.Item().Size()))
				out = append(out, record[done:f.Offset]...)
				out = append(out, length[:lengths[f.Name].Size()]...)
				out = append(out, list...)
				done = f.Offset
			}
			out = append(out, record[done:]...)
			point++
		}
		_, err := w.Write(out)
		return err
	})
}
