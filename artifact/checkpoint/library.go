package checkpoint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/tensorfile"
	"github.com/golattice/go-lattice/internal/tree"
)

// Library names the conventions that a checkpoint follows.
type Library string

// The libraries.
const (
	// Minkowski is MinkowskiEngine 0.5.
	Minkowski Library = "minkowski"
	// TorchSparse is TorchSparse 1.4 to 2.1.
	TorchSparse Library = "torchsparse"
	// Spconv is spconv 2, whose weights are (Cout,K0,K1,K2,Cin).
	Spconv Library = "spconv"
	// SpconvNative is spconv 2.0 or 2.1 with its native algorithm: (K0,K1,K2,Cout,Cin).
	SpconvNative Library = "spconv-native"
	// Spconv1 is spconv 1: (K0,K1,K2,Cin,Cout).
	Spconv1 Library = "spconv1"
)

// Check reports a library that is not one of the constants.
func (l Library) Check() error {
	if all := []Library{Minkowski, Spconv, TorchSparse, SpconvNative, Spconv1}; !slices.Contains(all, l) {
		return fault.New(fault.ErrArgument, "the checkpoint's library is %q, and must be one of %v", l, all)
	}
	return nil
}

func (l Library) isSpconv() bool { return l != Minkowski && l != TorchSparse }

// keys returns the names that the library may give a slot, the usual one first.
func (l Library) keys(s slot) []string {
	dot := strings.LastIndexByte(s.path, '.')
	module, name := s.path[:max(dot, 0)], s.path[dot+1:]
	switch {
	case (s.layer == convLayer || s.layer == byHeightLayer) && name == "weight" && !l.isSpconv():
		return []string{tree.Join(module, "kernel")}
	case s.layer == batchNormLayer && l == Minkowski:
		return []string{tree.Join(module, "bn."+name), s.path}
	case s.layer == linearLayer && l == Minkowski:
		return []string{tree.Join(module, "linear."+name), s.path}
	}
	return []string{s.path}
}

// convert reads t into the layout that a slot has.
func (c config) convert(s slot, t tensorfile.Tensor, path string) (*op.Value, error) {
	shape := s.typ.Shape
	want := [][]int{shape}
	switch {
	case len(shape) == 1:
		want = append(want, []int{1, shape[0]})
	case s.layer == linearLayer:
		want = [][]int{{shape[1], shape[0]}}
	case s.layer == convLayer:
		want = c.kernelShapes(s)
	case s.layer == imageLayer:
		want = [][]int{c.imageKernelShape(s)}
	}
	if !slices.ContainsFunc(want, func(w []int) bool { return slices.Equal(w, t.Shape) }) {
		return nil, fmt.Errorf("%s: %w", path, fault.New(fault.ErrShape, "%s has shape %v, but %s would store %s as %v%s", t.Name, t.Shape, c.library, s.path, want[0], c.hint(s, t)))
	}
	values, err := t.Floats()
	switch {
	case err != nil:
		return nil, err
	case s.isWeight() && s.layer == linearLayer:
		values = hostmem.Transposed(values, shape[1])
	case s.isWeight() && s.layer == convLayer:
		values = c.reorder(s, values)
	case s.isWeight() && s.layer == imageLayer:
		values = c.reorderImageKernel(s, values)
	}
	return op.UploadFloats(s.typ, values)
}

// hint names another version of spconv that has the stored shape.
func (c config) hint(s slot, t tensorfile.Tensor) string {
	for _, c.library = range []Library{Spconv, SpconvNative, Spconv1} {
		if s.layer == convLayer && s.isWeight() && slices.Equal(c.kernelShapes(s)[0], t.Shape) {
			return fmt.Sprintf("; that shape fits the library %q", c.library)
		}
	}
	return ""
}

// storedSize returns the kernel's size on the axes that it was trained with.
func (c config) storedSize(s slot) [3]int {
	size := s.geometry.Size
	if c.reversed {
		slices.Reverse(size[:])
	}
	return size
}

func (c config) kernelShapes(s slot) [][]int {
	volume, in, out := s.typ.Shape[0], s.typ.Shape[1], s.typ.Shape[2]
	switch {
	case c.library.isSpconv():
		return c.spconvShapes(s)
	case volume == 1:
		return [][]int{{in, out}, s.typ.Shape}
	case in == 1 && c.library == Minkowski: // as its channelwise convolution does
		return [][]int{s.typ.Shape, {volume, out}}
	}
	return [][]int{s.typ.Shape}
}

// spconvShapes also has that of a 2D layer, for a kernel that is flat in z.
func (c config) spconvShapes(s slot) (shapes [][]int) {
	size, in, out := c.storedSize(s), s.typ.Shape[1], s.typ.Shape[2]
	kernels := [][]int{size[:]}
	if flat := s.geometry.Size[2] == 1; flat && c.reversed {
		kernels = append(kernels, size[1:])
	} else if flat {
		kernels = append(kernels, size[:2])
	}
	for _, k := range kernels {
		switch c.library {
		case SpconvNative:
			shapes = append(shapes, slices.Concat(k, []int{out, in}))
		case Spconv1:
			shapes = append(shapes, slices.Concat(k, []int{in, out}))
		default:
			shapes = append(shapes, slices.Concat([]int{out}, k, []int{in}))
		}
	}
	return shapes
}

// reorder returns a kernel as (V,Cin,Cout), with z fastest.
func (c config) reorder(s slot, values []float32) []float32 {
	volume, in, out := s.typ.Shape[0], s.typ.Shape[1], s.typ.Shape[2]
	if c.library.isSpconv() && volume == 1 && s.geometry.Stride == backend.Point().Stride {
		return values // spconv reads such a layer as (Cin,Cout), whatever its shape says
	}
	if c.library == Spconv {
		values = hostmem.Transposed(values, out)
	}
	firstFastest := c.library == Minkowski || c.library == TorchSparse && volume%2 == 1
	size, ordered := s.geometry.Size, make([]float32, 0, len(values))
	for position := range volume {
		from := position
		if firstFastest != c.reversed {
			x, y, z := position/(size[1]*size[2]), position/size[2]%size[1], position%size[2]
			from = (z*size[1]+y)*size[0] + x
		}
		matrix := values[from*in*out:][:in*out]
		if c.library == SpconvNative {
			matrix = hostmem.Transposed(matrix, out)
		}
		ordered = append(ordered, matrix...)
	}
	return ordered
}
