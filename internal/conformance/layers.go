package conformance

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/graphfile"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/tensorfile"
)

// layersInRun bounds the memory of a search: each run keeps the results of so many.
const layersInRun = 16

// layer describes a dense value of the graph, of which an example has some rows.
type layer struct {
	Name   string `json:"name"`
	Module string `json:"module"`
	Call   string `json:"call"`
	// On names a sparse value, if the rows are its cells.
	On string `json:"on"`
	// Rows counts all of them, and Scale is the greatest absolute value in any.
	Rows  int     `json:"rows"`
	Scale float64 `json:"scale"`
}

func valuesOf(layers []layer) (names []string) {
	for _, l := range layers {
		names = append(names, l.Name, cmp.Or(l.On, l.Name))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// firstDifference describes the first layer that is not as in Python, if there is one.
func (r *replay) firstDifference(ctx context.Context) (string, error) {
	if len(r.layers) == 0 {
		return "", nil
	}
	all, err := r.expose(valuesOf(r.layers))
	if err != nil {
		return "", err
	}
	for layers := range slices.Chunk(r.layers, layersInRun) {
		part := *all
		part.OutputNames, part.Outputs = valuesOf(layers), nil
		for _, name := range part.OutputNames {
			part.Outputs = append(part.Outputs, all.Outputs[slices.Index(all.OutputNames, name)])
		}
		if found, err := r.searchPart(ctx, &part, layers); found != "" || err != nil {
			return found, err
		}
	}
	return "", nil
}

// expose loads the graph with other outputs.
func (r *replay) expose(values []string) (*ir.Graph, error) {
	text, err := os.ReadFile(filepath.Join(r.dir, graphfile.Name))
	if err != nil {
		return nil, err
	}
	file, err := graphfile.Parse(text)
	if err != nil {
		return nil, err
	}
	weights, err := tensorfile.OpenSafetensors(filepath.Join(r.dir, artifact.WeightFile))
	if err != nil {
		return nil, err
	}
	defer weights.Close()
	return file.Exposing(values).Trace(graphfile.Source{Device: (*op.Device)(r.device), Weights: weights})
}

func (r *replay) searchPart(ctx context.Context, part *ir.Graph, layers []layer) (string, error) {
	outputs, err := run(ctx, (*graph.Graph)(ir.Wrap(part)), r.inputs, r.options)
	if err != nil {
		return "", err
	}
	defer func() {
		for _, y := range outputs {
			y.Free() // their cells belong to the inputs, which the next run needs
		}
	}()
	named := func(name string) *op.Value { return ir.Unwrap(outputs[slices.Index(part.OutputNames, name)]) }
	for _, l := range layers {
		want, err := r.sample(l)
		if err != nil {
			return "", fmt.Errorf("%s, layer %s: %w", graphfile.ExampleName, l.Name, err)
		}
		if err := r.compareLayer(l, want, named(l.Name), named(cmp.Or(l.On, l.Name))); err != nil {
			return fmt.Sprintf("%s, in %s: %v", l.Module, l.Call, err), nil
		}
	}
	return "", nil
}

// sample is some rows of a layer. They are known by their cells, or else by their indices.
type sample struct {
	rows
	indices []int64
}

func (r *replay) sample(l layer) (s sample, err error) {
	stored := func(part string) *op.Value { return (*op.Value)(r.stored["layers."+l.Name+"."+part]) }
	if err := op.ExpectFloats(stored("values"), "values", op.Any, op.Any); err != nil {
		return s, err
	}
	if s.rows, err = download(stored("values")); err != nil {
		return s, err
	}
	if l.On == "" {
		if err := op.Expect(stored("rows"), "rows", backend.Int64, s.shape[0]); err != nil {
			return s, err
		}
		s.indices, err = op.Download[int64](stored("rows"))
		return s, err
	}
	if err := op.Expect(stored("cells"), "cells", backend.Int32, s.shape[0], 4); err != nil {
		return s, err
	}
	coords, err := op.Download[int32](stored("cells"))
	s.cells = hostmem.As[backend.Cell](coords)
	return s, err
}

func (r *replay) compareLayer(l layer, want sample, value, on *op.Value) error {
	values, err := op.DownloadAs[float64](value)
	width := want.shape[1]
	if err != nil || width == 0 || len(values)%width != 0 || len(values)/width != l.Rows {
		return cmp.Or(err, fmt.Errorf("it has the shape %v, where Python has %d rows of %d", value.Dims(), l.Rows, width))
	}
	indices := want.indices
	if l.On != "" {
		if indices, err = rowsOf(want.cells, on); err != nil {
			return err
		}
	}
	var got rows
	for _, row := range indices {
		if row < 0 || row >= int64(l.Rows) {
			return fmt.Errorf("it has no row %d", row)
		}
		got.values = append(got.values, values[int(row)*width:][:width]...)
	}
	_, err = compareScaled(want.rows, got, r.tolerance, l.Scale)
	return err
}

func rowsOf(wanted []backend.Cell, on *op.Value) (indices []int64, _ error) {
	if err := op.ExpectCells(on, "value that it lies on"); err != nil {
		return nil, err
	}
	cells, err := op.HostCells(on)
	for _, cell := range wanted {
		row := slices.Index(cells, cell)
		if row < 0 {
			return nil, cmp.Or(err, fmt.Errorf("it lacks cell %v", cell))
		}
		indices = append(indices, int64(row))
	}
	return indices, err
}
