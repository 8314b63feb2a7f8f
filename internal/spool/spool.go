// Package spool keeps more data than memory holds in a temporary file: as streams of bytes, or as records
// that are sorted into bins.
package spool

import (
	"slices"
	"sync"

	"github.com/golattice/go-lattice/internal/hostmem"
)

// bufferWords is what all the bins hold in memory, together, before they go to the disk.
const bufferWords = 1 << 19

// Spool holds records of 32-bit words. They can be read once they have been flushed.
type Spool struct {
	stream Stream
	buffer *buffer
}

// New returns an empty spool.
func New(d *Disk) *Spool { return &Spool{stream: Stream{Disk: d}} }

// buffer has the records that wait for a flush.
type buffer struct {
	words, sorted []uint32
	runs          []run
	bins          []*Bin // each once
}

// run is records that went to one bin, one after another.
type run struct {
	bin   *Bin
	words int
}

var buffers = sync.Pool{New: func() any { return &buffer{} }}

// Bin is a list of records, in the order that they were added. The zero value is empty.
type Bin struct {
	pieces  []piece
	waiting int // words; during a flush, where its next ones go
}

type piece struct {
	offset int64
	words  int
}

// Add appends a record of that many words to a bin, and returns it for the caller to fill in.
func (s *Spool) Add(b *Bin, words int) ([]uint32, error) {
	if s.buffer != nil && len(s.buffer.words) >= bufferWords {
		if err := s.Flush(); err != nil {
			return nil, err
		}
	}
	if s.buffer == nil {
		s.buffer = buffers.Get().(*buffer)
	}
	to := s.buffer
	if b.waiting == 0 {
		to.bins = append(to.bins, b)
	}
	b.waiting += words
	if last := len(to.runs) - 1; last >= 0 && to.runs[last].bin == b {
		to.runs[last].words += words
	} else {
		to.runs = append(to.runs, run{b, words})
	}
	start := len(to.words)
	to.words = slices.Grow(to.words, words)[:start+words]
	return to.words[start:], nil
}

// Flush writes the waiting records, with those of each bin in one piece.
func (s *Spool) Flush() error {
	from := s.buffer
	if from == nil {
		return nil
	}
	at := 0
	for _, b := range from.bins {
		b.pieces = append(b.pieces, piece{s.stream.size + 4*int64(at), b.waiting})
		b.waiting, at = at, at+b.waiting
	}
	sorted, words := slices.Grow(from.sorted[:0], at)[:at], from.words
	for _, r := range from.runs {
		r.bin.waiting += copy(sorted[r.bin.waiting:], words[:r.words])
		words = words[r.words:]
	}
	for _, b := range from.bins {
		b.waiting = 0
	}
	_, err := s.stream.Write(hostmem.As[byte](sorted))
	clear(from.runs)
	clear(from.bins)
	*from = buffer{from.words[:0], sorted, from.runs[:0], from.bins[:0]}
	buffers.Put(from)
	s.buffer = nil
	return err
}

// Records calls visit with some of a bin's records at a time. All must have that
// many words. Several goroutines can read at once.
func (s *Spool) Records(b *Bin, words int, visit func(records []uint32)) error {
	const inCache = 1 << 14
	room := buffers.Get().(*buffer)
	defer buffers.Put(room)
	step := max(inCache/words, 1) * words
	room.sorted = slices.Grow(room.sorted[:0], step)
	for _, p := range b.pieces {
		for at := 0; at < p.words; at += step {
			records := room.sorted[:min(step, p.words-at)]
			if _, err := s.stream.ReadAt(hostmem.As[byte](records), p.offset+4*int64(at)); err != nil {
				return err
			}
			visit(records)
		}
	}
	return nil
}

// Read fills into with the words of a bin from an offset on, which it must have. Several goroutines can read at once.
func (s *Spool) Read(b *Bin, offset int, into []uint32) error {
	for _, p := range b.pieces {
		if n := min(p.words-offset, len(into)); n > 0 {
			if _, err := s.stream.ReadAt(hostmem.As[byte](into[:n]), p.offset+4*int64(offset)); err != nil {
				return err
			}
			into = into[n:]
		}
		offset = max(offset-p.words, 0)
	}
	return nil
}

// Free gives the spool's room back to the disk.
func (s *Spool) Free() { s.stream.Free() }
