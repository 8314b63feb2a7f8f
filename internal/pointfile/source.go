package pointfile

import (
	"bufio"
	"errors"
	"io"
	"os"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/golattice/go-lattice/internal/spool"
)

// MaxLine bounds the bytes in a line of text.
const MaxLine = 1 << 20

// Source is a file or a stream that is being read from its start.
type Source struct {
	reader *bufio.Reader     // nil until a file is read in order
	random *io.SectionReader // nil for a stream
	copied *spool.Whole
	offset int64
}

// NewSource reads r from where it stands. If r can seek and read at an offset, as a file
// can, its size is known.
func NewSource(r io.Reader) *Source {
	random := section(r)
	if random == nil {
		return &Source{reader: bufio.NewReaderSize(r, MaxLine)}
	}
	return &Source{random: random}
}

// buffered makes a file's buffer when it is first needed. A format that jumps about never needs it.
func (s *Source) buffered() *bufio.Reader {
	if s.reader == nil {
		size := s.random.Size()
		s.reader = bufio.NewReaderSize(io.NewSectionReader(s.random, 0, size), int(min(size+1, MaxLine)))
	}
	return s.reader
}

func section(r io.Reader) *io.SectionReader {
	file, ok := r.(interface {
		io.ReaderAt
		io.Seeker
	})
	if f, isFile := r.(*os.File); isFile {
		info, err := f.Stat()
		ok = err == nil && info.Mode().IsRegular()
	}
	if !ok {
		return nil
	}
	start, errStart := file.Seek(0, io.SeekCurrent)
	end, errEnd := file.Seek(0, io.SeekEnd)
	if errStart != nil || errEnd != nil {
		return nil
	}
	return io.NewSectionReader(file, start, max(end-start, 0))
}

// decoding obeys a byte-order mark and drops it. With none, it leaves the bytes as they are.
func decoding() transform.Transformer { return unicode.BOMOverride(transform.Nop) }

// AsText makes the source decode its bytes. Nothing may have been read yet.
func (s *Source) AsText() {
	raw := s.buffered()
	s.reader = bufio.NewReaderSize(transform.NewReader(raw, decoding()), min(2*raw.Size(), MaxLine))
}

// HeadAsText is AsText for the first bytes of a file.
func HeadAsText(head []byte) []byte {
	text, _, _ := transform.Bytes(decoding(), head) // it takes any bytes
	return text
}

// Size returns the bytes in the whole file, or -1 for a stream.
func (s *Source) Size() int64 {
	if s.random == nil {
		return -1
	}
	return s.random.Size()
}

// Offset returns the bytes that have been read.
func (s *Source) Offset() int64 { return s.offset }

// Peek returns up to n of the next bytes, without reading them. n is at most MaxLine.
func (s *Source) Peek(n int) (head []byte, err error) {
	if s.reader == nil && n <= HeadSize {
		head = make([]byte, n)
		n, err = s.random.ReadAt(head, 0)
		head = head[:n]
	} else {
		head, err = s.buffered().Peek(min(n, s.buffered().Size()))
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return head, err
}

// Read implements io.Reader.
func (s *Source) Read(p []byte) (int, error) {
	n, err := s.buffered().Read(p)
	s.offset += int64(n)
	return n, err
}

// Holds checks that the rest of a file has room for count items of at least size bytes,
// and returns how many it is safe to allocate for. That is none for a stream. what is
// plural, as in "points".
func (s *Source) Holds(count int64, size int, what string) (reserve int, err error) {
	if s.random == nil {
		return 0, nil
	}
	if left := s.Size() - s.offset; count < 0 || count > left/int64(max(size, 1)) {
		return 0, AtByte(s.Size(), ErrCorrupt, "the header declares %d %s of %d bytes, but only %d bytes follow; the file is truncated", count, what, size, left)
	}
	return int(count), nil
}

// Next reads n bytes into buf, which it grows only as they arrive. what names them in the
// error for a file that ends first.
func (s *Source) Next(buf []byte, n int64, what string) ([]byte, error) {
	for buf = buf[:0]; int64(len(buf)) < n; {
		step := int(min(n-int64(len(buf)), int64(max(len(buf), 1<<20))))
		buf = slices.Grow(buf, step)
		got, err := io.ReadFull(s, buf[len(buf):][:step])
		if buf = buf[:len(buf)+got]; err != nil {
			return buf, s.truncated(err, what)
		}
	}
	return buf, nil
}

// Skip is Next for bytes that are not wanted.
func (s *Source) Skip(n int64, what string) error {
	_, err := io.CopyN(io.Discard, s, n)
	return s.truncated(err, what)
}

func (s *Source) truncated(err error, what string) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return AtByte(s.offset, ErrCorrupt, "the file ends in the middle of %s; it is truncated", what)
	}
	return err
}

// Random returns the whole file, for a format that must jump about in it. A stream is
// first copied to a temporary file, so nothing may have been read yet.
func (s *Source) Random() (_ *io.SectionReader, err error) {
	if s.random != nil {
		return s.random, nil
	}
	s.copied, err = spool.Keep(func(w io.Writer) error {
		_, err := io.Copy(w, s.reader)
		return err
	})
	if err != nil {
		return nil, err
	}
	s.random = s.copied.Reader()
	return s.random, nil
}

// Close removes what Random made. It does not close the reader.
func (s *Source) Close() {
	if s.copied != nil {
		s.copied.Close()
	}
}
