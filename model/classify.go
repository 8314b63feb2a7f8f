package model

import (
	"cmp"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/parallel"
)

// WithClassesOnly makes a [Result] hold each point's class in place of its scores, and then its confidence
// if [WithConfidence] is given. It has no Others. A card then sends back one byte for each point, and tiles take less disk.
func WithClassesOnly() Option {
	return func(c *config) error {
		c.classesOnly = true
		return nil
	}
}

// keepClassesOnly narrows the outputs.
func (m *Model) keepClassesOnly() {
	m.classesOnly, m.outputs = true, []output{{name: m.outputs[0].name, channels: 1}}
	if m.confidence {
		m.outputs[0].channels++
	}
}

// classify gives each point the row of [WithClassesOnly].
func (f *frame) classify(to *[]float32, y *op.Value) error {
	points, width := f.points.Rows().Dims()[0], f.outputs[0].channels
	*to = slices.Grow((*to)[:0], points*width)[:points*width]
	if b, ok := y.Backend().Core().(backend.Classifier); ok && f.classes < backend.NoClass {
		return f.classifyOnCard(*to, b, y)
	}
	values, errValues := op.View[float32](y)
	rows, errRows := op.View[int32](f.points.Rows())
	if err := cmp.Or(errValues, errRows); err != nil {
		return err
	}
	scores, out := Result{Features: values, Channels: f.classes}, *to
	parallel.Ranges(f.threads(), points, pointsInJob, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			row, class := out[i*width:][:width], -1
			if rows[i] >= 0 {
				class = scores.Class(int(rows[i]))
			}
			if setClass(row, class); f.confidence && class >= 0 {
				row[1] = scores.Confidence(int(rows[i]))
			}
		}
	})
	return nil
}

// setClass makes the whole row NaN if there is none.
func setClass(row []float32, class int) {
	if row[0] = float32(class); class < 0 {
		row[0], row[len(row)-1] = noValue, noValue
	}
}

func (f *frame) classifyOnCard(to []float32, b backend.Classifier, y *op.Value) error {
	// The confidences and then the classes share a buffer, so that one wait brings both.
	rows, width := f.points.Rows().Data().Column(), f.outputs[0].channels
	first := 4 * rows.Rows * (width - 1)
	data := make([]byte, first+rows.Rows)
	err := y.Backend().Deliver(data, func(buffer backend.Buffer) error {
		classes := backend.View(buffer, backend.Uint8, rows.Rows, 1)
		classes.Offset = first
		return b.Classify(classes, backend.View(buffer, backend.Float32, first/4, 1), y.Data(), rows)
	})
	confidences := hostmem.As[float32](data[:first])
	for i, class := range data[first:] {
		row := to[i*width:][:width]
		if f.confidence {
			row[1] = confidences[i]
		}
		if setClass(row, int(class)); class == backend.NoClass {
			setClass(row, -1)
		}
	}
	return err
}
