package conformance

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"

	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/cells"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/tensor"
)

// rows is an output on the host.
type rows struct {
	shape  []int
	values []float64
	cells  []backend.Cell // nil if it is dense
}

// download sorts the rows of a sparse value by cell, since their order is not compared.
func download(v *op.Value) (r rows, err error) {
	values, err := op.DownloadAs[float64](v)
	if r = (rows{shape: v.Type().Shape, values: values}); err != nil || v.Type().Support == nil {
		return r, err
	}
	cells, err := op.HostCells(v)
	order := make([]int, len(cells))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return backend.CompareCells(cells[a], cells[b]) })
	r.values, r.cells = make([]float64, 0, len(values)), make([]backend.Cell, len(cells))
	for i, row := range order {
		r.values, r.cells[i] = append(r.values, values[row*r.shape[1]:][:r.shape[1]]...), cells[row]
	}
	return r, err
}

func (c Case) compare(described []graph.Output, outputs []graph.Value) (worst float64, failure error) {
	host, err := tensor.Open("cpu")
	if err != nil {
		return math.Inf(1), err
	}
	defer func() { failure = cmp.Or(failure, host.Close()) }()
	expected, err := readTensors(host, filepath.Join(c.Dir, "expected.safetensors"))
	if err != nil {
		return math.Inf(1), err
	}
	for i, out := range described {
		gap, err := c.compareOutput(out.Name, outputs[i], expected)
		if worst = max(worst, gap); err != nil && failure == nil {
			failure = fmt.Errorf("%s: %w", out.Name, err)
		}
	}
	if len(expected) > 0 && failure == nil {
		return math.Inf(1), fmt.Errorf("the model has no outputs for the expected %q", slices.Sorted(maps.Keys(expected)))
	}
	return worst, failure
}

// compareOutput removes the tensors that it uses from expected.
func (c Case) compareOutput(name string, output graph.Value, expected map[string]*tensor.Tensor) (_ float64, err error) {
	take := func(key string) *op.Value {
		defer delete(expected, key)
		if expected[key] == nil && err == nil {
			err = fmt.Errorf("expected.safetensors has no %s", key)
		}
		return (*op.Value)(expected[key])
	}
	var want, got *op.Value
	switch output := output.(type) {
	case *tensor.Tensor:
		want, got = take(name), (*op.Value)(output)
	case *lattice.Tensor:
		parts := []*op.Value{take(name + ".coords"), take(name + ".features"), take(name + ".active")}
		if stride, ok := c.Strides[name]; ok && stride != output.Stride() {
			err = fmt.Errorf("the stride is %v, not %v", output.Stride(), stride)
		}
		if got = (*op.Value)(output); err == nil {
			want, err = op.Apply(cells.Make{Layout: op.Layout{Stride: output.Stride()}}, parts...)
		}
	}
	if err != nil {
		return math.Inf(1), err
	}
	wantRows, gotRows, err := downloadAlike(want, got)
	if err != nil {
		return math.Inf(1), err
	}
	return compareValues(wantRows, gotRows, *c.ATol, *c.RTol)
}

// downloadAlike fails unless two values have the same shape and the same cells.
func downloadAlike(want, got *op.Value) (wantRows, gotRows rows, _ error) {
	wantRows, errWant := download(want)
	gotRows, errGot := download(got)
	if err := cmp.Or(errWant, errGot); err != nil {
		return wantRows, gotRows, err
	}
	return wantRows, gotRows, sameCells(wantRows, gotRows)
}

func sameCells(want, got rows) error {
	if !slices.Equal(want.shape, got.shape) {
		return fmt.Errorf("the shape is %v, not %v", got.shape, want.shape)
	}
	for i, cell := range want.cells {
		if got.cells[i] != cell {
			return fmt.Errorf("in sorted order, row %d has cell %v, not %v", i, got.cells[i], cell)
		}
	}
	return nil
}

func compareValues(want, got rows, atol, rtol float64) (worst float64, err error) {
	first, beyond := -1, 0
	for i, w := range want.values {
		g := got.values[i]
		if g == w || math.IsNaN(g) && math.IsNaN(w) {
			continue
		}
		gap := math.Abs(g - w)
		if math.IsNaN(gap) {
			gap = math.Inf(1)
		}
		if worst = max(worst, gap); math.IsInf(gap, 1) || gap > atol+rtol*math.Abs(w) {
			if beyond++; first < 0 {
				first = i
			}
		}
	}
	if beyond == 0 {
		return worst, nil
	}
	where := fmt.Sprint("element ", first)
	if want.cells != nil {
		where = fmt.Sprintf("cell %v channel %d", want.cells[first/want.shape[1]], first%want.shape[1])
	}
	return worst, fmt.Errorf("%d of %d values are beyond the tolerance; %s is %.7g, not %.7g", beyond, len(want.values), where, got.values[first], want.values[first])
}
