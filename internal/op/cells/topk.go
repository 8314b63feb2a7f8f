package cells

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
)

// TopK keeps the rows with the greatest scores in each batch: K of them, or else as many as the optional
// counts say for that batch. Of equal scores the lesser cell wins. It picks them on the host.
type TopK struct {
	K int `json:"k"`
}

func init() {
	op.Define(TopK{}, op.Definition{Name: "top_cells", Operands: []string{"x", "scores", "counts?"}, Needs: backend.CellSets})
}

func (TopK) String() string { return "top cells" }

// Infer implements op.Op.
func (t TopK) Infer(in []*op.Value) (op.Type, error) {
	err := checkCount(int64(t.K))
	if counts := in[2]; err == nil && counts != nil {
		err = op.ExpectIndices(counts, "counts", op.Any)
	}
	if err != nil {
		return op.Type{}, err
	}
	return inferSubset(in[0], in[1], "score")
}

func checkCount(k int64) error {
	if k < 0 {
		return fault.New(fault.ErrArgument, "it cannot keep %d cells", k)
	}
	return nil
}

// Build implements op.SelfSized.
func (t TopK) Build(ctx context.Context, in []*op.Value) (*op.Value, error) {
	x := in[0]
	s := op.NewScratch(ctx, x)
	defer s.Free()
	scores := op.Fetch[float64](s, in[1])
	batches := op.Try(s, x.Support().Batches)
	rowsOf := op.Try(s, func() ([][]int32, error) { return op.Members(s.Backend(), batches) })
	counts := op.Try(s, func() ([]int64, error) { return t.counts(in[2], len(rowsOf)) })
	if s.Err != nil {
		return nil, s.Err
	}
	var kept []int32
	for batch, rows := range rowsOf {
		kept = append(kept, op.Greatest(rows, scores, int(counts[batch]))...)
	}
	slices.Sort(kept)
	subset, rows, err := x.Support().Subset(kept)
	if err != nil {
		return nil, err
	}
	return op.GatherRows(x, rows, subset)
}

func (t TopK) counts(given *op.Value, batches int) ([]int64, error) {
	if given == nil {
		return slices.Repeat([]int64{int64(t.K)}, batches), nil
	}
	counts, err := op.Indices(given)
	if err == nil && len(counts) < batches {
		err = fault.New(fault.ErrShape, "there are %d counts for %d batches", len(counts), batches)
	}
	for _, k := range counts {
		err = cmp.Or(err, checkCount(k))
	}
	return counts, err
}

// Backward implements op.Differentiable. The scores get no gradient.
func (TopK) Backward(p *op.Pullback) { Reindex{}.Backward(p) }

// Reach implements op.Local.
func (TopK) Reach(int, op.Span) (op.Span, error) {
	return op.Span{}, errors.New("it compares cells across the whole cloud")
}

// LikelyRows implements op.Estimator.
func (t TopK) LikelyRows(in []*op.Value, rows []float64) float64 {
	if in[2] != nil {
		return rows[0]
	}
	return min(rows[0], float64(t.K))
}
