package laz

import (
	"cmp"
	"math"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// scheme is what the "laszip encoded" record says.
type scheme struct {
	chunked, layered bool
	chunkSize        int64 // in points; 0 if it varies
	recordSize       int
	// fields lacks the first 30 bytes of a layered record, which are point14's.
	fields []field
	// version3 is set for the first version of the layered coding.
	version3 bool
}

// Places in that record, and the bytes that describe one item.
const chunkSizeAt, itemCountAt, itemsAt, itemSize = 12, 32, 34, 6

// field is the bytes of a record that one coder codes.
type field struct {
	start, end int
	newCoder   func() coder
}

// part is a field that is not yet placed. A size of 0 stands for all of its item.
type part struct {
	size     int
	newCoder func() coder
}

func partOf[T any, P interface {
	*T
	coder
}](size int) part {
	return part{size, func() coder { return P(new(T)) }}
}

// The record lists items, which are runs of bytes. These are their types.
const (
	bytes10Item    = 0
	point10Item    = 6
	time10Item     = 7
	colour10Item   = 8
	wave10Item     = 9
	point14Item    = 10
	colour14Item   = 11
	infrared14Item = 12 // with the colour
	wave14Item     = 13
	bytes14Item    = 14
)

// itemTypes has the parts of each type of item, and of its version 1 where that differs.
var itemTypes = map[uint16]struct {
	size       int // 0 for any, in which case the parts repeat
	parts, old []part
}{
	bytes10Item:    {0, []part{partOf[extraByte](1)}, []part{partOf[oldExtraBytes](0)}},
	point10Item:    {20, []part{partOf[point10](20)}, []part{partOf[oldPoint10](20)}},
	time10Item:     {8, []part{partOf[gpsTime](8)}, []part{partOf[oldTime](8)}},
	colour10Item:   {6, []part{partOf[colour](6)}, []part{partOf[oldColour](6)}},
	wave10Item:     {29, []part{partOf[wavePacket](29)}, nil},
	point14Item:    {point14Size, nil, nil},
	colour14Item:   {6, []part{partOf[colour](6)}, nil},
	infrared14Item: {8, []part{partOf[colour](6), partOf[infrared](2)}, nil},
	wave14Item:     {29, []part{partOf[wavePacket](29)}, nil},
	bytes14Item:    {0, []part{partOf[extraByte](1)}, nil},
}

func corrupt(offset int64, format string, args ...any) error {
	return pointfile.AtByte(offset, pointfile.ErrCorrupt, format, args...)
}

func unsupported(offset int64, format string, args ...any) error {
	return pointfile.AtByte(offset, pointfile.ErrUnsupported, format+"; decompress the file to .las with the tool that wrote it", args...)
}

func parseScheme(c Config) (*scheme, error) {
	if len(c.VLR) < itemsAt || len(c.VLR) < itemsAt+itemSize*int(le.Uint16(c.VLR[itemCountAt:])) {
		return nil, corrupt(c.VLROffset, "the LASzip record of %d bytes is too short for its contents; the file is damaged", len(c.VLR))
	}
	compressor, entropyCoder := le.Uint16(c.VLR), le.Uint16(c.VLR[2:])
	s := &scheme{chunked: compressor > 1, layered: c.PointFormat > 5}
	if compressor < 1 || compressor > 3 || entropyCoder != 0 || s.layered && !s.chunked {
		return nil, unsupported(c.VLROffset, "LAZ compressor %d with coder %d is not read for point format %d", compressor, entropyCoder, c.PointFormat)
	}
	if size := le.Uint32(c.VLR[chunkSizeAt:]); size != math.MaxUint32 {
		s.chunkSize = int64(size)
	}
	seen := map[uint16]bool{}
	for i := range int(le.Uint16(c.VLR[itemCountAt:])) {
		at := itemsAt + i*itemSize
		typ, size, version := le.Uint16(c.VLR[at:]), le.Uint16(c.VLR[at+2:]), le.Uint16(c.VLR[at+4:])
		if err := s.addItem(c.VLROffset+int64(at), typ, int(size), version); err != nil {
			return nil, err
		}
		if isPoint := typ == point10Item || typ == point14Item; seen[typ] || isPoint != (i == 0) || (typ >= point14Item) != s.layered {
			return nil, corrupt(c.VLROffset+int64(at), "a LAZ item of type %d does not belong here in point format %d; the file is damaged", typ, c.PointFormat)
		}
		seen[typ] = true
	}
	if s.recordSize != c.RecordSize || s.recordSize == 0 {
		return nil, corrupt(c.VLROffset+itemCountAt, "the LAZ items make up %d bytes, but the header says that a point has %d; the file is damaged", s.recordSize, c.RecordSize)
	}
	return s, nil
}

func (s *scheme) addItem(offset int64, typ uint16, size int, version uint16) error {
	item, known := itemTypes[typ]
	oldest, newest := uint16(1), uint16(2)
	if typ >= point14Item {
		oldest, newest = 2, 4 // prototypes wrote 2 for what became 3
	}
	if !known || version < oldest || version > newest {
		return unsupported(offset, "a LAZ item of type %d, version %d, is not read", typ, version)
	}
	if item.size != 0 && size != item.size {
		return corrupt(offset, "a LAZ item of type %d has %d bytes, not %d; the file is damaged", typ, size, item.size)
	}
	if typ == point14Item {
		s.version3 = version < 4
	} else if typ > point14Item && s.layered && s.recordSize > 0 && s.version3 != (version < 4) {
		return unsupported(offset, "LAZ items of versions 3 and 4 are not read together")
	}
	parts, at := item.parts, s.recordSize
	if version == 1 && item.old != nil {
		parts = item.old
	}
	for s.recordSize += size; at < s.recordSize && parts != nil; {
		for _, p := range parts {
			f := field{at, at + cmp.Or(p.size, size), p.newCoder}
			s.fields, at = append(s.fields, f), f.end
		}
	}
	return nil
}

// headSize returns the bytes of a chunk that are not compressed: its first record, and in
// the layered coding its number of points and the size of each layer.
func (s *scheme) headSize() int {
	if s.layered {
		return s.recordSize + 4 + 4*(point14Layers+len(s.fields))
	}
	return s.recordSize
}
