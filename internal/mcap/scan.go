package mcap

import (
	"bufio"
	"errors"
	"hash"
	"hash/crc32"
	"io"
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// runBytes is the size at which a run of messages outside chunks ends, and the next block starts.
const runBytes = 1 << 20

// scanner goes through a file that has no full summary, to learn what one would have said.
type scanner struct {
	*File
	stream   io.Reader // feeds crc
	crc      hash.Hash32
	body     []byte
	unpacker unpacker
}

func (f *File) scan() error {
	s := scanner{File: f, crc: crc32.NewIEEE()}
	at := int64(len(Magic))
	_, _ = s.crc.Write([]byte(Magic)) // a hash cannot fail
	s.stream = io.TeeReader(bufio.NewReaderSize(io.NewSectionReader(f.r, at, max(f.size-at, 0)), 1<<16), s.crc)
	for {
		next, last, err := s.record(at)
		if errors.Is(err, pointfile.ErrCorrupt) && f.Unfinished && f.isBlankFrom(next) {
			// The recorder stopped here. After a loss of power, a file may end in zeros.
			f.LeftOut = max(f.size-at, 0)
			return nil
		}
		if last || err != nil {
			return err
		}
		at = next
	}
}

// record reads the record at an offset. It returns where the next one starts, even if this one is damaged.
func (s *scanner) record(at int64) (next int64, last bool, err error) {
	crcBefore := s.crc.Sum32()
	if s.size-at < headSize {
		return s.size, false, corrupt(at, "a record runs past the end of the file")
	}
	if err := s.fill(headSize); err != nil {
		return at, false, err
	}
	op, length := s.body[0], le.Uint64(s.body[1:])
	if op == 0 {
		return at, false, corrupt(at, "no record starts here")
	}
	if length > uint64(s.size-at-headSize) {
		return s.size, false, corrupt(at, "a record runs past the end of the file")
	}
	next = at + headSize + int64(length)
	if !slices.Contains([]byte{opSchema, opChannel, opMessage, opChunk, opDataEnd}, op) {
		_, err = io.CopyN(io.Discard, s.stream, int64(length))
		return next, op == opFooter, err
	}
	if err := checkSize(at, length); err != nil {
		return next, false, err
	}
	if err := s.fill(int(length)); err != nil {
		return next, false, err
	}
	switch op {
	case opChunk:
		err = s.addChunk(at, next)
	case opMessage:
		err = s.addLoose(at, next)
	case opDataEnd:
		if crc := (&fields{rest: s.body}).uint32(); crc != 0 && crc != crcBefore {
			return at, true, corrupt(at, "the data before this byte fails its CRC")
		}
	default:
		err = s.declare(op, s.body, at)
	}
	return next, op == opDataEnd, err
}

func (s *scanner) fill(n int) error {
	s.body = slices.Grow(s.body[:0], n)[:n]
	_, err := io.ReadFull(s.stream, s.body)
	return err
}

func (s *scanner) addChunk(at, next int64) error {
	records, err := s.unpacker.unpack(s.body, at)
	if err != nil {
		return err
	}
	b := block{offset: at, length: next - at, chunk: true, earliest: math.MaxInt64}
	counts := map[uint16]int64{} // kept apart until the whole chunk has proved sound
	err = eachRecord(records, at, func(op byte, body []byte) error {
		if op != opMessage {
			return s.declare(op, body, at)
		}
		m, err := s.message(body, at)
		counts[m.channel]++
		b.include(m)
		return err
	})
	if err != nil || len(counts) == 0 {
		return err
	}
	for id, count := range counts {
		s.Channels[id].Count += count
	}
	s.blocks = append(s.blocks, b)
	return nil
}

// addLoose adds a message that is in no chunk to the last block, or to a new one.
func (s *scanner) addLoose(at, next int64) error {
	m, err := s.message(s.body, at)
	if err != nil {
		return err
	}
	if n := len(s.blocks); n == 0 || s.blocks[n-1].chunk || next-s.blocks[n-1].offset > runBytes {
		s.blocks = append(s.blocks, block{offset: at, earliest: math.MaxInt64})
	}
	run := &s.blocks[len(s.blocks)-1]
	run.length = next - run.offset
	run.include(m)
	s.Channels[m.channel].Count++
	return nil
}

func (s *scanner) message(body []byte, at int64) (messageRecord, error) {
	m, err := parseMessage(body, at)
	if err == nil && s.Channels[m.channel] == nil {
		err = corrupt(at, "a message is on channel %d, which is not declared", m.channel)
	}
	return m, err
}

func (b *block) include(m messageRecord) {
	b.earliest = min(b.earliest, m.logTime)
	if i, found := slices.BinarySearch(b.channels, m.channel); !found {
		b.channels = slices.Insert(b.channels, i, m.channel)
	}
}

// isBlankFrom reports whether the rest of the file is nothing but zeros.
func (f *File) isBlankFrom(offset int64) bool {
	rest := bufio.NewReader(io.NewSectionReader(f.r, offset, f.size-offset))
	for {
		if b, err := rest.ReadByte(); b != 0 || err != nil {
			return errors.Is(err, io.EOF)
		}
	}
}
