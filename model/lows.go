package model

import (
	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/spool"
)

// lows copies the records of the lowest points into their blocks' second lists. Beyond the network's sight
// only the heights need points, and those need no others.
type lows struct {
	sieve   *channels.Sieve
	spool   *spool.Spool
	words   int
	records []uint32 // for each slot
	blocks  []*block // likewise
}

func (b *blocks) newLows() *lows {
	sieve := b.model.relief.NewSieve(b.points)
	return &lows{sieve, b.spools[lowestPoints], b.words, make([]uint32, sieve.Slots()*b.words), make([]*block, sieve.Slots())}
}

func (l *lows) offer(to *block, cell *channels.Cell, features []float32, record []uint32) (err error) {
	slot, takes, evicts := l.sieve.Offer(cell, features)
	if evicts {
		err = l.save(slot)
	}
	if takes {
		copyShort(l.records[slot*l.words:], record)
		l.blocks[slot] = to
	}
	return err
}

func (l *lows) save(slot int) error {
	to := &l.blocks[slot].lists[lowestPoints]
	to.points++
	record, err := l.spool.Add(&to.Bin, l.words)
	copy(record, l.records[slot*l.words:])
	return err
}

func (l *lows) flush() error {
	for slot, to := range l.blocks {
		if to == nil {
			continue
		}
		if err := l.save(slot); err != nil {
			return err
		}
	}
	return l.spool.Flush()
}
