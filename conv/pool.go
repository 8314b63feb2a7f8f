package conv

import (
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/cells"
	"github.com/golattice/go-lattice/internal/op/conv"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/tensor"
)

// SumPool produces the cells that [Strided] would, sorted, each with the sum of the
// input rows that feed it. [Transposed] cannot undo a pool.
func SumPool(x *lattice.Tensor, g kmap.Geometry, opts ...Option) (*lattice.Tensor, error) {
	return pool(conv.Strided, conv.Pool{Reduction: backend.Sum}, x, g, opts)
}

// MeanPool is [SumPool] divided by the number of rows that are present.
func MeanPool(x *lattice.Tensor, g kmap.Geometry, opts ...Option) (*lattice.Tensor, error) {
	return pool(conv.Strided, conv.Pool{Reduction: backend.Mean}, x, g, opts)
}

// MaxPool is [SumPool] with the greatest of the rows that are present, which can be
// negative. A target's cell that no row feeds gets 0.
func MaxPool(x *lattice.Tensor, g kmap.Geometry, opts ...Option) (*lattice.Tensor, error) {
	return pool(conv.Strided, conv.Pool{Reduction: backend.Max}, x, g, opts)
}

// TransposedPool produces the cells that [Generative] would, each with the mean of
// the input rows that feed it, or 0.
func TransposedPool(x *lattice.Tensor, g kmap.Geometry, opts ...Option) (*lattice.Tensor, error) {
	return pool(conv.Generative, conv.Pool{Reduction: backend.Mean}, x, g, opts)
}

// Upsample interpolates trilinearly onto a grid that is finer by stride, on which
// input cell i lies at i·stride. It produces every cell less than a stride away from
// one, sorted. Weights are renormalized over the rows that are present.
func Upsample(x *lattice.Tensor, stride [3]int, opts ...Option) (*lattice.Tensor, error) {
	if min(stride[0], stride[1], stride[2]) < 1 {
		return nil, fault.New(fault.ErrArgument, "upsampling stride %v: each axis must be at least 1", stride)
	}
	return pool(conv.Generative, conv.Pool{Reduction: backend.Mean, Trilinear: true}, x, kmap.Geometry(conv.Tent(stride)), opts)
}

func pool(kind conv.Kind, p conv.Pool, x *lattice.Tensor, g kmap.Geometry, opts []Option) (*lattice.Tensor, error) {
	s := collect(opts)
	if s.bias != nil || s.groups != 1 || s.normalized {
		return nil, fault.New(fault.ErrArgument, "a pool has no bias, groups or normalization")
	}
	p.Relation = conv.Relation{Kind: kind, Geometry: backend.Geometry(g), Clip: s.clip}
	y, err := p.Apply((*op.Value)(x), s.target)
	return (*lattice.Tensor)(y), err
}

// GlobalSumPool returns a (batches,C) tensor with the sum of each batch's rows, or 0
// for an empty batch. [lattice.WithBatches] says how many batches there are.
func GlobalSumPool(x *lattice.Tensor) (*tensor.Tensor, error) { return globalPool(x, backend.Sum) }

// GlobalMeanPool is [GlobalSumPool] with the mean.
func GlobalMeanPool(x *lattice.Tensor) (*tensor.Tensor, error) { return globalPool(x, backend.Mean) }

// GlobalMaxPool is [GlobalSumPool] with the maximum. An empty batch is an error.
func GlobalMaxPool(x *lattice.Tensor) (*tensor.Tensor, error) { return globalPool(x, backend.Max) }

func globalPool(x *lattice.Tensor, r backend.Reduction) (*tensor.Tensor, error) {
	y, err := op.Apply(cells.GlobalPool{Reduction: r, Batches: op.Any}, (*op.Value)(x))
	return (*tensor.Tensor)(y), err
}
