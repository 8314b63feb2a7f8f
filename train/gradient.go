// Package train computes the gradients of a traced module, and updates its weights.
//
// It works on the graph that graph.Trace records, or that artifact.Load reads, so a module needs
// no backward code. Every floating-point constant of the graph is a weight. Gradients have the same
// bits for any thread count and any order of a sparse tensor's rows.
//
// To train on labelled clouds, see package train/segment.
package train

import (
	"context"

	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/tensor"
)

// Gradients is a loss, and its derivatives. The tensors are the caller's to free. One that would
// be all zero may be nil or absent.
type Gradients struct {
	Loss float64
	// Weights goes by the names that the graph prints.
	Weights map[string]*tensor.Tensor
	// Inputs has the shape of each input's features. The positions of points get none.
	Inputs []*tensor.Tensor
}

// Free frees all the tensors.
func (g *Gradients) Free() {
	for _, t := range g.Weights {
		t.Free()
	}
	for _, t := range g.Inputs {
		t.Free()
	}
}

// Differentiate runs a float32 or float64 graph forwards and backwards. As in training, batch norm
// uses the statistics of the rows that it is given.
func Differentiate(ctx context.Context, g *graph.Graph, loss Loss, inputs ...graph.Value) (*Gradients, error) {
	p, err := newProgram(g, nil)
	if err != nil {
		return nil, err
	}
	r, err := p.run(ctx, loss, 1, inputs, true)
	if err != nil {
		return nil, err
	}
	r.freeStatistics()
	result := &Gradients{Loss: r.loss, Weights: map[string]*tensor.Tensor{}}
	for w, gradient := range r.ofWeights {
		result.Weights[w.name] = (*tensor.Tensor)(gradient)
	}
	for _, gradient := range r.ofNodes[:len(inputs)] {
		result.Inputs = append(result.Inputs, (*tensor.Tensor)(gradient.Dense()))
	}
	return result, nil
}
