// Package mcap reads and writes the MCAP container (https://mcap.dev/spec). It does not look inside messages.
//
// A file is a list of records. A channel record names a topic and the type of its messages. Messages are usually
// gathered in chunks, which may be compressed, and a summary at the end says where each chunk lies and what times
// it spans. [Open] makes a list of blocks from that summary, or else by going through the file. [Cursor] then
// merges the messages of the blocks in time order.
package mcap

import (
	"encoding/binary"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// Magic starts a file, and ends a finished one.
const Magic = "\x89MCAP0\r\n"

// The kinds of record that matter here. Others are passed over.
const (
	opHeader        = 0x01
	opFooter        = 0x02
	opSchema        = 0x03
	opChannel       = 0x04
	opMessage       = 0x05
	opChunk         = 0x06
	opMessageIndex  = 0x07
	opChunkIndex    = 0x08
	opStatistics    = 0x0B
	opSummaryOffset = 0x0E
	opDataEnd       = 0x0F
)

const (
	headSize    = 1 + 8         // of a record: its kind and length
	messageHead = 2 + 4 + 8 + 8 // before a message's data
	footerBody  = 8 + 8 + 4
	tailSize    = headSize + footerBody + int64(len(Magic))

	// maxRecord bounds what is in memory at once: a record, or an unpacked chunk.
	maxRecord = 512 << 20
)

var le = binary.LittleEndian

func corrupt(offset int64, format string, args ...any) error {
	return pointfile.AtByte(offset, pointfile.ErrCorrupt, format, args...)
}

func unsupported(offset int64, format string, args ...any) error {
	return pointfile.AtByte(offset, pointfile.ErrUnsupported, format, args...)
}

func checkSize(offset int64, size uint64) error {
	if size > maxRecord {
		return unsupported(offset, "%d bytes, where a chunk or a message has at most %d", size, maxRecord)
	}
	return nil
}

// fields takes values from the front of a record. Past its end they are zero, and short is set.
type fields struct {
	rest  []byte
	short bool
}

func (f *fields) take(n uint64) []byte {
	if n > uint64(len(f.rest)) {
		f.rest, f.short = nil, true
		return nil
	}
	taken := f.rest[:n]
	f.rest = f.rest[n:]
	return taken
}

func (f *fields) number(size uint64) uint64 {
	var padded [8]byte
	copy(padded[:], f.take(size))
	return le.Uint64(padded[:])
}

func (f *fields) uint16() uint16 { return uint16(f.number(2)) }
func (f *fields) uint32() uint32 { return uint32(f.number(4)) }
func (f *fields) uint64() uint64 { return f.number(8) }
func (f *fields) bytes() []byte  { return f.take(f.number(4)) }
func (f *fields) string() string { return string(f.bytes()) }

// byChannel reads a map from channels to numbers.
func (f *fields) byChannel() map[uint16]uint64 {
	entries, values := fields{rest: f.bytes()}, map[uint16]uint64{}
	for len(entries.rest) > 0 {
		channel := entries.uint16()
		values[channel] = entries.uint64()
	}
	f.short = f.short || entries.short
	return values
}

// eachRecord visits the records in data, which are said to lie at offset.
func eachRecord(data []byte, offset int64, visit func(op byte, body []byte) error) error {
	for f := (fields{rest: data}); len(f.rest) > 0; {
		op := byte(f.number(1))
		body := f.take(f.uint64())
		if f.short || op == 0 {
			return corrupt(offset, "the records that start here are damaged")
		}
		if err := visit(op, body); err != nil {
			return err
		}
	}
	return nil
}

// messageRecord is a message as it is stored.
type messageRecord struct {
	channel uint16
	logTime int64
	data    []byte
}

func parseMessage(body []byte, offset int64) (messageRecord, error) {
	if len(body) < messageHead {
		return messageRecord{}, corrupt(offset, "a message record has only %d bytes", len(body))
	}
	m := messageRecord{channel: le.Uint16(body), logTime: int64(le.Uint64(body[6:])), data: body[messageHead:]}
	if m.logTime < 0 {
		return m, corrupt(offset, "a message's log time is beyond the year 2262")
	}
	return m, nil
}
