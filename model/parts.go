package model

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/fault"
)

// Part is one of the clouds that together make a larger one, such as a file of a survey.
type Part struct {
	Chunks cloud.Chunks
	// Bounds must hold its points in x and y, and have its units. They say when it is needed.
	Bounds Bounds
	// Points is about how many it has.
	Points int
	// Context is set for a part that only surrounds the others, and gets no result.
	Context bool
}

// ErrMisplaced marks a [Part] with points outside its bounds. Test for it with [errors.Is].
var ErrMisplaced = errors.New("a part has points outside its bounds")

// PredictParts runs the model on parts that are one cloud. Each point gets the row that it would in the
// merged cloud, where a point that several parts repeat is only once. whole bounds that cloud, and matters
// only to a model whose origin is the minimum.
//
// deliver is lent each part's result as soon as it is complete, while other parts are read and computed, and
// may be called from several goroutines. It gets an error instead if the part, or one that it needs, cannot
// be read. Each part is decoded once, and is in the temporary file only while tiles near it are left.
//
// After [ErrMisplaced], results that were delivered may lack some of their surroundings.
func (m *Model) PredictParts(ctx context.Context, whole Bounds, parts []Part, o TileOptions,
	deliver func(part int, r *TiledResult, err error)) error {
	if m.notPerPoint != nil {
		return m.notPerPoint
	}
	if slices.ContainsFunc(parts, func(p Part) bool { return p.Chunks == nil }) {
		return errNilChunks
	}
	if deliver == nil {
		return fault.New(fault.ErrArgument, "deliver is nil")
	}
	parts = slices.Clone(parts)
	return m.spare.Or(m, func(m *Model) error {
		t, err := m.newTiler(whole, o, m.budget.Limit)
		if err != nil {
			return err
		}
		defer t.disk.Close()
		t.comfortable = min(t.limit, t.comfortable/10*13) // nearly every tile of a survey has a halo all round
		for i, p := range parts {
			t.add(i, p)
		}
		const mostWaiting = 32 // results, which take room on the disk
		writers, backlog := newCrew(m.threads()), make(chan struct{}, mostWaiting)
		defer writers.wait()
		t.deliver = func(p *part) {
			parts[p.index].Context = true // in case all starts again on the spare
			result, err := p.result, p.err
			backlog <- struct{}{}
			writers.start(func() {
				defer func() { <-backlog }()
				defer result.Close()
				if err != nil {
					deliver(p.index, nil, err)
				} else {
					deliver(p.index, result, nil)
				}
			})
		}
		return t.cover(ctx)
	})
}

// Bounds goes through a cloud, and returns those of the points that are no noise. They are nil if it has none.
func (m *Model) Bounds(ctx context.Context, chunks cloud.Chunks) (*Bounds, error) {
	seen, err := m.look(ctx, chunks)
	if err != nil || !seen.whole.found {
		return nil, err
	}
	return &seen.whole.Bounds, nil
}

// Reach returns how far from a point, in x or y, another can change its result. That is in a cloud's own units,
// and for any point, so it is a little more than [Model.Halo].
func (m *Model) Reach(units cloud.Units) (reach float64, _ error) {
	scale, _ := m.convert(units)
	for axis, side := range m.settings.VoxelSides() {
		if axis < 2 {
			reach = max(reach, float64(m.halo[axis]+m.totalStride[axis]+1)*side/scale[axis])
		}
	}
	return reach, cmp.Or(m.notPerPoint, m.notLocal)
}
