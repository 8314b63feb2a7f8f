package model

import (
	"cmp"
	"context"
	"slices"

	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/parallel"
)

// summary has the patches in a box of whole ones. Tiles share them, so that each point is summed up once.
type summary struct {
	cellBox
	patches []channels.Patch
}

// patchesFor returns those in a tile's halo, or none if its window has all the points there.
func (t *tiler) patchesFor(ctx context.Context, tile Tile, limit int64) (patches []channels.Patch, _ error) {
	halo, near := tile.withHalo(), t.nearFrom(tile)
	parts := t.partsIn(halo)
	if !slices.ContainsFunc(parts, func(p *part) bool { box := p.cut(halo); return !box.within(near) }) {
		return nil, nil
	}
	// Those that lie in the halo with their rims.
	side := t.relief.PatchSide()
	margin := side - 1 + t.relief.PatchRim()
	inner := halo.grown([2]int64{-margin, -margin})
	wanted := inner.roundedOut([2]int64{side, side})
	if err := t.summarize(ctx, wanted, parts, limit); err != nil {
		return nil, err
	}
	for _, s := range t.summaries {
		for i := 0; s.meets(wanted) && i < len(s.patches); i++ {
			if p := &s.patches[i]; wanted.holds(channels.Cell{p.Corner[0], p.Corner[1]}) {
				patches = append(patches, *p)
			}
		}
	}
	return patches, nil
}

// summarize makes the summaries that a box still lacks.
func (t *tiler) summarize(ctx context.Context, box cellBox, parts []*part, limit int64) error {
	missing := []cellBox{box}
	for _, s := range t.summaries {
		var rest []cellBox
		for _, b := range missing {
			rest = b.without(rest, s.cellBox)
		}
		missing = rest
	}
	var fresh []summary
	for _, b := range missing {
		fresh = t.appendPieces(fresh, b, parts)
	}
	errs, threads := make([]error, len(fresh)), t.threads()
	tables := make([]table, threads)
	parallel.For(threads, len(fresh), func(worker, i int) {
		errs[i] = t.sumUp(ctx, &fresh[i], parts, &tables[worker], &op.Meter{Limit: limit})
	})
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	t.summaries = append(t.summaries, fresh...)
	return nil
}

// appendPieces halves a box until each piece's points are few enough to stay in cache.
func (t *tiler) appendPieces(pieces []summary, box cellBox, parts []*part) []summary {
	const mostPoints = 1 << 16
	var points float64
	for _, p := range parts {
		points += p.likely(box)
	}
	side := t.relief.PatchSide()
	first, second, ok := box.halves([2]int64{side, side})
	switch {
	case points == 0:
		return pieces
	case !ok || points <= mostPoints:
		return append(pieces, summary{cellBox: box})
	}
	return t.appendPieces(t.appendPieces(pieces, first, parts), second, parts)
}

// sumUp reuses the memory of rows.
func (t *tiler) sumUp(ctx context.Context, s *summary, parts []*part, rows *table, meter *op.Meter) error {
	rim := t.relief.PatchRim()
	box := s.grown([2]int64{rim, rim})
	points := mostIn(parts, box)
	if bytes := int64(points) * t.tableBytes(); bytes > meter.Limit {
		return fault.NoMemory("the frame", bytes, meter.Limit)
	}
	if *rows = rows.slice(0, 0); cap(rows.cells) < points {
		*rows = t.newTable(points + points/4)
	}
	if err := rows.load(ctx, parts, box, nowhere); err != nil {
		return err
	}
	all, err := t.relief.Patches(rows.rows(), meter.Take)
	s.patches = slices.DeleteFunc(all, func(p channels.Patch) bool { return !s.holds(channels.Cell{p.Corner[0], p.Corner[1]}) })
	return err
}
