package model

import (
	"context"
	"slices"

	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/fault"
)

// partsIn lists those that have been read, and have points in a box.
func (t *tiler) partsIn(box cellBox) []*part {
	return slices.DeleteFunc(slices.Clone(t.parts), func(p *part) bool { return p.blocks == nil || !p.meets(box) })
}

func mostIn(parts []*part, box cellBox) (points int) {
	for _, p := range parts {
		points += p.most(box)
	}
	return points
}

// load fills w, unless its rows alone would take more bytes than the limit.
func (t *tiler) load(ctx context.Context, w *window, limit int64) error {
	parts := t.partsIn(w.near)
	points := mostIn(parts, w.near)
	room := int(min(int64(points), limit/t.tableBytes()+1))
	w.table = t.newTable(room)
	w.own = make([]ownPoint, 0, min(mostIn(parts, w.core), room))
	repeated := twins{}
	for _, p := range parts {
		if err := w.loadInSight(ctx, p, overlapOf(p, parts, w.seen), repeated); err != nil {
			return err
		}
	}
	w.inSight = len(w.cells)
	if err := w.table.load(ctx, parts, w.near, w.seen); err != nil {
		return err
	}
	if room < points && w.full() {
		return fault.NoMemory("the frame", int64(points)*t.tableBytes(), limit)
	}
	return nil
}

// overlapOf returns the boxes that p shares with other parts, within another box.
func overlapOf(p *part, parts []*part, within cellBox) (boxes []cellBox) {
	own := p.cut(within)
	for _, other := range parts {
		if other != p && other.meets(own) {
			boxes = append(boxes, other.cut(own))
		}
	}
	return boxes
}

// loadInSight adds a part's points that the network sees, but for those that it has from another part.
func (w *window) loadInSight(ctx context.Context, p *part, overlap []cellBox, repeated twins) error {
	first, wanted := len(w.own), p.wanted() && p.err == nil
	err := p.each(ctx, w.seen, nowhere, func(cell channels.Cell, record []uint32) bool {
		if w.full() {
			return false
		}
		row, found := 0, false
		for i := range overlap {
			if overlap[i].holds(cell) {
				row, found = repeated.find(&w.table, p.index, getInt(record[p.words-2:]), cell)
				break
			}
		}
		if !found {
			row = len(w.cells)
			p.appendTo(&w.table, cell, record)
		}
		if wanted && w.core.holds(cell) {
			w.own = append(w.own, ownPoint{int(getInt(record[indexWord:])), row})
		}
		return true
	})
	if len(w.own) > first {
		w.shares = append(w.shares, share{part: p, own: w.own[first:]})
	}
	return err
}

// load adds the points that are in a box but not in a hole, until the table is full. Repeats change no height.
func (t *table) load(ctx context.Context, parts []*part, box, hole cellBox) error {
	for _, p := range parts {
		if err := p.each(ctx, box, hole, func(cell channels.Cell, record []uint32) bool {
			if t.full() {
				return false
			}
			p.appendTo(t, cell, record)
			return true
		}); err != nil {
			return err
		}
	}
	return nil
}
