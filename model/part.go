package model

import (
	"context"
	"errors"
	"fmt"

	"github.com/golattice/go-lattice/internal/spool"
)

// part is a [Part] on its way through the tiler.
type part struct {
	Part
	index int
	// cellBox is around its points: by its bounds until it has been read.
	cellBox

	// reading is nil until it is started, and then gives what came of it.
	reading chan partRead
	arrived bool
	*blocks       // nil until it has arrived, or if it cannot be read
	unread  error // why not

	result    *TiledResult
	left      int   // points that lack their rows
	lastTile  int   // that gave it some
	err       error // why it gets no result
	delivered bool
}

type partRead struct {
	*blocks
	err error
}

func (p *part) wanted() bool { return !p.Context && !p.delivered }

// likely estimates the points in a box.
func (p *part) likely(box cellBox) (points float64) {
	switch {
	case !p.meets(box):
	case !p.arrived:
		points = float64(p.Points) * p.shareIn(box)
	case p.blocks != nil:
		for _, b := range p.list {
			points += float64(b.lists[allPoints].points) * b.shareIn(box)
		}
	}
	return points
}

// around returns a box around its points within another.
func (p *part) around(box cellBox) cellBox {
	if !p.meets(box) || p.blocks == nil {
		return p.cut(box)
	}
	hull := nowhere
	for _, b := range p.list {
		hull = hull.hull(b.cut(box))
	}
	return hull
}

func (t *tiler) add(index int, given Part) {
	where := t.placeIn(given.Bounds.Units)
	p := &part{Part: given, index: index, cellBox: nowhere}
	if b := given.Bounds; b.Min[0] <= b.Max[0] && b.Min[1] <= b.Max[1] {
		for axis := range 2 {
			p.lo[axis], p.hi[axis] = where.CellOf(axis, b.Min[axis]), where.CellOf(axis, b.Max[axis])
		}
	}
	t.parts = append(t.parts, p)
}

// startReading does nothing the second time.
func (t *tiler) startReading(ctx context.Context, p *part) {
	if p.reading != nil {
		return
	}
	p.reading = make(chan partRead, 1)
	given, shared := p.Part, overlapOf(p, t.parts, everywhere)
	t.readers.start(func() {
		b, err := t.read(ctx, given, shared)
		p.reading <- partRead{b, err}
	})
}

// read sorts a part into blocks. Of context it keeps only what the others can see.
func (t *tiler) read(ctx context.Context, p Part, shared []cellBox) (*blocks, error) {
	b := t.newBlocks()
	seen, err := t.look(ctx, p.Chunks.Kept(&b.decoded))
	if err == nil && !seen.whole.inside(p.Bounds) {
		err = ErrMisplaced
	}
	if err == nil {
		seen.where = t.placeIn(seen.whole.Units)
		err = b.sort(ctx, seen, t.needed, shared)
	}
	if err != nil {
		b.freeRecords()
	}
	if err != nil || p.Context {
		b.decoded.Free()
	}
	return b, err
}

// await waits for a part to be read. Its error is one that ends all the work.
func (t *tiler) await(ctx context.Context, p *part) error {
	t.startReading(ctx, p)
	read := <-p.reading
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(read.err, ErrMisplaced), errors.Is(read.err, spool.ErrDisk):
		return read.err
	case read.err != nil:
		p.arrived, p.unread, p.err = true, read.err, read.err
	default:
		t.adopt(p, read.blocks)
	}
	return nil
}

func (t *tiler) adopt(p *part, b *blocks) {
	p.arrived, p.blocks, p.cellBox = true, b, nowhere
	for _, block := range b.list {
		p.cellBox = p.hull(block.cellBox)
	}
	if !p.Context {
		p.result, p.left = newTiledResult(b), b.census.fed
		p.result.Notes, p.err = b.census.judge(b.where)
		p.result.Notes = append(p.result.Notes, t.notes...)
	}
}

// failNear fails each part of a window that has a point within the halo of one that could not be read.
func (t *tiler) failNear(w *window, tile Tile) {
	for _, bad := range t.parts {
		if bad.unread == nil || !bad.meets(tile.withHalo()) {
			continue
		}
		around := bad.grown(tile.Halo)
		affected := around.roundedOut([2]int64(t.totalStride[:2]))
		for _, s := range w.shares {
			for _, own := range s.own {
				if s.part.err == nil && affected.holds(&w.cells[own.row]) {
					s.part.err = fmt.Errorf("it needs a neighbour that cannot be read: %w", bad.unread)
				}
			}
		}
	}
}

// checkAirborne refuses a part only if those around it seem no better, since a piece of a survey can have any shape.
func (t *tiler) checkAirborne(p *part) error {
	if p.notAirborne == nil {
		return nil
	}
	around := p.grown([2]int64(t.sight[:2]))
	for _, other := range t.parts {
		if other.blocks != nil && other.notAirborne == nil && other.meets(around) {
			return nil
		}
	}
	return p.notAirborne
}
