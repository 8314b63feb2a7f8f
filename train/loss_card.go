package train

import (
	"context"
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/tensor"
)

// cardScorer returns the loss of y, and sets its gradient. It returns NaN for whatever it cannot score.
type cardScorer func(s *op.Scratch, card backend.Learner, gradient backend.Matrix, y *op.Value) float64

// evaluateOnCard returns no gradients if the host is to evaluate the loss instead. So it is the host that says
// what is wrong with the arguments, in the same words for every device.
func evaluateOnCard(y *op.Value, score cardScorer) (loss float64, _ []*tensor.Tensor, _ error) {
	defer op.Hold(y).Release()
	if usable := op.RequireData(y, "output") == nil && isWide(y) && y.Device().Learner() != nil; !usable {
		return 0, nil, nil
	}
	s := op.NewScratch(context.Background(), y)
	defer s.Free()
	gradient, err := op.Compute(y.Type(), func(dst backend.Matrix) error {
		loss = score(s, y.Device().Learner(), dst, y)
		return s.Err
	})
	if err != nil || math.IsNaN(loss) {
		gradient.Free()
		return 0, nil, err
	}
	return loss, []*tensor.Tensor{(*tensor.Tensor)(gradient)}, nil
}

func isWide(v *op.Value) bool { return v.DType() == v.DType().Wide() }

// beside reports whether a tensor that is held has data on the device of y.
func beside(v, y *op.Value) bool {
	return op.RequireData(v, "tensor") == nil && v.Quantized() == nil && v.Device() == y.Device()
}

func (l MeanSquaredError) onCard(s *op.Scratch, card backend.Learner, gradient backend.Matrix, y *op.Value) float64 {
	target, n := (*op.Value)(l.Target), float64(gradient.Rows*gradient.Cols)
	defer op.Hold(target).Release()
	if n == 0 || !beside(target, y) || !slices.Equal(target.Dims(), y.Dims()) {
		return math.NaN()
	}
	gaps := s.Sub(y, s.As(target, y.DType())).Data()
	scale := s.Filled(y.DType(), 2/n, 1, gaps.Cols)
	s.Step(func() error { return s.Backend().Pointwise(gradient, gaps, backend.Epilogue{Scale: scale}) })
	ofColumns := s.MatrixOf(backend.Float64, 1, gaps.Cols, func(dst backend.Matrix) error { return card.SumColumns(dst, gaps, gaps) })
	total := s.MatrixOf(backend.Float64, 1, 1, func(dst backend.Matrix) error {
		return card.SumColumns(dst, ofColumns.Data().Column(), backend.Matrix{})
	})
	if sums := op.Fetch[float64](s, total); s.Err == nil {
		return sums[0] / n
	}
	return math.NaN()
}

func (l CrossEntropy) onCard(s *op.Scratch, card backend.Learner, gradient backend.Matrix, y *op.Value) float64 {
	rows := (*op.Value)(l.RowsOnDevice)
	defer op.Hold(rows).Release()
	sets, weights, err := l.allowed(gradient.Cols)
	if err != nil || l.check(gradient.Rows) != nil || rows != nil && !beside(rows, y) {
		return math.NaN()
	}
	if l.Rows != nil {
		rows = s.Make(func() (*op.Value, error) { return op.UploadRows(y.Device(), l.Rows) })
	}
	labels := backend.Labels{Labels: l.Labels, Rows: s.Contiguous(rows), Weights: weights, Emphasis: l.Emphasis, Sets: sets[gradient.Cols:]}
	if len(l.Ignore) > 0 {
		labels.Labels = slices.Clone(l.Labels)
		for i, label := range l.Labels {
			if slices.Contains(l.Ignore, label) {
				labels.Labels[i] = -1
			}
		}
	}
	scores := s.Contiguous(y)
	return op.Try(s, func() (float64, error) { return card.CrossEntropy(gradient, scores, labels) })
}
