package cpu

import (
	"encoding/binary"
	"math/bits"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/parallel"
)

// A brick is a cube of 8×8×8 places on the grid, and a plane is those of its places that have one x.
const (
	brickBits   = 3
	brickSide   = 1 << brickBits
	inBrick     = brickSide - 1
	planeBits   = brickSide * brickSide
	brickPlaces = brickSide * planeBits
)

// bricks finds rows by cell, for the hash route. Its table has an entry for each brick that
// holds a cell, so one lookup answers for many neighbours.
//
// The planes of the table's row r start at brickSide·(r+1). Those before are empty, for row -1.
type bricks struct {
	table  *cellTable // of the bricks' coordinates: their cells' divided by brickSide
	planes []uint8    // 8 bytes each: bit z of byte y says whether that place has a cell
	firsts []int32    // where each plane's cells start in rows
	rows   []int32    // plane by plane, in the order of the bits
}

// place returns where in rows the cell at a bit of planes is.
func (k *bricks) place(bit uint) int {
	plane := bit / planeBits
	return int(k.firsts[plane]) + bits.OnesCount64(k.plane(plane)&(1<<(bit%planeBits)-1))
}

func (k *bricks) plane(i uint) uint64 {
	return binary.LittleEndian.Uint64(k.planes[brickSide*i : brickSide*i+brickSide])
}

func (k *bricks) free(b *Backend) {
	put(b, k.table.list)
	put(b, k.planes)
	put(b, k.firsts)
	put(b, k.rows)
}

// newBricks works in slabs as wide as a brick, so that no two jobs meet the same one.
func (b *Backend) newBricks(c *cells) (*bricks, error) {
	n, cuts := len(c.list), c.slabs(chunk/2, 0, brickSide)
	jobs := len(cuts) - 1
	keys, numbers := get[brickKey](b, n), get[int32](b, n)
	defer put(b, keys)
	defer put(b, numbers)
	before := make([]int, jobs+1) // the bricks of earlier jobs
	parallel.For(b.threads, jobs, func(_, job int) {
		lo, hi := cuts[job], cuts[job+1]
		slots := get[int32](b, 2<<bits.Len(uint(hi-lo)))
		defer put(b, slots)
		for rank := lo; rank < hi; rank++ {
			cell := c.sorted(rank)
			keys[rank] = keyOfBrick(cell[0], cell[1]>>brickBits, cell[2]>>brickBits, cell[3]>>brickBits)
		}
		before[job+1] = numberBricks(numbers[lo:hi], keys[lo:hi], slots)
	})
	for job := range jobs {
		before[job+1] += before[job]
	}

	list, planes := get[backend.Cell](b, before[jobs]), brickSide*(before[jobs]+1)
	k := &bricks{
		planes: get[uint8](b, brickSide*planes),
		firsts: get[int32](b, planes),
		rows:   get[int32](b, n),
	}
	clear(k.planes[:brickSide*brickSide])
	parallel.For(b.threads, jobs, func(_, job int) {
		for i, key := range keys[cuts[job]:][:before[job+1]-before[job]] {
			list[before[job]+i] = key.moved(0, 0, 0)
		}
	})
	// The table has one writer, which works beside those of the planes.
	var err error
	parallel.For(b.threads, jobs+1, func(_, job int) {
		if job == 0 {
			k.table, err = b.newCellTable(list)
			return
		}
		lo, hi := cuts[job-1], cuts[job]
		k.fill(c, lo, numbers[lo:hi], brickSide*(before[job-1]+1), brickSide*(before[job]+1))
	})
	return k, err
}

// fill sets the planes from lo to hi. Their cells start at a rank, and lie in the bricks with the given numbers.
func (k *bricks) fill(c *cells, rank int, numbers []int32, lo, hi int) {
	locate := func(row, number int32) uint {
		cell := &c.list[row]
		return uint(lo)*planeBits + uint(number)*brickPlaces + placeInBrick(cell[1], cell[2], cell[3])
	}
	clear(k.planes[brickSide*lo : brickSide*hi])
	for i, number := range numbers {
		bit := locate(rowAt(c.order, rank+i), number)
		k.planes[bit/8] |= 1 << (bit % 8)
	}
	next := rank
	for plane := lo; plane < hi; plane++ {
		k.firsts[plane] = int32(next)
		next += bits.OnesCount64(k.plane(uint(plane)))
	}
	for i, number := range numbers {
		row := rowAt(c.order, rank+i)
		k.rows[k.place(locate(row, number))] = row
	}
}

func placeInBrick(x, y, z int32) uint {
	return uint(x&inBrick*planeBits | y&inBrick*brickSide | z&inBrick)
}

// brickKey is a brick's batch and coordinates, in a form that stays in two registers.
type brickKey struct{ bx, yz uint64 }

func keyOfBrick(batch, x, y, z int32) brickKey {
	return brickKey{uint64(batch)<<32 | uint64(uint32(x)), uint64(y)<<32 | uint64(uint32(z))}
}

func (k brickKey) moved(dx, dy, dz int32) backend.Cell {
	return backend.Cell{int32(k.bx >> 32), int32(k.bx) + dx, int32(k.yz>>32) + dy, int32(k.yz) + dz}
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
