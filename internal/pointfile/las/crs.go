package las

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/golattice/go-lattice/internal/crs"
)

var (
	wktKind        = kind{"lasf_projection", 2112}
	liblasWKTKind  = kind{"liblas", 2112}
	geoKeysKind    = kind{"lasf_projection", crs.DirectoryTag}
	geoNumbersKind = kind{"lasf_projection", crs.NumbersTag}
	geoTextKind    = kind{"lasf_projection", crs.TextsTag}
)

// CoordinateSystem describes that of a Header's or a Batch's Survey for people: by the
// name in its well-known text, or else from its GeoTIFF keys, as in "EPSG:26910". It
// returns "" if there is none.
func CoordinateSystem(from any) string {
	s, _ := from.(*survey)
	if s == nil {
		return ""
	}
	name := text([]byte(cmp.Or(s.wktName(wktKind), s.geoKeysName(), s.wktName(liblasWKTKind))))
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
}

// System returns what the coordinate system of a Survey says of the coordinates.
func System(from any) crs.System {
	if s, _ := from.(*survey); s != nil {
		return s.system
	}
	return crs.System{}
}

// wktName returns the first quoted text, which names the whole in every version of WKT,
// or else the code that stands in its place.
func (s *survey) wktName(k kind) string {
	for _, payload := range s.find(k) {
		wkt := text(payload)
		if parts := strings.SplitN(wkt, `"`, 3); len(parts) == 3 && parts[1] != "" {
			return parts[1]
		}
		if strings.HasPrefix(strings.ToUpper(wkt), "EPSG:") {
			return wkt
		}
	}
	return ""
}

func (s *survey) geoKeysName() string {
	if directories := s.find(geoKeysKind); len(directories) > 0 {
		return s.geoKeys(directories[0]).Name()
	}
	return ""
}

func (s *survey) geoKeys(directory []byte) crs.GeoKeys {
	first := func(k kind) []byte { return append(s.find(k), nil)[0] }
	return crs.ParseGeoKeys(directory, first(geoNumbersKind), first(geoTextKind))
}

// systemKinds follows the specification: the header says whether well-known text or GeoTIFF
// keys hold the system. The other records only fill in what those leave open.
func (s *survey) systemKinds() []kind {
	if s.Encoding&wktBit != 0 || !isLegacy(s.Format) {
		return []kind{wktKind, geoKeysKind, liblasWKTKind}
	}
	return []kind{geoKeysKind, wktKind, liblasWKTKind}
}

func (s *survey) findSystem() (system crs.System) {
	for _, k := range s.systemKinds() {
		next, agreed := s.systemIn(k)
		switch {
		case agreed:
			system = system.Or(next)
		case system.Kind == 0:
			return crs.Doubtful("the file has two coordinate systems, which contradict each other")
		}
	}
	return system
}

// systemIn returns false if the records of one kind contradict each other. A file should have only one.
func (s *survey) systemIn(k kind) (system crs.System, agreed bool) {
	for _, payload := range s.find(k) {
		var next crs.System
		if k == geoKeysKind {
			next = s.geoKeys(payload).System()
		} else {
			next = crs.FromText(text(payload))
		}
		if system.Contradicts(next) {
			return crs.System{}, false
		}
		system = system.Or(next)
	}
	return system, true
}
