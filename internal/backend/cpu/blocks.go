package cpu

import (
	"math/bits"

	"github.com/golattice/go-lattice/internal/backend"
)

// A block is 3×3×3 bricks, numbered with z fastest. Outputs that lie near each other share one.
//
// A spot is a place in a block, as block<<15 | x<<10 | y<<5 | z. A move inside it is then one addition.
const (
	blockBricks = 32 // 27, rounded up
	middleBrick = 13
	spotBits    = 15
	inBlock     = 1<<spotBits - 1
	mostBlocks  = 1 << (32 - spotBits)
)

func spotOf(x, y, z int64) uint32 { return uint32(x<<10 | y<<5 | z) }

// An address is where a spot of block 0 is.
type address struct{ brick, line uint8 }

// addresses has one for each spot. Its z in the line is the spot's own.
var addresses [inBlock + 1]address

// fromMiddle has the move from a block's middle brick to each of its bricks.
var fromMiddle [blockBricks][3]int32

func init() {
	for x := range int32(3 * brickSide) {
		for y := range int32(3 * brickSide) {
			for z := range int32(3 * brickSide) {
				brick := 9*(x/brickSide) + 3*(y/brickSide) + z/brickSide
				fromMiddle[brick] = [3]int32{x/brickSide - 1, y/brickSide - 1, z/brickSide - 1}
				spot := spotOf(int64(x), int64(y), int64(z))
				addresses[spot] = address{uint8(brick), uint8(x%brickSide*brickSide + y%brickSide)}
			}
		}
	}
}

// lineOf turns a spot into an index among the bricks of all blocks, and a line of that brick.
func lineOf(spot uint32) (brick, line uint) {
	a := &addresses[spot&inBlock]
	return uint(spot>>spotBits)*blockBricks + uint(a.brick), uint(a.line)
}

// reads has, for each axis and each coordinate on it, a bit for each brick of a
// block that a box can touch if it starts there.
type reads [3][32]uint32

// newReads takes the distance from the box's first place to its last.
func newReads(span [3]int64) (r reads) {
	firstLayer := [3]uint32{0x1FF, 0x1C0E07, 0x1249249} // the bricks at 0 on each axis
	for axis, step := range [3]int64{9, 3, 1} {
		for v := int64(0); v+span[axis] < 3*brickSide; v++ {
			from, to := v/brickSide, (v+span[axis])/brickSide
			r[axis][v] = firstLayer[axis]<<(from*step) | firstLayer[axis]<<(to*step)
		}
	}
	return r
}

func (r *reads) from(spot uint32) uint32 { return r[0][spot>>10&31] & r[1][spot>>5&31] & r[2][spot&31] }

// findBlocks sets dst, for each brick of each block, to its row in the table plus one. The blocks
// are around middles, and only the bricks with a bit in needs are looked up. The others are 0.
func (k *bricks) findBlocks(b *Backend, dst []int32, middles []backend.Cell, needs []uint32, s *lookupScratch) {
	clear(dst[:blockBricks*len(middles)])
	n := 0
	for block := range middles {
		middle := &middles[block]
		for need := needs[block]; need != 0; need &= need - 1 {
			brick := bits.TrailingZeros32(need)
			move, to := &fromMiddle[brick%blockBricks], &s.wanted[n]
			to[0], to[1], to[2], to[3] = middle[0], middle[1]+move[0], middle[2]+move[1], middle[3]+move[2]
			s.places[n] = int32(block*blockBricks + brick)
			n++
		}
		if n+blockBricks > lookupBatch || block == len(middles)-1 {
			k.table.find(b, s.rows[:], s.wanted[:n], s.hashes[:])
			for i, place := range s.places[:n] {
				dst[place] = s.rows[i] + 1
			}
			n = 0
		}
	}
}

const lookupBatch = 256

type lookupScratch struct {
	wanted       [lookupBatch]backend.Cell
	hashes       [lookupBatch]int64
	places, rows [lookupBatch]int32
}
