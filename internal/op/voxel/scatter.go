package voxel

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/op"
)

// Scatter reduces each row of features into the listed row of a target, or into none if that is negative.
// A cell that gets none is 0. Unless the rows are trusted, it checks and groups them on the host.
type Scatter struct {
	Reduction backend.Reduction `json:"reduction"`
}

func init() {
	op.Define(Scatter{backend.Mean}, op.Definition{Name: "scatter", Operands: []string{"features", "rows", "target"}, Needs: backend.Pooling})
}

func (o Scatter) String() string { return fmt.Sprintf("scatter %v", o.Reduction) }

// Infer implements op.Op.
func (Scatter) Infer(in []*op.Value) (op.Type, error) {
	features, rows, target := in[0], in[1], in[2]
	if err := cmp.Or(op.ExpectChannels(features, "features"), op.ExpectIndices(rows, "rows", op.Any), op.ExpectCells(target, "target")); err != nil {
		return op.Type{}, err
	}
	return features.Type().On(target.Support()), op.SameRows(features, rows, "features", "points")
}

// groupCount is the key of the groups that a list of rows makes.
type groupCount int

// Forward implements op.Kernel.
func (o Scatter) Forward(ctx context.Context, out *op.Value, in []*op.Value) error {
	s := op.NewScratch(ctx, out)
	defer s.Free()
	if p, rows := out.Device().Placer(), in[1]; p != nil && rows.Trusted(out.Data().Rows) {
		groups := op.Try(s, func() (backend.Groups, error) {
			return op.Cached(rows, groupCount(out.Data().Rows), func() (backend.Groups, error) { return p.Group(rows.Data(), nil, out.Data().Rows) })
		})
		return s.Do(func() error { return s.Backend().Reduce(out.Data(), in[0].Data(), groups, o.Reduction) })
	}
	return s.ReduceInto(out.Data(), in[0].Data(), op.FetchRows(s, in[1], math.MinInt64, out.Data().Rows), o.Reduction)
}

// Backward implements op.Differentiable.
func (o Scatter) Backward(p *op.Pullback) {
	p.Give(0, func() *op.Value { return p.ThroughReduction(p.In[0].Dense(), p.In[1], o.Reduction) })
}
