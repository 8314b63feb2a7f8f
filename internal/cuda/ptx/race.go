package ptx

import "fmt"

// clock is a block's time, which moves only at block and warp barriers. Accesses
// by two threads are ordered only if a barrier that binds both came between them.
type clock struct {
	now     uint64
	start   uint64 // of the block
	barrier uint64 // the last block barrier
}

func (c *clock) tick() uint64 {
	c.now++
	return c.now
}

// cell remembers the latest accesses to a few bytes of shared memory.
type cell struct{ read, write stamp }

// stamp says when an access was made, and by whom. Reads, and atomic updates, may
// be made by many threads at once: then it names only their warp, or nobody.
type stamp uint64

const (
	laneBits   stamp = warpSize - 1
	threadBits stamp = maxBlockThreads - 1
	manyLanes  stamp = maxBlockThreads << 0
	manyWarps  stamp = maxBlockThreads << 1
	wasAtomic  stamp = maxBlockThreads << 2
	inFlight   stamp = maxBlockThreads << 3 // of a cp.async that has not been waited for
	timeShift        = 14
)

func (s stamp) time() uint64 { return uint64(s >> timeShift) }

func (s stamp) sameWarp(me stamp) bool { return (s^me)&(manyWarps|threadBits&^laneBits) == 0 }

func (s stamp) ofWarp() stamp { return s&^laneBits | manyLanes }

func (s stamp) ofBlock() stamp { return s&^threadBits | manyLanes | manyWarps }

// before reports whether an earlier access is ordered before one by me, given the
// times of my last block barrier and warp barrier.
func (s stamp) before(me stamp, barrier, synced uint64) bool {
	return s.time() < barrier || s.sameWarp(me) && ((s^me)&(manyLanes|laneBits) == 0 || s.time() < synced)
}

// join returns a stamp that stands for both s and me.
func (s stamp) join(me stamp) stamp {
	if s.sameWarp(me) {
		return me.ofWarp()
	}
	return me.ofBlock()
}

func (s stamp) String() string {
	switch thread := int(s & threadBits); {
	case s&manyWarps != 0:
		return "several warps"
	case s&manyLanes != 0:
		return fmt.Sprintf("several threads of warp %d", thread/warpSize)
	default:
		return fmt.Sprintf("thread %d", thread)
	}
}

// stamp is that of an access made now by the first lane of w.
func (c *clock) stamp(w *warp) stamp { return stamp(c.now<<timeShift) | stamp(w.first) }

// allReadBy reports whether a read needs no checks: others have just passed the
// same ones, and left the stamp that it would. So it is with most reads of a tile.
func allReadBy(cells []cell, ofWarp, ofBlock stamp) bool {
	for i := range cells {
		if r := cells[i].read; r != ofBlock && r != ofWarp {
			return false
		}
	}
	return true
}

// record checks an access against what its cells remember, and adds it to them.
//
//go:norace
func (c *clock) record(cells []cell, u use, me stamp, synced uint64) error {
	barrier := c.barrier
	for i := range cells {
		cell := &cells[i]
		if u != write && cell.write.time() < c.start {
			return Unwritten
		}
		if cell.write&inFlight != 0 && cell.write.time() >= c.start {
			return Race.errorf("no wait since a cp.async by %v", cell.write)
		}
		wrote := me
		if !cell.write.before(me, barrier, synced) {
			if u != atomic || cell.write&wasAtomic == 0 {
				return Race.errorf("no barrier since a write by %v", cell.write)
			}
			wrote = cell.write.join(me)
		}
		switch ordered := cell.read.before(me, barrier, synced); {
		case u == read && ordered:
			cell.read = me
		case u == read:
			cell.read = cell.read.join(me)
		case !ordered:
			return Race.errorf("no barrier since a read by %v", cell.read)
		case u == atomic:
			cell.write = wrote | wasAtomic
		default:
			cell.write = wrote
		}
	}
	return nil
}
