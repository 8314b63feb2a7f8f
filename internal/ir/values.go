package ir

import (
	"cmp"

	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/tensor"
)

// Unwrap returns the value behind a public tensor, or nil for any other type.
func Unwrap(v any) *op.Value {
	switch v := v.(type) {
	case *op.Value:
		return v
	case *lattice.Tensor:
		return (*op.Value)(v)
	case *tensor.Tensor:
		return (*op.Value)(v)
	}
	return nil
}

// Public returns v as a *lattice.Tensor if it is sparse, and otherwise as a *tensor.Tensor.
func Public(v *op.Value) any {
	if v.Type().Support != nil {
		return (*lattice.Tensor)(v)
	}
	return (*tensor.Tensor)(v)
}

// Bind checks a caller's inputs, and returns room for a value for each node, starting with those.
func Bind[T any](g *Graph, inputs []T) ([]*op.Value, error) {
	if want := len(g.Inputs()); len(inputs) != want {
		return nil, fault.New(fault.ErrArgument, "the graph takes %d inputs, not %d", want, len(inputs))
	}
	values := make([]*op.Value, len(g.Nodes))
	for i, n := range g.Inputs() {
		values[i] = Unwrap(inputs[i])
		name, want, got := "input "+n.Name, n.Out.Type(), values[i].Type()
		if err := cmp.Or(op.Expect(values[i], name, want.DType, want.Shape...), op.SameDevice(n.Out, values[i])); err != nil {
			return nil, err
		}
		if got.Support.Layout().Stride != want.Support.Layout().Stride {
			return nil, fault.New(fault.ErrArgument, "the %s must be %s, not %s", name, Describe(want), Describe(got))
		}
	}
	return values, nil
}
