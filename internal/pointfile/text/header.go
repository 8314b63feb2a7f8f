package text

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/golattice/go-lattice/internal/pointfile"
)

var (
	unitSuffix = regexp.MustCompile(`(?i)[ _/]+(in )?([mck]?m|ft|feet|met(er|re)s?)$`)
	bracketed  = regexp.MustCompile(`^(\(.*\)|\[.*\])$`)
	longitude  = regexp.MustCompile(`(?i)^(.*[ _.])?(lon|long|lng|longitude)([^\pL]|$)`)
	latitude   = regexp.MustCompile(`(?i)^(.*[ _.])?(lat|latitude)([^\pL]|$)`)
	listWord   = regexp.MustCompile(`(?i)^(columns|fields|format) +`)
	wideGap    = regexp.MustCompile(`\s\s+`)
)

// findCoordinates also knows units that are not in brackets, as in "x_m", and a comment's
// mark that a spreadsheet has made part of a name, as in "//X".
func findCoordinates(names []string) (xyz [3]int, missing string) {
	if xyz, missing = pointfile.FindCoordinates(names); missing == "" {
		return xyz, ""
	}
	bare := make([]string, len(names))
	for i, name := range names {
		bare[i] = unitSuffix.ReplaceAllString(strings.TrimLeft(name, "#%/ "), "")
	}
	return pointfile.FindCoordinates(bare)
}

// namesCoordinates reports whether x, y and z are named before any cell that is a number.
func (d dialect) namesCoordinates(cells [][]byte) bool {
	if i := slices.IndexFunc(cells, d.isNumber); i >= 0 {
		cells = cells[:i]
	}
	if len(cells) < 3 {
		return false
	}
	_, missing := findCoordinates(namesOf(cells))
	return missing == ""
}

func isGeographic(names []string) bool {
	return slices.ContainsFunc(names, longitude.MatchString) && slices.ContainsFunc(names, latitude.MatchString)
}

func namesOf(cells [][]byte) []string {
	singleQuoted := !slices.ContainsFunc(cells, func(cell []byte) bool {
		return len(cell) > 0 && (cell[0] != '\'' || cell[len(cell)-1] != '\'')
	})
	names := make([]string, len(cells))
	for i, cell := range cells {
		if names[i] = string(cell); singleQuoted {
			names[i] = strings.Trim(names[i], "'")
		} else {
			names[i] = unguard(names[i])
		}
	}
	return names
}

// readings returns the ways to cut a line into names, likeliest first. A header need not
// share the rows' delimiter: NumPy's is whatever string it was given.
func (d dialect) readings(text []byte) (list [][][]byte) {
	if n := len(label.Find(text)); n > 0 && n < len(text) && text[n] == ' ' && !d.namesCoordinates(bytes.Fields(text[:n-1])) {
		text = text[n+1:] // as in "Columns: x y z"
	}
	text = text[len(listWord.Find(text)):]
	for i, delimiter := range append([]rune{d.delimiter}, delimiters...) {
		if i > 0 && delimiter == d.delimiter {
			continue
		}
		cells := dialect{delimiter: delimiter}.split(nil, text)
		if delimiter == ' ' {
			cells = joinUnits(cells)
		}
		list = append(list, cells)
	}
	return append(list, dialect{delimiter: '\t'}.split(nil, wideGap.ReplaceAll(text, []byte("\t"))))
}

// joinUnits mends "X (m) Y (m)" after it was split at blanks.
func joinUnits(cells [][]byte) (joined [][]byte) {
	for i, cell := range cells {
		if i > 0 && bracketed.Match(cell) && !bracketed.Match(cells[i-1]) {
			joined[len(joined)-1] = slices.Concat(cells[i-1], []byte(" "), cell)
		} else {
			joined = append(joined, cell)
		}
	}
	return joined
}

// likeness says how sure it is that a line is the header.
type likeness int

const (
	notHeader    likeness = iota
	wordsOnly             // a word for each column
	misfitRemark          // a comment that moves x, y or z, but has not a name for each column
	geographic
	commentedHeader
	misfitHeader // x, y and z, but not a name for each column
	fullHeader
)

// asHeader returns the best reading of a line as names for rows of used to width cells.
// With no rows, width is 0.
func (d dialect) asHeader(l line, used, width int) (names []string, best likeness) {
	for i, cells := range d.readings(l.text) {
		fits := width == 0 || len(cells) >= used && len(trimEmpty(cells)) <= width
		like, reading := notHeader, namesOf(cells)
		switch named := d.namesCoordinates(cells); {
		case named && fits && !l.commented:
			like = fullHeader
		case named && !l.commented:
			like = misfitHeader
		case named && fits:
			like = commentedHeader
		case named:
			if xyz, _ := findCoordinates(reading); !slices.IsSorted(xyz[:]) || xyz[0] > 0 && len(cells) < used {
				like = misfitRemark
			}
		case !fits || len(cells) < 2 || slices.ContainsFunc(cells, d.isNumber):
		case isGeographic(reading):
			like = geographic
		case i == 0 && width > 0 && len(trimEmpty(cells)) >= used && !d.isUnits(cells) && (!l.commented || namesAxes(reading)):
			like = wordsOnly
		}
		if like > best {
			names, best = reading, like
		}
	}
	return names, best
}

// namesAxes tells "x y intensity" and "range azimuth elevation" from "height above ground".
func namesAxes(names []string) bool {
	xyz, _ := findCoordinates(names)
	slices.Sort(xyz[:])
	return xyz[1] >= 0 || slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, "azimuth") })
}

var unitCell = regexp.MustCompile(`(?i)^([mckµu]?m|in|ft|usft|feet|inch(es)?|(milli|centi)?met(er|re)s?|deg(rees)?|°|float\d*|double|[-=:_]+|\(.*\)|\[.*\])$`)

// isUnits reports whether cells are units, types or a rule, as found below a header.
func (d dialect) isUnits(cells [][]byte) bool {
	return slices.ContainsFunc(cells, unitCell.Match) && !slices.ContainsFunc(cells, d.isNumber)
}
