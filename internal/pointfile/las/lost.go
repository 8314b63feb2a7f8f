package las

import (
	"bytes"
	"slices"
	"strings"
)

// findLostRecords reads the extended records that the header does not lead to. Tools that compress
// or rewrite a file often leave its pointers at zero, or where the records used to be.
func (p *parser) findLostRecords() error {
	at, known := p.recordsEnd, len(p.evlrs)
	if at == 0 {
		var err error
		if at, err = p.searchRecord(); err != nil {
			return err
		}
	}
	for {
		head, err := p.lostHeadAt(at)
		if err != nil {
			return err
		}
		if head == nil {
			break
		}
		if err := p.readEVLR(head, at); err != nil {
			return err
		}
		at = p.recordsEnd
	}
	if found := len(p.evlrs) - known; found > 0 {
		p.note("the header does not point to %d of the extended records; they were found after the points", found)
	}
	if p.recordsRead < p.EVLRCount {
		p.note("the header counts %d extended records, but the file has %d; what the others held, "+
			"which may be the coordinate system, is not in it", p.EVLRCount, p.recordsRead)
	}
	if p.WaveformAt != 0 && !slices.ContainsFunc(p.evlrs, record.isWaveform) && p.Encoding&externalWaveformsBit == 0 {
		p.note("the header points to waveforms that are not in the file")
	}
	return nil
}

// searchRecord returns where the first extended record starts, or the file's size. It looks just after
// the points, and then at the end of the file, in case there are more points than the header says.
func (p *parser) searchRecord() (int64, error) {
	const window = 1 << 20
	size := p.file.Size()
	from, err := p.declaredEnd()
	if err != nil {
		return 0, err
	}
	for _, start := range []int64{from, max(from+window, size-window)} {
		if start >= size {
			break
		}
		data, err := p.read(start, uint64(min(size-start, window+evlrHeadSize)), "the end of the file")
		if err != nil {
			return 0, err
		}
		for i := 0; i+evlrHeadSize <= len(data); i++ {
			at := start + int64(i)
			if !isHead(data[i:], size-at) {
				continue
			}
			if head, err := p.lostHeadAt(at); err != nil || head != nil {
				return at, err
			}
		}
	}
	return size, nil
}

// declaredEnd returns where the points end by the header's count, or in LAZ by the pointer to the chunk table.
func (p *parser) declaredEnd() (int64, error) {
	start, size := int64(p.PointOffset), p.file.Size()
	if !p.compressed {
		count := max(p.Count, uint64(p.LegacyCount))
		if count > uint64(size-start)/uint64(p.RecordSize) {
			return size, nil
		}
		return start + int64(count)*int64(p.RecordSize), nil
	}
	if size-start < 8 {
		return size, nil
	}
	pointer, err := p.read(start, 8, "the points")
	if err != nil {
		return 0, err
	}
	if table := int64(le.Uint64(pointer)); table > start && table <= size {
		return table, nil
	}
	return start, nil
}

// lostHeadAt is headAt for a place that nothing points to, and so asks for more: a user that the
// specification names, or else a tidy head, and the end of the file or another record right after.
func (p *parser) lostHeadAt(at int64) ([]byte, error) {
	head, err := p.wholeHeadAt(at)
	if err != nil || head == nil {
		return nil, err
	}
	r, length := record{head: head}, int64(le.Uint64(head[lengthAt:]))
	if strings.HasPrefix(r.kind().user, "lasf_") || r.isWaveform() {
		return head, nil
	}
	// Points repeat, so one that passes for a head may well lead to another.
	const signature10 = 0xaabb // LAS 1.0 has it in the reserved field
	reserved, user := le.Uint16(head), bytes.TrimRight(head[2:18], "\x00")
	if length == 0 || reserved != 0 && reserved != signature10 || slices.Contains(user, 0) {
		return nil, nil
	}
	end := at + evlrHeadSize + length
	next, err := p.wholeHeadAt(end)
	if err != nil || next == nil && end < p.file.Size() {
		return nil, err
	}
	return head, nil
}

// wholeHeadAt returns the bytes at an offset if isHead holds for them, and else nil.
func (p *parser) wholeHeadAt(at int64) ([]byte, error) {
	rest := p.file.Size() - at
	if rest < evlrHeadSize {
		return nil, nil
	}
	head, err := p.read(at, evlrHeadSize, "an extended record")
	if err != nil || !isHead(head, rest) {
		return nil, err
	}
	return head, nil
}

// isHead reports whether data starts with a user's name, and a length that fits in the rest of the file.
func isHead(data []byte, rest int64) bool {
	const shortestName = 4
	if le.Uint64(data[lengthAt:]) > uint64(rest-evlrHeadSize) {
		return false
	}
	user, _, _ := bytes.Cut(data[2:18], []byte{0})
	return len(user) >= shortestName && !bytes.ContainsFunc(user, func(r rune) bool { return r < ' ' || r > '~' })
}
