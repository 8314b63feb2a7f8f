package model

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
)

// tiler halves the plane until the parts are tiles. So empty space, as between stray points, costs nothing.
type tiler struct {
	*blocks
	options TileOptions
	side    [2]int64
	limit   int64 // for a tile
	result  *TiledResult
	done    int
	// lastBytes is what the last frame took for each point that the network saw. It saves trying one that cannot fit.
	lastBytes float64
}

func (t *tiler) cover(ctx context.Context, tile Tile, near []*block) error {
	near = meeting(near, tile.withHalo())
	if len(meeting(near, tile.core())) == 0 {
		return ctx.Err()
	}
	first, second, tooWide := tile.halves(t.side)
	if !tooWide || t.options.Side == 0 {
		var divisible bool
		first, second, divisible = tile.halves([2]int64(t.totalStride[:2]))
		switch err := t.run(ctx, tile, near, divisible); {
		case !errors.Is(err, fault.ErrNoMemory):
			return err
		case !divisible:
			return fmt.Errorf("the smallest tile, with its halo: %w; allow more memory with model.WithMaxMemory, "+
				"or give a smaller TileOptions.Halo", err)
		}
	}
	// The fuller half goes first, so that if it can never fit, that is known soon.
	if countPoints(meeting(near, second.withHalo())) > countPoints(meeting(near, first.withHalo())) {
		first, second = second, first
	}
	if err := t.cover(ctx, first, near); err != nil {
		return err
	}
	return t.cover(ctx, second, near)
}

// halves cuts the longer side at a multiple of its unit, if either has several.
func (t Tile) halves(unit [2]int64) (first, second Tile, ok bool) {
	first, second = t, t
	longest := int64(0)
	for axis, u := range unit {
		if length := t.Hi[axis] - t.Lo[axis]; length > u && length > longest {
			first, second, longest = t, t, length
			first.Hi[axis] = t.Lo[axis] + length/u/2*u
			second.Lo[axis] = first.Hi[axis]
		}
	}
	return first, second, longest > 0
}

// limitFor holds a tile to the comfortable size, unless its halves would spend most of their time on halos.
func (t *tiler) limitFor(tile Tile, divisible bool) int64 {
	const leastHalos = 6 // along the side that would be cut
	longest := max(tile.Hi[0]-tile.Lo[0], tile.Hi[1]-tile.Lo[1])
	if divisible && t.options.Side == 0 && longest >= leastHalos*min(max(tile.Halo[0], tile.Halo[1]), max(t.sight[0], t.sight[1])) {
		return min(t.limit, t.budget.Comfortable)
	}
	return t.limit
}

// need estimates a tile's bytes. The points that only the heights look at take just their rows.
func (t *tiler) need(loaded, seen int) int64 {
	return int64(loaded-seen)*t.tableBytes() + int64(float64(seen)*t.lastBytes)
}

// run does one tile. If it could be halved instead, it is tried only if it is likely to fit.
func (t *tiler) run(ctx context.Context, tile Tile, near []*block, divisible bool) error {
	limit := t.limitFor(tile, divisible)
	most := int(min(limit/t.tableBytes(), math.MaxInt32))
	tooMany := func(loaded, seen int) bool { return loaded > most || divisible && t.need(loaded, seen) > limit }
	errTooMany := fault.NoMemory("the frame", int64(countPoints(near))*t.tableBytes(), limit)
	if tooMany(countPoints(inside(near, tile.withHalo())), countPoints(inside(near, t.seenFrom(tile)))) {
		return errTooMany
	}
	return t.budget.Lend(ctx, t.EstimateMemory(countPoints(near)), limit, func(meter *op.Meter) error {
		w := t.newWindow(tile, t.where)
		defer func() {
			bytes := max(meter.Peak, int64(cap(w.cells))*t.tableBytes())
			*w = window{}
			t.trim(bytes)
		}()
		switch err := t.load(ctx, w, near, most); {
		case err != nil:
			return err
		case tooMany(len(w.cells), w.inSight):
			return errTooMany
		case len(w.own) == 0:
			return nil
		}
		return t.predict(ctx, w, meter)
	})
}

func (t *tiler) predict(ctx context.Context, w *window, meter *op.Meter) error {
	unseenBytes := int64(len(w.cells)-w.inSight) * t.tableBytes()
	err := w.predict(ctx, meter)
	if measured := float64(meter.Peak-unseenBytes) / float64(w.inSight); err == nil || measured > t.lastBytes {
		t.lastBytes = measured
	}
	if err == nil {
		err = t.result.add(w)
	}
	if err == nil && t.options.Progress != nil {
		t.done += len(w.own)
		t.options.Progress(t.done, t.census.fed)
	}
	return err
}
