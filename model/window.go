package model

import (
	"context"
	"time"

	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/op"
)

// window is the points of a tile and of its halo.
type window struct {
	table
	model          *Model
	where          *placement
	core, withHalo cellBox
	seen           cellBox // by the network, from the core
	inSight        int     // counts the points there
	own            []ownPoint
	// result has a row for each row of the table, but counts only the tile's own voxels.
	result Result
	flop   int64
}

// ownPoint is a point of the tile itself, by its place in the cloud and in the table.
type ownPoint struct{ index, row int }

const ownPointBytes = 16

func (m *Model) newWindow(t Tile, where *placement) *window {
	return &window{table: table{width: m.width(), box: noCells}, model: m, where: where, core: t.core(), withHalo: t.withHalo(), seen: m.seenFrom(t)}
}

// seenFrom returns the part of a tile and its halo that the network needs.
func (m *Model) seenFrom(t Tile) cellBox {
	t.Halo = [2]int64{min(t.Halo[0], m.sight[0]), min(t.Halo[1], m.sight[1])}
	return t.withHalo()
}

// add ignores a point that is outside.
func (w *window) add(index int, cell channels.Cell, features []float32) {
	if !w.withHalo.holds(cell) {
		return
	}
	if w.core.holds(cell) {
		w.own = append(w.own, ownPoint{index, len(w.cells)})
	}
	if w.seen.holds(cell) {
		w.inSight++
	}
	w.table.add(cell, features)
}

func (w *window) predict(ctx context.Context, meter *op.Meter) error {
	start, loaded, each := time.Now(), len(w.cells), w.model.tableBytes()
	if err := meter.Take(int64(loaded)*each + int64(cap(w.own))*ownPointBytes); err != nil {
		return err
	}
	if err := w.model.measureHeights(&w.table, w.seen, meter); err != nil {
		return err
	}
	w.narrow()
	meter.Peak = meter.Used                // the tiler learns from it what the frame itself takes
	meter.Add(-int64(len(w.cells)) * each) // the frame counts its own rows
	f, err := w.model.newFrame(ctx, meter, len(w.cells))
	if err != nil {
		return err
	}
	f.start = start
	return f.voxelize(&w.table, w.where, func(f *frame) error {
		f.countsFLOP = true
		if err := f.predict(ctx, &w.result); err != nil {
			return err
		}
		return w.count(f)
	})
}

func (w *window) count(f *frame) error {
	rows, err := op.Download[int32](f.points.Rows())
	if err != nil {
		return err
	}
	seen := make([]bool, f.x.Len())
	w.result.Voxels = 0
	for _, p := range w.own {
		if voxel := rows[p.row]; !seen[voxel] {
			seen[voxel] = true
			w.result.Voxels++
		}
	}
	w.flop = f.flop
	return nil
}
