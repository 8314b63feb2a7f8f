package model

import (
	"context"
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/spool"
)

// blocks is a cloud on disk, sorted into squares, so that a tile need not read all of it.
type blocks struct {
	*Model
	*overview
	spool  spool.Spool
	list   []*block
	census census
	stored []int // the channels in a record
}

// block has a record for each of its points. A voxel's points are all in one block and keep their
// order, which its mean depends on.
type block struct {
	spool.Bin
	cellBox
	points int
}

// A record has a point's index and its cell, in two words each, and then its features, but for the heights.
const headWords = 8

func putInt(words []uint32, v int64) { words[0], words[1] = uint32(v), uint32(v>>32) }

func getInt(words []uint32) int64 { return int64(words[0]) | int64(words[1])<<32 }

func (b *blocks) sort(ctx context.Context) (err error) {
	const across, leastSide = 32, 16
	side := max(b.spread()/across, leastSide)
	b.stored = b.relief.Others(len(b.channels))
	byPlace, record := map[[2]int64]*block{}, make([]uint32, headWords+len(b.stored))
	var to *block // the last point's, which is usually the next one's too
	b.census, err = b.eachRow(ctx, b.overview, func(index int, cell channels.Cell, features []float32) error {
		if to == nil || !to.holds(cell) {
			to = b.widen(byPlace, [2]int64{floorDiv(cell[0], side), floorDiv(cell[1], side)}, [2]int64(cell[:2]))
		}
		to.points++
		putInt(record, int64(index))
		for axis, v := range cell {
			putInt(record[2+2*axis:], v)
		}
		for k, c := range b.stored {
			record[headWords+k] = math.Float32bits(features[c])
		}
		return b.spool.Add(&to.Bin, record)
	})
	return err
}

// widen makes the block at a place hold a cell, and returns it.
func (b *blocks) widen(byPlace map[[2]int64]*block, place, cell [2]int64) *block {
	to := byPlace[place]
	if to == nil {
		to = &block{cellBox: cellBox{cell, cell}}
		byPlace[place] = to
		b.list = append(b.list, to)
	}
	for axis, v := range cell {
		to.lo[axis], to.hi[axis] = min(to.lo[axis], v), max(to.hi[axis], v)
	}
	return to
}

// load fills w from the blocks that meet it, but stops once it has more points than most.
func (b *blocks) load(ctx context.Context, w *window, from []*block, most int) (err error) {
	room := func(box cellBox) int { return min(countPoints(meeting(from, box)), most+1) }
	w.cells = make([]channels.Cell, 0, room(w.withHalo))
	w.values = make([]float32, 0, cap(w.cells)*w.width)
	w.own = make([]ownPoint, 0, room(w.core))
	features := make([]float32, len(b.channels))
	for i := 0; err == nil && i < len(from); i++ {
		err = b.spool.Records(&from[i].Bin, headWords+len(b.stored), func(record []uint32) bool {
			if len(w.cells) > most {
				return false
			}
			cell := channels.Cell{getInt(record[2:]), getInt(record[4:]), getInt(record[6:])}
			for k, c := range b.stored {
				features[c] = math.Float32frombits(record[headWords+k])
			}
			w.add(int(getInt(record)), cell, features)
			return true
		})
		if err == nil {
			err = ctx.Err()
		}
	}
	return err
}

func meeting(list []*block, box cellBox) []*block {
	return slices.DeleteFunc(slices.Clone(list), func(b *block) bool { return !b.meets(box) })
}

func inside(list []*block, box cellBox) []*block {
	return slices.DeleteFunc(slices.Clone(list), func(b *block) bool { return !b.within(box) })
}

func countPoints(list []*block) (n int) {
	for _, b := range list {
		n += b.points
	}
	return n
}
