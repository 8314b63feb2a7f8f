package crs

import (
	"cmp"
	"strconv"
	"strings"
)

// Codes are EPSG's for a system's horizontal and vertical parts, or 0 where it cites none.
type Codes struct{ Horizontal, Vertical int }

// Or fills in what c lacks.
func (c Codes) Or(other Codes) Codes {
	return Codes{cmp.Or(c.Horizontal, other.Horizontal), cmp.Or(c.Vertical, other.Vertical)}
}

// Codes returns those of a projected system.
func (k GeoKeys) Codes() (c Codes) {
	if code := k.codes[projectedKey]; registered(code) {
		c.Horizontal = code
	}
	if code := k.codes[verticalKey]; registered(code) && !isVerticalDatum(code) {
		c.Vertical = code
	}
	return c
}

// CodesInText takes what [FromText] does.
func CodesInText(text string) (c Codes) {
	if match := bareCode.FindStringSubmatch(strings.TrimSpace(text)); match != nil {
		c.Horizontal, _ = strconv.Atoi(match[1])
		c.Vertical, _ = strconv.Atoi(match[2])
		return c
	}
	if root := parseWKT(text); root != nil {
		return root.codes()
	}
	return c
}

func (n *node) codes() (c Codes) {
	switch n.keyword {
	case "PROJCS", "PROJCRS", "PROJECTEDCRS":
		c.Horizontal = n.code()
	case "VERT_CS", "VERTCS", "VERTCRS", "VERTICALCRS":
		return Codes{Vertical: n.code()}
	case "TARGETCRS":
		return c
	}
	for _, child := range n.children {
		c = c.Or(child.codes())
	}
	return c
}
