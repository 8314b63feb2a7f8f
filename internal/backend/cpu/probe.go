package cpu

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"sort"
	"sync/atomic"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/parallel"
	"github.com/golattice/go-lattice/internal/simd"
)

// hashMap builds a map between ranks by looking up the bricks around the outputs. It works for any cells.
//
// Each run of tiles gets a table of its own, a shard, with only the inputs that it can read. So
// tables are built in parallel, and each is used by one core while it is in cache.
//
// The kernel is cut into parts that span at most a brick, so most kernels are one part. An output reads
// a part from one block, whose bricks are looked up once for all its outputs. A neighbour is then a bit.
func (b *Backend) hashMap(in, out *cells, g backend.Geometry, positions int) *pairMap {
	s := &probing{b: b, in: in, out: out, g: g, runRows: b.runTiles(len(out.list)) * tileRows}
	s.cutKernel(positions)
	if !s.cutInputs() {
		s.whole = b.newBricks(in, 0, len(in.list))
		defer s.whole.free(b)
	}
	probers := make([]prober, parallel.Workers(b.threads, parallel.Chunks(len(out.list), s.runRows)))
	scratch := get[probeScratch](b, len(probers))
	defer put(b, scratch)
	var started atomic.Int32
	m := b.buildMap(len(in.list), len(out.list), positions, func() lister {
		i := started.Add(1) - 1
		probers[i] = prober{probing: s, probeScratch: &scratch[i]}
		return probers[i].list
	})
	for i := range started.Load() {
		probers[i].endRun()
	}
	return m
}

// probing is what the workers share.
type probing struct {
	b       *Backend
	in, out *cells
	g       backend.Geometry

	part  [3]int64 // the distance from one part of the kernel to the next
	span  [3]int64 // and from a part's first position to its last
	reads reads
	// around says that the outputs are the inputs, and that each reads only the block around its own brick.
	around bool

	runRows int
	shards  [][2]int // each run's range of inputs
	whole   *bricks  // one table for all runs, if there are no shards
}

func (s *probing) cutKernel(positions int) {
	g := s.g
	g.Size[0] = max(1, parallel.Chunks(positions, g.Size[1]*g.Size[2])) // the rest is not searched
	s.around = s.in == s.out
	for axis, dilation := range g.Dilation {
		inPart := min(inBrick/dilation+1, g.Size[axis])
		s.part[axis], s.span[axis] = int64(inPart*dilation), int64((inPart-1)*dilation)
		s.around = s.around && inPart == g.Size[axis] && g.Stride[axis] == 1 && g.Padding[axis] <= brickSide
	}
	s.reads = newReads(s.span)
}

// cutInputs finds the inputs of each run by batch and x. It reports false if the ranges
// overlap so much that one table is less work, as they do when all cells have one x.
func (s *probing) cutInputs() bool {
	firstFrom := func(output int, offset int64) int {
		o := s.out.sorted(output)
		x := int64(o[1])*int64(s.g.Stride[0]) + offset
		return sort.Search(len(s.in.list), func(rank int) bool {
			i := s.in.sorted(rank)
			return cmp.Or(cmp.Compare(i[0], o[0]), cmp.Compare(int64(i[1]), x)) >= 0
		})
	}
	outputs, total := len(s.out.list), 0
	least, greatest := s.g.Offset(0)[0], s.g.Offset(s.g.Volume() - 1)[0]
	s.shards = make([][2]int, parallel.Chunks(outputs, s.runRows))
	for run := range s.shards {
		last := min((run+1)*s.runRows, outputs) - 1
		lo, hi := firstFrom(run*s.runRows, least), firstFrom(last, greatest+1)
		s.shards[run] = [2]int{lo, hi}
		total += hi - lo
	}
	return total <= 3*len(s.in.list)
}

// prober is one worker's state.
type prober struct {
	*probing
	*probeScratch
	inputs *bricks
	corner [3]int64 // the offset of the current part's first position

	// The spot that each output reads first, and the blocks that those are in. They are
	// the run's, in pooled memory, if its outputs' own bricks are the middles, and else the tile's.
	spots     []uint32
	blocks    []int32
	runSpots  []uint32
	runBlocks []int32
}

type probeScratch struct {
	lookupScratch
	columns [tileRows]uint8 // bit z says whether an output has an input there, in the part's current column

	tileSpots  [tileRows]uint32
	tileBlocks [tileRows * blockBricks]int32
	keys       [tileRows]brickKey
	numbers    [tileRows]int32
	middles    [tileRows]backend.Cell
	needs      [tileRows]uint32
	slots      [4 * tileRows]int32
}

func (p *prober) list(dst []simd.Pair, lo, hi, position int) int {
	if position == 0 && lo%p.runRows == 0 {
		p.startRun(lo)
	}
	corner := p.g.Offset(position)
	var move [3]int64
	for axis := range move {
		move[axis] = (corner[axis] + int64(p.g.Padding[axis])) % p.part[axis]
		corner[axis] -= move[axis]
	}
	if p.runSpots != nil {
		p.spots, p.blocks = p.runSpots[lo%p.runRows:][:hi-lo], p.runBlocks
	} else if position == 0 || corner != p.corner {
		p.corner = corner
		p.locate(lo, hi)
	}
	if move[2] == 0 {
		readColumns(&p.columns, p.spots, spotOf(move[0], move[1], 0), p.blocks, p.inputs.lines)
	}
	n := p.sift(dst, uint(move[2]))
	p.inputs.pair(dst[:n], p.spots, spotOf(move[0], move[1], move[2]), p.blocks)
	return n
}

