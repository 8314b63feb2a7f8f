package las

import (
	"slices"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// successors gives, for each legacy format, the one of LAS 1.4 that has all its parts.
var successors = [...]uint8{6, 6, 7, 7, 9, 10}

func isLegacy(format uint8) bool { return int(format) < len(successors) }

// upgrade leaves a legacy format if the classes need more than its five bits.
func (p *plan) upgrade() error {
	if !isLegacy(p.Format) || !p.whole.Any("high classes", func() bool {
		classes := p.batch.Find("classification")
		if small, ok := pointfile.Values[uint8](classes); ok {
			return usedBits(small) > 31
		}
		return contains(classes, func(class float64) bool { return class > 31 })
	}) {
		return nil
	}
	// In the newer formats PDAL ignores GeoTIFF keys, and translating them takes a database.
	liblas := slices.IndexFunc(p.vlrs, func(r record) bool { return r.kind() == liblasWKTKind })
	switch {
	case p.wktName(wktKind) != "":
	case liblas >= 0:
		p.vlrs = append(slices.Clip(p.vlrs), newVLR("LASF_Projection", wktKind.id, "Coordinate system").with(p.vlrs[liblas].payload))
	case p.geoKeysName() != "":
		return pointfile.Unwritable("point format %d has no classes above 31, and format %d cannot keep a coordinate system given as GeoTIFF keys; convert the input to LAS 1.4, point format %[2]d first, as with PDAL, or write PLY",
			p.Format, successors[p.Format])
	}
	p.warn("point format %d has no classes above 31, so the file is written as LAS 1.4, point format %d", p.Format, successors[p.Format])
	if p.Minor < 2 { // the field was reserved
		p.Encoding = 0
	}
	p.Minor, p.Format, p.Encoding = max(p.Minor, 4), successors[p.Format], p.Encoding|wktBit
	return nil
}
