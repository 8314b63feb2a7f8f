// Package las reads and writes LAS and LAZ files.
//
// Every bit of a point record becomes part of a coordinate or an attribute, and the rest
// of the file travels beside them as the batch's Survey. Write builds the records again
// from the two, so a cloud that nobody changed comes out as it went in.
package las

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/golattice/go-lattice/internal/crs"
	"github.com/golattice/go-lattice/internal/pointfile"
)

const signature = "LASF"

var le = binary.LittleEndian

// survey is all of a file but its points. Batches share it, so Write changes only a copy.
type survey struct {
	header
	// headerTail is what a header has beyond the standard, and gap is what lies between
	// the records and the points.
	headerTail, gap []byte
	vlrs, evlrs     []record
	system          crs.System
}

// Recognizes reports whether head is the start of a LAS or LAZ file.
func Recognizes(head []byte) bool {
	// Text may start with the same letters, but has no zero bytes.
	return bytes.HasPrefix(head, []byte(signature)) && (len(head) <= versionAt || bytes.IndexByte(head, 0) >= 0)
}

// Open reads all but the points.
func Open(src *pointfile.Source, o pointfile.Options) (pointfile.Decoder, error) {
	file, err := src.Random()
	if err != nil {
		return nil, err
	}
	p := parser{file: file, pointsEnd: file.Size(), survey: &survey{}}
	steps := []func() error{
		p.readHeader, p.readVLRs, p.readEVLRs, p.readWaveform, p.findLostRecords, p.countPoints, p.checkGrids,
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return nil, err
		}
	}
	p.system = p.findSystem()
	return p.decoder(max(o.Threads, 1))
}

// parser holds what matters only while a file is being opened.
type parser struct {
	*survey
	file             *io.SectionReader
	compressed, copc bool
	laszip           []byte
	laszipAt         int64
	// pointsEnd is where the room for points ends.
	pointsEnd int64
	// recordsEnd is where the last extended record that was read ends, or 0, and recordsRead counts them.
	recordsEnd  int64
	recordsRead uint32
	count       int64
	notes       []string
}

func (p *parser) note(format string, args ...any) {
	p.notes = append(p.notes, fmt.Sprintf(format, args...))
}

// read returns n bytes at an offset, if the file has them.
func (p *parser) read(at int64, n uint64, what string) ([]byte, error) {
	if at > p.file.Size() || n > uint64(p.file.Size()-at) {
		return nil, truncated(p.file.Size(), what)
	}
	data := make([]byte, n)
	return data, readAt(p.file, data, at, what)
}

func readAt(file io.ReaderAt, data []byte, at int64, what string) error {
	switch n, err := file.ReadAt(data, at); {
	case n == len(data):
		return nil
	case errors.Is(err, io.EOF):
		return truncated(at+int64(n), what)
	default:
		return err
	}
}

func truncated(at int64, what string) error {
	return pointfile.AtByte(at, pointfile.ErrCorrupt, "the file ends in the middle of %s; it is truncated", what)
}

// find returns the payloads of the records of one kind, extended ones last.
func (s *survey) find(k kind) (payloads [][]byte) {
	for _, r := range slices.Concat(s.vlrs, s.evlrs) {
		if r.kind() == k {
			payloads = append(payloads, r.payload)
		}
	}
	return payloads
}

// text reads a fixed-size string. Some writers leave rubbish after its end.
func text(field []byte) string {
	field, _, _ = bytes.Cut(field, []byte{0})
	return strings.TrimSpace(strings.ToValidUTF8(string(field), "_"))
}
