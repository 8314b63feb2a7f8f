package las

import (
	"encoding/binary"
	"io"
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// Write writes uncompressed LAS: like the file that the cloud came from, if it has a Survey,
// and otherwise as LAS 1.4. Whatever the cloud's faults, it finds them before it writes.
func Write(w io.Writer, cloud pointfile.Batches) (warnings []string, err error) {
	return pointfile.Write(w, cloud, layOut)
}

func layOut(b *pointfile.Batch, whole *pointfile.Whole) (pointfile.Encoding, error) {
	p, err := newPlan(b, whole)
	if err != nil {
		return pointfile.Encoding{}, err
	}
	return p.encoding()
}

func newPlan(b *pointfile.Batch, whole *pointfile.Whole) (*plan, error) {
	p := &plan{batch: b, whole: whole}
	spans, err := p.measure()
	if err != nil {
		return nil, err
	}
	if err := p.checkClasses(); err != nil {
		return nil, err
	}
	var from schema
	if s, _ := b.Survey.(*survey); s != nil {
		p.survey, from = *s, s.schema()
		if err := p.upgrade(); err != nil {
			return nil, err
		}
	} else {
		p.header = p.newHeader(spans)
		p.keepView()
	}
	if err := p.placePoints(spans); err != nil {
		return nil, err
	}
	if err := p.placeAttributes(from); err != nil {
		return nil, err
	}
	p.count()
	return p, p.locate(p.Count * uint64(p.RecordSize))
}

// newHeader has no date, so that the same cloud always gives the same file.
func (p *plan) newHeader(spans [3]span) header {
	b := p.batch
	h := header{Signature: [4]byte([]byte(signature)), Encoding: wktBit, Major: 1, Minor: 4, Format: 6}
	copy(h.System[:], "OTHER")
	copy(h.Software[:], "go-lattice")
	if b.Find("nir") != nil {
		h.Format = 8
	} else if slices.ContainsFunc(colour, func(f field) bool { return b.Find(f.Name) != nil }) {
		h.Format = 7
	}
	const week = 7 * 24 * 60 * 60
	if p.anyValue("outside a week", []string{"gps_time"}, func(t float64) bool { return t < 0 || t > week }) {
		h.Encoding |= standardTimeBit
	}
	for axis, s := range spans {
		g := p.chooseGrid(axis, s)
		h.Scale[axis], h.Offset[axis] = g.scale, g.offset
	}
	return h
}

// placePoints checks that the grids reach the points, keeps what they round, and sets the bounds.
func (p *plan) placePoints(spans [3]span) error {
	points := p.batch.Points
	clear(p.Bounds[:])
	for axis := 0; axis < 3 && p.whole.Count() > 0; axis++ {
		g, s, name := p.grid(axis), spans[axis], "xyz"[axis]
		if !g.usable() || !g.holds(s.lo) || !g.holds(s.hi) {
			far := s.hi
			if !g.holds(s.lo) {
				far = s.lo
			}
			i := p.whole.First([3]any{"far", axis, far}, func(i int) bool { return points[i][axis] == far })
			return pointfile.Unwritable("point %d has %c = %g, which a LAS scale of %g and offset of %g cannot reach; write PLY or .npy, or clear the cloud's Source to get a new scale and offset",
				i, name, far, g.scale, g.offset)
		}
		if p.rounds(g, axis, s) {
			p.keepCoordinate(axis)
		}
		if !g.separates(1 << 31) {
			p.warn("the %c scale of %g is finer than float64 resolves at an offset of %g, so the stored integers may differ from the original's", name, g.scale, g.offset)
		}
		p.Bounds[axis].Min, p.Bounds[axis].Max = g.value(g.nearest(s.lo)), g.value(g.nearest(s.hi))
	}
	return nil
}

// count sets the numbers of points. The legacy ones are zero where they do not apply.
func (p *plan) count() {
	type tally = [256]uint64
	numbers := p.placed[slices.IndexFunc(p.placed, func(f placement) bool { return f.Name == "return_number" })].stored
	byReturn := pointfile.Fold(p.whole, [2]any{"returns", p.Format}, func() (t tally) {
		for _, number := range numbers.Bytes() {
			t[number]++
		}
		return t
	}, func(a, b tally) tally {
		for i, n := range b {
			a[i] += n
		}
		return a
	})
	p.Count, p.ByReturn = uint64(p.whole.Count()), [15]uint64(byReturn[1:])
	p.LegacyCount, p.LegacyByReturn = 0, [5]uint32{}
	if (isLegacy(p.Format) || p.Minor < 4) && p.Count <= math.MaxUint32 {
		p.LegacyCount = uint32(p.Count)
		for i := range p.LegacyByReturn {
			p.LegacyByReturn[i] = uint32(p.ByReturn[i])
		}
	}
}

// locate sets the header's sizes and pointers, for points that take so many bytes.
func (p *plan) locate(pointBytes uint64) error {
	headerSize := p.standardSize() + len(p.headerTail)
	at := uint64(headerSize + len(p.gap))
	for _, r := range p.vlrs {
		at += uint64(len(r.head) + len(r.payload))
	}
	if headerSize > math.MaxUint16 || at > math.MaxUint32 || p.Minor < 4 && p.Count > math.MaxUint32 {
		return pointfile.Unwritable("the header or the number of points is too large for LAS 1.%d; write PLY or .npy instead", p.Minor)
	}
	p.HeaderSize, p.PointOffset, p.VLRCount = uint16(headerSize), uint32(at), uint32(len(p.vlrs))
	at += pointBytes
	p.WaveformAt, p.EVLRAt, p.EVLRCount = 0, 0, uint32(len(p.evlrs))
	for i, r := range p.evlrs {
		if i == 0 {
			p.EVLRAt = at
		}
		if p.WaveformAt == 0 && r.isWaveform() {
			p.WaveformAt = at
		}
		at += uint64(len(r.head) + len(r.payload))
	}
	return nil
}

func (p *plan) encoding() (e pointfile.Encoding, _ error) {
	start, err := binary.Append(nil, le, &p.header)
	if err != nil {
		return e, err
	}
	start = append(start[:p.standardSize()], p.headerTail...)
	for _, r := range p.vlrs {
		start = append(append(start, r.head...), r.payload...)
	}
	e = pointfile.Encoding{Head: append(start, p.gap...), Records: p.writePoints, Warnings: p.warnings}
	for _, r := range p.evlrs {
		e.Tail = append(e.Tail, r.head, r.payload)
	}
	return e, nil
}
