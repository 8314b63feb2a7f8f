package las

import (
	"encoding/binary"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// header is the public header block of LAS 1.4. Older versions have a prefix of it.
type header struct {
	Signature          [4]byte
	SourceID, Encoding uint16
	Project            [16]byte
	Major, Minor       uint8
	System, Software   [32]byte
	Day, Year          uint16
	HeaderSize         uint16
	PointOffset        uint32
	VLRCount           uint32
	Format             uint8
	RecordSize         uint16
	LegacyCount        uint32
	LegacyByReturn     [5]uint32
	Scale, Offset      [3]float64
	Bounds             [3]struct{ Max, Min float64 }

	WaveformAt uint64 // since 1.3

	EVLRAt    uint64 // since 1.4
	EVLRCount uint32
	Count     uint64
	ByReturn  [15]uint64
}

// Places in the header, for errors.
const (
	versionAt     = 24
	headerSizeAt  = 94
	pointOffsetAt = 96
	formatAt      = 104
	recordSizeAt  = 105
	scaleAt       = 131
)

const (
	oldestHeaderSize = 227
	newestHeaderSize = 375
	// standardTimeBit of Encoding says that gps_time is adjusted standard GPS time, and not seconds of the week.
	standardTimeBit = 1 << 0
	// externalWaveformsBit of Encoding says that the waveforms are in a file beside this one.
	externalWaveformsBit = 1 << 2
	// wktBit of Encoding says that the coordinate system is well-known text.
	wktBit = 1 << 4
	// compressedBits of Format mark LAZ. Of the two, lazBit is the one that is written.
	compressedBits = 0xc0
	lazBit         = 0x80
)

// standardSize returns the bytes that the header's version defines.
func (h *header) standardSize() int {
	switch {
	case h.Minor < 3:
		return oldestHeaderSize
	case h.Minor == 3:
		return oldestHeaderSize + 8
	}
	return newestHeaderSize
}

func (h *header) grid(axis int) grid { return grid{h.Scale[axis], h.Offset[axis]} }

func (p *parser) readHeader() error {
	data, err := p.read(0, uint64(min(p.file.Size(), oldestHeaderSize)), "the header")
	switch {
	case err != nil:
		return err
	case len(data) >= len(signature) && string(data[:len(signature)]) != signature:
		return pointfile.AtByte(0, pointfile.ErrCorrupt, "a LAS file starts with %q; check the file's format", signature)
	case len(data) < oldestHeaderSize:
		return truncated(p.file.Size(), "the header")
	}
	p.Major, p.Minor, p.HeaderSize = data[versionAt], data[versionAt+1], le.Uint16(data[headerSizeAt:])
	switch {
	case p.Major != 1 || p.Minor > 5:
		return pointfile.AtByte(versionAt, pointfile.ErrUnsupported, "the file is LAS %d.%d; save it as LAS 1.0 to 1.4", p.Major, p.Minor)
	case p.HeaderSize < oldestHeaderSize:
		return pointfile.AtByte(headerSizeAt, pointfile.ErrCorrupt, "the header declares a size of %d bytes, but the least is %d; export the file again", p.HeaderSize, oldestHeaderSize)
	case p.Minor == 5:
		p.note("the file is LAS 1.5, and is read as 1.4: no offset is added to gps_time")
	}
	if data, err = p.read(0, uint64(p.HeaderSize), "the header"); err != nil {
		return err
	}
	var padded [newestHeaderSize]byte
	p.headerTail = data[copy(padded[:p.standardSize()], data):]
	if len(data) < p.standardSize() {
		p.note("the header is too short for LAS 1.%d; the fields that it lacks are taken as zero", p.Minor)
	}
	if _, err := binary.Decode(padded[:], le, &p.header); err != nil {
		return err
	}
	p.compressed, p.Format = p.Format&compressedBits != 0, p.Format&^compressedBits
	return p.checkSizes()
}

func (p *parser) checkSizes() error {
	if int(p.Format) >= len(formats) {
		return pointfile.AtByte(formatAt, pointfile.ErrUnsupported, "the point format is %d; save the file with a format from 0 to 10", p.Format)
	}
	switch _, size := standardFields(p.Format); {
	case int(p.RecordSize) < size:
		return pointfile.AtByte(recordSizeAt, pointfile.ErrCorrupt, "the header declares points of %d bytes, but format %d needs %d; export the file again", p.RecordSize, p.Format, size)
	case p.PointOffset < uint32(p.HeaderSize):
		return pointfile.AtByte(pointOffsetAt, pointfile.ErrCorrupt, "the points start at byte %d, inside the header of %d bytes; export the file again", p.PointOffset, p.HeaderSize)
	case int64(p.PointOffset) > p.file.Size():
		return pointfile.AtByte(p.file.Size(), pointfile.ErrCorrupt, "the file ends before its points start at byte %d; it is truncated", p.PointOffset)
	}
	return nil
}

func (p *parser) checkGrids() error {
	for axis, name := range "xyz" {
		if g := p.grid(axis); p.count > 0 && !g.usable() {
			return pointfile.AtByte(int64(scaleAt+8*axis), pointfile.ErrCorrupt, "a scale of %g and an offset of %g give no %c coordinates; export the file again", g.scale, g.offset, name)
		}
	}
	return nil
}
