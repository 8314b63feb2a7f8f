package model

import (
	"math"
	"slices"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/spool"
	"github.com/golattice/go-lattice/tensor"
)

// TiledResult is a model's output for a cloud of any size. It is not safe for concurrent use.
type TiledResult struct {
	// Points counts those of the cloud, and Tiles the frames that they took.
	Points, Tiles int
	// Source is the cloud's. Whole is the cloud itself if it was held in memory and run as one frame, or else nil.
	Source cloud.Source
	Whole  *cloud.Cloud
	// Channels counts those of the network's first output. The others are as for a [Result], and Overflowed as [Result.Overflowed].
	Channels, Voxels, Skipped, Noise, Outside, Overflowed int
	Notes                                                 []string
	// FLOP and Stages are summed over the tiles, halos included.
	FLOP   int64
	Stages Stages
	// Device is the one that did the work, and Precision what it computed in.
	Device    *tensor.Device
	Precision tensor.DType

	model  *Model
	rows   *Result // of the whole cloud; without them they are in the pages
	chunks cloud.Chunks
	spool  *spool.Spool
	// decoded holds the chunks, and ownDisk is set unless other results share the disk.
	decoded *spool.Stream
	ownDisk *spool.Disk
	// A page has the records of pageRows consecutive points: a point's place in the page, and its row of each output.
	pages    []spool.Bin
	pageRows int
	verdicts keptVerdicts
	closed   bool
}

func newTiledResult(b *blocks) *TiledResult {
	const pageValues = 1 << 19
	m := b.model
	rows := max(pageValues/m.rowWidth(), 1)
	return &TiledResult{
		Points: b.points, Source: b.sample.Source, Channels: m.classes,
		Skipped: b.census.skipped(), Noise: b.census.noise, Outside: b.census.outside,
		Device: (*tensor.Device)(m.device), Precision: m.precision, model: m, chunks: b.chunks, decoded: &b.decoded,
		spool: spool.New(b.disk), pages: make([]spool.Bin, b.points/rows+1), pageRows: rows,
		verdicts: keptVerdicts{Stream: spool.Stream{Disk: b.disk}},
	}
}

// add takes a share of a window's rows, and of its work.
func (t *TiledResult) add(w *window, s share) error {
	words, page := 1+t.model.rowWidth(), 0
	for _, p := range s.own {
		if !finite(w.result.Row(p.row)) {
			t.Overflowed++
		}
		if uint(p.index-page*t.pageRows) >= uint(t.pageRows) {
			page = p.index / t.pageRows
		}
		record, err := t.spool.Add(&t.pages[page], words)
		if err != nil {
			return err
		}
		record[0], record = uint32(p.index-page*t.pageRows), record[1:]
		for i := range t.model.outputs {
			channels := t.model.outputs[i].channels
			copyShort(record, hostmem.As[uint32]((*w.result.features(i))[p.row*channels:][:channels]))
			record = record[channels:]
		}
	}
	fraction := float64(len(s.own)) / float64(len(w.own))
	t.Voxels += s.voxels
	t.FLOP += int64(float64(w.flop) * fraction)
	t.Stages = t.Stages.plus(w.result.Stages, fraction)
	return t.spool.Flush()
}

// Each goes through the cloud again, and calls visit with each part and the rows for it, in the cloud's
// order. Rely only on the Features, Channels and Others of r, which the next part's overwrite.
func (t *TiledResult) Each(visit func(part *cloud.Cloud, r *Result) error) error {
	switch {
	case t.closed:
		return errClosedResult
	case t.rows != nil:
		return visit(t.Whole, t.rows)
	}
	r, page, next := &Result{}, &Result{}, 0
	err := t.chunks(func(c *cloud.Cloud) error {
		end := next + len(c.Points)
		if end > t.Points {
			return errChanged
		}
		t.model.reset(r)
		for next < end {
			at := next % t.pageRows
			if at == 0 {
				if err := t.read(page, &t.pages[next/t.pageRows]); err != nil {
					return err
				}
			}
			n := min(t.pageRows-at, end-next)
			t.model.appendRows(r, page, at, at+n)
			next += n
		}
		return visit(c, r)
	})
	if err == nil && next != t.Points {
		return errChanged
	}
	return err
}

var errClosedResult = fault.New(fault.ErrArgument, "the result is closed")

var noValue = float32(math.NaN())

func (t *TiledResult) read(page *Result, from *spool.Bin) error {
	t.model.reset(page)
	for i, o := range t.model.outputs {
		size := min(t.pageRows, t.Points) * o.channels
		values := slices.Grow(*page.features(i), size)[:size]
		if t.Skipped > 0 {
			for j := range values {
				values[j] = noValue
			}
		}
		*page.features(i) = values
	}
	words := 1 + t.model.rowWidth()
	return t.spool.Records(from, words, func(records []uint32) {
		column := 1
		for i, o := range t.model.outputs {
			to := hostmem.As[uint32](*page.features(i))
			for at := 0; at < len(records); at += words {
				copyShort(to[int(records[at])*o.channels:], records[at+column:][:o.channels])
			}
			column += o.channels
		}
	})
}

// copyShort is copy for a few values, which would take less time than the call.
func copyShort(to, from []uint32) {
	to = to[:len(from)]
	for i, v := range from { //nolint:staticcheck // see above
		to[i] = v
	}
}

// Close removes the temporary file. Closing twice does nothing.
func (t *TiledResult) Close() {
	if t == nil || t.closed {
		return
	}
	if t.spool != nil {
		t.spool.Free()
		t.decoded.Free()
		t.verdicts.Free()
	}
	if t.ownDisk != nil {
		t.ownDisk.Close()
	}
	t.pages, t.rows, t.chunks, t.spool, t.decoded, t.ownDisk, t.closed = nil, nil, nil, nil, nil, nil, true
}
