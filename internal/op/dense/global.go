package dense

import (
	"fmt"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/cells"
)

// GlobalPool reduces each image to a row of channels.
type GlobalPool struct {
	Reduction backend.Reduction `json:"reduction"`
}

func init() {
	op.Define(GlobalPool{backend.Mean}, op.Definition{Name: "global_pool2d", Operands: []string{"image"}})
}

func (p GlobalPool) String() string { return fmt.Sprintf("2D global %v pool", p.Reduction) }

// Infer implements op.Op.
func (p GlobalPool) Infer(in []*op.Value) (op.Type, error) { return op.InferComposite(p, in) }

// Expand implements op.Composite.
func (p GlobalPool) Expand(s *op.Scratch, in []*op.Value) *op.Value {
	return s.Apply(cells.GlobalPool{Reduction: p.Reduction, Batches: op.Any}, s.Apply(ToPixels{}, in[0]))
}
