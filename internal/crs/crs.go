// Package crs finds what coordinates measure: whether they are lengths on a map, angles, or
// positions from the Earth's centre, and in which units. It reads that from well-known text,
// GeoTIFF keys or an EPSG code, or else from the coordinates. It transforms nothing.
package crs

import (
	"cmp"
	"math"
)

// Kind says what x and y are.
type Kind uint8

// The kinds. The zero value is for a system that does not say.
const (
	// Projected is lengths on a map, or in a local frame.
	Projected Kind = iota + 1
	// Geographic is longitude and latitude.
	Geographic
	// Geocentric is lengths from the Earth's centre, so that z is not up.
	Geocentric
)

// The lengths in metres of the usual units.
const (
	Metre  = 1.0
	Foot   = 0.3048
	USFoot = 1200.0 / 3937
)

// System is what is known of a coordinate system. The zero value is none.
type System struct {
	Kind Kind
	// XY and Z are the lengths of the units in metres, or 0 where they are not known.
	XY, Z float64

	// These say why a unit is not known, although the file speaks of those axes.
	doubtXY, doubtZ string
}

// Doubtful returns a system whose units cannot be told, for a reason.
func Doubtful(reason string) System { return System{doubtXY: reason} }

// Doubt says why the units cannot be told although there is a system, or returns "".
func (s System) Doubt() string { return cmp.Or(s.doubtXY, s.doubtZ) }

// Or fills in what s leaves open from another description of the same coordinates.
// It takes nothing from one that has other horizontal axes.
func (s System) Or(other System) System {
	if s.differsInXY(other) {
		return s
	}
	s.Kind = cmp.Or(s.Kind, other.Kind)
	s.XY = cmp.Or(s.XY, other.XY)
	s.Z = cmp.Or(s.Z, other.Z)
	s.doubtXY = cmp.Or(s.doubtXY, other.doubtXY)
	s.doubtZ = cmp.Or(s.doubtZ, other.doubtZ)
	if s.XY != 0 {
		s.doubtXY = ""
	}
	if s.Z != 0 {
		s.doubtZ = ""
	}
	return s
}

// Contradicts reports whether the two give different kinds or units.
func (s System) Contradicts(other System) bool { return s.differsInXY(other) || differ(s.Z, other.Z) }

func (s System) differsInXY(other System) bool {
	return s.Kind != 0 && other.Kind != 0 && s.Kind != other.Kind || differ(s.XY, other.XY)
}

// differ is false for two kinds of foot, which writers confuse, and which are millionths apart.
func differ(a, b float64) bool { return a != 0 && b != 0 && math.Abs(a/b-1) > 1e-4 }

// length returns a unit's length as a file gives it, with the usual ones exact however the file
// has rounded them. It is 0 for a number that is no length.
func length(metres float64) float64 {
	for _, usual := range []float64{Metre, Foot, USFoot} {
		if math.Abs(metres/usual-1) < 1e-7 {
			return usual
		}
	}
	if metres > 0 && !math.IsInf(metres, 0) {
		return metres
	}
	return 0
}
