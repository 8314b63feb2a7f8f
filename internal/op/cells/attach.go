package cells

import (
	"cmp"
	"context"

	"github.com/golattice/go-lattice/internal/op"
)

// Attach puts features on the cells of a sparse value.
type Attach struct{ op.SameCell }

func init() {
	op.Define(Attach{}, op.Definition{Name: "with_features", Operands: []string{"target", "features"}})
}

func (Attach) String() string { return "with features" }

// Infer implements op.Op.
func (Attach) Infer(in []*op.Value) (op.Type, error) {
	target, features := in[0], in[1]
	if err := cmp.Or(op.ExpectCells(target, "input"), op.ExpectChannels(features, "features")); err != nil {
		return op.Type{}, err
	}
	return features.Type().On(target.Support()), op.SameRows(features, target, "features", "cells")
}

// Forward implements op.Kernel.
func (Attach) Forward(_ context.Context, out *op.Value, in []*op.Value) error {
	return op.Copy(out, in[1])
}

// Backward implements op.Differentiable.
func (Attach) Backward(p *op.Pullback) { p.Give(1, func() *op.Value { return p.Dy }) }
