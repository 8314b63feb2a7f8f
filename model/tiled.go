package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/sysmem"
	"github.com/golattice/go-lattice/tensor"
)

// PredictTiled runs the model on a cloud of any size. With the full halo the result has the bits that
// one frame would give. The points and the result may wait in temporary files, so close the result.
//
// Unless the options give a side, a cloud that fits is run whole, and a larger one in tiles of up to 1 GB,
// or of [WithMaxMemory]. A tile that does not fit there, or on the card, is halved until it does.
func (m *Model) PredictTiled(ctx context.Context, chunks cloud.Chunks, o TileOptions) (result *TiledResult, err error) {
	if m.notPerPoint != nil {
		return nil, m.notPerPoint
	}
	if _, _, err := m.cut(Bounds{}, o); err != nil && (o.Side != 0 || !errors.Is(err, ErrNotLocal)) {
		return nil, err
	}
	if chunks == nil {
		return nil, errNilChunks
	}
	err = m.spare.Or(m, func(m *Model) (err error) {
		result, err = m.wholeOrInTiles(ctx, chunks, o)
		return err
	})
	return result, err
}

func (m *Model) wholeOrInTiles(ctx context.Context, chunks cloud.Chunks, o TileOptions) (*TiledResult, error) {
	each, room := m.likelyBytes, m.budget.Comfortable
	switch {
	case m.notLocal != nil: // it is tried if it could possibly fit
		each, room = m.pointBytes(), m.budget.Limit
	case o.Side > 0: // a small cloud is held only to save reading it again
		each, room = 0, min(sysmem.StreamBytes, room/8)
	}
	c, err := collect(ctx, chunks, each, room)
	switch {
	case err == nil && o.Side > 0:
		return m.inTiles(ctx, c.Chunks(), o, m.budget.Limit)
	case err == nil:
		var result *TiledResult
		if result, err = m.inOneFrame(ctx, c, o); err == nil {
			return result, nil
		}
	}
	switch {
	case !errors.Is(err, fault.ErrNoMemory):
		return nil, err
	case m.notLocal != nil:
		return nil, fmt.Errorf("%w, and %w; allow more memory with model.WithMaxMemory, or use larger voxels", err, m.notLocal)
	}
	return m.inTiles(ctx, chunks, o, m.budget.Limit)
}

// collect joins the chunks, so long as there is room for them and for that many more bytes for each point.
func collect(ctx context.Context, chunks cloud.Chunks, each, room int64) (*cloud.Cloud, error) {
	var need int64
	return chunks.Map(func(c *cloud.Cloud) (*cloud.Cloud, error) {
		if c == nil {
			return nil, errNilCloud
		}
		need += 2*c.Bytes() + each*int64(len(c.Points)) // a cloud is copied as it grows
		if need > room {
			return nil, fault.NoMemory("the cloud, in one frame,", need, room)
		}
		return c, ctx.Err()
	}).Collect()
}

func (m *Model) inOneFrame(ctx context.Context, c *cloud.Cloud, o TileOptions) (*TiledResult, error) {
	r, flop := &Result{}, int64(0)
	if err := m.withCloud(ctx, c, func(f *frame) (err error) {
		f.countsFLOP = true
		err = f.predict(ctx, r)
		flop = f.flop
		return err
	}); err != nil {
		return nil, err
	}
	if fed := len(c.Points) - r.Skipped; o.Progress != nil && fed > 0 {
		o.Progress(fed, fed)
	}
	return &TiledResult{
		Points: len(c.Points), Tiles: 1, Source: c.Source, Whole: c,
		Channels: m.classes, Voxels: r.Voxels, Notes: r.Notes, FLOP: flop, Stages: r.Stages,
		Skipped: r.Skipped, Noise: r.Noise, Outside: r.Outside, Overflowed: r.Overflowed(),
		Device: (*tensor.Device)(m.device), Precision: m.precision, model: m, rows: r,
	}, nil
}

// inTiles gives each tile up to limit bytes.
func (m *Model) inTiles(ctx context.Context, chunks cloud.Chunks, o TileOptions, limit int64) (result *TiledResult, err error) {
	t, err := m.newTiler(Bounds{}, o, limit)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			t.disk.Close()
		}
	}()
	b, only := t.newBlocks(), &part{}
	seen, err := m.survey(ctx, chunks.Kept(&b.decoded))
	if err != nil {
		return nil, err
	}
	if err := b.sort(ctx, seen, everywhere, nil); err != nil {
		return nil, err
	}
	t.whole, t.parts = seen.whole.Bounds, []*part{only}
	t.adopt(only, b)
	t.deliver = func(p *part) { result = p.result }
	if err := cmp.Or(t.cover(ctx), only.err); err != nil {
		return nil, err
	}
	result.ownDisk = t.disk
	return result, nil
}
