package model

import (
	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/op"
)

// measureHeights fills in the features that depend on the points around, if the model has any. It does
// so for that many of the first rows.
func (m *Model) measureHeights(t *table, patches []channels.Patch, rows int, meter *op.Meter) error {
	if m.relief.Reach() == 0 || len(t.cells) == 0 {
		return nil
	}
	var taken int64
	defer func() { meter.Add(-taken) }()
	ground, err := m.relief.Measure(t.rows(), patches, m.threads(), func(bytes int64) error {
		taken += bytes
		return meter.Take(bytes)
	})
	if err != nil {
		return err
	}
	ground.Fill(rows)
	return nil
}
