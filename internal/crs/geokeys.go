package crs

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"strings"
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
	linearUnitKey         = 3076
	linearUnitSizeKey     = 3077
	verticalKey           = 4096
	verticalCitationKey   = 4097
	verticalUnitKey       = 4099
)

// The values of modelKey, and the code for what has none.
const (
	projectedModel  = 1
	geographicModel = 2
	geocentricModel = 3
	userDefined     = 32767
)

// The tags of GeoTIFF, which LAS uses as the numbers of its records.
const (
	DirectoryTag = 34735
	NumbersTag   = 34736
	TextsTag     = 34737
)

// GeoKeys is a directory of GeoTIFF keys.
type GeoKeys struct {
	codes   map[int]int
	numbers map[int]float64
	texts   map[int]string
}

// ParseGeoKeys reads the little-endian contents of the three tags. It skips a key that points outside them.
func ParseGeoKeys(directory, numbers, texts []byte) GeoKeys {
	const entrySize = 8
	le := binary.LittleEndian
	k := GeoKeys{map[int]int{}, map[int]float64{}, map[int]string{}}
	all := string(texts)
	// The first entry is a heading.
	for at := entrySize; at+entrySize <= len(directory); at += entrySize {
		word := func(i int) int { return int(le.Uint16(directory[at+2*i:])) }
		key, tag, count, value := word(0), word(1), word(2), word(3)
		switch {
		case tag == 0:
			k.codes[key] = value
		case tag == NumbersTag && 8*value+8 <= len(numbers):
			k.numbers[key] = math.Float64frombits(le.Uint64(numbers[8*value:]))
		case tag == TextsTag && value < len(all):
			k.texts[key] = all[value:min(value+count, len(all))]
		}
	}
	return k
}

func registered(code int) bool { return code > 0 && code < userDefined }

// Name is for people, as in "EPSG:26910". It is "" if the keys describe no system.
func (k GeoKeys) Name() string {
	code := k.codes[projectedKey]
	citation := cmp.Or(k.citation(projectedCitationKey), k.citation(citationKey))
	// Beside a projection, the geographic keys give only its datum.
	if code == 0 && k.codes[modelKey] != projectedModel {
		code = k.codes[geographicKey]
		citation = cmp.Or(citation, k.citation(geographicCitationKey))
	}
	switch {
	case registered(code) && registered(k.codes[verticalKey]):
		return fmt.Sprintf("EPSG:%d+%d", code, k.codes[verticalKey])
	case registered(code):
		return fmt.Sprint("EPSG:", code)
	case code == userDefined || k.hasProjection():
		return cmp.Or(citation, "user-defined")
	}
	return citation
}

// citation returns the first part of a text, which a bar or a zero ends.
func (k GeoKeys) citation(key int) string {
	first, _, _ := strings.Cut(k.texts[key], "|")
	first, _, _ = strings.Cut(first, "\x00")
	return strings.TrimSpace(first)
}

func (k GeoKeys) hasProjection() bool {
	return k.codes[projectionKey] != 0 || k.codes[transformationKey] != 0
}

// System returns what the keys say. A unit key overrides the unit of a system's code, since that
// is how writers describe a system that EPSG has only in metres.
func (k GeoKeys) System() System {
	return k.vertical().Or(k.horizontal().Or(k.cited()))
}

func (k GeoKeys) horizontal() System {
	model, code := k.codes[modelKey], k.codes[projectedKey]
	s := lookUp(code)
	unit := k.linearUnit()
	hasUnitKey := k.codes[linearUnitKey] != 0
	switch geodetic := lookUp(k.codes[geographicKey]); {
	case s.Kind == Geographic || s.Kind == Geocentric:
		return s
	case s.Kind == Projected:
		s.XY = cmp.Or(unit, s.XY)
		return s
	case model == geocentricModel && geodetic.Kind == Geographic:
		// Real scans in map coordinates have this pair, so it is left to the points to tell.
		return System{}
	case model == geocentricModel:
		return System{Kind: Geocentric, XY: geodetic.XY, Z: geodetic.Z}
	case model == geographicModel:
		return System{Kind: cmp.Or(geodetic.Kind, Geographic), XY: geodetic.XY, Z: geodetic.Z}
	case unit != 0:
		return System{Kind: Projected, XY: unit}
	case registered(code):
		return Doubtful(unknownCode(code))
	case code != 0 || hasUnitKey || k.hasProjection():
		return Doubtful("the GeoTIFF keys give no known unit for x and y")
	case model == projectedModel:
		return System{}
	default:
		return geodetic
	}
}

func (k GeoKeys) linearUnit() float64 {
	code := k.codes[linearUnitKey]
	// One scanner's software puts the system's code in this key.
	return cmp.Or(unitOf(code), length(k.numbers[linearUnitSizeKey]), lookUp(code).XY)
}

// isVerticalDatum is true of the ellipsoids and datums that GeoTIFF 1.0 has in the place of a system. They imply no unit.
func isVerticalDatum(code int) bool { return code >= 5000 && code < 5200 }

func (k GeoKeys) vertical() System {
	code, unit := k.codes[verticalKey], k.codes[verticalUnitKey]
	switch {
	case unitOf(unit) != 0:
		return System{Z: unitOf(unit)}
	case registered(code) && !isVerticalDatum(code):
		return fromVerticalCode(code)
	case unit != 0:
		return System{doubtZ: "the GeoTIFF keys give no known unit for z"}
	}
	return System{}
}

// cited returns the systems that ESRI's software writes out in full in a citation.
func (k GeoKeys) cited() (s System) {
	for _, key := range []int{projectedCitationKey, citationKey, geographicCitationKey, verticalCitationKey} {
		_, text, found := strings.Cut(k.texts[key], "ESRI PE String = ")
		if !found {
			continue
		}
		part := FromText(text)
		if key == geographicCitationKey && k.codes[modelKey] == projectedModel && part.Kind == Geographic {
			continue // it is only the datum
		}
		s = s.Or(part)
	}
	return s
}
