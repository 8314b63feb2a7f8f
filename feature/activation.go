package feature

import (
	"github.com/golattice/go-lattice/internal/activation"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/pointwise"
)

// All of these take dense tensors of any shape, and all but Above keep NaN.

func activate[T Tensor](x T, kind activation.Kind) (T, error) {
	return apply(pointwise.Activate{Kind: kind}, x)
}

// ReLU returns max(x, 0).
func ReLU[T Tensor](x T) (T, error) { return activate(x, activation.ReLU) }

// Sigmoid returns 1/(1 + e^−x).
func Sigmoid[T Tensor](x T) (T, error) { return activate(x, activation.Sigmoid) }

// SiLU returns x·sigmoid(x).
func SiLU[T Tensor](x T) (T, error) { return activate(x, activation.SiLU) }

// Tanh returns the hyperbolic tangent.
func Tanh[T Tensor](x T) (T, error) { return activate(x, activation.Tanh) }

// GELU returns x·(1 + erf(x/√2))/2.
func GELU[T Tensor](x T) (T, error) { return activate(x, activation.GELU) }

// GELUTanh returns GELU's approximation x·(1 + tanh(√(2/π)·(x + 0.044715x³)))/2.
func GELUTanh[T Tensor](x T) (T, error) { return activate(x, activation.GELUTanh) }

// GELUFast returns GELU's approximation x·sigmoid(1.702x).
func GELUFast[T Tensor](x T) (T, error) { return activate(x, activation.GELUFast) }

// Exp returns e^x.
func Exp[T Tensor](x T) (T, error) { return activate(x, activation.Exp) }

// Log returns the natural logarithm.
func Log[T Tensor](x T) (T, error) { return activate(x, activation.Log) }

// Sqrt returns √x.
func Sqrt[T Tensor](x T) (T, error) { return activate(x, activation.Sqrt) }

// Reciprocal returns 1/x.
func Reciprocal[T Tensor](x T) (T, error) { return activate(x, activation.Reciprocal) }

// Abs returns |x|.
func Abs[T Tensor](x T) (T, error) { return activate(x, activation.Abs) }

// Round returns the nearest whole number, ties to even.
func Round[T Tensor](x T) (T, error) { return activate(x, activation.Round) }

// LeakyReLU returns x, or slope·x where x is negative.
func LeakyReLU[T Tensor](x T, slope float64) (T, error) {
	return apply(pointwise.Activate{Kind: activation.LeakyReLU, Slope: slope}, x)
}

// ELU returns x, or alpha·(e^x − 1) where x is negative.
func ELU[T Tensor](x T, alpha float64) (T, error) {
	return apply(pointwise.Activate{Kind: activation.ELU, Slope: alpha}, x)
}

// Softplus returns ln(1 + e^(beta·x))/beta, or x where beta·x is above threshold.
func Softplus[T Tensor](x T, beta, threshold float64) (T, error) {
	return apply(pointwise.Activate{Kind: activation.Softplus, Beta: beta, Threshold: op.Real(threshold)}, x)
}

// Clamp returns x, or the nearer of lo and hi where x is not between them. Either may be infinite.
func Clamp[T Tensor](x T, lo, hi float64) (T, error) {
	return apply(pointwise.Clamp{Min: op.Real(lo), Max: op.Real(hi)}, x)
}

// Above returns a mask: 1 where x is above the threshold, and otherwise 0.
func Above[T Tensor](x T, threshold float64) (T, error) {
	return apply(pointwise.Activate{Kind: activation.Above, Threshold: op.Real(threshold)}, x)
}
