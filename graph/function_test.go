package graph_test

import (
	"context"
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/feature"
	"github.com/golattice/go-lattice/graph"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/tensor"
	"github.com/golattice/go-lattice/train"
)

// thin keeps every second row, and also gives the number of rows.
var thin = &graph.Function{
	Name:    "thin",
	Results: []graph.Result{{Cells: graph.NewCells}, {Cells: graph.NoCells, Shape: []int{}, DType: tensor.Int32}},
	Forward: func(_ context.Context, in []graph.Value) ([]graph.Value, error) {
		x := in[0].(*lattice.Tensor)
		keep := make([]bool, x.Len())
		for row := range keep {
			keep[row] = row%2 == 0
		}
		y, err := lattice.PruneMask(x, keep)
		return []graph.Value{y, kit.Dense(x.Device(), []int32{int32(x.Len())})}, err
	},
}

func TestAFunctionIsCalledSavedAndAskedFor(t *testing.T) {
	t.Parallel()
	host := kit.Sparse{Cells: []kit.Cell{{0, 0, 0, 0}, {0, 1, 0, 0}, {0, 2, 0, 0}}, Channels: 2, Features: []float32{1, -2, 3, 4, -5, 6}}
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		g := kit.Must(graph.Trace(func(x *lattice.Tensor) (*lattice.Tensor, *tensor.Tensor, error) {
			results := kit.Must(thin.Call(kit.Must(feature.MulScalar(x, 2))))
			return kit.Must(feature.ReLU(results[0].(*lattice.Tensor))), results[1].(*tensor.Tensor), nil
		}, graph.Input{Device: d, Channels: 2}))
		dir := t.TempDir()
		warnings := kit.Must((&artifact.Artifact{Graph: g}).Save(dir))
		assert.Equal(t, []string{`the model calls the Go function "thin", so only a program that has it can load it`}, warnings)
		err := kit.Err(artifact.Load(d, dir))
		require.ErrorIs(t, err, artifact.ErrUnsupported)
		require.ErrorContains(t, err, `Go function "thin"`)

		loaded := kit.Must(artifact.Loader{Functions: []*graph.Function{nil, thin}}.Load(d, dir))
		outputs := kit.Must(kit.Must(loaded.Graph.Compile(graph.WithPrecision(tensor.Float16))).RunAll(t.Context(), host.On(d)))
		want := kit.Sparse{Cells: []kit.Cell{{0, 0, 0, 0}, {0, 2, 0, 0}}, Channels: 2, Features: []float32{2, 0, 0, 12}}
		kit.RequireSame(t, want, kit.Host(outputs[0].(*lattice.Tensor), nil), 0)
		assert.Equal(t, []int32{3}, kit.Must(tensor.Values[int32](outputs[1].(*tensor.Tensor))))
	})
}

func calling(f *graph.Function) function {
	return func(x *lattice.Tensor) (*lattice.Tensor, error) {
		results, err := f.Call(kit.Must(feature.MulScalar(x, 1)))
		if err != nil {
			return nil, err
		}
		return lattice.Add(results[0].(*lattice.Tensor), x)
	}
}

func TestAFunctionAndAGraphFreeNothingOfEachOthers(t *testing.T) {
	t.Parallel()
	d, r := kit.CPU(), kit.Seeded(1)
	host := r.Sparse(r.Cells(9, 1), 2)
	x, own := host.On(d), host.On(d)
	var lent *lattice.Tensor
	plan := compiled(calling(&graph.Function{
		Name: "careless", Results: []graph.Result{{Cells: graph.NewCells}},
		Forward: func(_ context.Context, in []graph.Value) ([]graph.Value, error) {
			lent = in[0].(*lattice.Tensor)
			lent.Free()
			return []graph.Value{own}, nil
		},
	}), d)
	for range 2 {
		kit.RequireSame(t, kit.Host(lattice.Add(x, x)), kit.Host(plan.Run(t.Context(), x)), 0)
	}
	assert.ErrorContains(t, kit.Err(feature.ReLU(lent)), "freed")
}

func TestAFunctionMustGiveWhatItDeclares(t *testing.T) {
	t.Parallel()
	d, r := kit.CPU(), kit.Seeded(1)
	x := r.Sparse(r.Cells(9, 1), 2).On(d)
	for says, results := range map[string][]graph.Value{
		"gave 2 results":                    {x, x},
		"is nil":                            {nil},
		",2), not (9,1)":                    {kit.Must(feature.Channels(x, 0, 1))},
		"must be float32":                   {kit.Cast(x, tensor.Float16)},
		"is not on the first input's cells": {x.Features()},
		"not on the first input's":          {r.Sparse(r.Cells(9, 1), 2).On(d)},
	} {
		f := calling(&graph.Function{Name: "f", Forward: func(context.Context, []graph.Value) ([]graph.Value, error) { return results, nil }})
		require.ErrorContains(t, kit.Err(f(x)), says)
		require.ErrorContains(t, kit.Err(compiled(f, d).Run(t.Context(), x)), says)
	}
	failing := &graph.Function{Name: "f", Forward: func(context.Context, []graph.Value) ([]graph.Value, error) { return nil, io.EOF }}
	require.ErrorIs(t, kit.Err(compiled(calling(failing), d).Run(t.Context(), x)), io.EOF)
	require.ErrorIs(t, kit.Err((&graph.Function{Name: "f"}).Call(x)), tensor.ErrArgument)

	same := &graph.Function{Name: "same", Forward: func(_ context.Context, in []graph.Value) ([]graph.Value, error) { return in, nil }}
	g := kit.Must(graph.Trace(calling(same), graph.Input{Device: d, Channels: 2}))
	assert.ErrorContains(t, kit.Err(train.Differentiate(t.Context(), g, train.MeanSquaredError{Target: x.Features()}, x)), "has no gradient")
}

// An operator of your own can read the data, as the rest of a traced function cannot.
func ExampleFunction() {
	d, _ := tensor.Open("cpu")
	defer func() { _ = d.Close() }()
	sorted := &graph.Function{Name: "sorted", Forward: func(_ context.Context, in []graph.Value) ([]graph.Value, error) {
		values, err := tensor.Values[float32](in[0].(*tensor.Tensor))
		if err != nil {
			return nil, err
		}
		slices.Sort(values)
		y, err := tensor.New(in[0].Device(), values)
		return []graph.Value{y}, err
	}}
	g, _ := graph.Trace(func(x *tensor.Tensor) (*tensor.Tensor, error) {
		results, err := sorted.Call(x)
		if err != nil {
			return nil, err
		}
		return feature.ReLU(results[0].(*tensor.Tensor))
	}, graph.Input{Device: d})

	plan, _ := g.Compile()
	x, _ := tensor.New(d, []float32{3, -1, 2})
	outputs, _ := plan.RunAll(context.Background(), x)
	fmt.Println(tensor.Values[float32](outputs[0].(*tensor.Tensor)))
	// Output: [0 2 3] <nil>
}
