package backend

import (
	"slices"

	"github.com/golattice/go-lattice/internal/fault"
)

// MaxRank is the most axes that Rearrange takes. copy.cu has the same number.
const MaxRank = 6

// Axis is one axis of the result of Rearrange: its length, and the elements of the source from one
// step along it to the next.
type Axis struct{ Size, Stride int }

// CheckAxes reports arguments of Rearrange that would lead outside dst or src.
func CheckAxes(dst, src Matrix, sizes, strides []int) error {
	if len(sizes) < 1 || len(sizes) > MaxRank || len(strides) != len(sizes) {
		return fault.New(fault.ErrShape, "sizes %v and strides %v: both need the same 1 to %d axes",
			sizes, strides, MaxRank)
	}
	if slices.Min(sizes) < 0 || slices.Min(strides) < 0 {
		return fault.New(fault.ErrShape, "sizes %v and strides %v: none may be negative", sizes, strides)
	}
	elements := 1
	last := 0
	for k, size := range sizes {
		elements *= size
		last += (size - 1) * strides[k]
	}
	if elements != dst.Rows*dst.Cols {
		return fault.New(fault.ErrShape, "sizes %v do not fill a result of %d elements", sizes, dst.Rows*dst.Cols)
	}
	if elements > 0 && last*src.DType.Size() >= src.Bytes() {
		return fault.New(fault.ErrShape, "sizes %v and strides %v lead past the end of the source", sizes, strides)
	}
	return nil
}

// MergeAxes returns the fewest axes that visit the same elements in the same order. It drops those
// of size 1, and joins each axis with the next if one of its steps spans all of that one.
func MergeAxes(sizes, strides []int) []Axis {
	axes := make([]Axis, 0, MaxRank)
	for k, size := range sizes {
		if size == 1 {
			continue
		}
		axis := Axis{Size: size, Stride: strides[k]}
		if last := len(axes) - 1; last >= 0 && axes[last].Stride == axis.Size*axis.Stride {
			axis.Size *= axes[last].Size
			axes = axes[:last]
		}
		axes = append(axes, axis)
	}
	return axes
}
