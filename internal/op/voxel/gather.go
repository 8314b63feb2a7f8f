package voxel

import (
	"cmp"
	"context"
	"math"

	"github.com/golattice/go-lattice/internal/op"
)

// Gather returns the listed rows of a sparse value or a matrix, and Fill for a negative one. Unless the list
// is trusted, it checks that on the host.
type Gather struct {
	Fill op.Real `json:"fill"`
}

func init() { op.Define(Gather{}, op.Definition{Name: "gather", Operands: []string{"x", "rows"}}) }

func (Gather) String() string { return "gather" }

// Infer implements op.Op.
func (Gather) Infer(in []*op.Value) (op.Type, error) {
	x, rows := in[0], in[1]
	if err := cmp.Or(op.ExpectChannels(x, "input"), op.ExpectIndices(rows, "rows", op.Any)); err != nil {
		return op.Type{}, err
	}
	return x.Type().Dense(rows.Dims()[0], x.Channels()), nil
}

// Forward implements op.Kernel.
func (g Gather) Forward(ctx context.Context, out *op.Value, in []*op.Value) error {
	x := in[0].Data()
	if in[1].Trusted(x.Rows) {
		return out.Backend().Gather(out.Data(), x, in[1].Data().Column(), float64(g.Fill))
	}
	s := op.NewScratch(ctx, out)
	defer s.Free()
	return s.GatherInto(out.Data(), x, op.FetchRows(s, in[1], math.MinInt64, x.Rows), float64(g.Fill))
}

// Backward implements op.Differentiable.
func (Gather) Backward(p *op.Pullback) {
	p.Give(0, func() *op.Value { return p.ThroughGather(p.In[0], p.In[1]) })
}

// LikelyRows implements op.Estimator.
func (Gather) LikelyRows(_ []*op.Value, rows []float64) float64 { return rows[1] }
