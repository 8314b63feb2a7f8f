package dense

import (
	"cmp"
	"fmt"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/conv"
)

// Window is the kernel of a layer of images, along their height and then their width.
type Window struct {
	Size     [2]int `json:"size"`
	Stride   [2]int `json:"stride"`
	Padding  [2]int `json:"padding"`
	Dilation [2]int `json:"dilation"`
}

// WithDefaults replaces a Stride or Dilation that was left out with ones.
func (w Window) WithDefaults() Window {
	w.Stride = cmp.Or(w.Stride, [2]int{1, 1})
	w.Dilation = cmp.Or(w.Dilation, [2]int{1, 1})
	return w
}

// onePixel is the window that relates each pixel to itself.
var onePixel = Window{Size: [2]int{1, 1}}.WithDefaults()

// Geometry returns the same kernel for cells.
func (w Window) Geometry() backend.Geometry {
	return backend.Geometry{
		Size:     [3]int{w.Size[0], w.Size[1], 1},
		Stride:   [3]int{w.Stride[0], w.Stride[1], 1},
		Padding:  [3]int{w.Padding[0], w.Padding[1], 0},
		Dilation: [3]int{w.Dilation[0], w.Dilation[1], 1},
	}
}

func (w Window) String() string {
	return fmt.Sprintf("kernel %v stride %v padding %v dilation %v", w.Size, w.Stride, w.Padding, w.Dilation)
}

// relation leads from the pixels of an image to those of the result, which has extra rows and columns.
func (w Window) relation(kind conv.Kind, image *op.Value, extra [2]int) (conv.Relation, error) {
	r := conv.Relation{Kind: kind, Geometry: w.Geometry()}
	if err := cmp.Or(r.Geometry.Check(), expectImage(image)); err != nil {
		return r, err
	}
	dims := image.Dims()
	size := r.SizeAfter([3]int{dims[2], dims[3], 1})
	r.Image = [2]int{size[0] + extra[0], size[1] + extra[1]}
	if min(dims[2], dims[3], size[0], size[1]) < 1 {
		return r, fault.New(fault.ErrShape, "the image %s is too small for it, or its size is not known", op.FormatShape(dims))
	}
	return r, nil
}
