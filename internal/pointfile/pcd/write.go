package pcd

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/golattice/go-lattice/internal/pointfile"
	"github.com/golattice/go-lattice/internal/pointfile/ascii"
)

const (
	banner       = "# .PCD v0.7 - Point Cloud Data file format\n"
	headerFormat = `VERSION 0.7
FIELDS%s
SIZE%s
TYPE%s
COUNT%s
WIDTH %d
HEIGHT %d
VIEWPOINT %s
POINTS %d
DATA binary
`
)

var channels = []string{"red", "green", "blue", "alpha"}

// Write writes a binary file of version 0.7.
func Write(w io.Writer, cloud pointfile.Batches) (warnings []string, err error) {
	numbers := pointfile.Without(cloud, "PCD", func(t pointfile.Type) bool { return !t.IsNumber() })
	return pointfile.Write(w, numbers, layOut)
}

func layOut(b *pointfile.Batch, whole *pointfile.Whole) (e pointfile.Encoding, _ error) {
	var warnings []string
	b, remarks := ascii.Viewable(b, whole)
	if len(b.Attributes) > pointfile.MaxAttributes {
		return e, pointfile.Unwritable("%d PCD attributes are more than the %d that can be read back; leave some out", len(b.Attributes), pointfile.MaxAttributes)
	}
	coordinates := b.CoordinateType(whole)
	if coordinates == pointfile.Float64 {
		warnings = append(warnings, "coordinates are written as float64 so that none is rounded, but PCL's usual point types read only float32")
	}
	layout := pointfile.Packed(&pointfile.Batch{}, coordinates)
	fields := slices.Clone(layout.XYZ[:])
	add := func(d pointfile.Declaration) pointfile.Field {
		f := pointfile.Field{Declaration: d, Offset: layout.Size}
		fields, layout.Size = append(fields, f), layout.Size+d.Type.Size()
		return f
	}
	names := ascii.NewNames(b.Attributes)
	colour, packed := packing(b)
	var places []pointfile.Field
	for _, a := range b.Attributes {
		if channel := slices.Index(packed, a.Name); channel >= 0 {
			if places == nil {
				places = ascii.Unpack(add(colour), true)
			}
			layout.Attributes = append(layout.Attributes, places[channel])
		} else {
			layout.Attributes = append(layout.Attributes, add(pointfile.Declaration{Name: names.For(a.Name), Type: a.Values.Type()}))
		}
	}
	var words, sizes, letters []byte
	for _, f := range fields {
		words, sizes, letters = fmt.Append(words, " ", f.Name), fmt.Append(sizes, " ", f.Type.Size()), fmt.Append(letters, " ", letter(f.Type))
	}
	if units := b.View.UnitsComment(); units != "" {
		remarks = append(remarks, units)
	}
	head := []byte(banner)
	for _, remark := range remarks {
		head = fmt.Appendf(head, "# %s\n", remark)
	}
	points, height := whole.Count(), 1
	if b.View.Organises(points) {
		height = int(b.View.Height)
	}
	head = fmt.Appendf(head, headerFormat, words, sizes, letters, strings.Repeat(" 1", len(fields)),
		points/height, height, cmp.Or(b.View.Pose, "0 0 0 1 0 0 0"), points)
	return layout.Encoding(head, b, append(warnings, names.Warnings...)), nil
}

// packing returns the field for b's colour, typed as in PCL's points, and the attributes
// that go in it. There are none unless red, green and blue are bytes.
func packing(b *pointfile.Batch) (pointfile.Declaration, []string) {
	switch slices.IndexFunc(channels, func(name string) bool {
		c := b.Find(name)
		return c == nil || c.Type() != pointfile.Uint8
	}) {
	case -1:
		return pointfile.Declaration{Name: "rgba", Type: pointfile.Uint32}, channels
	case 3:
		return pointfile.Declaration{Name: "rgb", Type: pointfile.Float32}, channels[:3]
	}
	return pointfile.Declaration{}, nil
}
