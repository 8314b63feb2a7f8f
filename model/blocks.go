package model

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/spool"
)

// blocks is a cloud on disk, sorted into squares, so that a tile need not read all of it.
type blocks struct {
	model *Model
	*overview
	disk      *spool.Disk
	decoded   spool.Stream // the cloud itself, if it is slow to read again
	spools    [selections]*spool.Spool
	list      []*block
	census    census
	low, high int64 // the cells in z
	stored    []int // the channels in a record
	words     int   // in a record
}

// block has a list of records for each selection of its points. That of all is in their order.
type block struct {
	cellBox
	lists [selections]struct {
		spool.Bin
		points int
	}
	shared bool // other parts may have points there
}

type selection int

const (
	allPoints selection = iota
	lowestPoints
	selections
)

// A record has these, and then the point's features but for the heights. Last, if parts overlap, comes its identity.
const (
	indexWord = 0
	zWord     = 2
	xyWord    = 4 // 16 bits each, which with the block's place give the rest
	headWords = 5
)

func putInt(words []uint32, v int64) { words[0], words[1] = uint32(v), uint32(v>>32) }

func getInt(words []uint32) int64 { return int64(words[0]) | int64(words[1])<<32 }

func (b *block) readCell(cell *channels.Cell, record []uint32) {
	const low = 1<<16 - 1
	xy := int64(record[xyWord])
	cell[0], cell[1], cell[2] = b.lo[0]&^low|xy&low, b.lo[1]&^low|xy>>16, getInt(record[zWord:])
}

func (t *tiler) newBlocks() *blocks {
	return &blocks{
		model: t.Model, disk: t.disk, decoded: spool.Stream{Disk: t.disk},
		spools: [...]*spool.Spool{spool.New(t.disk), spool.New(t.disk)},
		low:    math.MaxInt64, high: math.MinInt64, stored: t.relief.Others(len(t.channels)),
	}
}

func (b *blocks) freeRecords() {
	for _, s := range b.spools {
		s.Free()
	}
	b.list = nil
}

// sort goes through the cloud again, and keeps the points in a box. Those that other parts may have too get identities.
func (b *blocks) sort(ctx context.Context, seen *overview, box cellBox, shared []cellBox) (err error) {
	b.overview, b.words = seen, headWords+len(b.stored)
	identities := shared != nil
	if identities {
		b.words += 2
	}
	shift, byPlace := b.blockBits(), map[[2]int64]*block{}
	b.sample.Points = nil // a survey has thousands of them
	lowest, hasHeights := b.newLows(), b.model.relief.Reach() > 0
	to := &block{cellBox: nowhere} // the last point's, which is usually the next one's too
	b.census, err = b.model.eachChunk(ctx, seen, func(input *feed) (census, error) {
		var identity identifier
		if identities {
			identity = identifierOf(input.cloud)
		}
		return input.each(len(b.model.channels), func(index int, cell *channels.Cell, features []float32) error {
			if !box.holds(cell) {
				return nil
			}
			if !to.holds(cell) {
				to = b.widen(byPlace, [2]int64{cell[0] >> shift, cell[1] >> shift}, [2]int64(cell[:2]))
				to.shared = slices.ContainsFunc(shared, to.meets)
			}
			list := &to.lists[allPoints]
			list.points++
			b.low, b.high = min(b.low, cell[2]), max(b.high, cell[2])
			record, err := b.spools[allPoints].Add(&list.Bin, b.words)
			if err != nil {
				return err
			}
			putInt(record[indexWord:], int64(index))
			putInt(record[zWord:], cell[2])
			record[xyWord] = uint32(uint16(cell[0])) | uint32(cell[1])<<16
			for k, c := range b.stored {
				record[headWords+k] = math.Float32bits(features[c])
			}
			if to.shared && anyHolds(shared, cell) {
				putInt(record[b.words-2:], identity.of(index-input.first))
			}
			if hasHeights {
				return lowest.offer(to, cell, features, record)
			}
			return nil
		})
	})
	if err != nil {
		return err
	}
	return cmp.Or(b.spools[allPoints].Flush(), lowest.flush())
}

// blockBits chooses a side, as a power of two, at which a block is worth a read of its own.
func (b *blocks) blockBits() int {
	const leastPoints, mostBlocks, leastBits, mostBits = 1 << 12, 1 << 14, 4, 16
	spread := b.spread()
	area := 4 * float64(spread[0]+1) * float64(spread[1]+1)
	side := math.Sqrt(area / min(float64(b.points/leastPoints+1), mostBlocks))
	return min(max(bits.Len64(uint64(side))-1, leastBits), mostBits)
}

// widen makes the block at a place hold a cell, and returns it.
func (b *blocks) widen(byPlace map[[2]int64]*block, place, cell [2]int64) *block {
	to := byPlace[place]
	if to == nil {
		to = &block{cellBox: nowhere}
		byPlace[place] = to
		b.list = append(b.list, to)
	}
	to.cellBox = to.hull(cellBox{cell, cell})
	return to
}

// each visits the points that are in a box, but not in a hole, some at a time.
func (b *blocks) each(ctx context.Context, which selection, box, hole cellBox, visit func(from *block, cells []channels.Cell, records []uint32)) error {
	var room [256]channels.Cell
	words := b.words
	for _, from := range b.list {
		if !from.meets(box) || from.within(hole) {
			continue
		}
		all := from.within(box) && !from.meets(hole)
		if err := b.spools[which].Records(&from.lists[which].Bin, words, func(some []uint32) {
			for records := range slices.Chunk(some, len(room)*words) {
				n := 0
				for at := 0; at < len(records); at += words {
					cell := &room[n]
					if from.readCell(cell, records[at:]); all || box.holds(cell) && !hole.holds(cell) {
						if n*words != at {
							copy(records[n*words:], records[at:at+words])
						}
						n++
					}
				}
				visit(from, room[:n], records[:n*words])
			}
		}); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// appendTo gives a table, which has room for them, the rows of some records. Their heights are left as they are.
func (b *blocks) appendTo(t *table, cells []channels.Cell, records []uint32) {
	first, width, words := len(t.values), t.width, b.words
	t.cells, t.values = append(t.cells, cells...), t.values[:first+len(cells)*width]
	values, stored := hostmem.As[uint32](t.values[first:]), b.stored
	for i := range cells {
		features, record := values[i*width+3:], records[i*words+headWords:][:len(stored)]
		for k, c := range stored {
			features[c] = record[k]
		}
	}
}

// most returns no fewer than the points in a box.
func (b *blocks) most(which selection, box cellBox) (points int) {
	for _, block := range b.list {
		if block.meets(box) {
			points += block.lists[which].points
		}
	}
	return points
}
