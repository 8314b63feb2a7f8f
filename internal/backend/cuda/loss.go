package cuda

import (
	"cmp"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/hostmem"
)

var (
	weighLabels   = kernel{"loss", "weigh_labels"}
	scoreRows     = kernel{"loss", "score_rows"}
	scoreGradient = kernel{"loss", "score_gradient"}
)

// CrossEntropy implements backend.Learner.
func (b *Backend) CrossEntropy(dst, scores backend.Matrix, l backend.Labels) (_ float64, err error) {
	t := b.begin()
	defer t.End(&err)
	n, classes := len(l.Labels), scores.Cols
	masks := make([]uint8, len(l.Sets)*classes)
	for i, set := range l.Sets {
		for _, class := range set {
			masks[i*classes+int(class)] = 1
		}
	}
	labels, sets := upload(t, l.Labels), upload(t, masks)
	weights, rows := t.alloc(backend.Float64, n, 1), t.alloc(backend.Int32, n, 1)
	t.each(weighLabels, n, weights, rows, labels, l.Rows, upload(t, l.Weights), len(l.Weights), upload(t, l.Emphasis), scores.Rows)
	g := t.group(rows, scores.Rows, backend.Matrix{})

	byRow := []any{g.Order, g.Starts, labels, weights, sets}
	losses, ofRows := t.alloc(backend.Float64, scores.Rows, 1), t.alloc(backend.Float64, scores.Rows, 1)
	ofLabels, total := t.alloc(backend.Float64, n, 1), t.sumColumns(weights, weights).Columns(0, 1)
	t.each(scoreRows, scores.Rows, losses, ofRows, ofLabels, matrix(scores), classes, byRow)
	t.eachElement(scoreGradient, dst, matrix(dst), total, ofRows, ofLabels, matrix(scores), byRow)

	later := t.ReadLater(span(total))
	loss := read[float64](t, t.sumColumns(losses, losses).Columns(0, 1))
	t.Do(func() error {
		weight, err := later.Bytes()
		if err == nil {
			loss /= cmp.Or(hostmem.As[float64](weight)[0], 1)
		}
		return err
	})
	return loss, nil
}
