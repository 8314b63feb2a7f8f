package text

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// readPreamble finds the header, and the titles and units that are safe to skip. The first
// line that might be a point ends them, and is left to be read as a row or to fail as one.
func (s *sample) readPreamble(t *table, renamed bool) error {
	above, used, like := s.aboveRows(), s.used(), notHeader
	for _, l := range above {
		if names, its := s.asHeader(l, used, s.width); its > notHeader && its >= like {
			t.header, t.names, like = l, names, its
		}
	}
	if like == misfitRemark && !renamed {
		return t.header.fail(pointfile.ErrAmbiguous,
			"the comment %q gives an order for x, y and z, but not a name for each column; name them with cloud.WithNames",
			excerpt(t.header.text))
	}
	if like > notHeader && renamed {
		s.note("line %d, %q, was taken for a header, and cloud.WithNames used in its place", t.header.number, excerpt(t.header.text))
	}
	var titles []line
	counted := false
	for _, l := range above {
		_, isCount := pointCount(l.text)
		switch below := like > notHeader && l.number > t.header.number; {
		case l.commented, l.number == t.header.number, excelSeparator.Match(l.text):
		case isCount:
			counted = true
			continue
		case below && s.isUnits(s.split(nil, l.text)):
			s.note("line %d, %q, was taken for units and not read", l.number, excerpt(l.text))
		case below, like == notHeader && s.mightBePoint(l, used):
			t.firstRow = l.number
		case like > notHeader && onlyNumbers(l):
			return l.fail(pointfile.ErrAmbiguous,
				"%q is above the header, but may be a point; if it is none, give cloud.WithSkipLines(%d)",
				excerpt(l.text), t.header.number-1)
		default:
			titles = append(titles, l)
		}
		if t.firstRow > 0 {
			break
		}
		t.preamble[string(clean(l.raw))], s.preamble = true, append(s.preamble, l.raw)
	}
	if len(s.rows) == 0 && like == notHeader && (!counted || len(titles) > 0) {
		return s.noTable()
	}
	if t.firstRow == 0 && len(s.rows) > 0 {
		t.firstRow = s.rows[0].number
	}
	if len(titles) == 1 {
		s.note("line %d, %q, was taken for a title and not read", titles[0].number, excerpt(titles[0].text))
	} else if len(titles) > 1 {
		s.note("%d lines from line %d, %q, were taken for titles and not read", len(titles), titles[0].number, excerpt(titles[0].text))
	}
	return nil
}

// aboveRows returns the lines above the first row, having dropped from the rows any
// metadata that merely has their width.
func (s *sample) aboveRows() []line {
	if i := slices.IndexFunc(s.rows, func(l line) bool { return !label.Match(l.text) }); i > 0 {
		s.rows = s.rows[i:]
	}
	if len(s.rows) == 0 {
		return s.lines
	}
	return s.lines[:slices.IndexFunc(s.lines, func(l line) bool { return l.number == s.rows[0].number })]
}

var (
	numberStart = regexp.MustCompile(`^[^\pL\d]*\d`)
	dateOrTime  = regexp.MustCompile(`^\d+:\d\d|^\d{4}[-/.]\d\d?[-/.]\d\d?(T|$)|^\d\d?[-/.]\d\d?[-/.]\d{4}$`)
)

// tokens counts what any delimiter separates, and how much of that starts as a number does.
func tokens(text []byte) (all, numeric int) {
	for token := range bytes.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" \t,;|\"", r) }) {
		if all++; numberStart.Match(token) && !dateOrTime.Match(token) || nanSpelling.Match(token) || failedCell.Match(token) {
			numeric++
		}
	}
	return all, numeric
}

// mightBePoint tells a damaged row from a title, where no header divides them.
func (s *sample) mightBePoint(l line, used int) bool {
	cells := trimEmpty(s.split(nil, l.text))
	numbers, _ := s.tally(cells)
	all, numeric := tokens(l.text)
	return numbers >= 3 || numbers > 0 && (len(cells) == used || s.isNumber(cells[0]) && !allDigits(cells[0])) ||
		numeric == all || numeric >= 2 && 2*numeric >= all && !label.Match(l.text)
}

func onlyNumbers(l line) bool {
	all, numeric := tokens(l.text)
	return all >= 2 && numeric == all
}
