package spool

import (
	"bytes"
	"io"
	"os"
)

// Buffer holds bytes until their place is ready: the first in memory, and the rest in a temporary file.
type Buffer struct {
	Memory int64 // the most bytes to hold in memory

	pieces         [][]byte
	file           *os.File
	inMemory, size int64
}

// Size returns the bytes that have been written.
func (b *Buffer) Size() int64 { return b.size }

// Write implements io.Writer.
func (b *Buffer) Write(p []byte) (n int, err error) {
	if end := b.size + int64(len(p)); end <= b.Memory && b.file == nil {
		b.pieces = append(b.pieces, bytes.Clone(p))
		b.inMemory, b.size = end, end
		return len(p), nil
	}
	if b.file == nil {
		if b.file, err = createTemp(""); err != nil {
			return 0, describe("", err)
		}
	}
	n, err = b.file.Write(p)
	b.size += int64(n)
	return n, describe("", err)
}

// CopyTo writes all the bytes to w.
func (b *Buffer) CopyTo(w io.Writer) error {
	for _, piece := range b.pieces {
		if _, err := w.Write(piece); err != nil {
			return err
		}
	}
	const step = 1 << 20
	inFile := b.size - b.inMemory
	buffer := make([]byte, min(inFile, step))
	for at := int64(0); at < inFile; at += step {
		piece := buffer[:min(inFile-at, step)]
		if _, err := b.file.ReadAt(piece, at); err != nil {
			return describe("", err)
		}
		if _, err := w.Write(piece); err != nil {
			return err
		}
	}
	return nil
}

// Close removes the file.
func (b *Buffer) Close() { discard(b.file) }
