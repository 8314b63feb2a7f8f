package atomicfile

import (
	"bufio"
	"fmt"
	"io"
	"os"
)

// Spool is bytes in a temporary file, on their way from or to a place that takes them only once.
type Spool struct {
	file *os.File
	size int64
}

// NewSpool keeps what write writes. An error of write's own is returned as it is.
func NewSpool(write func(io.Writer) error) (*Spool, error) {
	file, err := os.CreateTemp("", "lattice-spool-")
	if err != nil {
		return nil, fmt.Errorf("%w; set TMPDIR to a folder with room", err)
	}
	_ = os.Remove(file.Name()) // where an open file can be unlinked, a kill leaves nothing
	s := &Spool{file: file}
	w := bufio.NewWriterSize(file, 1<<16)
	if err = write(w); err == nil {
		err = w.Flush()
	}
	if err == nil {
		s.size, err = file.Seek(0, io.SeekCurrent)
	}
	if err != nil {
		s.Discard()
		return nil, err
	}
	return s, nil
}

// Reader returns one of its own to each caller.
func (s *Spool) Reader() *io.SectionReader { return io.NewSectionReader(s.file, 0, s.size) }

// Discard frees the room.
func (s *Spool) Discard() {
	_ = s.file.Close()
	_ = os.Remove(s.file.Name())
}
