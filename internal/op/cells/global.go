package cells

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
)

// GlobalPool reduces each batch to a row of a dense result.
type GlobalPool struct {
	Reduction backend.Reduction `json:"reduction"`
	// Batches is the rows of the result, or op.Any for as many as the input has batches.
	Batches int `json:"batches"`
}

func init() {
	op.Define(GlobalPool{Reduction: backend.Mean, Batches: op.Any}, op.Definition{
		Name: "global_pool", Operands: []string{"x"}, Needs: backend.Pooling,
	})
}

func (p GlobalPool) String() string { return fmt.Sprintf("global %v pool", p.Reduction) }

// Infer implements op.Op.
func (p GlobalPool) Infer(in []*op.Value) (op.Type, error) {
	x := in[0]
	if err := op.ExpectSparse(x, "input"); err != nil {
		return op.Type{}, err
	}
	count, err := x.Support().BatchCount()
	if err != nil {
		return op.Type{}, err
	}
	if p.Batches != op.Any {
		if p.Batches < count || p.Batches > op.MaxBatches {
			return op.Type{}, fault.New(fault.ErrRange, "its batch size is fixed at %d, and must be from %d, the input's batches, to %d",
				p.Batches, max(count, 0), op.MaxBatches)
		}
		count = p.Batches
	}
	return x.Type().Dense(count, x.Channels()), x.Support().CheckValues(int64(count) * int64(x.Channels()))
}

// Forward implements op.Kernel.
func (p GlobalPool) Forward(_ context.Context, out *op.Value, in []*op.Value) error {
	batches, err := in[0].Support().ByBatch(out.Data().Rows)
	if err != nil {
		return err
	}
	if empty := slices.Index(batches.Sizes, 0); p.Reduction == backend.Max && empty >= 0 {
		return fault.New(fault.ErrArgument, "batch %d is empty, so it has no maximum: use the sum or the mean", empty)
	}
	return out.Backend().Reduce(out.Data(), in[0].Data(), batches, p.Reduction)
}

// Backward implements op.Differentiable.
func (p GlobalPool) Backward(back *op.Pullback) {
	x := back.In[0]
	back.Give(0, func() *op.Value {
		return back.ThroughReduction(x, op.Try(back.Scratch, x.Support().BatchOfRows), p.Reduction)
	})
}

// Reach implements op.Local.
func (GlobalPool) Reach(int, op.Span) (op.Span, error) {
	return op.Span{}, errors.New("global pooling takes in the whole cloud")
}

// LikelyRows implements op.Estimator.
func (GlobalPool) LikelyRows([]*op.Value, []float64) float64 { return 1 }
