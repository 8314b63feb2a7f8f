package backend

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/ints"
)

// Cell is a batch index, then x, y and z.
type Cell = [4]int32

// CompareCells gives the sorted order of cells: signed, batch first, z last.
func CompareCells(a, b Cell) int {
	for axis := range 3 {
		if a[axis] != b[axis] {
			return cmp.Compare(a[axis], b[axis])
		}
	}
	return cmp.Compare(a[3], b[3])
}

// Limits on a geometry. They keep o·s + k·d − p far inside int64.
const (
	MaxVolume = 1 << 15
	MaxStep   = 1 << 20
)

// Geometry says which input cell i feeds output cell o through kernel position
// k, on each axis: i = o·Stride + k·Dilation − Padding, for 0 ≤ k < Size.
type Geometry struct {
	Size     [3]int `json:"size"`
	Stride   [3]int `json:"stride"`
	Padding  [3]int `json:"padding"`
	Dilation [3]int `json:"dilation"`
}

// WithDefaults replaces a Stride or Dilation that was left out with ones.
func (g Geometry) WithDefaults() Geometry {
	g.Stride = cmp.Or(g.Stride, Point().Stride)
	g.Dilation = cmp.Or(g.Dilation, Point().Dilation)
	return g
}

// Point is the geometry that relates each cell to itself.
func Point() Geometry {
	one := [3]int{1, 1, 1}
	return Geometry{Size: one, Stride: one, Dilation: one}
}

// Volume returns the number of kernel positions.
func (g Geometry) Volume() int { return g.Size[0] * g.Size[1] * g.Size[2] }

// Centered returns g with the padding that puts an odd kernel's middle on the output.
func (g Geometry) Centered() Geometry {
	for axis := range g.Padding {
		g.Padding[axis] = g.Dilation[axis] * (g.Size[axis] - 1) / 2
	}
	return g
}

// Symmetric reports whether g has stride 1 and a centre position on the output.
func (g Geometry) Symmetric() bool {
	return g.Volume()%2 == 1 && g.Stride == Point().Stride && g == g.Centered()
}

// String names the size, and the other fields unless they have their defaults.
func (g Geometry) String() string {
	s := "kernel " + formatAxes(g.Size)
	if g.Stride != Point().Stride {
		s += " stride " + formatAxes(g.Stride)
	}
	if g.Padding != Point().Padding {
		s += " padding " + formatAxes(g.Padding)
	}
	if g.Dilation != Point().Dilation {
		s += " dilation " + formatAxes(g.Dilation)
	}
	return s
}

func formatAxes(v [3]int) string {
	if v[0] == v[1] && v[1] == v[2] {
		return strconv.Itoa(v[0])
	}
	return fmt.Sprintf("%dx%dx%d", v[0], v[1], v[2])
}

// Offset returns k·Dilation − Padding for a position. Positions count z fastest.
func (g Geometry) Offset(position int) (offset [3]int64) {
	for axis := 2; axis >= 0; axis-- {
		k := position % g.Size[axis]
		position /= g.Size[axis]
		offset[axis] = int64(k)*int64(g.Dilation[axis]) - int64(g.Padding[axis])
	}
	return offset
}

// Check reports the first field that is out of range.
func (g Geometry) Check() error {
	for _, field := range []struct {
		name     string
		value    [3]int
		min, max int
	}{
		{"size", g.Size, 1, MaxVolume},
		{"stride", g.Stride, 1, MaxStep},
		{"padding", g.Padding, 0, MaxStep},
		{"dilation", g.Dilation, 1, MaxStep},
	} {
		for _, v := range field.value {
			if v < field.min || v > field.max {
				return fault.New(fault.ErrArgument, "kernel %s %v: each axis must be from %d to %d", field.name, field.value, field.min, field.max)
			}
		}
	}
	if g.Volume() > MaxVolume {
		return fault.New(fault.ErrArgument, "kernel size %v has more than %d positions", g.Size, MaxVolume)
	}
	return nil
}

// offsets returns those of the kernel's first and last positions on an axis.
func (g Geometry) offsets(axis int) (first, last int64) {
	first = -int64(g.Padding[axis])
	return first, first + int64(g.Size[axis]-1)*int64(g.Dilation[axis])
}

// InputsOf returns the span of the inputs that the outputs from lo to hi read, on one axis. All ends are inclusive.
func (g Geometry) InputsOf(axis int, lo, hi int64) (from, to int64) {
	first, last := g.offsets(axis)
	stride := int64(g.Stride[axis])
	return lo*stride + first, hi*stride + last
}

// OutputsOf returns the span of the outputs that the inputs from lo to hi feed.
func (g Geometry) OutputsOf(axis int, lo, hi int64) (from, to int64) {
	first, last := g.offsets(axis)
	stride := int64(g.Stride[axis])
	return -ints.FloorDiv(last-lo, stride), ints.FloorDiv(hi-first, stride)
}
