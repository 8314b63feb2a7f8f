package checkpoint

import "slices"

// The layers of images are PyTorch's own, whichever library the sparse ones came from.

// fitsImage reports whether a weight is (kernel positions, Cin/groups, Cout) for its own layer.
func (s slot) fitsImage() bool {
	shape, layer := s.typ.Shape, s.image
	return len(shape) == 3 && shape[0] == layer.Window.Size[0]*layer.Window.Size[1] && layer.Groups > 0 && shape[2]%layer.Groups == 0
}

// imageKernelShape is (Cout,Cin/groups,KH,KW), or for a transposed convolution (Cin,Cout/groups,KH,KW).
func (c config) imageKernelShape(s slot) []int {
	size := s.image.Window.Size
	if c.reversed {
		slices.Reverse(size[:])
	}
	groupIn, out, groups := s.typ.Shape[1], s.typ.Shape[2], s.image.Groups
	if s.image.Transposed {
		return []int{groupIn * groups, out / groups, size[0], size[1]}
	}
	return []int{out, groupIn, size[0], size[1]}
}

// reorderImageKernel returns a kernel as (KH·KW,Cin/groups,Cout).
func (c config) reorderImageKernel(s slot, stored []float32) []float32 {
	volume, groupIn, out := s.typ.Shape[0], s.typ.Shape[1], s.typ.Shape[2]
	size, groupOut := s.image.Window.Size, out/s.image.Groups
	ordered := make([]float32, 0, len(stored))
	for position := range volume {
		if c.reversed {
			position = position%size[1]*size[0] + position/size[1]
		}
		for i := range groupIn {
			for o := range out {
				pair := o*groupIn + i
				if s.image.Transposed {
					pair = (o/groupOut*groupIn+i)*groupOut + o%groupOut
				}
				ordered = append(ordered, stored[pair*volume+position])
			}
		}
	}
	return ordered
}
