package cpu

import (
	"encoding/binary"
	"math"
	"math/bits"
	"sync/atomic"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/simd"
)

// hashMap builds a map by looking up the bricks around the outputs. It works for any cells.
//
// The kernel is cut into parts that span at most 8 places on each axis, so most kernels are one part.
// An output reads a part from a block of 2×2×2 bricks, which the outputs near it share. So a tile
// looks up a few blocks, and a neighbour is then one bit of a plane.
func (b *Backend) hashMap(in, out *cells, g backend.Geometry, positions int) (*pairMap, error) {
	inputs, err := b.newBricks(in)
	if err != nil {
		return nil, err
	}
	defer inputs.free(b)
	scratch := get[probeScratch](b, min(b.threads, len(out.list)))
	defer put(b, scratch)
	var workers atomic.Int32
	m := b.buildMap(len(in.list), len(out.list), positions, func() lister {
		p := &prober{b: b, inputs: inputs, out: out.list, g: g, probeScratch: &scratch[workers.Add(1)-1]}
		return p.list
	})
	m.ascending = in.order == nil && out.order == nil
	return m, nil
}

// A spot is a place in a block, as x<<8 | y<<4 | z. A move inside the block is then one addition.
const (
	spotBits    = 12
	inBlock     = 1<<spotBits - 1
	blockBricks = 8 // numbered as x<<2 | y<<1 | z
	tileBricks  = blockBricks * tileRows
)

func spotOf(x, y, z int64) uint32 { return uint32(x<<8 | y<<4 | z) }

// addresses turns a spot into brick·brickPlaces + its place in that brick.
var addresses = func() (all [inBlock + 1]uint16) {
	for spot := range all {
		x, y, z := spot>>8, spot>>4&15, spot&15
		brick := x>>brickBits<<2 | y>>brickBits<<1 | z>>brickBits
		all[spot] = uint16(brick*brickPlaces) + uint16(placeInBrick(int32(x), int32(y), int32(z)))
	}
	return all
}()

// touched[i] has a bit for each brick of a block that lies in the box from brick 0 to brick i.
var touched = [blockBricks]uint8{0x01, 0x03, 0x05, 0x0F, 0x11, 0x33, 0x55, 0xFF}

// prober is one worker's state.
type prober struct {
	b      *Backend
	inputs *bricks
	out    []backend.Cell
	g      backend.Geometry
	corner [3]int64 // the offset of the current part's first position
	*probeScratch
}

type probeScratch struct {
	spots   [tileRows]uint32  // for each output, its block<<spotBits | the spot of the part's first position
	blocks  [tileBricks]int32 // for each brick of each block, its row in the table plus one
	columns [tileRows]uint8   // for each output, bit z says whether the current column of the part has an input there

	keys    [tileRows]brickKey
	numbers [tileRows]int32
	slots   [4 * tileRows]int32
	needs   [tileRows]uint8

	wanted [tileBricks]backend.Cell
	places [tileBricks]uint16 // of the wanted bricks in blocks
	hashes [tileBricks]int64
	found  [tileBricks]int32
}

func (p *prober) list(dst []simd.Pair, lo, hi, position int) int {
	corner := p.g.Offset(position)
	var move, span [3]int64
	for axis, dilation := range p.g.Dilation {
		inPart := min(inBrick/dilation+1, p.g.Size[axis])
		move[axis] = (corner[axis] + int64(p.g.Padding[axis])) % int64(inPart*dilation)
		span[axis] = int64((inPart - 1) * dilation)
		corner[axis] -= move[axis]
	}
	if position == 0 || corner != p.corner {
		p.corner = corner
		p.locate(p.out[lo:hi])
		p.findBlocks(hi-lo, spotOf(span[0], span[1], span[2]))
	}
	if move[2] == 0 {
		p.readColumns(p.inputs.planes, hi-lo, spotOf(move[0], move[1], 0))
	}
	n := p.sift(hi-lo, uint(move[2]))
	p.pair(dst[:n], p.inputs, spotOf(move[0], move[1], move[2]))
	return n
}

