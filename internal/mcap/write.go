package mcap

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/klauspost/compress/zstd"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// chunkBytes is the size at which a chunk is written.
const chunkBytes = 1 << 20

var errClosed = errors.New("the recording is closed")

// Schema describes a type of message.
type Schema struct{ Name, Encoding, Text string }

// Writer writes a file with zstd chunks, indexes and CRCs. After a failure to write, every call fails.
type Writer struct {
	w       io.Writer
	err     error
	written uint64
	crc     uint32 // of the section that is being written
	zstd    *zstd.Encoder

	schemas []Schema // the ID of each is its place, from 1
	counts  map[uint16]uint64
	times   span
	chunks  uint32
	summary map[byte]record // its records, by kind

	// The chunk that is being filled.
	records    record
	packed     []byte
	chunkTimes span
	indexes    map[uint16]record
}

// span is the earliest and latest of some log times.
type span struct {
	earliest, latest uint64
	any              bool
}

func (s *span) include(t uint64) {
	if !s.any {
		*s = span{t, t, true}
	}
	s.earliest, s.latest = min(s.earliest, t), max(s.latest, t)
}

// record is bytes to which fields are appended.
type record []byte

func (r record) uint16(v uint16) record { return le.AppendUint16(r, v) }
func (r record) uint32(v uint32) record { return le.AppendUint32(r, v) }
func (r record) uint64(v uint64) record { return le.AppendUint64(r, v) }
func (r record) span(s span) record     { return r.uint64(s.earliest).uint64(s.latest) }
func (r record) bytes(b []byte) record  { return append(r.uint32(uint32(len(b))), b...) }
func (r record) string(s string) record { return r.bytes([]byte(s)) }

func (r record) head(op byte, length int) record { return append(r, op).uint64(uint64(length)) }
func (r record) record(op byte, body record) record {
	return append(r.head(op, len(body)), body...)
}

func (r record) byChannel(values map[uint16]uint64) record {
	var entries record
	for _, id := range slices.Sorted(maps.Keys(values)) {
		entries = entries.uint16(id).uint64(values[id])
	}
	return r.bytes(entries)
}

// NewWriter starts a file.
func NewWriter(to io.Writer, profile, library string) *Writer {
	w := &Writer{w: to, counts: map[uint16]uint64{}, summary: map[byte]record{}, indexes: map[uint16]record{}}
	w.zstd, w.err = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest))
	w.emit(record(Magic).record(opHeader, record{}.string(profile).string(library)))
	return w
}

func (w *Writer) emit(data []byte) {
	if w.err == nil {
		_, w.err = w.w.Write(data)
		w.written += uint64(len(data))
		w.crc = crc32.Update(w.crc, crc32.IEEETable, data)
	}
}

// AddChannel declares a channel, and returns its ID.
func (w *Writer) AddChannel(topic, encoding string, schema Schema) (uint16, error) {
	if len(w.counts) == math.MaxUint16 {
		return 0, pointfile.Unwritable("a recording has at most %d topics", math.MaxUint16)
	}
	if !slices.Contains(w.schemas, schema) {
		w.schemas = append(w.schemas, schema)
		w.declare(opSchema, record{}.uint16(uint16(len(w.schemas))).string(schema.Name).string(schema.Encoding).string(schema.Text))
	}
	id := uint16(len(w.counts) + 1)
	schemaID := uint16(slices.Index(w.schemas, schema) + 1)
	w.counts[id] = 0
	w.declare(opChannel, record{}.uint16(id).uint16(schemaID).string(topic).string(encoding).bytes(nil))
	return id, w.err
}

func (w *Writer) declare(op byte, body record) {
	w.emit(record{}.record(op, body))
	w.summarize(op, body)
}

func (w *Writer) summarize(op byte, body record) { w.summary[op] = w.summary[op].record(op, body) }

// Write adds a message to a channel. Its log time must not be negative.
func (w *Writer) Write(channel uint16, logTime int64, data []byte) error {
	if w.err != nil {
		return w.err
	}
	// What is written must be readable, with all else that may be in its chunk.
	if most := maxRecord - 2*chunkBytes; len(data) > most {
		return fmt.Errorf("%w: a message has %d bytes, and the limit is %d", pointfile.ErrUnsupported, len(data), most)
	}
	t := uint64(logTime)
	w.indexes[channel] = w.indexes[channel].uint64(t).uint64(uint64(len(w.records)))
	w.records = w.records.head(opMessage, messageHead+len(data))
	w.records = w.records.uint16(channel).uint32(uint32(w.counts[channel])).uint64(t).uint64(t)
	w.records = append(w.records, data...)
	w.counts[channel]++
	w.times.include(t)
	w.chunkTimes.include(t)
	if len(w.records) >= chunkBytes {
		w.flush()
	}
	return w.err
}

// flush writes the chunk and its message indexes.
func (w *Writer) flush() {
	if len(w.records) == 0 || w.err != nil {
		return
	}
	const compression = "zstd"
	w.packed = w.zstd.EncodeAll(w.records, w.packed[:0])
	size, packedSize := uint64(len(w.records)), uint64(len(w.packed))
	front := record{}.span(w.chunkTimes).uint64(size).uint32(crc32.ChecksumIEEE(w.records)).string(compression).uint64(packedSize)
	start := w.written
	w.emit(append(record{}.head(opChunk, len(front)+len(w.packed)), front...))
	w.emit(w.packed)
	end := w.written

	offsets := map[uint16]uint64{}
	for _, id := range slices.Sorted(maps.Keys(w.indexes)) {
		offsets[id] = w.written
		w.emit(record{}.record(opMessageIndex, record{}.uint16(id).bytes(w.indexes[id])))
	}
	index := record{}.span(w.chunkTimes).uint64(start).uint64(end - start)
	index = index.byChannel(offsets).uint64(w.written - end)
	w.summarize(opChunkIndex, index.string(compression).uint64(packedSize).uint64(size))

	w.chunks++
	w.records, w.chunkTimes = w.records[:0], span{}
	clear(w.indexes)
}

// Close writes the last chunk and the summary. It does not close the stream. A second call does nothing.
func (w *Writer) Close() error {
	if errors.Is(w.err, errClosed) {
		return nil
	}
	w.flush()
	w.emit(record{}.record(opDataEnd, record{}.uint32(w.crc)))
	w.summarize(opStatistics, w.statistics())

	w.crc = 0
	summaryStart := w.written
	var groups record
	for _, op := range []byte{opSchema, opChannel, opStatistics, opChunkIndex} {
		if group := w.summary[op]; len(group) > 0 {
			groups = groups.record(opSummaryOffset, record{op}.uint64(w.written).uint64(uint64(len(group))))
			w.emit(group)
		}
	}
	groupsStart := w.written
	w.emit(groups)
	w.emit(record{}.head(opFooter, footerBody).uint64(summaryStart).uint64(groupsStart))
	w.emit(append(record{}.uint32(w.crc), Magic...))
	if w.err != nil {
		return w.err
	}
	w.err = errClosed
	return nil
}

func (w *Writer) statistics() record {
	var messages uint64
	for _, count := range w.counts {
		messages += count
	}
	const attachments, metadata = 0, 0
	totals := record{}.uint64(messages).uint16(uint16(len(w.schemas))).uint32(uint32(len(w.counts)))
	return totals.uint32(attachments).uint32(metadata).uint32(w.chunks).span(w.times).byChannel(w.counts)
}
