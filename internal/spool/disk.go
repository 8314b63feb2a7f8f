package spool

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
)

const (
	pageBytes = 1 << 16
	// memoryPages is how many of the first pages stay in memory, so that small work needs no file.
	memoryPages = 32
)

// Disk is one temporary file, whose pages are lent to streams and used again. So it takes no more room
// than the streams do at one time. Any number of goroutines can use it at once.
type Disk struct {
	Dir string // as for os.CreateTemp

	mu     sync.Mutex
	memory [memoryPages]*[pageBytes]byte
	file   *os.File
	pages  int64
	free   []int64
}

func (d *Disk) take() (page int64, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if last := len(d.free) - 1; last >= 0 {
		page, d.free = d.free[last], d.free[:last]
		return page, nil
	}
	switch {
	case d.pages < memoryPages:
		d.memory[d.pages] = new([pageBytes]byte)
	case d.file == nil:
		if d.file, err = os.CreateTemp(d.Dir, "lattice-spool-"); err != nil {
			return 0, err
		}
		_ = os.Remove(d.file.Name()) // where an open file can be unlinked, a kill leaves nothing
	}
	d.pages++
	return d.pages - 1, nil
}

// ErrDisk marks a failure of a temporary file.
var ErrDisk = errors.New("the temporary file")

// describe puts the folder in place of the file's name, which would tell the user nothing.
func (d *Disk) describe(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%w in %s: %w; set TMPDIR to a folder with room", ErrDisk, cmp.Or(d.Dir, os.TempDir()), pathErr.Err)
	}
	return err
}

// Close removes the file.
func (d *Disk) Close() {
	if d.file != nil {
		_ = d.file.Close() // nothing in it is wanted
		_ = os.Remove(d.file.Name())
	}
}

// Stream is bytes on a disk. Several goroutines can read one at once, but not while it is written.
type Stream struct {
	Disk  *Disk
	pages []int64
	size  int64
}

// Write appends.
func (s *Stream) Write(data []byte) (int, error) {
	for int64(len(s.pages))*pageBytes < s.size+int64(len(data)) {
		page, err := s.Disk.take()
		if err != nil {
			return 0, s.Disk.describe(err)
		}
		s.pages = append(s.pages, page)
	}
	if err := s.transfer(data, s.size, true); err != nil {
		return 0, err
	}
	s.size += int64(len(data))
	return len(data), nil
}

// ReadAt implements io.ReaderAt.
func (s *Stream) ReadAt(data []byte, offset int64) (int, error) {
	n := int(min(int64(len(data)), max(s.size-offset, 0)))
	if err := s.transfer(data[:n], offset, false); err != nil {
		return 0, err
	}
	if n < len(data) {
		return n, io.EOF
	}
	return n, nil
}

// Reader returns one of its own to each caller.
func (s *Stream) Reader() *io.SectionReader { return io.NewSectionReader(s, 0, s.size) }

func (s *Stream) transfer(data []byte, offset int64, write bool) (err error) {
	for len(data) > 0 && err == nil {
		page, within := s.pages[offset/pageBytes], offset%pageBytes
		some := data[:min(int64(len(data)), pageBytes-within)]
		switch inFile := (page-memoryPages)*pageBytes + within; {
		case page < memoryPages && write:
			copy(s.Disk.memory[page][within:], some)
		case page < memoryPages:
			copy(some, s.Disk.memory[page][within:])
		case write:
			_, err = s.Disk.file.WriteAt(some, inFile)
		default:
			_, err = s.Disk.file.ReadAt(some, inFile)
		}
		data, offset = data[len(some):], offset+int64(len(some))
	}
	return s.Disk.describe(err)
}

// Free gives the pages back, and leaves the stream empty.
func (s *Stream) Free() {
	if len(s.pages) == 0 {
		return
	}
	s.Disk.mu.Lock()
	defer s.Disk.mu.Unlock()
	s.Disk.free = append(s.Disk.free, s.pages...)
	s.pages, s.size = nil, 0
}
