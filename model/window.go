package model

import (
	"context"
	"time"

	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/op"
)

// window is the points of a tile and of its halo. Those that the network sees come first, and then those that only
// the heights need.
type window struct {
	table
	model            *Model
	where            *placement
	core, seen, near cellBox
	inSight          int
	patches          []channels.Patch // stand in for the points that are not near
	own              []ownPoint
	shares           []share
	// result has a row for each row in sight.
	result Result
	flop   int64
}

// ownPoint is a point of the tile itself, by its place in its cloud and in the table.
type ownPoint struct{ index, row int }

const ownPointBytes = 16

// share is the tile's own points from one part.
type share struct {
	part   *part
	own    []ownPoint
	voxels int
}

func (m *Model) newWindow(t Tile, where *placement) *window {
	return &window{table: m.newTable(0), model: m, where: where, core: t.core(), seen: m.seenFrom(t), near: m.nearFrom(t)}
}

// seenFrom returns the part of a tile and its halo that the network needs.
func (m *Model) seenFrom(t Tile) cellBox { return m.beyondSight(t, 0) }

// nearFrom returns the part for which patches will not do.
func (m *Model) nearFrom(t Tile) cellBox { return m.beyondSight(t, m.relief.Near()) }

func (m *Model) beyondSight(t Tile, cells int64) cellBox {
	t.Halo = [2]int64{min(t.Halo[0], m.sight[0]+cells), min(t.Halo[1], m.sight[1]+cells)}
	return t.withHalo()
}

func (w *window) predict(ctx context.Context, meter *op.Meter) error {
	start, each := time.Now(), w.model.tableBytes()
	if err := meter.Take(int64(len(w.cells))*each + int64(len(w.own))*ownPointBytes); err != nil {
		return err
	}
	if err := w.model.measureHeights(&w.table, w.patches, w.inSight, meter); err != nil {
		return err
	}
	w.table = w.slice(0, w.inSight)
	w.findBox()
	meter.Add(-int64(w.inSight) * each) // the frame counts its own rows
	f, err := w.model.newFrame(ctx, meter, w.inSight)
	if err != nil {
		return err
	}
	f.start = start
	return f.voxelize(&w.table, w.where, func(f *frame) error {
		f.countsFLOP = true
		if err := f.predict(ctx, &w.result); err != nil {
			return err
		}
		w.flop = f.flop
		return w.countVoxels(f)
	})
}

func (w *window) countVoxels(f *frame) error {
	rows, err := op.Download[int32](f.points.Rows())
	if err != nil {
		return err
	}
	countedFor := make([]int32, f.x.Len())
	for i := range w.shares {
		s, mark := &w.shares[i], int32(i+1)
		for _, p := range s.own {
			if voxel := rows[p.row]; countedFor[voxel] != mark {
				countedFor[voxel] = mark
				s.voxels++
			}
		}
	}
	return nil
}
