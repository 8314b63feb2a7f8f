package simd

import "github.com/golattice/go-lattice/internal/activation"

// activateFunc applies one kind of function in place, to whole vectors. Its Go
// twin is activation.Func.At, which it is within a few float32 steps of.
type activateFunc func(values []float32, alpha, threshold float32)

// Activate applies f in place. A value's result does not depend on its place.
func (k *Kernels) Activate(values []float32, f activation.Func) {
	vectors := k.activations[f.Kind]
	if vectors == nil {
		f = f.InFloat32()
		for i, v := range values {
			values[i] = float32(f.At(float64(v)))
		}
		return
	}
	whole := len(values) &^ (lanes - 1)
	vectors(values[:whole], float32(f.Alpha), float32(f.Threshold))
	if whole < len(values) {
		tail := make([]float32, lanes)
		copy(tail, values[whole:])
		vectors(tail, float32(f.Alpha), float32(f.Threshold))
		copy(values[whole:], tail)
	}
}
