package conformance

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/tensorfile"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/tensor"
)

// Replay is a model with inputs whose outputs are known.
type Replay interface {
	Label() string
	// Verify runs it on d, in a precision or with 0 in its own. It returns the greatest error, which is
	// infinite if the outputs could not be compared, and an error if that is too much.
	Verify(ctx context.Context, d *tensor.Device, precision tensor.DType) (float64, error)
}

// Open lists the cases of a set, or else the example of a model.
func Open(dir string) (replays []Replay, _ error) {
	if _, err := os.Stat(filepath.Join(dir, manifestFile)); err != nil && artifact.Exists(dir) {
		example, err := ReadExample(dir)
		return []Replay{example}, err
	}
	cases, err := ReadSet(dir)
	for _, c := range cases {
		replays = append(replays, c)
	}
	return replays, err
}

// Label implements [Replay].
func (c Case) Label() string { return c.Name }

// Verify implements [Replay]. The error that it returns is absolute.
func (c Case) Verify(ctx context.Context, d *tensor.Device, precision tensor.DType) (float64, error) {
	a, err := artifact.Load(d, c.Dir)
	if err != nil {
		return math.Inf(1), err
	}
	inputs, err := c.Inputs(a, d)
	defer free(inputs)
	if err != nil {
		return math.Inf(1), err
	}
	outputs, err := run(ctx, a.Graph, inputs, withPrecision(precision))
	defer free(outputs)
	if err != nil {
		return math.Inf(1), err
	}
	return c.compare(a.Graph.Outputs(), outputs)
}

func withPrecision(precision tensor.DType) []graph.Option {
	if precision == 0 {
		return nil
	}
	return []graph.Option{graph.WithPrecision(precision)}
}

func run(ctx context.Context, g *graph.Graph, inputs []graph.Value, options []graph.Option) ([]graph.Value, error) {
	plan, err := g.Compile(options...)
	if err != nil {
		return nil, err
	}
	return plan.RunAll(ctx, inputs...)
}

func free(values []graph.Value) {
	for _, v := range values {
		if v.Free(); isSparse(v) {
			v.(*lattice.Tensor).FreeCells()
		}
	}
}

func isSparse(v graph.Value) bool {
	_, ok := v.(*lattice.Tensor)
	return ok
}

// Inputs returns the case's inputs for a model that was loaded on d.
func (c Case) Inputs(a *artifact.Artifact, d *tensor.Device) ([]graph.Value, error) {
	arguments, err := readTensors(d, filepath.Join(c.Dir, "inputs.safetensors"))
	if err != nil {
		return nil, err
	}
	ranges := map[string][3]int{}
	for name, size := range c.Ranges {
		if len(size) != 4 {
			return nil, fmt.Errorf("the spatial range of %s is %v, and must be batches, x, y and z", name, size)
		}
		ranges[name] = [3]int(size[1:])
	}
	return a.Bind(arguments, ranges)
}

var dtypes = map[tensorfile.DType]backend.DType{
	tensorfile.F16: backend.Float16, tensorfile.F32: backend.Float32, tensorfile.F64: backend.Float64,
	tensorfile.I32: backend.Int32, tensorfile.I64: backend.Int64,
}

func readTensors(d *tensor.Device, path string) (map[string]*tensor.Tensor, error) {
	f, err := tensorfile.OpenSafetensors(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	tensors := map[string]*tensor.Tensor{}
	for _, stored := range f.Tensors {
		t := op.Type{Device: (*op.Device)(d), DType: dtypes[stored.DType], Shape: stored.Shape}
		if err := t.Check(); err != nil {
			return nil, fmt.Errorf("%s: %s is %s %v, which no model takes or gives", path, stored.Name, stored.DType, stored.Shape)
		}
		data, err := stored.Bytes()
		if err != nil {
			return nil, err
		}
		v, err := op.Upload(t, data)
		if err != nil {
			return nil, err
		}
		tensors[stored.Name] = (*tensor.Tensor)(v)
	}
	return tensors, nil
}
