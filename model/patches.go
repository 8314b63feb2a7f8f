package model

import (
	"context"
	"slices"

	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/parallel"
)

// summary has the patches in a box of whole ones. Tiles share them, so that each point is summed up once.
type summary struct {
	cellBox
	patches []channels.Patch
}

// patchesFor returns those in a tile's halo, which must have been summed up, or none if a window has all the points there.
func (t *tiler) patchesFor(tile Tile, near cellBox) (patches []channels.Patch) {
	if !t.needsPatches(tile, near) {
		return nil
	}
	wanted, likely := t.patchesAround(tile), 0.0
	for _, s := range t.summaries {
		likely += float64(len(s.patches)) * s.shareIn(wanted)
	}
	patches = make([]channels.Patch, 0, int(1.1*likely))
	for _, s := range t.summaries {
		if s.within(wanted) {
			patches = append(patches, s.patches...)
			continue
		}
		for i := 0; s.meets(wanted) && i < len(s.patches); i++ {
			if p := &s.patches[i]; wanted.holds(&channels.Cell{p.Corner[0], p.Corner[1]}) {
				patches = append(patches, *p)
			}
		}
	}
	return patches
}

func (t *tiler) needsPatches(tile Tile, near cellBox) bool {
	halo := tile.withHalo()
	return t.relief.Reach() > t.relief.Near() && slices.ContainsFunc(t.partsIn(halo), func(p *part) bool {
		box := p.cut(halo)
		return !box.within(near)
	})
}

// patchesAround returns the box of those that lie in a tile's halo with their rims.
func (t *tiler) patchesAround(tile Tile) cellBox {
	side, halo := t.relief.PatchSide(), tile.withHalo()
	margin := side - 1 + t.relief.PatchRim()
	inner := halo.grown([2]int64{-margin, -margin})
	return inner.roundedOut([2]int64{side, side})
}

// summarize makes the summaries that a tile still lacks.
func (t *tiler) summarize(ctx context.Context, tile Tile, limit int64) error {
	const inCache = 1 << 17 // points, of which the lowest are read
	var done []cellBox
	for _, s := range t.summaries {
		done = append(done, s.cellBox)
	}
	side, parts := t.relief.PatchSide(), t.partsIn(tile.withHalo())
	pieces := piecesOf(parts, t.patchesAround(tile), done, [2]int64{side, side}, [2]int64{}, inCache)
	fresh := make([]summary, len(pieces))
	err := parallel.Try(t.threads(), len(pieces), func(i int) (err error) {
		fresh[i], err = t.sumUp(ctx, pieces[i], parts, &op.Meter{Limit: limit})
		return err
	})
	if err != nil {
		return err
	}
	t.summaries = append(t.summaries, fresh...)
	return nil
}

func (t *tiler) sumUp(ctx context.Context, piece cellBox, parts []*part, meter *op.Meter) (summary, error) {
	rim := t.relief.PatchRim()
	box := piece.grown([2]int64{rim, rim})
	points, err := t.countWithin(ctx, parts, lowestPoints, box, meter.Limit)
	if err != nil {
		return summary{}, err
	}
	rows := t.newTable(points)
	defer t.freeTable(rows)
	if err := rows.loadLowest(ctx, parts, box, nowhere); err != nil {
		return summary{}, err
	}
	all, err := t.relief.Patches(rows.rows(), meter.Take)
	outside := func(p channels.Patch) bool { return !piece.holds(&channels.Cell{p.Corner[0], p.Corner[1]}) }
	return summary{piece, slices.DeleteFunc(all, outside)}, err
}
