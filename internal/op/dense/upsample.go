package dense

import (
	"fmt"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/conv"
)

// Upsample repeats each pixel of an image, Factor times down and across.
type Upsample struct {
	Factor [2]int `json:"factor"`
}

func init() { op.Define(Upsample{}, op.Definition{Name: "upsample2d", Operands: []string{"image"}}) }

func (u Upsample) String() string { return fmt.Sprintf("2D upsample by %v", u.Factor) }

// Infer implements op.Op.
func (u Upsample) Infer(in []*op.Value) (op.Type, error) { return op.InferComposite(u, in) }

// Expand implements op.Composite. Each new pixel is the sum of the one pixel that reaches it.
func (u Upsample) Expand(s *op.Scratch, in []*op.Value) *op.Value {
	w := Window{Size: u.Factor, Stride: u.Factor}.WithDefaults()
	r := op.Try(s, func() (conv.Relation, error) { return w.relation(conv.Generative, in[0], [2]int{}) })
	return onPixels(s, conv.Pool{Relation: r, Reduction: backend.Sum}, []*op.Value{in[0], nil})
}
