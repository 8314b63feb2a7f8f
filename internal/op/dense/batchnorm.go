package dense

import (
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/norm"
)

// BatchNorm is norm.Batch for an image.
type BatchNorm struct {
	Eps float64 `json:"eps"`
}

func init() {
	op.Define(BatchNorm{}, op.Definition{Name: "batch_norm2d", Operands: norm.BatchOperands})
}

func (BatchNorm) String() string { return "2D batch norm" }

// Infer implements op.Op.
func (n BatchNorm) Infer(in []*op.Value) (op.Type, error) { return op.InferComposite(n, in) }

// Expand implements op.Composite.
func (n BatchNorm) Expand(s *op.Scratch, in []*op.Value) *op.Value {
	return onPixels(s, norm.Batch(n), in)
}
