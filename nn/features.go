package nn

import (
	"cmp"

	"github.com/golattice/go-lattice/feature"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/tensor"
)

// Linear is [feature.Linear] as a layer.
type Linear struct {
	Weight *tensor.Tensor // (Cin,Cout), which is the transpose of PyTorch's
	Bias   *tensor.Tensor // (Cout), or nil
}

// Forward implements [Module].
func (l *Linear) Forward(x *lattice.Tensor) (*lattice.Tensor, error) {
	if l == nil {
		return nil, errNil(l)
	}
	defer Enter(l, &x)()
	return feature.Linear(x, l.Weight, l.Bias)
}

// Embedding is [feature.Embedding] as a layer.
type Embedding struct {
	Weight *tensor.Tensor // (rows,C)
}

// Forward looks up the indices. To put the rows on cells, see [lattice.Tensor.WithFeatures].
func (e *Embedding) Forward(indices *tensor.Tensor) (*tensor.Tensor, error) {
	if e == nil {
		return nil, errNil(e)
	}
	defer Enter(e, &indices)()
	return feature.Embedding(indices, e.Weight)
}

const defaultEps = 1e-5

// BatchNorm is [feature.BatchNorm] as a layer.
type BatchNorm struct {
	Mean         *tensor.Tensor `lattice:"running_mean"` // (C)
	Variance     *tensor.Tensor `lattice:"running_var"`  // (C)
	Weight, Bias *tensor.Tensor // (C), or nil for 1 and 0
	Eps          float64        // 1e-5 if it is left out
}

// Forward implements [Module].
func (n *BatchNorm) Forward(x *lattice.Tensor) (*lattice.Tensor, error) {
	if n == nil {
		return nil, errNil(n)
	}
	defer Enter(n, &x)()
	return feature.BatchNorm(x, n.Mean, n.Variance, n.Weight, n.Bias, cmp.Or(n.Eps, defaultEps))
}

// LayerNorm is [feature.LayerNorm] as a layer.
type LayerNorm struct {
	Weight, Bias *tensor.Tensor // (C), or nil for 1 and 0
	Eps          float64        // 1e-5 if it is left out
}

// Forward implements [Module].
func (n *LayerNorm) Forward(x *lattice.Tensor) (*lattice.Tensor, error) {
	if n == nil {
		return nil, errNil(n)
	}
	defer Enter(n, &x)()
	return feature.LayerNorm(x, n.Weight, n.Bias, cmp.Or(n.Eps, defaultEps))
}

// RMSNorm is [feature.RMSNorm] as a layer.
type RMSNorm struct {
	Weight *tensor.Tensor // (C), or nil for 1
	Eps    float64        // 1e-6 if it is left out
}

// Forward implements [Module].
func (n *RMSNorm) Forward(x *lattice.Tensor) (*lattice.Tensor, error) {
	if n == nil {
		return nil, errNil(n)
	}
	defer Enter(n, &x)()
	return feature.RMSNorm(x, n.Weight, cmp.Or(n.Eps, 1e-6))
}

// InstanceNorm is [feature.InstanceNorm] as a layer.
type InstanceNorm struct {
	Weight, Bias *tensor.Tensor // (C), or nil for 1 and 0
	Eps          float64        // 1e-5 if it is left out
}

// Forward implements [Module].
func (n *InstanceNorm) Forward(x *lattice.Tensor) (*lattice.Tensor, error) {
	if n == nil {
		return nil, errNil(n)
	}
	defer Enter(n, &x)()
	return feature.InstanceNorm(x, n.Weight, n.Bias, cmp.Or(n.Eps, defaultEps))
}

// GroupNorm is [feature.GroupNorm] as a layer.
type GroupNorm struct {
	Groups       int
	Weight, Bias *tensor.Tensor // (C), or nil for 1 and 0
	Eps          float64        // 1e-5 if it is left out
}

// Forward implements [Module].
func (n *GroupNorm) Forward(x *lattice.Tensor) (*lattice.Tensor, error) {
	if n == nil {
		return nil, errNil(n)
	}
	defer Enter(n, &x)()
	return feature.GroupNorm(x, n.Groups, n.Weight, n.Bias, cmp.Or(n.Eps, defaultEps))
}
