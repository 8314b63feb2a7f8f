package spool

import (
	"bufio"
	"io"
)

// Whole is bytes in a temporary file, on their way from or to a place that takes them only once.
type Whole struct{ bytes Buffer }

// Keep holds what write writes. An error of write's own is returned as it is.
func Keep(write func(io.Writer) error) (*Whole, error) {
	whole := &Whole{}
	w := bufio.NewWriterSize(&whole.bytes, 1<<16)
	err := write(w)
	if err == nil {
		err = w.Flush()
	}
	if err != nil {
		whole.Close()
		return nil, err
	}
	return whole, nil
}

// Reader returns one of its own to each caller.
func (w *Whole) Reader() *io.SectionReader { return io.NewSectionReader(w.bytes.file, 0, w.bytes.size) }

// Close removes the file.
func (w *Whole) Close() { w.bytes.Close() }
