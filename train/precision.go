package train

import (
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/tensor"
)

// Most gradients are too small for float16, so its loss is multiplied by a scale. That is a power of two, which
// dividing undoes exactly. A step that overflows is done again with half the scale, and so no batch is lost.
const (
	firstLossScale    = 1 << 16
	greatestLossScale = 1 << 24
	// doublingSteps is how often a greater scale is tried.
	doublingSteps = 200
)

// halfOf returns the 16-bit type of a Config.Precision, or 0 for float32.
func halfOf(precision tensor.DType) (backend.DType, error) {
	switch precision {
	case 0, tensor.Float32:
		return 0, nil
	case tensor.Float16, tensor.BFloat16:
		return backend.DType(precision), nil
	}
	return 0, fault.New(fault.ErrArgument, "training is in float32, bfloat16 or float16, not in %v", precision)
}

// nextLossScale returns the first that the next step tries.
func (t *Trainer) nextLossScale() float64 {
	switch {
	case t.program.half != backend.Float16:
		return 1
	case t.steps == 0:
		return firstLossScale
	case t.steps%doublingSteps == 0:
		return min(2*t.lossScale, greatestLossScale)
	}
	return t.lossScale
}
