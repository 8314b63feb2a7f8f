package feature

import (
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/op/norm"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/tensor"
)

// Variances are biased: they divide by the count. Dense inputs are (N,C).

// BatchNorm returns (x − mean)/√(variance + eps)·weight + bias, with stored statistics.
func BatchNorm[T Tensor](x T, mean, variance, weight, bias *tensor.Tensor, eps float64) (T, error) {
	return apply(norm.Batch{Eps: eps}, x, mean, variance, weight, bias)
}

// LayerNorm is [BatchNorm] with the statistics of each row's own channels.
func LayerNorm[T Tensor](x T, weight, bias *tensor.Tensor, eps float64) (T, error) {
	return apply(norm.Row{Norm: backend.LayerNorm, Eps: eps}, x, weight, bias)
}

// RMSNorm returns x/√(mean(x²) + eps)·weight, with the mean over each row.
func RMSNorm[T Tensor](x T, weight *tensor.Tensor, eps float64) (T, error) {
	return apply(norm.Row{Norm: backend.RMSNorm, Eps: eps}, x, weight, nil)
}

// InstanceNorm is [BatchNorm] with the statistics of each channel over the rows of
// one batch.
func InstanceNorm(x *lattice.Tensor, weight, bias *tensor.Tensor, eps float64) (*lattice.Tensor, error) {
	return GroupNorm(x, x.Channels(), weight, bias, eps)
}

// GroupNorm is [InstanceNorm] with one mean and variance for each of several equal
// groups of adjacent channels.
func GroupNorm(x *lattice.Tensor, groups int, weight, bias *tensor.Tensor, eps float64) (*lattice.Tensor, error) {
	return apply(norm.Group{Groups: groups, Eps: eps}, x, weight, bias)
}

// Softmax turns each row into probabilities: e^x, divided by the row's sum of that.
func Softmax[T Tensor](x T) (T, error) { return apply(norm.Row{Norm: backend.Softmax}, x, nil, nil) }
