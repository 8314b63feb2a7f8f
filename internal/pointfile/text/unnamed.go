package text

import (
	"math"
	"slices"
	"strings"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// firstThree returns x, y and z of a file with no header, unless the first columns look like
// something else. Surveyors put a point's number or name first, and then often the northing.
func (s *sample) firstThree(names []string) (xyz [3]int, err error) {
	if len(s.rows) == 0 {
		return [3]int{0, 1, 2}, nil
	}
	var filled, numeric []int
	for i := range names {
		numbers, words := s.census(i)
		if numbers+words > 0 {
			filled = append(filled, i)
		}
		if numbers > 0 && numbers >= words {
			numeric = append(numeric, i)
		}
	}
	first := s.rows[0]
	switch {
	case len(numeric) < 3 || s.delimiter == ' ' && len(filled) > 2*len(numeric) && filled[2] != numeric[2]:
		return xyz, s.noTable()
	case filled[2] != numeric[2] || numeric[1]-numeric[0] != numeric[2]-numeric[1]: // a word or a gap among them
		return xyz, first.fail(pointfile.ErrAmbiguous, "there is no header, and %q does not start with three numbers; name the columns, as in %s", excerpt(first.text), suggestNames(len(names), numeric))
	case !s.numbersPoints(numeric):
	case len(numeric) > 3:
		return xyz, first.fail(pointfile.ErrAmbiguous, "there is no header, and the %q that starts the row may be a point number or x; name the columns, as in %s", excerpt(first.cells[numeric[0]]), suggestNames(len(names), numeric[1:]))
	case s.runsOn(numeric[0]):
		s.note("the first column counts up as point numbers do, but was read as x, since there are only three")
	}
	return [3]int(numeric), nil
}

// suggestNames keeps every column, and takes the first three of numeric for x, y and z.
func suggestNames(count int, numeric []int) string {
	const mostShown = 16
	if count > mostShown {
		return "cloud.WithNames"
	}
	names := make([]string, count)
	for i := range names {
		names[i] = pointfile.ColumnName(i)
	}
	for axis, name := range []string{"x", "y", "z"} {
		names[numeric[axis]] = name
	}
	return namesOption(names) + " (with y before x if the northing comes first)"
}

func namesOption(names []string) string {
	return `cloud.WithNames("` + strings.Join(names, `", "`) + `")`
}

// numbersPoints reports whether the first column counts up by one, or else has whole numbers
// that seldom repeat beside coordinates that have fractions.
func (s *sample) numbersPoints(numeric []int) bool {
	if s.runsOn(numeric[0]) {
		return true
	}
	seen := map[string]bool{}
	for _, row := range s.rows {
		cell := row.cells[numeric[0]]
		if s.isNumber(cell) && !allDigits(cell) {
			return false
		}
		seen[string(cell)] = true
	}
	return 10*len(seen) >= 9*len(s.rows) && s.hasFractions(numeric[1]) && s.hasFractions(numeric[2])
}

// runsOn reports whether a column of at least three whole numbers goes up by one in each row.
func (s *sample) runsOn(column int) bool {
	for i := range s.rows {
		if s.value(i, column) != math.Trunc(s.value(0, column))+float64(i) {
			return false
		}
	}
	return len(s.rows) >= 3
}

func (s *sample) hasFractions(column int) bool {
	return slices.ContainsFunc(s.rows, func(row line) bool { return strings.ContainsAny(string(row.cells[column]), ".,") })
}

// nameByConvention names the columns that are read from a file with no header.
func (s *sample) nameByConvention(names []string, read []int) {
	usual, note := pointfile.UnnamedColumns(len(read), func(row, column int) float64 { return s.value(row, read[column]) }, len(s.rows))
	for slot, i := range read {
		if usual[slot] != pointfile.ColumnName(slot) {
			names[i] = usual[slot]
		}
	}
	if note != "" {
		s.notes = append(s.notes, note)
	}
}
