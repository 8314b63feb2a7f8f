package laz

import (
	"io"
	"slices"
)

// coding is a way to lay out the compressed records of a chunk.
type coding interface {
	// open starts on a chunk whose uncompressed bytes are head.
	open(file io.ReaderAt, head []byte, c chunk) error
	// decode fills whole records, after the chunk's first.
	decode(records []byte)
	// decoders returns those that the chunk uses, in the order of the file.
	decoders() []*decoder
}

// unpacker decodes one chunk after another, whole or in pieces, reusing its memory.
type unpacker struct {
	file   io.ReaderAt
	scheme *scheme
	coding coding
	head   []byte
	chunk  chunk
	left   int64 // points of the chunk
}

func newUnpacker(file io.ReaderAt, s *scheme) *unpacker {
	u := &unpacker{file: file, scheme: s, head: make([]byte, s.headSize())}
	if s.layered {
		u.coding = newLayered(s)
	} else {
		u.coding = newPointwise(s)
	}
	return u
}

func (u *unpacker) open(c chunk) error {
	if c.end-c.start < int64(len(u.head)) {
		return corrupt(c.end, "the file ends before the last of its points; it is truncated")
	}
	if err := readAt(u.file, u.head, c.start); err != nil {
		return err
	}
	if u.scheme.layered {
		held := int64(le.Uint32(u.head[u.scheme.recordSize:]))
		if c.count == 0 {
			c.count = held
		}
		if held < max(c.count, 1) {
			return corrupt(c.start+int64(u.scheme.recordSize), "a chunk has %d points, fewer than the header calls for; the file is damaged", held)
		}
		if held > c.count {
			return corrupt(c.start, "a chunk has %d points, more than the header calls for; the file is damaged", held)
		}
	}
	u.chunk, u.left = c, c.count
	return u.coding.open(u.file, u.head, c)
}

// read fills records with the next of the chunk, which must have that many left.
func (u *unpacker) read(records []byte) error {
	size := u.scheme.recordSize
	for block := range slices.Chunk(records, u.blockPoints()*size) {
		opening := u.left == u.chunk.count
		u.left -= int64(len(block) / size)
		if opening {
			block = block[copy(block, u.head[:size]):]
		}
		u.coding.decode(block)
		if err := u.check(u.left == 0); err != nil {
			return err
		}
	}
	return nil
}

// blockPoints returns how many points to decode between checks. It is few enough that
// little time goes on data that is not there.
func (u *unpacker) blockPoints() int { return max(16<<10/u.scheme.recordSize, 1) }

// check is all that can reveal damage, since the format has no checksum. But a decoder that
// has gone astray seldom finishes on the very byte that the encoder did.
func (u *unpacker) check(finished bool) error {
	endKnown := u.scheme.layered || !u.chunk.unlisted
	for _, d := range u.coding.decoders() {
		switch {
		case d.err != nil:
			return d.err
		case d.overrun() && !endKnown:
			return corrupt(d.end, "the file ends before the last of its points; it is truncated")
		case d.overrun():
			return corrupt(d.end, "the chunk at byte %d ends before its %d points do; the file is damaged, or its header declares too many", u.chunk.start, u.chunk.count)
		case finished && endKnown && d.position() < d.end:
			return corrupt(d.position(), "the chunk at byte %d goes on after its %d points; the file is damaged, or its header declares too few", u.chunk.start, u.chunk.count)
		case finished && !endKnown:
			return u.checkPadding(d.position())
		}
	}
	return nil
}

// checkPadding looks for the two zeros that an encoder finishes with.
func (u *unpacker) checkPadding(end int64) error {
	var padding [2]byte
	if err := readAt(u.file, padding[:], end-2); err != nil || padding == [2]byte{} {
		return err
	}
	return corrupt(end, "the chunk at byte %d does not end after its %d points; the file is damaged", u.chunk.start, u.chunk.count)
}

// end returns where a chunk that has been read ended.
func (u *unpacker) end() int64 {
	end := u.chunk.start + int64(len(u.head))
	for _, d := range u.coding.decoders() {
		end = d.position()
	}
	return end
}
