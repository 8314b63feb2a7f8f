package mcap

import (
	"cmp"
	"hash/crc32"
	"maps"
	"math"
	"slices"
)

type footer struct {
	summaryStart int64
	crc          uint32
	covered      []byte // its own bytes that the CRC includes
}

// readFooter returns nil for a file that was not finished.
func (f *File) readFooter() (*footer, error) {
	if f.size < int64(len(Magic))+tailSize {
		return nil, nil
	}
	tail, err := f.read(nil, f.size-tailSize, tailSize)
	if err != nil {
		return nil, err
	}
	record := fields{rest: tail}
	if record.number(1) != opFooter || record.uint64() != footerBody {
		return nil, nil
	}
	end := &footer{summaryStart: int64(record.uint64()), covered: tail[:headSize+8+8]}
	record.uint64() // where the summary's own index is
	end.crc = record.uint32()
	if string(record.rest) != Magic {
		return nil, nil
	}
	return end, nil
}

// indexedChunk is a chunk, and the bytes of message indexes that follow it.
type indexedChunk struct {
	block
	indexLength int64
}

// summary is what the end of a file says.
type summary struct {
	declarations map[byte][][]byte // the bodies of schemas and of channels
	chunks       []indexedChunk
	counts       map[uint16]uint64
}

// readSummary reports whether the summary tells of every message. Each of its parts is optional.
func (f *File) readSummary(end *footer) (complete bool, err error) {
	start := end.summaryStart
	if start < int64(len(Magic)) || start > f.size-tailSize {
		return false, corrupt(f.size-tailSize, "the footer puts the summary outside the file")
	}
	data, err := f.read(nil, start, f.size-tailSize-start)
	if err != nil {
		return false, err
	}
	if crc := crc32.Update(crc32.ChecksumIEEE(data), crc32.IEEETable, end.covered); end.crc != 0 && crc != end.crc {
		return false, corrupt(start, "the summary fails its CRC")
	}
	s := summary{declarations: map[byte][][]byte{}}
	if err := eachRecord(data, start, func(op byte, body []byte) error { return s.add(op, body, start) }); err != nil {
		return false, err
	}
	if len(s.chunks) == 0 || len(s.counts) == 0 || !f.takeChannels(&s) {
		return false, nil
	}
	return f.takeChunks(s.chunks, start)
}

func (s *summary) add(op byte, body []byte, offset int64) error {
	record := fields{rest: body}
	switch op {
	case opSchema, opChannel:
		s.declarations[op] = append(s.declarations[op], body)
	case opStatistics:
		record.take(8 + 2 + 4*4 + 8 + 8) // totals and times
		s.counts = record.byChannel()
	case opChunkIndex:
		c := indexedChunk{block: block{chunk: true, earliest: int64(record.uint64())}}
		record.uint64() // the latest time
		c.offset = int64(record.uint64())
		c.length = int64(record.uint64())
		c.channels = slices.Sorted(maps.Keys(record.byChannel()))
		c.indexLength = int64(record.uint64())
		if err := checkCompression(record.string(), c.offset); err != nil {
			return err
		}
		s.chunks = append(s.chunks, c)
	}
	if record.short {
		return corrupt(offset, "a record of the summary is cut short")
	}
	return nil
}

// takeChannels reports whether the summary declares all the channels that it speaks of.
func (f *File) takeChannels(s *summary) bool {
	for _, op := range []byte{opSchema, opChannel} {
		for _, body := range s.declarations[op] {
			if f.declare(op, body, 0) != nil {
				return false // a scan finds what is missing, or says what is wrong
			}
		}
	}
	for id, count := range s.counts {
		if f.Channels[id] == nil || count > math.MaxUint32 {
			return false
		}
		f.Channels[id].Count = int64(count)
	}
	undeclared := func(id uint16) bool { return f.Channels[id] == nil }
	return !slices.ContainsFunc(s.chunks, func(c indexedChunk) bool { return slices.ContainsFunc(c.channels, undeclared) })
}

// takeChunks reports whether the chunks hold every message that comes before dataEnd.
func (f *File) takeChunks(chunks []indexedChunk, dataEnd int64) (complete bool, err error) {
	slices.SortFunc(chunks, func(a, b indexedChunk) int { return cmp.Compare(a.offset, b.offset) })
	at := int64(len(Magic))
	for _, c := range chunks {
		room := dataEnd - c.offset
		if c.offset < at || c.length < headSize || c.length > room || c.indexLength < 0 || c.indexLength > room-c.length {
			return false, corrupt(dataEnd, "the summary has chunks that overlap, or lie outside the file")
		}
		if none, err := f.hasNoMessages(at, c.offset); !none {
			return false, err
		}
		f.blocks = append(f.blocks, c.block)
		at = c.offset + c.length + c.indexLength
	}
	return f.hasNoMessages(at, dataEnd)
}

// hasNoMessages looks at the records between two chunks. Usually there are none.
func (f *File) hasNoMessages(from, to int64) (bool, error) {
	for from < to {
		head, err := f.read(nil, from, headSize)
		if err != nil {
			return false, err
		}
		op, length := head[0], le.Uint64(head[1:])
		if op == opMessage || op == opChunk || op == 0 || length > uint64(to-from) {
			return false, nil
		}
		from += headSize + int64(length)
	}
	return from == to, nil
}
