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

func mostIn(parts []*part, which selection, box cellBox) (points int) {
	for _, p := range parts {
		points += p.most(which, box)
	}
	return points
}

// load fills w, unless its rows alone would take more bytes than the limit. Free its table afterwards.
func (t *tiler) load(ctx context.Context, w *window, limit int64) error {
	parts := t.partsIn(w.near)
	points, err := t.countWithin(ctx, parts, allPoints, w.near, limit)
	if err != nil {
		return err
	}
	w.table = t.newTable(points)
	if w.core != nowhere {
		w.own = make([]ownPoint, 0, min(mostIn(parts, allPoints, w.core), points))
	}
	repeated := twins{}
	for _, p := range parts {
		if err := w.loadInSight(ctx, p, overlapOf(p, parts, w.seen), repeated); err != nil {
			return err
		}
	}
	w.inSight = len(w.cells)
	return w.loadLowest(ctx, parts, w.near, w.seen)
}

// countWithin returns no fewer than the points in a box, if their rows fit in some bytes.
func (t *tiler) countWithin(ctx context.Context, parts []*part, which selection, box cellBox, limit int64) (points int, err error) {
	if points = mostIn(parts, which, box); int64(points)*t.tableBytes() <= limit/4 {
		return points, nil
	}
	points = 0 // the blocks at its edge may have far more than it does
	for i := 0; err == nil && i < len(parts); i++ {
		err = parts[i].each(ctx, which, box, nowhere, func(_ *block, cells []channels.Cell, _ []uint32) { points += len(cells) })
	}
	if bytes := int64(points) * t.tableBytes(); err == nil && bytes > limit {
		err = fault.NoMemory("the frame", bytes, limit)
	}
	return points, err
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
	first, wanted := len(w.own), p.wanted()
	err := p.each(ctx, allPoints, w.seen, nowhere, func(from *block, cells []channels.Cell, records []uint32) {
		mayRepeat, kept := slices.ContainsFunc(overlap, from.meets), 0
		for i := range cells {
			record, row, found := records[i*p.words:][:p.words], len(w.cells)+kept, false
			if mayRepeat && anyHolds(overlap, &cells[i]) {
				row, found = repeated.find(p.index, getInt(record[p.words-2:]), cells[i], row)
			}
			if wanted && w.core.holds(&cells[i]) {
				w.own = append(w.own, ownPoint{int(getInt(record[indexWord:])), row})
			}
			if found {
				continue
			}
			if kept != i {
				cells[kept] = cells[i]
				copy(records[kept*p.words:], record)
			}
			kept++
		}
		p.appendTo(&w.table, cells[:kept], records)
	})
	if len(w.own) > first {
		w.shares = append(w.shares, share{part: p, own: w.own[first:]})
	}
	return err
}

// loadLowest adds what the heights need of the points that are in a box but not in a hole. Repeats change no height.
func (t *table) loadLowest(ctx context.Context, parts []*part, box, hole cellBox) (err error) {
	for i := 0; err == nil && i < len(parts); i++ {
		p := parts[i]
		err = p.each(ctx, lowestPoints, box, hole, func(_ *block, cells []channels.Cell, records []uint32) {
			p.appendTo(t, cells, records)
		})
	}
	return err
}
