package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/spool"
)

// tiler cuts the plane until the pieces are tiles, and runs them. So empty space, as between stray points, costs
// nothing. A part is read when a tile first needs it, and let go when none is left that does.
type tiler struct {
	*Model
	options    TileOptions
	whole      Bounds
	halo, side [2]int64
	// A tile can have up to limit bytes, and is cut for comfortable.
	limit, comfortable int64
	notes              []string
	disk               *spool.Disk
	readers            *crew
	deliver            func(*part)

	parts    []*part
	needed   cellBox   // around the parts that get results, with their halos
	todo     []cellBox // a stack
	tiles    int       // that have been started
	inPieces bool      // a large tile is relayed
	// Tiles leave these for their neighbours.
	summaries []summary
	levels    []coarseRows
	// lastBytes is what the last frame took for each point that the network saw. It saves trying one that cannot fit.
	lastBytes float64
}

func (m *Model) newTiler(whole Bounds, o TileOptions, limit int64) (*tiler, error) {
	all, side, err := m.cut(Bounds{}, o)
	t := &tiler{
		Model: m, options: o, whole: whole, halo: all.Halo, side: side, limit: limit, comfortable: min(limit, m.budget.Comfortable),
		disk: &spool.Disk{Dir: o.TempDir}, readers: newCrew(m.threads()), lastBytes: float64(m.likelyBytes),
	}
	walled := m.settings.Range != nil || m.settings.FromMinimum
	if t.inPieces = m.split != nil && !walled && all.Halo == [2]int64(m.halo[:2]); t.inPieces {
		t.lastBytes /= 2
	}
	if full, _ := m.Halo(); err == nil && all.Halo != [2]int64(m.halo[:2]) {
		t.notes = []string{fmt.Sprintf("the halo is %g, and the model sees as far as %.4g, "+
			"so results near the edges of tiles may differ from an untiled run's", *o.Halo, full)}
	}
	return t, err
}

func (t *tiler) placeIn(units cloud.Units) *placement {
	return t.place(Bounds{t.whole.Min, t.whole.Max, units})
}

func (t *tiler) tile(core cellBox) Tile {
	return Tile{Lo: core.lo, Hi: [2]int64{core.hi[0] + 1, core.hi[1] + 1}, Halo: t.halo}
}

// cover delivers every part that is wanted.
func (t *tiler) cover(ctx context.Context) error {
	ctx, stopReading := context.WithCancel(ctx)
	defer t.readers.wait()
	defer stopReading()
	all := t.crop(everywhere)
	t.todo, t.needed = []cellBox{all}, all.grown(t.halo)
	for t.settle() {
		if err := t.step(ctx); err != nil {
			return err
		}
		t.retire()
	}
	for _, p := range t.parts {
		if p.wanted() && !p.arrived { // its bounds are empty
			if err := t.await(ctx, p); err != nil {
				return err
			}
		}
	}
	t.retire()
	return ctx.Err()
}

func (t *tiler) pop() cellBox {
	core := t.todo[len(t.todo)-1]
	t.todo = t.todo[:len(t.todo)-1]
	return core
}

// missing starts to read the parts that the next tile needs, and returns those that have not arrived.
func (t *tiler) missing(ctx context.Context) (parts []*part) {
	halo := t.tile(t.todo[len(t.todo)-1]).withHalo()
	for _, p := range t.parts {
		if !p.arrived && p.meets(halo) {
			t.startReading(ctx, p)
			parts = append(parts, p)
		}
	}
	return parts
}

// step runs the next tile, while the parts of the one after it are read. If its own have yet to arrive it
// only waits for them, since their points may call for another cut.
func (t *tiler) step(ctx context.Context) error {
	if parts := t.missing(ctx); parts != nil {
		for _, p := range parts {
			if err := t.await(ctx, p); err != nil {
				return err
			}
		}
		return nil
	}
	core := t.pop()
	if t.settle() {
		t.missing(ctx)
	}
	err := t.run(ctx, core)
	if _, stuck := errors.AsType[*halfDone](err); stuck || !errors.Is(err, fault.ErrNoMemory) && !errors.Is(err, fault.ErrRange) {
		return err
	}
	if first, second, ok := core.halves([2]int64(t.totalStride[:2])); ok && errors.Is(err, fault.ErrNoMemory) {
		// The fuller half goes first, so that if it can never fit, that is known soon.
		if t.likely(second) > t.likely(first) {
			first, second = second, first
		}
		t.todo = append(t.todo, second, first)
		return nil
	}
	return t.giveUp(core, err)
}

