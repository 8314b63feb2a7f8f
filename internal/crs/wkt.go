package crs

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// bareCode matches a horizontal code, and a vertical one after a plus.
var bareCode = regexp.MustCompile(`(?i)^(?:(?:urn:ogc:def:crs:)?epsg:(?:[\d.]*:)?\s*)?(\d{1,9})` +
	`(?:\s*\+\s*(?:epsg:)?(\d{1,9}))?$`)

// FromText reads WKT 1, ESRI's WKT, WKT 2, or codes as in "EPSG:2263" and "EPSG:26910+6360".
func FromText(text string) System {
	if match := bareCode.FindStringSubmatch(strings.TrimSpace(text)); match != nil {
		horizontal, _ := strconv.Atoi(match[1])
		if vertical, err := strconv.Atoi(match[2]); err == nil {
			return fromVerticalCode(vertical).Or(fromCode(horizontal))
		}
		return fromCode(horizontal)
	}
	if !strings.ContainsFunc(text, unicode.IsLetter) { // some writers store a pair of quotes for none
		return System{}
	}
	if root := parseWKT(text); root != nil {
		if s := root.parts(); s != (System{}) {
			return s
		}
	}
	return Doubtful("the coordinate system is not well-known text that can be read")
}

// parts joins the systems that are directly in n.
func (n *node) parts() (s System) {
	for _, c := range n.children {
		s = s.Or(c.system())
	}
	return s
}

// system returns none for a node that is no coordinate system, and for a bound system's target.
func (n *node) system() System {
	switch n.keyword {
	case "COMPD_CS", "COMPOUNDCRS", "BOUNDCRS", "SOURCECRS", "COORDINATEMETADATA":
		return n.parts()
	case "PROJCS", "PROJCRS", "PROJECTEDCRS", "DERIVEDPROJCRS", "LOCAL_CS", "ENGCRS", "ENGINEERINGCRS":
		return n.projected()
	case "GEOGCS", "GEOGCRS", "GEOGRAPHICCRS":
		return System{Kind: Geographic, Z: n.heightUnit()}
	case "GEODCRS", "GEODETICCRS":
		if !strings.EqualFold(n.child("CS").value(0), "Cartesian") {
			return System{Kind: Geographic, Z: n.heightUnit()}
		}
		fallthrough
	case "GEOCCS":
		return System{Kind: Geocentric, XY: n.axisUnit(0), Z: n.axisUnit(2)}
	case "VERT_CS", "VERTCS", "VERTCRS", "VERTICALCRS":
		if z := cmp.Or(n.axisUnit(0), n.registered().Z); z != 0 {
			return System{Z: z}
		}
		return System{doubtZ: n.lacksUnit()}
	}
	return System{}
}

func (n *node) projected() System {
	x, y := n.axisUnit(0), n.axisUnit(1)
	s := System{Kind: Projected, XY: cmp.Or(x, n.registered().XY), Z: n.heightUnit()}
	switch {
	case differ(x, y):
		return Doubtful(fmt.Sprintf("the coordinate system %q has different units for x and y", n.value(0)))
	case s.XY == 0:
		s.doubtXY = n.lacksUnit()
	}
	// Some writers put the vertical system inside the projected one.
	if vertical := n.child("VERT_CS", "VERTCS"); vertical != nil {
		return s.Or(vertical.system())
	}
	return s
}

func (n *node) lacksUnit() string {
	return fmt.Sprintf("the coordinate system %q has no unit", n.value(0))
}

// axis returns nil if there are not so many.
func (n *node) axis(i int) *node {
	for _, c := range n.children {
		if c.keyword != "AXIS" {
			continue
		}
		if i == 0 {
			return c
		}
		i--
	}
	return nil
}

// axisUnit returns an axis's own unit, or else the one for all of the system's axes, or 0.
func (n *node) axisUnit(i int) float64 {
	own := 0.0
	if axis := n.axis(i); axis != nil {
		own = axis.child("LENGTHUNIT", "UNIT").unit()
	}
	return cmp.Or(own, n.child("LENGTHUNIT", "UNIT").unit())
}

// heightUnit returns that of a horizontal system that also has heights, or 0.
func (n *node) heightUnit() float64 {
	if n.axis(2) != nil && n.keyword != "GEOGCS" { // whose one unit is an angle
		return n.axisUnit(2)
	}
	return n.child("LINUNIT").unit() // ESRI's
}

var (
	footName   = regexp.MustCompile(`(?i)foot|feet|^(us)?.?ft`)
	usFootName = regexp.MustCompile(`(?i)us|survey`)
)

// unit returns the length of a UNIT node, or 0.
func (n *node) unit() float64 {
	if n == nil {
		return 0
	}
	metres, _ := strconv.ParseFloat(n.value(1), 64)
	// Real surveys in feet have UNIT["US survey foot",1.0].
	if name := n.value(0); metres == 1 && footName.MatchString(name) {
		if usFootName.MatchString(name) {
			return USFoot
		}
		return Foot
	}
	return cmp.Or(length(metres), unitOf(n.code()))
}

// code returns the EPSG code that n cites for itself, or 0.
func (n *node) code() int {
	id := n.child("AUTHORITY", "ID")
	if !strings.EqualFold(id.value(0), "EPSG") {
		return 0
	}
	code, _ := strconv.Atoi(id.value(1))
	return code
}

func (n *node) registered() System { return lookUp(n.code()) }
