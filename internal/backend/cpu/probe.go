package cpu

import (
	"math"
	"math/bits"
	"sync/atomic"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/simd"
)

// hashMap builds a map by looking up the bricks around the outputs. It works for any cells.
//
// The kernel is cut into parts that span at most 9 places on each axis, so most kernels are one part.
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

// addresses turns a spot into brick<<9 | plane<<6 | bit.
var addresses = func() (all [inBlock + 1]uint16) {
	for spot := range all {
		x, y, z := spot>>8, spot>>4&15, spot&15
		brick := x>>brickBits<<2 | y>>brickBits<<1 | z>>brickBits
		all[spot] = uint16(brick<<9 | x&inBrick<<6 | y&inBrick<<3 | z&inBrick)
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
	spots  [tileRows]uint32  // for each output, its block<<spotBits | the spot of the part's first position
	blocks [tileBricks]int32 // for each brick of each block, its row in the table plus one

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
		inPart := min(brickSide/dilation+1, p.g.Size[axis])
		move[axis] = (corner[axis] + int64(p.g.Padding[axis])) % int64(inPart*dilation)
		span[axis] = int64((inPart - 1) * dilation)
		corner[axis] -= move[axis]
	}
	if position == 0 || corner != p.corner {
		p.corner = corner
		p.locate(p.out[lo:hi])
		p.findBlocks(hi-lo, spotOf(span[0], span[1], span[2]))
	}
	step := spotOf(move[0], move[1], move[2])
	n := p.sift(p.inputs.planes, hi-lo, step)
	for i, o := range p.numbers[:n] {
		place := p.inputs.place(p.address(p.spots[o&inTile] + step))
		dst[i] = simd.Pair{In: p.inputs.rows[place], Out: o}
	}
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
		last := addresses[(p.spots[o]+span)&inBlock] >> 9
		p.needs[block&inTile] |= touched[last%blockBricks]
		p.spots[o] |= uint32(block) << spotBits
	}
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

// address finds a spot, which has its block above it, among the inputs' planes.
func (s *probeScratch) address(spot uint32) (plane int, bit uint) {
	a := uint(addresses[spot&inBlock])
	brick := s.blocks[(uint(spot>>spotBits)*blockBricks+a>>9)%tileBricks]
	return int(brick)*brickSide + int(a>>6&inBrick), a & 63
}

// sift lists in numbers the outputs that have an input a step from their spot. Inlined, it runs out of registers.
//
//go:noinline
func (s *probeScratch) sift(planes []uint64, outputs int, step uint32) (n int) {
	for o, spot := range s.spots[:outputs] {
		plane, bit := s.address(spot + step)
		s.numbers[n&inTile] = int32(o)
		n += one(planes[plane]&(1<<bit) != 0)
	}
	return n
}
