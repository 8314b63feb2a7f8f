// Package channels turns a cloud's points into a network's input: which points count, the cell of
// each, and its channels, which have names such as "intensity/1000".
package channels

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/golattice/go-lattice/internal/fault"
)

// Channel is an attribute of a point, divided by a constant.
type Channel struct {
	Name    string // in lower case
	Divisor float64
}

// Parse reads entries of the form name or name/divisor.
func Parse(entries []string) ([]Channel, error) {
	list := make([]Channel, len(entries))
	for i, entry := range entries {
		name, divisor, divided := strings.Cut(entry, "/")
		c := Channel{strings.ToLower(strings.TrimSpace(name)), 1}
		if c.Name == "" {
			return nil, fault.New(fault.ErrArgument, "features %q: an entry has no name; write them as in one,intensity/1000", strings.Join(entries, ","))
		}
		if _, _, err := parseHeight(c.Name); err != nil {
			return nil, err
		}
		if divided {
			var err error
			c.Divisor, err = strconv.ParseFloat(strings.TrimSpace(divisor), 64)
			if err != nil || c.Divisor == 0 || !(math.Abs(c.Divisor) <= math.MaxFloat64) {
				return nil, fault.New(fault.ErrArgument, "feature %q: the divisor must be a finite number other than zero", entry)
			}
		}
		list[i] = c
	}
	return list, nil
}

// Coordinates reports, for x, y and z, whether the features include it. The list must be one that parses.
func Coordinates(features []string) (read [3]bool) {
	list, _ := Parse(features)
	for _, c := range list {
		if axis := slices.Index(derived[:offsetX], c.Name); axis >= 0 {
			read[axis] = true
		}
	}
	return read
}

// ReadsCoordinates reports whether the features include x, y or z.
func ReadsCoordinates(features []string) bool { return Coordinates(features) != [3]bool{} }
