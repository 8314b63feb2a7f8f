// Package conv owns sparse convolution and pooling. The convolutions differ in which
// cells they produce; all compute, for each output cell o,
//
//	y[o] = Σ x[i]·w[k] + bias
//
// over the kernel positions k whose input cell i is occupied. Weights are
// (V,Cin,Cout) with the input's dtype, or quantized, where V is the kernel's volume and
// positions are numbered as in [kmap.Geometry]. Sums are kept in float32 or
// wider, and have the same bits for any thread count and any order of rows.
//
// A submanifold convolution keeps its input's cells, so that a surface stays thin from layer to layer. A
// strided one goes to a coarser level, and a transposed one comes back. A generative one makes finer cells
// that were never there. The kernel map, which says which input row feeds which output row, is built on
// first use and cached on the cells.
package conv

import (
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/conv"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/tensor"
)

// Submanifold convolves x on its own cells, in their order. The kernel is
// centred on each cell, so its size must be odd, its stride 1, and its padding
// can be left out.
func Submanifold(x *lattice.Tensor, w *tensor.Tensor, g kmap.Geometry, opts ...Option) (*lattice.Tensor, error) {
	return apply(conv.Submanifold, x, w, g, opts)
}

// Strided produces every cell that x reaches through g, sorted, and multiplies
// the tensor's stride by g's. Nothing is clipped, but see [Clipped]. With stride 1
// the cells grow, except under a plain 1×1×1 kernel, which keeps them and their order.
func Strided(x *lattice.Tensor, w *tensor.Tensor, g kmap.Geometry, opts ...Option) (*lattice.Tensor, error) {
	return apply(conv.Strided, x, w, g, opts)
}

// Transposed runs g the other way: input cell i feeds output cell
// i·Stride + k·Dilation − Padding. The kernel is not flipped.
//
// It produces the cells, in their order, from which a [Strided] convolution
// with the same undilated geometry made those of x. If there was none, name the
// cells with [Onto].
func Transposed(x *lattice.Tensor, w *tensor.Tensor, g kmap.Geometry, opts ...Option) (*lattice.Tensor, error) {
	return apply(conv.Transposed, x, w, g, opts)
}

// Generative is [Transposed] onto every cell that x reaches, sorted. It divides the
// tensor's stride by g's, which must leave no remainder.
func Generative(x *lattice.Tensor, w *tensor.Tensor, g kmap.Geometry, opts ...Option) (*lattice.Tensor, error) {
	return apply(conv.Generative, x, w, g, opts)
}

// Mapped convolves x through a kernel map of your own, onto the cells of target. The map is one that
// [kmap.Query], [kmap.Build] or [kmap.Invert] gives, with an output for each of those cells, and a kernel
// position for each of the weight's. Of the options it takes [WithBias] and [WithGroups].
func Mapped(x *lattice.Tensor, w, m *tensor.Tensor, target *lattice.Tensor, opts ...Option) (*lattice.Tensor, error) {
	s := collect(opts)
	if s.target != nil || s.normalized || s.clip {
		return nil, fault.New(fault.ErrArgument, "a convolution through a map takes only a bias and groups")
	}
	y, err := op.Apply(conv.Mapped{Groups: s.groups}, (*op.Value)(x), (*op.Value)(w), s.bias, (*op.Value)(target), (*op.Value)(m))
	return (*lattice.Tensor)(y), err
}

func apply(kind conv.Kind, x *lattice.Tensor, w *tensor.Tensor, g kmap.Geometry, opts []Option) (*lattice.Tensor, error) {
	s := collect(opts)
	c := conv.Conv{
		Relation: conv.Relation{Kind: kind, Geometry: backend.Geometry(g), Clip: s.clip},
		Groups:   s.groups, Normalized: s.normalized, Eps: s.eps,
	}
	y, err := c.Apply((*op.Value)(x), (*op.Value)(w), s.bias, s.target)
	return (*lattice.Tensor)(y), err
}
