package ir

import (
	"context"

	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/user"
	"github.com/golattice/go-lattice/tensor"
)

// UnwrapAll is Unwrap for each of the tensors.
func UnwrapAll[T any](tensors []T) []*op.Value {
	values := make([]*op.Value, len(tensors))
	for i, t := range tensors {
		values[i] = Unwrap(t)
	}
	return values
}

// PublicAll is Public for each of the values. T is an interface that both kinds of tensor have.
func PublicAll[T any](values []*op.Value) (tensors []T) {
	for _, v := range values {
		tensors = append(tensors, Public(v).(T))
	}
	return tensors
}

// Bridge lets an operator call functions of public tensors. gradient may be nil.
func Bridge[T any](
	forward func(context.Context, []T) ([]T, error),
	gradient func(ctx context.Context, in, out []T, dy []*tensor.Tensor) ([]*tensor.Tensor, error),
) *user.Function {
	f := &user.Function{Forward: func(ctx context.Context, in []*op.Value) ([]*op.Value, error) {
		results, err := forward(ctx, PublicAll[T](in))
		return UnwrapAll(results), err
	}}
	if gradient == nil {
		return f
	}
	f.Gradient = func(ctx context.Context, in, out, dy []*op.Value) ([]*op.Value, error) {
		features := make([]*tensor.Tensor, len(dy))
		for i, v := range dy {
			features[i] = (*tensor.Tensor)(v.Dense())
		}
		gradients, err := gradient(ctx, PublicAll[T](in), PublicAll[T](out), features)
		return UnwrapAll(gradients), err
	}
	return f
}
