package channels

import "math/bits"

// Sieve picks, from a stream of points, some that give the same surfaces as all do: at least the lowest
// in each of the finest squares. It has a slot for each recent square, so it picks few if the points come in the
// order of a scan.
type Sieve struct {
	relief *Relief
	slots  []sieveSlot
}

type sieveSlot struct {
	x, y   int64
	lowest [3]float64
	used   bool
}

// NewSieve is for about that many points.
func (r *Relief) NewSieve(points int) *Sieve {
	const leastBits, mostBits = 6, 15
	return &Sieve{r, make([]sieveSlot, 1<<min(max(bits.Len(uint(points/8)), leastBits), mostBits))}
}

// Slots returns how many points it holds at most.
func (s *Sieve) Slots() int { return len(s.slots) }

// Offer reports whether a point takes a slot. If it also evicts, the one that was there has been picked.
// So have those that are in the slots at the end.
func (s *Sieve) Offer(cell *Cell, features []float32) (slot int, takes, evicts bool) {
	// Squares that lie together have slots that do, in groups of 8×8.
	x, y := cell[0]>>s.relief.finest, cell[1]>>s.relief.finest
	group := uint64(x>>3*0x9E3779B1+y>>3) * 0x9E3779B97F4A7C15 >> 48
	slot = int(group<<6|uint64(x&7<<3|y&7)) & (len(s.slots) - 1)

	held := &s.slots[slot]
	px, py, pz := s.relief.position(cell, features)
	same := held.used && held.x == x && held.y == y
	if same && !isLower(px, py, pz, &held.lowest) {
		return slot, false, false
	}
	evicts = held.used && !same
	held.x, held.y, held.used = x, y, true
	held.lowest[0], held.lowest[1], held.lowest[2] = px, py, pz
	return slot, true, evicts
}