func (p *prober) startRun(lo int) {
	p.endRun()
	if p.inputs = p.whole; p.inputs != nil {
		return
	}
	shard := p.shards[lo/p.runRows]
	p.inputs = p.b.newBricks(p.in, shard[0], shard[1])
	hi := min(lo+p.runRows, len(p.out.list))
	if p.around && shard[0] <= lo && hi <= shard[1] && len(p.inputs.table.list) <= mostBlocks {
		p.locateAround(lo, hi)
	}
}

func (p *prober) endRun() {
	if p.inputs != p.whole {
		p.inputs.free(p.b)
	}
	put(p.b, p.runSpots)
	put(p.b, p.runBlocks)
	p.inputs, p.runSpots, p.runBlocks = nil, nil, nil
}

// locateAround sets a run's spots and blocks. Its outputs are in the shard, which has numbered their bricks.
func (p *prober) locateAround(lo, hi int) {
	middles := p.inputs.table.list
	spots, blocks := get[uint32](p.b, hi-lo), get[int32](p.b, blockBricks*len(middles))
	needs := get[uint32](p.b, len(middles))
	defer put(p.b, needs)
	clear(needs)
	padding := p.g.Padding
	corner := spotOf(int64(brickSide-padding[0]), int64(brickSide-padding[1]), int64(brickSide-padding[2]))
	for o, block := range p.inputs.numbers[lo-p.inputs.first:][:hi-lo] {
		cell := p.out.sorted(lo + o)
		spot := corner + spotOf(int64(cell[1]&inBrick), int64(cell[2]&inBrick), int64(cell[3]&inBrick))
		spots[o] = uint32(block)<<spotBits | spot
		needs[block] |= p.reads.from(spot) &^ (1 << middleBrick)
	}
	p.inputs.findBlocks(p.b, blocks, middles, needs, &p.lookupScratch)
	for block := range middles {
		blocks[block*blockBricks+middleBrick] = int32(block + 1)
	}
	p.runSpots, p.runBlocks = spots, blocks
}

// locate sets a tile's spots and blocks, so that each output starts the current part in a middle brick.
func (p *prober) locate(lo, hi int) {
	// A block beyond int32 is moved to just outside it, where it is as empty.
	brick := func(v int64) int32 {
		return int32(min(max(v>>brickBits, math.MinInt32>>brickBits-2), math.MaxInt32>>brickBits+2))
	}
	p.spots, p.blocks = p.tileSpots[:hi-lo], p.tileBlocks[:]
	for o := range p.spots {
		cell := p.out.sorted(lo + o)
		x := int64(cell[1])*int64(p.g.Stride[0]) + p.corner[0]
		y := int64(cell[2])*int64(p.g.Stride[1]) + p.corner[1]
		z := int64(cell[3])*int64(p.g.Stride[2]) + p.corner[2]
		p.keys[o] = keyOfBrick(cell[0], brick(x), brick(y), brick(z))
		p.spots[o] = spotOf(brickSide+x&inBrick, brickSide+y&inBrick, brickSide+z&inBrick)
	}
	count := numberBricks(p.numbers[:], p.keys[:hi-lo], p.slots[:])
	for block, key := range p.keys[:count] {
		key.unpack(&p.middles[block])
		p.needs[block] = 0
	}
	for o, block := range p.numbers[:hi-lo] {
		p.needs[block] |= p.reads.from(p.spots[o])
		p.spots[o] |= uint32(block) << spotBits
	}
	p.inputs.findBlocks(p.b, p.blocks, p.middles[:count], p.needs[:], &p.lookupScratch)
}

// readColumns sets columns to the 8 places that start a level step from each spot, and go up. They lie in
// two bricks. Bits above the part's last position mean nothing. Inlined, it runs out of registers.
//
//go:noinline
func readColumns(columns *[tileRows]uint8, spots []uint32, step uint32, blocks []int32, lines []uint8) {
	dst := columns[:len(spots)]
	for o, spot := range spots {
		brick, line := lineOf(spot + step)
		upper := uint32(lines[uint(blocks[brick+1])*brickLines+line])
		lower := uint32(lines[uint(blocks[brick])*brickLines+line])
		dst[o] = uint8((upper<<brickSide | lower) >> (spot & inBrick))
	}
	clear(columns[len(spots):])
}

// sift lists the outputs whose column has an input at height z. dst has room for all outputs.
func (s *probeScratch) sift(dst []simd.Pair, z uint) (n int) {
	for first := 0; first < len(dst); first += 64 {
		c := (*[64]uint8)(s.columns[first:])
		low := gatherBits(c[0:], z) | gatherBits(c[8:], z)<<8 | gatherBits(c[16:], z)<<16 | gatherBits(c[24:], z)<<24
		high := gatherBits(c[32:], z) | gatherBits(c[40:], z)<<8 | gatherBits(c[48:], z)<<16 | gatherBits(c[56:], z)<<24
		for hits := high<<32 | low; hits != 0; hits &= hits - 1 {
			dst[n].Out = int32(first + bits.TrailingZeros64(hits))
			n++
		}
	}
	return n
}

// gatherBits returns bit z of each of eight bytes. The product brings them together in its top byte.
func gatherBits(bytes []uint8, z uint) uint64 {
	const lowest, gather = 0x0101010101010101, 0x0102040810204080
	return binary.LittleEndian.Uint64(bytes) >> (z & inBrick) & lowest * gather >> 56
}

// pair gives each listed output the input that lies a step from its spot.
//
//go:noinline
func (k *bricks) pair(dst []simd.Pair, spots []uint32, step uint32, blocks []int32) {
	for i := range dst {
		spot := spots[dst[i].Out] + step
		brick, line := lineOf(spot)
		line += uint(blocks[brick]) * brickLines
		below := k.lines[line] & (1<<(spot&inBrick) - 1)
		dst[i].In = k.ranks[line] + int32(bits.OnesCount8(below))
	}
}
