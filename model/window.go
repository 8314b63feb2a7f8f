package model

import (
	"context"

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

// newWindow is for a network that sees that far.
func (m *Model) newWindow(t Tile, sight [2]int64, where *placement) *window {
	near := m.relief.Near()
	return &window{
		table: m.newTable(0), model: m, where: where,
		core: t.core(), seen: t.within(sight), near: t.within([2]int64{sight[0] + near, sight[1] + near}),
	}
}

// within returns the tile with no more of its halo than some cells.
func (t Tile) within(cells [2]int64) cellBox {
	t.Halo = [2]int64{min(t.Halo[0], cells[0]), min(t.Halo[1], cells[1])}
	return t.withHalo()
}

// seenFrom returns the part of a tile and its halo that the network needs.
func (m *Model) seenFrom(t Tile) cellBox { return t.within([2]int64(m.sight[:2])) }

// newFrame measures the heights, and leaves the rows in sight.
func (w *window) newFrame(ctx context.Context, meter *op.Meter) (*frame, error) {
	start, each := w.model.device.StartStopwatch(), w.model.tableBytes()
	if err := meter.Take(int64(len(w.cells))*each + int64(len(w.own))*ownPointBytes); err != nil {
		return nil, err
	}
	if err := w.model.measureHeights(&w.table, w.patches, w.inSight, meter); err != nil {
		return nil, err
	}
	w.table, w.patches = w.slice(0, w.inSight), nil
	meter.Add(-int64(w.inSight) * each) // the frame counts its own rows
	f, err := w.model.newFrame(ctx, meter, w.inSight)
	f.Stopwatch = start
	return f, err
}

func (w *window) predict(ctx context.Context, meter *op.Meter) error {
	f, err := w.newFrame(ctx, meter)
	if err != nil {
		return err
	}
	w.findBox()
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
