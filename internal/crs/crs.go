// Package crs finds what coordinates measure: whether they are lengths on a map, angles, or
// positions from the Earth's centre, and in which units. It reads that from well-known text,
// GeoTIFF keys or an EPSG code, or else from the coordinates. It transforms nothing.
package crs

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

// System is what is known of a coordinate system. The zero value is none.
type System struct {
	Kind Kind
	// XY and Z are the lengths of the units in metres, or 0 where they are not known.
	XY, Z float64
	// Doubt says why the units cannot be told, although there is a system.
	Doubt string
}
