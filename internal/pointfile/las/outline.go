package las

import (
	"bytes"
	"errors"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/golattice/go-lattice/internal/crs"
	"github.com/golattice/go-lattice/internal/pointfile"
)

// Outline is what the header and the first point say of a file, which may be untrue.
type Outline struct {
	Count    int64
	Min, Max [3]float64
	// Day counts from the year 0 to when the file was made. It is 0 if the header does not say.
	Day int
	// First is the first point, if Count is not 0 and the file has one. Time is its gps_time, or 0.
	First *[3]float64
	Time  float64

	survey *survey
}

// ReadOutline reads only the start of a file, and its extended records if the coordinate system may be there. So it
// can tell where a file belongs even if its points are damaged.
func ReadOutline(file *io.SectionReader) (*Outline, error) {
	p := parser{file: file, pointsEnd: file.Size(), survey: &survey{}}
	if err := p.readHeader(); err != nil {
		return nil, err
	}
	if err := p.readVLRs(); err != nil {
		return nil, err
	}
	o := &Outline{Count: int64(min(max(p.Count, uint64(p.LegacyCount)), math.MaxInt64)), survey: p.survey}
	if o.SystemRecords() == "" && p.WaveformAt == 0 {
		if err := p.readEVLRs(); err != nil && !isDamage(err) {
			return nil, err
		}
	}
	for axis, b := range p.Bounds {
		o.Min[axis], o.Max[axis] = b.Min, b.Max
	}
	if p.Year != 0 {
		o.Day = int(float64(p.Year)*365.25) + int(p.Day)
	}
	if err := p.readFirstPoint(o); err != nil && !isDamage(err) {
		return nil, err
	}
	return o, nil
}

func isDamage(err error) bool { return errors.Is(err, pointfile.ErrCorrupt) }

// readFirstPoint relies on LAZ leaving the first record of a chunk as it is.
func (p *parser) readFirstPoint(o *Outline) error {
	const firstChunked, tablePointerBytes = 2, 8
	at := int64(p.PointOffset)
	if p.compressed && len(p.laszip) >= 2 && le.Uint16(p.laszip) >= firstChunked {
		at += tablePointerBytes
	}
	fields, size := standardFields(p.Format)
	record, err := p.read(at, uint64(size), "the points")
	if err != nil || o.Count == 0 {
		return err
	}
	o.First = new([3]float64)
	for axis := range o.First {
		o.First[axis] = p.grid(axis).value(float64(int32(le.Uint32(record[4*axis:]))))
	}
	if i := slices.IndexFunc(fields, func(f field) bool { return f.Name == "gps_time" }); i >= 0 {
		o.Time = math.Float64frombits(le.Uint64(record[fields[i].Offset:]))
	}
	return nil
}

// SystemRecords is the same for files that describe their coordinate system with the same bytes, and "" for none.
// It is quick, which [Outline.System] is not.
func (o *Outline) SystemRecords() string {
	var all strings.Builder
	for _, k := range []kind{wktKind, liblasWKTKind, geoKeysKind, geoNumbersKind, geoTextKind} {
		for _, payload := range o.survey.find(k) {
			all.Write(bytes.TrimRight(payload, "\x00"))
		}
	}
	return all.String()
}

// System describes the coordinate system.
func (o *Outline) System() (name string, _ crs.System, codes crs.Codes) {
	s := o.survey
	for _, k := range s.systemKinds() {
		for _, payload := range s.find(k) {
			if k == geoKeysKind {
				codes = codes.Or(s.geoKeys(payload).Codes())
			} else {
				codes = codes.Or(crs.CodesInText(text(payload)))
			}
		}
	}
	return CoordinateSystem(s), s.findSystem(), codes
}
