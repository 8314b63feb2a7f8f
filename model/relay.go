package model

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/parallel"
	"github.com/golattice/go-lattice/internal/plan"
)

// relay runs a large tile through a split plan. The tile's pieces each go down to the coarse level, and wait there.
// Those of its halo go down too, unless an earlier tile has left their rows. One frame goes across, and then the
// waiting pieces go up. So a point is computed little more than once, and takes half the memory.
type relay struct {
	*tiler
	tile Tile
	box  box // around all the cells, so that the pieces share one frame of reference

	mu     sync.Mutex
	meter  *op.Meter
	pieces []*piece
	// The work that is on no piece of the tile's own.
	flop   int64
	stages Stages
}

// piece is a window that has gone down.
type piece struct {
	*window
	frame  *frame
	paused *plan.Paused
}

func (p *piece) free() {
	if p.paused != nil {
		p.paused.Free()
	}
	if p.frame != nil {
		p.frame.free()
	}
	*p = piece{}
}

// piecesAtOnce lets one piece use the threads while another is in a step that has only one.
func (t *tiler) piecesAtOnce() int { return min(t.threads(), max(2, t.threads()/4)) }

// piecesBytes is the memory for the pieces that are running.
func (t *tiler) piecesBytes() int64 {
	if !t.inPieces {
		return 0
	}
	return int64(t.piecePoints()) * t.likelyBytes * int64(t.piecesAtOnce())
}

func (t *tiler) piecePoints() float64 {
	return float64(min(t.mostInPiece, t.comfortable/3/int64(t.piecesAtOnce())/t.likelyBytes))
}

// frameAround returns false if the cells of a tile are too far apart for one frame of reference.
func (t *tiler) frameAround(tile Tile) (b box, ok bool) {
	halo := tile.withHalo()
	b = noCells
	for _, p := range t.partsIn(halo) {
		b.join(box{channels.Cell{halo.lo[0], halo.lo[1], p.low}, channels.Cell{halo.hi[0], halo.hi[1], p.high}})
	}
	return b, b != noCells && max(b.hi[0]-b.lo[0], b.hi[1]-b.lo[1], b.hi[2]-b.lo[2]) < frameReach/2
}

func (t *tiler) relay(ctx context.Context, tile Tile, around box, meter *op.Meter) (err error) {
	defer t.device.Hold().Release() // in case it is closed meanwhile
	r := &relay{tiler: t, tile: tile, box: around, meter: meter}
	defer func() {
		for _, p := range r.pieces {
			p.free()
		}
	}()
	if err := meter.Take(t.piecesBytes()); err != nil {
		return err
	}
	if t.relief.Reach() > t.relief.Near() {
		if err := t.summarize(ctx, tile, meter.Limit); err != nil {
			return err
		}
	}
	var across coarseRows
	if err = r.allDown(ctx); err == nil && r.pieces != nil {
		across, err = r.across(ctx)
	}
	t.learn(float64(meter.Peak-t.piecesBytes())/t.likely(tile.core()), err)
	if err != nil {
		return err
	}
	return r.allUp(ctx, across)
}

// allDown leaves the coarse rows of all that the tile needs among the tiler's.
func (r *relay) allDown(ctx context.Context) error {
	core, parts := r.tile.core(), r.partsIn(r.tile.withHalo())
	known := []cellBox{core}
	for _, c := range r.levels {
		known = append(known, c.cellBox)
	}
	own := piecesOf(parts, core, nil, [2]int64(r.totalStride[:2]), r.split.Fine, r.piecePoints())
	around := piecesOf(parts, core.grown(r.split.Coarse), known, [2]int64(r.split.Stride[:2]), r.split.Fine, r.piecePoints())
	all := slices.Concat(own, around)
	r.forget(core)
	return parallel.Try(r.piecesAtOnce(), len(all), func(i int) error { return r.down(ctx, all[i], i < len(own)) })
}

func (r *relay) down(ctx context.Context, core cellBox, own bool) error {
	tile, meter := r.tiler.tile(core), &op.Meter{Limit: r.meter.Limit}
	for axis := range tile.Halo {
		tile.Halo[axis] += r.split.Fine[axis] - r.sight[axis]
	}
	p := &piece{window: r.newWindow(tile, r.split.Fine, r.placeIn(r.whole.Units))}
	if !own {
		p.core = nowhere
	}
	rows, err := r.start(ctx, p, tile, meter)
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil && p.paused != nil {
		r.levels = append(r.levels, rows)
		err = r.meter.Admit(max(meter.Peak-r.piecesBytes(), 0))
	}
	if err == nil && len(p.own) > 0 {
		r.pieces = append(r.pieces, p)
		return r.meter.Take(p.keptBytes(meter))
	}
	r.flop, r.stages = r.flop+p.flop, r.stages.plus(p.result.Stages, 1)
	p.free()
	return err
}

