package dense

import (
	"fmt"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/conv"
	"github.com/golattice/go-lattice/internal/op/pointwise"
)

// Pool reduces each window of an image. Padding is no part of a window, except that with CountPadding a
// mean divides by the whole window's size, as PyTorch's does by default.
type Pool struct {
	Window       Window            `json:"kernel"`
	Reduction    backend.Reduction `json:"reduction"`
	CountPadding bool              `json:"count_padding"`
}

func init() {
	op.Define(Pool{Window: onePixel, Reduction: backend.Max}, op.Definition{Name: "pool2d", Operands: []string{"image"}})
}

func (p Pool) String() string { return fmt.Sprintf("2D %v pool, %v", p.Reduction, p.Window) }

// Infer implements op.Op.
func (p Pool) Infer(in []*op.Value) (op.Type, error) {
	for axis, padding := range p.Window.Padding {
		if padding > p.Window.Size[axis]/2 {
			return op.Type{}, fault.New(fault.ErrArgument, "the padding can be at most half of the window")
		}
	}
	return op.InferComposite(p, in)
}

// Expand implements op.Composite.
func (p Pool) Expand(s *op.Scratch, in []*op.Value) *op.Value {
	r := op.Try(s, func() (conv.Relation, error) { return p.Window.relation(conv.Strided, in[0], [2]int{}) })
	operands := []*op.Value{in[0], nil}
	if p.Reduction != backend.Mean || !p.CountPadding || p.Window.Padding == [2]int{} {
		return onPixels(s, conv.Pool{Relation: r, Reduction: p.Reduction}, operands)
	}
	sums := onPixels(s, conv.Pool{Relation: r, Reduction: backend.Sum}, operands)
	return s.Apply(pointwise.Scalar{Func: backend.Div, Value: op.Real(r.Geometry.Volume())}, sums)
}
