package model

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"math"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/ints"
	"github.com/golattice/go-lattice/internal/op"
)

// ErrNotLocal marks a network that cannot run in tiles, because a point's result depends on the whole
// cloud. Test for it with [errors.Is].
var ErrNotLocal = errors.New("the model cannot run in tiles")

// TileOptions says how to cut a cloud into columns along z. Lengths are in the model's unit.
type TileOptions struct {
	// Side is rounded up to a multiple of the network's total stride. With 0, [Model.PredictTiled]
	// chooses: see there.
	Side float64
	// Halo, unless it is nil, replaces [Model.Halo] with a smaller one. That is faster, but results
	// near the edges of tiles may then differ from those for the whole cloud.
	Halo *float64
	// TempDir is where [Model.PredictTiled] keeps the points and their results. The default is the system's.
	TempDir string
	// Progress, if it is set, is told by [Model.PredictTiled] how many of the points are done.
	Progress func(done, total int)
}

// Tile is a share of the work on one cloud. It is plain data, and can be sent to another machine as JSON.
type Tile struct {
	// Cloud bounds the whole cloud, so that every tile has the same grid.
	Cloud Bounds `json:"cloud"`
	// The tile has the cells from Lo up to, but not including, Hi, in x and y. It also looks at
	// Halo cells on each side.
	Lo   [2]int64 `json:"lo"`
	Hi   [2]int64 `json:"hi"`
	Halo [2]int64 `json:"halo"`
}

func (t Tile) core() cellBox { return cellBox{t.Lo, [2]int64{t.Hi[0] - 1, t.Hi[1] - 1}} }

func (t Tile) withHalo() cellBox {
	b := t.core()
	return b.grown(t.Halo)
}

// Halo returns how far beyond a tile, in x or y, a point can change the result inside it, in the model's unit.
// A network with global pooling or instance statistics has no such bound: that is an [ErrNotLocal].
func (m *Model) Halo() (float64, error) {
	sides := m.settings.VoxelSides()
	return max(float64(m.halo[0])*sides[0], float64(m.halo[1])*sides[1]), m.notLocal
}

// cut returns one tile for the whole cloud, and the side in cells that divides it. Without a
// side in the options, that is the total stride.
func (m *Model) cut(whole Bounds, o TileOptions) (all Tile, side [2]int64, err error) {
	const far = 1 << 40 // beyond any survey
	switch {
	case m.notLocal != nil:
		return all, side, m.notLocal
	case !(o.Side >= 0 && o.Side <= math.MaxFloat64):
		return all, side, fault.New(fault.ErrArgument, "a tile's side is %g: it must be positive and finite", o.Side)
	case o.Halo != nil && !(*o.Halo >= 0):
		return all, side, fault.New(fault.ErrArgument, "the halo is %g: it must not be negative", *o.Halo)
	}
	all = Tile{Cloud: whole, Halo: [2]int64(m.halo[:2])}
	where := m.place(whole)
	for axis := range side {
		cells := func(length float64) int64 { return int64(min(math.Ceil(length/where.Voxel[axis]-1e-6), far)) }
		stride := m.totalStride[axis]
		side[axis] = max((cells(o.Side)+stride-1)/stride, 1) * stride
		index := func(v float64) int64 { return ints.FloorDiv(where.CellOf(axis, v), side[axis]) }
		if !(whole.Min[axis] <= whole.Max[axis]) {
			return all, side, fault.New(fault.ErrArgument, "the bounds run from %v to %v", whole.Min, whole.Max)
		}
		all.Lo[axis], all.Hi[axis] = index(whole.Min[axis])*side[axis], (index(whole.Max[axis])+1)*side[axis]
		if o.Halo != nil {
			all.Halo[axis] = min(all.Halo[axis], cells(*o.Halo))
		}
	}
	return all, side, nil
}

// Tiles cuts a cloud with the given bounds, for [Model.PredictTile]. Each point that is input is in exactly one tile.
func (m *Model) Tiles(whole Bounds, o TileOptions) (iter.Seq[Tile], error) {
	all, side, err := m.cut(whole, o)
	if err == nil && o.Side == 0 {
		err = fault.New(fault.ErrArgument, "the tiles need a side")
	}
	if err != nil {
		return nil, err
	}
	return func(yield func(Tile) bool) {
		for x := all.Lo[0]; x < all.Hi[0]; x += side[0] {
			for y := all.Lo[1]; y < all.Hi[1]; y += side[1] {
				if !yield(Tile{whole, [2]int64{x, y}, [2]int64{x + side[0], y + side[1]}, all.Halo}) {
					return
				}
			}
		}
	}, nil
}

// Window returns a box, in the cloud's units, around all the points that a tile needs.
func (m *Model) Window(t Tile) Bounds {
	const slack = 1 // for rounding
	b, cells, where := t.Cloud, t.withHalo(), m.place(t.Cloud)
	for axis := range cells.lo {
		b.Min[axis] = where.Coordinate(axis, cells.lo[axis]-slack)
		b.Max[axis] = where.Coordinate(axis, cells.hi[axis]+1+slack)
	}
	return b
}

// PredictTile does the work of one tile, and depends on nothing but its arguments and the model. c has
// the points in the tile's [Model.Window], in the order of the whole cloud, and may have others too.
//
// It returns the indices in c of the tile's own points, and a result with a row for each of those.
// With the full halo, the rows are those that [Model.Predict] gives for the whole cloud.
func (m *Model) PredictTile(ctx context.Context, t Tile, c *cloud.Cloud) (indices []int, _ *Result, err error) {
	input, err := m.newFeed(c, m.place(t.Cloud))
	if err := cmp.Or(m.notLocal, err); err != nil {
		return nil, nil, err
	}
	units, err := c.Units()
	if err != nil {
		return nil, nil, err
	}
	if scale, _ := m.convert(units); units != (cloud.Units{}) && scale != input.Scale {
		return nil, nil, fault.New(fault.ErrArgument, "the points have the units %v, but the tile's Bounds.Units are %v", units, t.Cloud.Units)
	}
	w := m.newWindow(t, [2]int64(m.sight[:2]), input.placement)
	count, err := w.fillFrom(input, t.withHalo())
	if err == nil {
		err = m.budget.Lend(ctx, m.EstimateMemory(len(w.cells)), m.budget.Limit, func(meter *op.Meter) error { return w.predict(ctx, meter) })
	}
	if err != nil {
		return nil, nil, err
	}
	r := &Result{Voxels: w.shares[0].voxels, Tiles: 1, Stages: w.result.Stages}
	r.Notes, _ = count.judge(input.placement) // one tile may well be outside the range
	m.reset(r)
	for _, p := range w.own {
		indices = append(indices, p.index)
		m.appendRows(r, &w.result, p.row, p.row+1)
	}
	return indices, r, nil
}

// fillFrom takes every point in a halo, and so needs no patches.
func (w *window) fillFrom(input *feed, halo cellBox) (census, error) {
	unseen := w.model.newTable(0)
	count, err := input.each(len(w.model.channels), func(index int, cell *channels.Cell, features []float32) error {
		if w.core.holds(cell) {
			w.own = append(w.own, ownPoint{index, len(w.cells)})
		}
		if w.seen.holds(cell) {
			w.add(cell, features)
		} else if halo.holds(cell) {
			unseen.add(cell, features)
		}
		return nil
	})
	w.inSight, w.shares = len(w.cells), []share{{own: w.own}}
	w.cells, w.values = append(w.cells, unseen.cells...), append(w.values, unseen.values...)
	return count, err
}
