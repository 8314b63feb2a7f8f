package conformance

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/graphfile"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/cells"
	"github.com/golattice/go-lattice/internal/tensorfile"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/tensor"
)

const exampleVersion = 1

// leastTolerances are those of a run in 16 bits.
var leastTolerances = map[tensor.DType]float64{tensor.Float16: 2e-2, tensor.BFloat16: 1e-1}

// Example is a model's folder that holds an input, and what Python made of it. docs/graph.md defines its file.
type Example struct {
	dir string
	// An output passes if max|got − want| ≤ tolerance · max|want|.
	tolerance float64
	layers    []layer
}

// ReadExample reads the description of the example in a model's folder.
func ReadExample(dir string) (*Example, error) {
	path := filepath.Join(dir, graphfile.ExampleName)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s has no %s to replay: golattice.export stores one, unless keep_example is false", dir, graphfile.ExampleName)
	}
	f, err := tensorfile.OpenSafetensors(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	// The version goes first, since a newer file may say the rest in another way.
	var header struct {
		Version int `json:"version,string"`
	}
	if json.Unmarshal(f.Metadata, &header) == nil && header.Version > exampleVersion {
		return nil, fmt.Errorf("%s: %w: it has format version %d, which is newer than version %d, the one this release reads: upgrade go-lattice",
			path, tensorfile.ErrUnsupported, header.Version, exampleVersion)
	}
	var metadata struct {
		Tolerance float64 `json:"tolerance,string"`
		Layers    string  `json:"layers"`
	}
	e := &Example{dir: dir}
	err = errors.Join(json.Unmarshal(f.Metadata, &metadata), json.Unmarshal([]byte(metadata.Layers), &e.layers))
	if e.tolerance = metadata.Tolerance; err != nil || header.Version < 1 || !(e.tolerance > 0 && e.tolerance < 1) {
		return nil, fmt.Errorf("%s: %w: its metadata must have a version, a tolerance between 0 and 1, and layers", path, tensorfile.ErrCorrupt)
	}
	return e, nil
}

// Label implements [Replay].
func (e *Example) Label() string { return filepath.Base(e.dir) }

// replay is one run of an example.
type replay struct {
	*Example
	device    *tensor.Device
	options   []graph.Option
	tolerance float64
	stored    map[string]*tensor.Tensor
	inputs    []graph.Value
}

// Verify implements [Replay]. The error that it returns is relative to an output's greatest value.
func (e *Example) Verify(ctx context.Context, d *tensor.Device, precision tensor.DType) (float64, error) {
	r := &replay{Example: e, device: d, options: withPrecision(precision), tolerance: max(e.tolerance, leastTolerances[precision])}
	a, err := artifact.Load(d, e.dir)
	if err != nil {
		return math.Inf(1), err
	}
	if r.stored, err = readTensors(d, filepath.Join(e.dir, graphfile.ExampleName)); err != nil {
		return math.Inf(1), err
	}
	defer func() { free(r.inputs) }()
	if err := r.bind(a.Graph.Inputs()); err != nil {
		return math.Inf(1), err
	}
	outputs, err := run(ctx, a.Graph, r.inputs, r.options)
	defer free(outputs)
	if err != nil {
		return math.Inf(1), err
	}
	worst, err := r.compareOutputs(a.Graph.Outputs(), outputs)
	if err == nil {
		return worst, nil
	}
	first, errSearch := r.firstDifference(ctx)
	switch {
	case errSearch != nil:
		return worst, fmt.Errorf("%w; the layers could not be compared: %w", err, errSearch)
	case first == "":
		return worst, fmt.Errorf("%w; no layer differs in the rows that are stored of it", err)
	}
	return worst, fmt.Errorf("the first layer that differs is %s; so does the %w", first, err)
}

// value returns the tensors whose names start so, as a dense or a sparse value.
func (r *replay) value(prefix string, stride [3]int) (*op.Value, error) {
	values, coords := (*op.Value)(r.stored[prefix+".values"]), (*op.Value)(r.stored[prefix+".cells"])
	switch {
	case values == nil:
		return nil, fmt.Errorf("%s has no %s.values", graphfile.ExampleName, prefix)
	case (coords != nil) != (stride != [3]int{}):
		return nil, fmt.Errorf("%s is sparse in only one of the graph and %s", prefix, graphfile.ExampleName)
	case coords == nil:
		return values, nil
	}
	return op.Apply(cells.Make{Layout: op.Layout{Stride: stride}}, coords, values, nil)
}

func (r *replay) bind(inputs []graph.Input) error {
	for _, in := range inputs {
		x, err := r.value("inputs."+in.Name, in.Stride)
		if err != nil {
			return err
		}
		if x.Support() == nil {
			r.inputs = append(r.inputs, (*tensor.Tensor)(x))
		} else {
			r.inputs = append(r.inputs, (*lattice.Tensor)(x))
		}
	}
	return nil
}

// compareOutputs goes by the stored ones. The graph can have more, which Python did not return.
func (r *replay) compareOutputs(described []graph.Output, outputs []graph.Value) (worst float64, failure error) {
	var names []string
	for key := range r.stored {
		rest, isOutput := strings.CutPrefix(key, "outputs.")
		if name, isValues := strings.CutSuffix(rest, ".values"); isOutput && isValues {
			names = append(names, name)
		}
	}
	if slices.Sort(names); names == nil {
		return math.Inf(1), fmt.Errorf("outputs: %s has none", graphfile.ExampleName)
	}
	for _, name := range names {
		i := slices.IndexFunc(described, func(out graph.Output) bool { return out.Name == name })
		if i < 0 {
			return math.Inf(1), fmt.Errorf("output %q: the model has none of that name", name)
		}
		gap, err := r.compareOutput(described[i], outputs[i])
		if worst = max(worst, gap); err != nil && failure == nil {
			failure = fmt.Errorf("output %q: %w", name, err)
		}
	}
	return worst, failure
}

func (r *replay) compareOutput(described graph.Output, output graph.Value) (float64, error) {
	stored, err := r.value("outputs."+described.Name, described.Stride)
	if err != nil {
		return math.Inf(1), err
	}
	want, got, err := downloadAlike(stored, ir.Unwrap(output))
	if err != nil {
		return math.Inf(1), err
	}
	scale := 0.0
	for _, w := range want.values {
		if size := math.Abs(w); size > scale && size <= math.MaxFloat64 {
			scale = size
		}
	}
	return compareScaled(want, got, r.tolerance, scale)
}

// compareScaled returns the greatest error as a part of the scale.
func compareScaled(want, got rows, tolerance, scale float64) (float64, error) {
	worst, err := compareValues(want, got, tolerance*scale, 0)
	if worst == 0 {
		return 0, err
	}
	return worst / scale, err
}