// giveUp fails the parts that have points in a tile, unless the spare can take over.
func (t *tiler) giveUp(core cellBox, err error) error {
	if errors.Is(err, fault.ErrNoMemory) {
		err = fmt.Errorf("the smallest tile, with its halo: %w; allow more memory with model.WithMaxMemory, "+
			"or give a smaller TileOptions.Halo", err)
		if t.spare != nil {
			return err
		}
	}
	for _, p := range t.partsIn(core) {
		if p.most(allPoints, core) > 0 {
			p.err = cmp.Or(p.err, err)
		}
	}
	return nil
}

func (t *tiler) run(ctx context.Context, core cellBox) error {
	tile := t.tile(core)
	t.tiles++
	return t.budget.Lend(ctx, t.need(core), t.limit, func(meter *op.Meter) error {
		if box, ok := t.frameAround(tile); ok && t.inPieces && likelyIn(t.parts, t.seenFrom(tile)) > t.piecePoints() {
			return t.relay(ctx, tile, box, meter)
		}
		return t.inOneWindow(ctx, tile, meter)
	})
}

func (t *tiler) inOneWindow(ctx context.Context, tile Tile, meter *op.Meter) error {
	w := t.newWindow(tile, [2]int64(t.sight[:2]), t.placeIn(t.whole.Units))
	defer func() {
		t.freeTable(w.table)
		*w = window{}
		t.trim(meter.Peak)
	}()
	if t.needsPatches(tile, w.near) {
		if err := t.summarize(ctx, tile, meter.Limit); err != nil {
			return err
		}
	}
	w.patches = t.patchesFor(tile, w.near)
	if err := t.load(ctx, w, meter.Limit); err != nil || len(w.own) == 0 {
		return err
	}
	t.failNear(w, tile)
	err := w.predict(ctx, meter)
	if !t.inPieces {
		t.learn(float64(meter.Peak)/float64(w.inSight), err)
	}
	if err != nil {
		return err
	}
	return t.record(w)
}

// learn takes the bytes that a tile took for each point, which after an error were not all.
func (t *tiler) learn(bytes float64, err error) {
	if err == nil || bytes > t.lastBytes {
		t.lastBytes = bytes
	}
}

// record gives each part its rows of a window. A tile may have several.
func (t *tiler) record(w *window) error {
	for _, s := range w.shares {
		p := s.part
		if err := p.result.add(w, s); err != nil {
			return err
		}
		if p.left -= len(s.own); p.lastTile != t.tiles {
			p.lastTile = t.tiles
			p.result.Tiles++
		}
	}
	if t.options.Progress == nil {
		return nil
	}
	var left, total int
	for _, p := range t.parts {
		switch {
		case p.Context || p.err != nil:
		case p.arrived:
			left, total = left+p.left, total+p.census.fed
		default:
			left, total = left+p.Points, total+p.Points
		}
	}
	t.options.Progress(total-left, max(total, 1))
	return nil
}

// retire delivers the parts that are complete, and lets go of all that no tile needs any more.
func (t *tiler) retire() {
	unneeded := func(box cellBox) bool {
		around := box.grown(t.halo)
		return !slices.ContainsFunc(t.todo, around.meets)
	}
	for _, p := range t.parts {
		if p.wanted() && p.arrived && (p.left == 0 || p.err != nil) {
			if p.delivered = true; p.err == nil {
				p.err = t.checkAirborne(p)
			}
			t.deliver(p)
			p.result = nil
		}
		if p.blocks != nil && p.list != nil && unneeded(p.cellBox) {
			p.freeRecords()
		}
	}
	t.levels = slices.DeleteFunc(t.levels, func(c coarseRows) bool { return unneeded(c.cellBox) })
	t.summaries = slices.DeleteFunc(t.summaries, func(s summary) bool { return unneeded(s.cellBox) })
}
