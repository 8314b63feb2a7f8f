// Package spool keeps more than memory holds in a temporary file: records that are sorted into bins, or plain bytes.
package spool

import (
	"os"

	"github.com/golattice/go-lattice/internal/hostmem"
)

// bufferWords is what all the bins hold in memory, together, before they go to the file.
const bufferWords = 1 << 20

// Spool holds records of 32-bit words. It makes its file only when it needs one.
type Spool struct {
	Dir string // as for os.CreateTemp

	file     *os.File
	size     int64
	waiting  []*Bin
	buffered int
}

// Bin is a list of records, in the order that they were added. The zero value is empty.
type Bin struct {
	pieces []piece
	buffer []uint32
}

type piece struct {
	offset int64
	words  int
}

// Add appends a record to a bin.
func (s *Spool) Add(b *Bin, record []uint32) error {
	if len(b.buffer) == 0 {
		s.waiting = append(s.waiting, b)
	}
	if b.buffer, s.buffered = append(b.buffer, record...), s.buffered+len(record); s.buffered < bufferWords {
		return nil
	}
	return describe(s.Dir, s.flush())
}

func (s *Spool) flush() (err error) {
	if s.file == nil {
		if s.file, err = createTemp(s.Dir); err != nil {
			return err
		}
	}
	for _, b := range s.waiting {
		n, err := s.file.Write(hostmem.As[byte](b.buffer))
		if err != nil {
			return err
		}
		b.pieces, b.buffer, s.size = append(b.pieces, piece{s.size, len(b.buffer)}), nil, s.size+int64(n)
	}
	s.waiting, s.buffered = s.waiting[:0], 0
	return nil
}

// Records calls visit with each record of a bin, until it returns false. All must have that many words.
func (s *Spool) Records(b *Bin, words int, visit func(record []uint32) bool) error {
	var buffer []uint32
	for i := 0; i <= len(b.pieces); i++ {
		records := b.buffer
		if i < len(b.pieces) {
			p := b.pieces[i]
			if cap(buffer) < p.words {
				buffer = make([]uint32, p.words)
			}
			records = buffer[:p.words]
			if _, err := s.file.ReadAt(hostmem.As[byte](records), p.offset); err != nil {
				return describe(s.Dir, err)
			}
		}
		for ; len(records) > 0; records = records[words:] {
			if !visit(records[:words]) {
				return nil
			}
		}
	}
	return nil
}

// Read fills into with the words of a bin from an offset on, which it must have. Several goroutines can read at once.
func (s *Spool) Read(b *Bin, offset int, into []uint32) error {
	for _, p := range b.pieces {
		if n := min(p.words-offset, len(into)); n > 0 {
			if _, err := s.file.ReadAt(hostmem.As[byte](into[:n]), p.offset+4*int64(offset)); err != nil {
				return describe(s.Dir, err)
			}
			into = into[n:]
		}
		offset = max(offset-p.words, 0)
	}
	if len(into) > 0 {
		copy(into, b.buffer[offset:])
	}
	return nil
}

// Close removes the file.
func (s *Spool) Close() { discard(s.file) }
