// Package laz turns the compressed point data of a LAZ file into LAS point records, and back.
//
// The points are in chunks, which a table after them lists. A chunk opens with one plain
// record. Each field of every other record is predicted from the records before it, and what
// the prediction missed is arithmetic coded, with models that learn as they go. Nothing
// carries over between chunks, so they are coded in parallel.
//
// A point passes through Reader, which deals out chunks; unpacker, which checks one; the
// pointwise or the layered coding; a coder for each field; and decoder. On its way into a file
// it passes through Compress, whose ring deals out chunks; a packer; the same coders, with the
// same models; and encoder.
package laz

import (
	"cmp"
	"io"
	"slices"
)

// Config is what the file's header says about its points.
type Config struct {
	// VLR is the payload of the "laszip encoded" record, id 22204.
	VLR []byte
	// VLROffset is where that payload is in the file, for errors.
	VLROffset int64
	// PointOffset is the header's offset to point data.
	PointOffset int64
	// After is the bytes at the end of the file that are known to hold no points.
	After int64
	// PointFormat is from 0 to 10, without the compression bits.
	PointFormat int
	// RecordSize is the bytes in one record, with its extra bytes.
	RecordSize int
	// Count is the number of points that the header declares.
	Count int64
	// Threads is the most goroutines to decode with.
	Threads int
}

// Reader decodes the points of one file, in order.
type Reader struct {
	file   *io.SectionReader
	scheme *scheme
	left   int64 // points to return
	config Config
	// chunks are those not yet opened. Without a table there is one, for the rest of the file.
	chunks []chunk
	// unpackers has one for each goroutine. Between calls, the first may be inside a chunk.
	unpackers []*unpacker
	records   []byte
	err       error
}

// NewReader returns a reader for the points of file.
func NewReader(file *io.SectionReader, c Config) (*Reader, error) {
	s, err := parseScheme(c)
	if err != nil {
		return nil, err
	}
	held := max(file.Size()-c.PointOffset, 0)
	if c.PointOffset < 0 || c.Count < 0 || c.Count > 0 && c.Count/mostPointsPerByte >= held {
		return nil, corrupt(file.Size(), "the header declares %d points, but only %d bytes follow; the file is truncated", c.Count, held)
	}
	chunks, err := findChunks(file, s, c)
	if err != nil {
		return nil, err
	}
	threads := max(min(c.Threads, len(chunks)), 1)
	return &Reader{file: file, scheme: s, left: c.Count, config: c, chunks: chunks, unpackers: make([]*unpacker, threads)}, nil
}

func findChunks(file *io.SectionReader, s *scheme, c Config) ([]chunk, error) {
	if !s.chunked {
		return []chunk{{start: c.PointOffset, end: file.Size(), count: c.Count, unlisted: true}}, nil
	}
	switch chunks, usable, err := readTable(file, s, c); {
	case err != nil:
		return nil, err
	case usable:
		return chunks, fitCount(chunks, s, c)
	case s.chunkSize == 0 && !s.layered && c.Count > 0:
		return nil, corrupt(c.PointOffset, "the chunk table is missing or damaged, and chunks of varying size need it; the file may be truncated")
	}
	return []chunk{{start: c.PointOffset + pointerSize, end: file.Size(), count: s.chunkSize, unlisted: true}}, nil
}

// Next returns the next whole records, at least one, which are valid until the next call.
// After Count records it returns io.EOF. No goroutine outlives the call.
func (r *Reader) Next() ([]byte, error) {
	if r.left == 0 || r.err != nil {
		return nil, cmp.Or(r.err, r.checkRest(), io.EOF)
	}
	if n := r.planRound(); n > 0 {
		r.err = r.readRound(n)
	} else {
		r.err = r.readPiece()
	}
	if r.err != nil {
		return nil, r.err
	}
	r.left -= int64(len(r.records) / r.scheme.recordSize)
	return r.records, nil
}

// checkRest refuses a file with no chunk table that goes on after the points that its header counts.
func (r *Reader) checkRest() error {
	if len(r.chunks) == 0 || !r.chunks[0].unlisted {
		return nil
	}
	// What is left of a damaged table is a heading, a few bytes for each chunk, and perhaps a pointer.
	mostTable := int64(24)
	if r.config.Count > 0 && r.scheme.chunked {
		mostTable += 8 * (1 + r.config.Count/cmp.Or(r.scheme.chunkSize, 1))
	}
	end := r.chunks[0].start
	if rest := r.file.Size() - r.config.After - end; rest > mostTable {
		return corrupt(end, "%d compressed bytes follow the %d points that the header declares; "+
			"its writer may not have finished, so export the file again", rest, r.config.Count)
	}
	return nil
}

// readPiece decodes some of a chunk that cannot be in a round.
func (r *Reader) readPiece() error {
	u := r.unpacker(0)
	if u.left == 0 {
		c := r.chunks[0]
		c.count = min(c.count, r.left)
		if err := u.open(c); err != nil {
			return err
		}
		if u.left > r.left {
			return corrupt(c.start, "a chunk has %d points, more than the header calls for; the file is damaged", u.left)
		}
		if !c.unlisted {
			r.chunks = r.chunks[1:]
		}
	}
	r.resize(min(u.left, int64(pieceBlocks*u.blockPoints())))
	err := u.read(r.records)
	if u.left == 0 && u.chunk.unlisted {
		r.chunks[0].start = u.end()
	}
	return err
}

// unpacker is called by the goroutine that will use it, so that what different ones write
// is not allocated side by side, in one cache line.
func (r *Reader) unpacker(i int) *unpacker {
	if r.unpackers[i] == nil {
		r.unpackers[i] = newUnpacker(r.file, r.scheme)
	}
	return r.unpackers[i]
}

func (r *Reader) resize(points int64) {
	size := int(points) * r.scheme.recordSize
	r.records = slices.Grow(r.records[:0], size)[:size]
}
