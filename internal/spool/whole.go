package spool

import (
	"bufio"
	"io"
)

// Whole is one stream on a disk of its own, for bytes on their way from or to a place that takes them only once.
type Whole struct{ Stream }

// NewWhole returns an empty one.
func NewWhole() *Whole { return &Whole{Stream{Disk: &Disk{}}} }

// Keep holds what write writes. An error of write's own is returned as it is.
func Keep(write func(io.Writer) error) (*Whole, error) {
	whole := NewWhole()
	w := bufio.NewWriterSize(whole, pageBytes)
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

// Size returns the bytes that have been written.
func (w *Whole) Size() int64 { return w.size }

// Close removes the file.
func (w *Whole) Close() { w.Disk.Close() }
