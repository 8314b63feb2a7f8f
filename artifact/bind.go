package artifact

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/mlir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/cells"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/tensor"
)

// argumentsOf names the arguments of each input as torch-lattice does.
func argumentsOf(g *ir.Graph) (names [][]string) {
	for _, in := range g.Inputs() {
		if in.Out.Support() == nil {
			names = append(names, []string{in.Name})
		} else {
			names = append(names, mlir.SparseNames(in.Name))
		}
	}
	return names
}

// Bind turns a loaded model's arguments, by their names, into the inputs of its graph. As in
// torch-lattice, a sparse input x is three tensors: x_coords, x_features, and x_active,
// which counts the rows that are not padding. The graph takes one *lattice.Tensor for
// them, so a caller who has that needs no Bind.
//
// ranges, which may be nil, gives sparse inputs a spatial range, by their names in the
// graph. The format does not store one, yet it decides what a strided layer clips.
func (a *Artifact) Bind(arguments map[string]*tensor.Tensor, ranges map[string][3]int) ([]graph.Value, error) {
	inputs := a.Graph.Inputs()
	if len(a.arguments) == 0 || len(a.arguments) != len(inputs) {
		return nil, fault.New(fault.ErrArgument, "only a loaded artifact has named arguments")
	}
	want, got := slices.Sorted(slices.Values(slices.Concat(a.arguments...))), slices.Sorted(maps.Keys(arguments))
	if !slices.Equal(want, got) {
		return nil, fault.New(fault.ErrArgument, "inputs %q are missing, and %q are unexpected", without(want, got), without(got, want))
	}
	for name := range ranges {
		if !slices.ContainsFunc(inputs, func(in graph.Input) bool { return in.Name == name && in.Stride != [3]int{} }) {
			return nil, fault.New(fault.ErrArgument, "there is a spatial range for %q, which is not a sparse input", name)
		}
	}
	values := make([]graph.Value, len(inputs))
	for i, names := range a.arguments {
		if values[i] = arguments[names[0]]; len(names) == 1 {
			continue
		}
		layout := op.Layout{Stride: inputs[i].Stride}
		layout.Range, layout.Ranged = ranges[inputs[i].Name]
		coords, features, active := (*op.Value)(arguments[names[0]]), (*op.Value)(arguments[names[1]]), (*op.Value)(arguments[names[2]])
		x, err := op.Apply(cells.Make{Layout: layout}, coords, features, active)
		if err := cmp.Or(err, op.Require(active, names[2])); err != nil {
			return nil, fmt.Errorf("input %s: %w", inputs[i].Name, err)
		}
		values[i] = (*lattice.Tensor)(x)
	}
	return values, nil
}

func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}