// locate sets each output's key to the first brick of its block, and its spot to its place there.
func (p *prober) locate(outputs []backend.Cell) {
	// A block beyond int32 is moved to just outside it, where it is as empty.
	brick := func(v int64) int32 {
		return int32(min(max(v>>brickBits, math.MinInt32>>brickBits-2), math.MaxInt32>>brickBits+1))
	}
	for o := range outputs {
		cell := &outputs[o]
		x := int64(cell[1])*int64(p.g.Stride[0]) + p.corner[0]
		y := int64(cell[2])*int64(p.g.Stride[1]) + p.corner[1]
		z := int64(cell[3])*int64(p.g.Stride[2]) + p.corner[2]
		p.keys[o&inTile] = keyOfBrick(cell[0], brick(x), brick(y), brick(z))
		p.spots[o&inTile] = spotOf(x&inBrick, y&inBrick, z&inBrick)
	}
}

// findBlocks looks up the bricks that some output reads. span leads from a part's first position to its last.
func (p *prober) findBlocks(outputs int, span uint32) {
	count := numberBricks(p.numbers[:outputs], p.keys[:outputs], p.slots[:])
	clear(p.needs[:count])
	for o, block := range p.numbers[:outputs] {
		last := addresses[(p.spots[o]+span)&inBlock] / brickPlaces
		p.needs[block&inTile] |= touched[last%blockBricks]
		p.spots[o] |= uint32(block) << spotBits
	}
	clear(p.blocks[:count*blockBricks])
	n := 0
	for block, key := range p.keys[:count] {
		for needs := p.needs[block]; needs != 0; needs &= needs - 1 {
			brick := int32(bits.TrailingZeros8(needs))
			p.wanted[n] = key.moved(brick>>2, brick>>1&1, brick&1)
			p.places[n] = uint16(block*blockBricks) + uint16(brick)
			n++
		}
	}
	p.inputs.table.find(p.b, p.found[:], p.wanted[:n], p.hashes[:])
	for i, place := range p.places[:n] {
		p.blocks[place] = p.found[i] + 1
	}
}

// readColumns sets columns to the 8 places that start a step from each output's spot, and go up.
// They lie in two bricks, of which the upper may not have been looked up if the kernel ends below it.
//
//go:noinline
func (s *probeScratch) readColumns(planes []uint8, outputs int, step uint32) {
	for o, spot := range s.spots[:outputs] {
		brick, place := address(spot + step)
		lower := planes[uint(s.blocks[brick%tileBricks])*planeBits+place/brickSide]
		upper := planes[uint(s.blocks[(brick+1)%tileBricks])*planeBits+place/brickSide]
		s.columns[o] = uint8((uint(upper)<<brickSide | uint(lower)) >> (place % brickSide))
	}
	clear(s.columns[outputs:])
}

// address turns a spot, which has its block above it, into an index of blocks and a place in that brick.
func address(spot uint32) (brick, place uint) {
	a := uint(addresses[spot&inBlock])
	return uint(spot>>spotBits)*blockBricks + a/brickPlaces, a % brickPlaces
}

// sift lists in numbers the outputs whose column has an input at height z.
func (s *probeScratch) sift(outputs int, z uint) (n int) {
	// A product with gather brings the lowest bits of eight bytes together in the top one.
	const lowest, gather = 0x0101010101010101, 0x0102040810204080
	for first := 0; first < outputs; first += 64 {
		var hits uint64
		columns := (*[64]uint8)(s.columns[first:])
		for i := 0; i < 64; i += 8 {
			eight := binary.LittleEndian.Uint64(columns[i:]) >> (z & inBrick) & lowest
			hits = hits>>8 | eight*gather&(0xFF<<56)
		}
		for ; hits != 0; hits &= hits - 1 {
			s.numbers[n&inTile] = int32(first + bits.TrailingZeros64(hits))
			n++
		}
	}
	return n
}

// pair gives each output that sift has listed the input that lies a step from its spot.
//
//go:noinline
func (s *probeScratch) pair(dst []simd.Pair, inputs *bricks, step uint32) {
	for i, o := range s.numbers[:len(dst)] {
		brick, place := address(s.spots[o&inTile] + step)
		bit := uint(s.blocks[brick%tileBricks])*brickPlaces + place
		dst[i] = simd.Pair{In: inputs.rows[inputs.place(bit)], Out: o}
	}
}
