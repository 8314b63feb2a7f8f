package cpu

import (
	"math/bits"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
)

// A brick is a cube of 8×8×8 places on the grid. A line is 8 of its places that differ only in z.
const (
	brickBits  = 3
	brickSide  = 1 << brickBits
	inBrick    = brickSide - 1
	brickLines = brickSide * brickSide
)

// bricks finds cells among a range of ranks, for the hash route. Its table has an entry for
// each brick that holds a cell, so one lookup answers for many neighbours.
//
// The lines of the table's row r start at brickLines·(r+1). Those before are empty, for row -1.
type bricks struct {
	table   cellTable // of the bricks' coordinates: their cells' divided by brickSide
	first   int       // rank
	numbers []int32   // each cell's row in the table
	lines   []uint8   // bit z says whether that place has a cell
	ranks   []int32   // of each line's lowest cell, if it has one; its others follow
}

// newBricks takes the cells with ranks from lo to hi.
func (b *Backend) newBricks(c *cells, lo, hi int) *bricks {
	n := hi - lo
	k := &bricks{first: lo, numbers: get[int32](b, n)}
	keys, slots := get[brickKey](b, n), get[int32](b, 2<<bits.Len(uint(n-n/4)))
	defer put(b, keys)
	defer put(b, slots)
	for i := range keys {
		cell := c.sorted(lo + i)
		keys[i] = keyOfBrick(cell[0], cell[1]>>brickBits, cell[2]>>brickBits, cell[3]>>brickBits)
	}
	list := get[backend.Cell](b, numberBricks(k.numbers, keys, slots))
	for i := range list {
		keys[i].unpack(&list[i])
	}
	k.table = b.newCellTable(list)
	k.lines, k.ranks = get[uint8](b, brickLines*(len(list)+1)), get[int32](b, brickLines*(len(list)+1))
	k.setLines(c)
	return k
}

func (k *bricks) setLines(c *cells) {
	lines, ranks, numbers, first := k.lines, k.ranks[:len(k.lines)], k.numbers, k.first
	clear(lines)
	for i, number := range slices.Backward(numbers) {
		cell := c.sorted(first + i)
		line := uint(number+1)*brickLines + uint(cell[1]&inBrick)*brickSide + uint(cell[2]&inBrick)
		lines[line] |= 1 << (cell[3] & inBrick)
		ranks[line] = int32(first + i)
	}
}

func (k *bricks) free(b *Backend) {
	if k != nil {
		put(b, k.table.list)
		put(b, k.numbers)
		put(b, k.lines)
		put(b, k.ranks)
	}
}

// brickKey is a brick's batch and coordinates, in a form that stays in two registers.
type brickKey struct{ bx, yz uint64 }

func keyOfBrick(batch, x, y, z int32) brickKey {
	return brickKey{uint64(batch)<<32 | uint64(uint32(x)), uint64(y)<<32 | uint64(uint32(z))}
}

func (k brickKey) unpack(dst *backend.Cell) {
	dst[0], dst[1], dst[2], dst[3] = int32(k.bx>>32), int32(k.bx), int32(k.yz>>32), int32(k.yz)
}

// numberBricks moves the distinct keys to the front, counts them, and sets numbers[i] to the new
// place of keys[i]. slots is scratch, whose length is a power of two above that of keys.
func numberBricks(numbers []int32, keys []brickKey, slots []int32) (count int) {
	const mixA, mixB = 0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93
	clear(slots) // each holds a number plus one
	last := uint64(len(slots) - 1)
	shift := uint(bits.LeadingZeros64(last))
	for i, key := range keys {
		at := (key.bx*mixA + key.yz*mixB) >> (shift & 63)
		for slots[at] != 0 && keys[slots[at]-1] != key {
			at = (at + 1) & last
		}
		if slots[at] == 0 {
			keys[count] = key
			count++
			slots[at] = int32(count)
		}
		numbers[i] = slots[at] - 1
	}
	return count
}
