package las

import (
	"slices"
	"strings"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// The bytes before the payload of a variable-length record, and of an extended one.
const (
	vlrHeadSize  = 54
	evlrHeadSize = 60
	// lengthAt is where both have the payload's length.
	lengthAt = 20
)

// record is a VLR or an EVLR. Its head is kept as it was read, but for the length.
type record struct {
	head, payload []byte
}

func newVLR(user string, id uint16, description string) record {
	head := make([]byte, vlrHeadSize)
	copy(head[2:], user)
	le.PutUint16(head[18:], id)
	copy(head[22:], description)
	return record{head: head}
}

// kind says what a record holds.
type kind struct {
	user string
	id   uint16
}

var (
	extraBytesKind = kind{"lasf_spec", 4}
	laszipKind     = kind{"laszip encoded", 22204}
	laxKind        = kind{"lastools", 30} // an index, which LAStools appends to LAZ
)

// kind is in lower case, since writers differ.
func (r record) kind() kind { return kind{strings.ToLower(text(r.head[2:18])), le.Uint16(r.head[18:])} }

// isWaveform allows for Leica's "LAS_Spec".
func (r record) isWaveform() bool {
	k := r.kind()
	return k.id == 65535 && strings.HasPrefix(k.user, "las")
}

// with returns the record with another payload.
func (r record) with(payload []byte) record {
	head := slices.Clone(r.head)
	if len(head) == evlrHeadSize {
		le.PutUint64(head[lengthAt:], uint64(len(payload)))
	} else {
		le.PutUint16(head[lengthAt:], uint16(len(payload)))
	}
	return record{head, payload}
}

// keep adds a record to a list, unless it is about the compression.
func (p *parser) keep(list *[]record, r record, payloadAt int64) {
	switch k := r.kind(); {
	case k == laszipKind:
		p.laszip, p.laszipAt = r.payload, payloadAt
	case k.user == "copc" || k.user == "entwine" && (k.id == 1 || k.id == 1000): // drafts of COPC
		p.copc = p.compressed
	case k == laxKind && p.compressed:
	default:
		*list = append(*list, r)
	}
}

func (p *parser) readVLRs() error {
	rest, err := p.read(int64(p.HeaderSize), uint64(p.PointOffset)-uint64(p.HeaderSize), "the variable-length records")
	if err != nil {
		return err
	}
	for i := range p.VLRCount {
		size := vlrHeadSize
		if len(rest) >= size {
			size += int(le.Uint16(rest[lengthAt:]))
		}
		if size > len(rest) {
			p.note("the header counts %d variable-length records, but only %d fit before the points", p.VLRCount, i)
			break
		}
		p.keep(&p.vlrs, record{rest[:vlrHeadSize], rest[vlrHeadSize:size]}, int64(p.PointOffset)-int64(len(rest))+vlrHeadSize)
		rest = rest[size:]
	}
	p.gap = rest
	return nil
}

// headAt returns the head of the extended record at an offset, or nil if none starts there.
// Tools that drop or move these records often leave the header's pointers as they were.
func (p *parser) headAt(at uint64) ([]byte, error) {
	if at < uint64(p.PointOffset) || at >= uint64(p.file.Size()) {
		return nil, nil
	}
	head, err := p.read(int64(at), min(evlrHeadSize, uint64(p.file.Size())-at), "an extended record")
	if err != nil {
		return nil, err
	}
	user := text(head[min(2, len(head)):min(18, len(head))])
	named := user != "" && !strings.ContainsFunc(user, func(r rune) bool { return r < ' ' || r > '~' })
	if len(head) < evlrHeadSize {
		if named {
			return nil, truncated(p.file.Size(), "an extended record")
		}
		return nil, nil
	}
	// Points can pass for a name, but hardly also for a length.
	length := le.Uint64(head[lengthAt:])
	if named && length < 1<<40 || length > 0 && length <= uint64(p.file.Size())-at-evlrHeadSize {
		return head, nil
	}
	return nil, nil
}

func (p *parser) readEVLRs() error {
	for at := p.EVLRAt; p.recordsRead < p.EVLRCount; at = uint64(p.recordsEnd) {
		head, err := p.headAt(at)
		if err != nil || head == nil {
			return err
		}
		if err := p.readEVLR(head, int64(at)); err != nil {
			return err
		}
	}
	return nil
}

func (p *parser) readEVLR(head []byte, at int64) error {
	r := record{head: head}
	start, length := at+evlrHeadSize, le.Uint64(head[lengthAt:])
	if rest := uint64(p.file.Size() - start); r.isWaveform() && length < rest {
		// Points address the waveforms from the record's start, so its length is often left wrong.
		next, err := p.lostHeadAt(start + int64(length))
		if err != nil {
			return err
		}
		if next == nil {
			length = rest
		}
	}
	payload, err := p.read(start, length, "an extended record")
	if err != nil {
		return err
	}
	p.keep(&p.evlrs, r.with(payload), start)
	p.pointsEnd = min(p.pointsEnd, at)
	p.recordsEnd = start + int64(length)
	p.recordsRead++
	return nil
}

// readWaveform finds the one extended record of LAS 1.3, which has a pointer of its own.
func (p *parser) readWaveform() error {
	at := p.WaveformAt
	if at == 0 || slices.ContainsFunc(p.evlrs, record.isWaveform) {
		return nil
	}
	var r record
	if at >= uint64(p.PointOffset) && at < uint64(p.pointsEnd) && uint64(p.pointsEnd)-at >= evlrHeadSize {
		var err error
		if r.head, err = p.read(int64(at), evlrHeadSize, "the waveforms"); err != nil {
			return err
		}
	}
	if r.head == nil || !r.isWaveform() {
		return nil
	}
	length := uint64(p.pointsEnd) - at - evlrHeadSize
	if declared := le.Uint64(r.head[lengthAt:]); declared > length+evlrHeadSize {
		p.note("the file has %d of the %d bytes of waveforms that it declares", length, declared)
	}
	payload, err := p.read(int64(at)+evlrHeadSize, length, "the waveforms")
	p.evlrs = slices.Insert(p.evlrs, 0, r.with(payload))
	p.recordsEnd = max(p.recordsEnd, p.pointsEnd)
	p.pointsEnd = int64(at)
	p.recordsRead++
	return err
}

// describe replaces the descriptions of the extra bytes, in the place of the first.
func (s *survey) describe(descriptions []byte) error {
	const most = (1<<16 - 1) / descriptorSize
	if n := len(descriptions) / descriptorSize; n > most {
		return pointfile.Unwritable("LAS can describe %d attributes beyond its standard ones, and the cloud has %d; write PLY or .npy instead", most, n)
	}
	old := func(r record) bool { return r.kind() == extraBytesKind }
	r, place := newVLR("LASF_Spec", extraBytesKind.id, "Extra bytes"), slices.IndexFunc(s.vlrs, old)
	if place >= 0 {
		r = s.vlrs[place]
	} else {
		place = len(s.vlrs)
	}
	s.vlrs, s.evlrs = slices.DeleteFunc(slices.Clone(s.vlrs), old), slices.DeleteFunc(slices.Clone(s.evlrs), old)
	if len(descriptions) > 0 {
		s.vlrs = slices.Insert(s.vlrs, place, r.with(descriptions))
	}
	return nil
}
