package laz

import "io"

// mostPointsPerByte is beyond any real chunk. No model is ever certain, so even a point
// that repeats the last one costs more than a 256th of a bit.
const mostPointsPerByte = 2048

// pointerSize is the bytes before the first chunk, which say where the table is.
const pointerSize = 8

// chunk is points that are compressed apart from all others.
type chunk struct {
	start, end int64
	// count is 0 if only the chunk itself can say.
	count int64
	// unlisted is set without a table, when end is only the end of the file.
	unlisted bool
}

// readTable returns the chunks that have points, and whether the file has a table that
// agrees with where it lies. A writer that is interrupted leaves none.
func readTable(file *io.SectionReader, s *scheme, c Config) (chunks []chunk, usable bool, err error) {
	start := c.PointOffset + pointerSize
	offset, err := findTable(file, c.PointOffset)
	if err != nil || offset < start || offset > file.Size()-8 {
		return nil, false, err
	}
	var head [8]byte // a version, and the number of chunks
	if err := readAt(file, head[:], offset); err != nil || le.Uint32(head[:]) != 0 {
		return nil, false, err
	}
	var (
		d           decoder
		r           residuals
		count, size uint32
	)
	d.open(file, pool{}, offset+8, file.Size())
	for range le.Uint32(head[4:]) {
		next := chunk{start: start, count: s.chunkSize}
		if s.chunkSize == 0 {
			count += uint32(d.residual(&r, 0, 32))
			next.count = int64(count)
		}
		size += uint32(d.residual(&r, 1, 32))
		start += int64(size)
		next.end = start
		// Some writers close a chunk with no points. It then lacks the first record.
		short := int(size) < s.headSize()
		if d.err != nil || d.overrun() || start > offset || short && count > 0 {
			return nil, false, d.err
		}
		if next.count > 0 && !short {
			chunks = append(chunks, next)
		}
	}
	// Chunks of one size can do without the table, so it gets no benefit of the doubt.
	return chunks, start == offset || s.chunkSize == 0 && countPoints(chunks) == c.Count, nil
}

// encodeTable returns the table of chunks that take these many bytes. All but the last must be full.
func encodeTable(sizes []uint32) []byte {
	table := le.AppendUint32(nil, 0) // the version
	table = le.AppendUint32(table, uint32(len(sizes)))
	if len(sizes) == 0 {
		return table
	}
	var (
		e    encoder
		r    residuals
		last uint32
	)
	e.open(pool{})
	for _, size := range sizes {
		e.residual(&r, 1, 32, int32(size-last))
		last = size
	}
	return append(table, e.finish()...)
}

// findTable returns where the table is said to be, or -1. A writer that cannot seek puts -1
// before the chunks, and the offset at the end of the file.
func findTable(file *io.SectionReader, pointOffset int64) (int64, error) {
	var b [8]byte
	for _, at := range []int64{pointOffset, file.Size() - 8} {
		if at < pointOffset || at > file.Size()-8 {
			break
		}
		if err := readAt(file, b[:], at); err != nil || int64(le.Uint64(b[:])) != -1 {
			return int64(le.Uint64(b[:])), err
		}
	}
	return -1, nil
}

func countPoints(chunks []chunk) (n int64) {
	for _, c := range chunks {
		n += c.count
	}
	return n
}

// fitCount checks the chunks against the header's count. Where they have one size, it gives
// the last what is left.
func fitCount(chunks []chunk, s *scheme, c Config) error {
	most := countPoints(chunks)
	least := most
	if s.chunkSize > 0 && len(chunks) > 0 {
		least = most - s.chunkSize + 1
		chunks[len(chunks)-1].count -= most - c.Count
	}
	switch {
	case c.Count > most:
		return corrupt(c.PointOffset, "the header declares %d points, but the chunks hold at most %d; the file is damaged", c.Count, most)
	case c.Count < least:
		return corrupt(c.PointOffset, "the header declares %d points, but the chunks hold at least %d; the file is damaged", c.Count, least)
	}
	return nil
}
