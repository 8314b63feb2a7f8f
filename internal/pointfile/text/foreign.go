package text

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// otherFormats are kinds of text whose numbers could pass for rows.
var otherFormats = []struct {
	name      string
	firstLine bool
	pattern   *regexp.Regexp
}{
	{"JSON", true, regexp.MustCompile(`^\s*(\{\s*("|}|$)|\[\s*([\[\]{"]|-?[\d.]+\s*(,|]$)|$))`)},
	{"XML or HTML", true, regexp.MustCompile(`^\s*<[?!\pL]`)},
	{"an Esri ASCII grid", true, regexp.MustCompile(`(?i)^n(cols|rows)\s+\d+$`)},
	{"an OFF mesh", true, regexp.MustCompile(`^C?N?OFF[\s\d]*$`)},
	{"an STL mesh", false, regexp.MustCompile(`^\s*facet normal\s`)},
	{"a Wavefront OBJ mesh", false, regexp.MustCompile(`^v(\s+[-+.\deE]+){3,7}$`)},
	{"a VTK file", false, regexp.MustCompile(`^DATASET [A-Z_]+$`)},
	{"a PLY file with a damaged start", false, regexp.MustCompile(`^end_header$`)},
	{"a PCD file with a damaged start", false, regexp.MustCompile(`^DATA (ascii|binary)`)},
}

func (s *sample) refuseOtherFormats() error {
	lines := slices.DeleteFunc(slices.Clone(s.lines), func(l line) bool { return l.commented })
	for i, l := range lines {
		for _, format := range otherFormats {
			if (i == 0 || !format.firstLine) && format.pattern.Match(l.text) {
				return l.fail(pointfile.ErrUnsupported, "this is %s, not a table of points; export the points as PLY, LAS or CSV", format.name)
			}
		}
	}
	// PTX starts with its grid's size, the scanner's place and axes, and a 4 by 4 matrix.
	ptx := []int{1, 1, 3, 3, 3, 3, 4, 4, 4, 4}
	if slices.EqualFunc(lines[:min(len(lines), len(ptx))], ptx, func(l line, n int) bool {
		numbers, words := s.tally(bytes.Fields(l.text))
		return numbers == n && words == 0
	}) {
		return lines[0].fail(pointfile.ErrUnsupported, "this is Leica PTX, whose points need its transform; export them as PTS, LAS or PLY")
	}
	return nil
}

// noTable is the error for a sample with neither rows nor a header.
func (s *sample) noTable() error {
	i := slices.IndexFunc(s.lines, func(l line) bool { return !l.commented })
	if i < 0 {
		return pointfile.AtLine(s.skipped+1, pointfile.ErrCorrupt, "the file has no points and no header; export it again")
	}
	l := s.lines[i]
	if bytes.IndexByte(l.raw, 0) >= 0 {
		return l.fail(pointfile.ErrUnsupported, "this is binary data, or UTF-16 with no byte-order mark; if it is text, save it as UTF-8")
	}
	last := s.lines[len(s.lines)-1]
	for _, delimiter := range delimiters {
		if numbers, words := s.tally(dialect{delimiter: delimiter}.split(nil, last.text)); numbers == 2 && words == 0 {
			return last.fail(pointfile.ErrUnsupported, "the row %q has two numbers, but a point needs x, y and z; add the missing column", excerpt(last.text))
		}
	}
	return l.fail(pointfile.ErrUnsupported,
		"the text that starts %q is not a table with x, y and z on each line; "+
			"if it is, give cloud.WithDelimiter or cloud.WithSkipLines",
		excerpt(l.text))
}