// start takes a piece from the disk to the coarse level, and returns its rows there.
func (r *relay) start(ctx context.Context, p *piece, tile Tile, meter *op.Meter) (rows coarseRows, err error) {
	p.patches = r.patchesFor(tile, p.near)
	err = r.load(ctx, p.window, meter.Limit)
	defer func(loaded table) {
		p.table = table{}
		r.freeTable(loaded)
	}(p.table)
	if err != nil || p.inSight == 0 {
		return rows, err
	}
	r.mu.Lock()
	r.failNear(p.window, r.tile)
	r.mu.Unlock()
	if p.frame, err = p.newFrame(ctx, meter); err != nil {
		return rows, err
	}
	f, stages := p.frame, &p.result.Stages
	p.box = r.box
	if err := f.Lap(&stages.Voxelize, f.makeVoxels(&p.table, p.where)); err != nil {
		return rows, err
	}
	x := (*op.Value)(f.x)
	defer x.Free()
	if err := f.Lap(&stages.Maps, r.split.Prepare(ctx, x)); err != nil {
		return rows, err
	}
	p.paused, err = r.split.Down(ctx, x)
	if err := f.Lap(&stages.Network, err); err != nil {
		return rows, err
	}
	rows, err = f.fetchCoarse(p.paused.Coarse(), tile.core())
	if err := f.Stop(&stages.Network, err); err != nil {
		return rows, err
	}
	p.flop, err = p.paused.FLOP()
	return rows, err
}

// keptBytes is what a piece holds while it waits: all that was metered, but for the rows of its points.
func (p *piece) keptBytes(meter *op.Meter) int64 {
	const cellAndRowBytes = 20
	return max(meter.Used-int64(p.inSight)*(p.model.pointBytes()-cellAndRowBytes), 0)
}

// across returns the coarse rows of the tile after the coarse levels.
func (r *relay) across(ctx context.Context) (rows coarseRows, _ error) {
	start, first, core := time.Now(), r.pieces[0], r.tile.core()
	coarse, err := first.frame.sendCoarse(r.levels, core.grown(r.split.Coarse), first.paused.Coarse().Type(), r.meter)
	if err != nil {
		return rows, err
	}
	defer coarse.Support().Free()
	defer coarse.Free()
	result, flop, err := r.split.Across(ctx, coarse)
	if err != nil {
		return rows, err
	}
	defer result.Free()
	rows, err = first.frame.fetchCoarse(result, everywhere)
	r.flop += flop
	r.stages.Network += time.Since(start)
	return rows, err
}

func (r *relay) allUp(ctx context.Context, across coarseRows) error {
	share := 1 / float64(len(r.pieces))
	err := parallel.Try(r.piecesAtOnce(), len(r.pieces), func(i int) error {
		p := r.pieces[i]
		defer p.free()
		if err := p.up(ctx, across); err != nil {
			return err
		}
		p.flop += int64(float64(r.flop) * share)
		// The pieces ran side by side.
		p.result.Stages = Stages{}.plus(p.result.Stages.plus(r.stages, share), 1/float64(r.piecesAtOnce()))
		r.mu.Lock()
		defer r.mu.Unlock()
		return r.record(p.window)
	})
	if errors.Is(err, fault.ErrNoMemory) {
		return &halfDone{err}
	}
	return err
}

// halfDone is the error of a tile that cannot be tried again, since some of its rows have been recorded.
type halfDone struct{ error }

func (h *halfDone) Unwrap() error { return h.error }

func (p *piece) up(ctx context.Context, across coarseRows) error {
	f, stages := p.frame, &p.result.Stages
	f.Stopwatch = f.device.StartStopwatch()
	f.meter.Used = 0 // the tile's meter has what it kept
	given, err := across.on(p.paused.Coarse().Support())
	if err != nil {
		return err
	}
	defer given.Free()
	if err := f.Lap(&stages.Network, nil); err != nil {
		return err
	}
	values, err := p.paused.Up(ctx, given)
	for _, v := range values {
		defer v.Free()
	}
	if err := f.Lap(&stages.Network, err); err != nil {
		return err
	}
	if err := f.Stop(&stages.Output, f.deliver(&p.result, public(values))); err != nil {
		return err
	}
	if p.flop, err = p.paused.FLOP(); err != nil {
		return err
	}
	return p.countVoxels(f)
}
