package laz

import (
	"io"
	"runtime"
	"slices"
	"sync"

	"github.com/golattice/go-lattice/internal/pointfile"
	"github.com/golattice/go-lattice/internal/spool"
)

const (
	// usualChunkPoints is what other writers use.
	usualChunkPoints = 50_000
	// mostChunkBytes of records make the chunks of very wide points shorter.
	mostChunkBytes = 32 << 20
	// mostRingBytes of records wait to be packed, however many goroutines there are.
	mostRingBytes = 128 << 20
)

// Compressed is the point data of a LAZ file. It starts by saying where it ends, and so does the
// header before it, so it is held until it is complete.
type Compressed struct {
	// VLR is the payload of the "laszip encoded" record.
	VLR    []byte
	chunks *spool.Whole
	table  []byte
}

// Compress takes all that records writes, which must be whole records of a point format from 0 to 10.
// It keeps at most threads goroutines busy, or one for each core if that is 0, and none outlives the
// call. The result does not depend on their number, or on how the records were cut. It must be closed.
func Compress(format, recordSize, threads int, records func(io.Writer) error) (*Compressed, error) {
	if format < 0 || format >= len(formatItems) {
		return nil, pointfile.Unwritable("LAZ has no point format %d", format)
	}
	chunkPoints := min(usualChunkPoints, mostChunkBytes/max(recordSize, 1))
	return compress(format, recordSize, chunkPoints, threads, records)
}

func compress(format, recordSize, chunkPoints, threads int, records func(io.Writer) error) (*Compressed, error) {
	c := &Compressed{VLR: describe(format, recordSize, chunkPoints), chunks: spool.NewWhole()}
	s, err := parseScheme(Config{VLR: c.VLR, PointFormat: format, RecordSize: recordSize})
	if err != nil {
		return nil, err
	}
	if threads <= 0 {
		threads = runtime.GOMAXPROCS(0)
	}
	r := &ring{scheme: s, chunkBytes: chunkPoints * recordSize, out: c.chunks}
	r.slots = make([]slot, min(threads, mostRingBytes/r.chunkBytes))
	defer r.wait()
	if err = records(r); err == nil {
		err = r.flush()
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	c.table = encodeTable(r.sizes)
	return c, nil
}

// Size returns the bytes that Write writes.
func (c *Compressed) Size() int64 { return pointerSize + c.chunks.Size() + int64(len(c.table)) }

// Write writes the point data of a file in which that starts at pointOffset.
func (c *Compressed) Write(w io.Writer, pointOffset int64) error {
	tableOffset := pointOffset + pointerSize + c.chunks.Size()
	if _, err := w.Write(le.AppendUint64(nil, uint64(tableOffset))); err != nil {
		return err
	}
	if _, err := io.Copy(w, c.chunks.Reader()); err != nil {
		return err
	}
	_, err := w.Write(c.table)
	return err
}

// Close removes the temporary file, if there is one.
func (c *Compressed) Close() { c.chunks.Close() }

// ring cuts records into chunks. The caller fills one slot, while a goroutine packs each of the others.
// The slots take turns, so the chunks come out in order.
type ring struct {
	scheme     *scheme
	chunkBytes int
	slots      []slot
	filling    int
	out        io.Writer
	sizes      []uint32 // of the chunks in out
}

type slot struct {
	records, chunk []byte
	packer         packer
	packing        sync.WaitGroup
}

// Write implements io.Writer.
func (r *ring) Write(records []byte) (written int, err error) {
	for written < len(records) && err == nil {
		s := &r.slots[r.filling]
		n := min(len(records)-written, r.chunkBytes-len(s.records))
		if len(s.records) > 0 { // not sooner, since the first write may be all of a small cloud
			s.records = slices.Grow(s.records, r.chunkBytes-len(s.records))
		}
		s.records = append(s.records, records[written:][:n]...)
		written += n
		if len(s.records) == r.chunkBytes {
			err = r.turn()
		}
	}
	return written, err
}

// turn starts to pack the slot that was being filled, and empties the next.
func (r *ring) turn() error {
	if s := &r.slots[r.filling]; len(s.records) > 0 {
		s.packing.Go(func() {
			if s.packer == nil {
				s.packer = newPacker(r.scheme)
			}
			s.chunk = s.packer.pack(s.chunk[:0], s.records)
		})
	}
	r.filling = (r.filling + 1) % len(r.slots)
	s := &r.slots[r.filling]
	s.packing.Wait()
	if len(s.records) == 0 {
		return nil
	}
	s.records = s.records[:0]
	r.sizes = append(r.sizes, uint32(len(s.chunk)))
	_, err := r.out.Write(s.chunk)
	return err
}

// flush puts out every chunk that has been begun.
func (r *ring) flush() error {
	for range r.slots {
		if err := r.turn(); err != nil {
			return err
		}
	}
	return nil
}

func (r *ring) wait() {
	for i := range r.slots {
		r.slots[i].packing.Wait()
	}
}
