package dense

import (
	"fmt"

	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/conv"
)

// Conv is a 2D convolution of an image, with zeros for padding. Its weight is that of a sparse one:
// (kernel height · kernel width, Cin/groups, Cout).
type Conv struct {
	Window     Window `json:"kernel"`
	Groups     int    `json:"groups"`
	Transposed bool   `json:"transposed"`
	// OutputPadding adds rows and columns at the end of a transposed one's result.
	OutputPadding [2]int `json:"output_padding"`
}

func init() {
	op.Define(Conv{Window: onePixel, Groups: 1}, op.Definition{Name: "conv2d", Operands: []string{"image", "weight", "bias?"}})
}

func (c Conv) String() string {
	if c.Transposed {
		return fmt.Sprintf("transposed 2D conv, %v", c.Window)
	}
	return fmt.Sprintf("2D conv, %v", c.Window)
}

// Infer implements op.Op.
func (c Conv) Infer(in []*op.Value) (op.Type, error) {
	for axis, n := range c.OutputPadding {
		if n < 0 || n > 0 && (!c.Transposed || n >= max(c.Window.Stride[axis], c.Window.Dilation[axis])) {
			return op.Type{}, fault.New(fault.ErrArgument,
				"output padding %v: it is for a transposed convolution, and less than its stride or its dilation", c.OutputPadding)
		}
	}
	return op.InferComposite(c, in)
}

// Expand implements op.Composite.
func (c Conv) Expand(s *op.Scratch, in []*op.Value) *op.Value {
	kind := conv.Strided
	if c.Transposed {
		kind = conv.Transposed
	}
	r := op.Try(s, func() (conv.Relation, error) { return c.Window.relation(kind, in[0], c.OutputPadding) })
	return onPixels(s, conv.Conv{Relation: r, Groups: c.Groups}, conv.Unfused(in[0], in[1], in[2], nil))
}
