package model

import (
	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/op"
)

// measureHeights fills in the features that depend on the points around, if the model has any. It does
// so for the cells in a box.
func (m *Model) measureHeights(t *table, wanted cellBox, meter *op.Meter) error {
	if m.relief.Reach() == 0 || len(t.cells) == 0 {
		return nil
	}
	var taken int64
	defer func() { meter.Add(-taken) }()
	ground, err := m.relief.Measure(channels.Rows{Cells: t.cells, Features: t.values[3:], Stride: t.width}, m.threads(), func(bytes int64) error {
		taken += bytes
		return meter.Take(bytes)
	})
	if err != nil {
		return err
	}
	ground.Fill(func(row int) bool { return wanted.holds(t.cells[row]) })
	return nil
}

// narrow drops the points of the halo that only the heights needed, since the network does not see as far.
func (w *window) narrow() {
	if w.inSight == len(w.cells) {
		return
	}
	kept, own := w.slice(0, 0), w.own
	kept.box = noCells
	for row, cell := range w.cells {
		if len(own) > 0 && own[0].row == row {
			own[0].row, own = len(kept.cells), own[1:]
		}
		if w.seen.holds(cell) {
			kept.add(cell, w.features(row))
		}
	}
	w.table = kept
}
