package device

import (
	"runtime"
	"slices"

	"github.com/golattice/go-lattice/internal/cuda/driver"
	"github.com/golattice/go-lattice/internal/fault"
)

// Span is some bytes of a buffer. The zero value is empty, and a kernel gets it as a null pointer.
type Span struct {
	Buffer        *Buffer
	Offset, Bytes int
}

// Part returns the given number of bytes, from offset bytes into s.
func (s Span) Part(offset, bytes int) Span {
	return Span{Buffer: s.Buffer, Offset: s.Offset + offset, Bytes: bytes}
}

// Free frees the buffer, if there is one.
func (s Span) Free() {
	if s.Buffer != nil {
		s.Buffer.Free()
	}
}

// address returns where a span starts, or null if it is empty. The span must be kept alive until
// the work that uses it has been queued.
func (m *memory) address(s Span) (driver.Ptr, error) {
	switch {
	case m.closed.Load():
		return 0, errClosed
	case s.Bytes == 0:
		return 0, nil
	case s.Buffer.Len() == 0:
		return 0, fault.New(fault.ErrArgument, "device memory was used after it was freed")
	}
	return s.Buffer.ptr + driver.Ptr(s.Offset), nil
}

// at calls use with the address of s, unless s is empty.
func (m *memory) at(s Span, use func(driver.Ptr) error) error {
	defer runtime.KeepAlive(s.Buffer)
	p, err := m.address(s)
	if p == 0 {
		return err
	}
	return use(p)
}

// Upload queues a copy of src to the card. It is done with src when it returns.
func (m *memory) Upload(dst Span, src []byte) error {
	return m.inPieces(dst, src, m.lanes.upload)
}

// Download waits for the card, and copies from it.
func (m *memory) Download(dst []byte, src Span) error {
	return m.inPieces(src, dst, func(p driver.Ptr, piece []byte) error { return m.lanes.download(piece, p) })
}

func (m *memory) inPieces(s Span, host []byte, transfer func(driver.Ptr, []byte) error) error {
	return m.at(s, func(p driver.Ptr) error {
		for piece := range slices.Chunk(host, largestTransfer) {
			if err := transfer(p, piece); err != nil {
				return err
			}
			p += largestTransfer
		}
		return nil
	})
}
