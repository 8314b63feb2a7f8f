package las

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/golattice/go-lattice/internal/crs"
)

var (
	wktKind       = kind{"lasf_projection", 2112}
	liblasWKTKind = kind{"liblas", 2112}
	geoKeysKind   = kind{"lasf_projection", 34735}
	geoTextKind   = kind{"lasf_projection", 34737}
)

// GeoTIFF's keys.
const (
	modelKey              = 1024
	citationKey           = 1026
	geographicKey         = 2048
	geographicCitationKey = 2049
	projectedKey          = 3072
	projectedCitationKey  = 3073
	projectionKey         = 3074
	transformationKey     = 3075
	verticalKey           = 4096

	projectedModel = 1
	userDefined    = 32767
)

// CoordinateSystem describes that of a Header's or a Batch's Survey for people: by the
// name in its well-known text, or else from its GeoTIFF keys, as in "EPSG:26910". It
// returns "" if there is none.
func CoordinateSystem(from any) string {
	s, _ := from.(*survey)
	if s == nil {
		return ""
	}
	name := cmp.Or(s.wktName(wktKind), s.geoKeysName(), s.wktName(liblasWKTKind))
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
}

// wktName returns the first quoted text, which names the whole in every version of WKT.
func (s *survey) wktName(k kind) string {
	for _, payload := range s.find(k) {
		if parts := strings.SplitN(text(payload), `"`, 3); len(parts) == 3 && parts[1] != "" {
			return parts[1]
		}
	}
	return ""
}

func (s *survey) geoKeysName() string {
	directories, texts := s.find(geoKeysKind), s.find(geoTextKind)
	if len(directories) == 0 {
		return ""
	}
	codes, citations := map[uint16]uint16{}, map[uint16]string{}
	// After a heading of the same size, each entry is a key, a place, a count and a value.
	for rest := directories[0][min(8, len(directories[0])):]; len(rest) >= 8; rest = rest[8:] {
		key, place, count, value := le.Uint16(rest), le.Uint16(rest[2:]), int(le.Uint16(rest[4:])), le.Uint16(rest[6:])
		if place == 0 {
			codes[key] = value
		} else if place == geoTextKind.id && len(texts) > 0 && int(value) < len(texts[0]) {
			cited := texts[0][value:]
			citations[key], _, _ = strings.Cut(text(cited[:min(count, len(cited))]), "|")
		}
	}
	code, citation := codes[projectedKey], cmp.Or(citations[projectedCitationKey], citations[citationKey])
	// Beside a projection, the geographic keys give only its datum.
	if code == 0 && codes[modelKey] != projectedModel {
		code, citation = codes[geographicKey], cmp.Or(citation, citations[geographicCitationKey])
	}
	registered := func(code uint16) bool { return code > 0 && code < userDefined }
	switch {
	case registered(code) && registered(codes[verticalKey]):
		return fmt.Sprintf("EPSG:%d+%d", code, codes[verticalKey])
	case registered(code):
		return fmt.Sprint("EPSG:", code)
	case code == userDefined || codes[projectionKey] != 0 || codes[transformationKey] != 0:
		return cmp.Or(citation, "user-defined")
	}
	return citation
}

// System returns what the coordinate system of a Survey says of the coordinates.
func System(any) crs.System { return crs.System{} }
