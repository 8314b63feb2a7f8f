package text

import (
	"cmp"
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// A column's use is its place among a point's values (x, y, z, and then the attributes),
// or one of these.
const (
	leftOut = -1
	vacant  = -2 // it has no name and must have no values
)

// chooseColumns gives each column its name, its use and its type, and settles the decimal mark.
func (s *sample) chooseColumns(t *table, o pointfile.Options) error {
	names, xyz, err := s.nameColumns(t, o.Names)
	if err != nil {
		return err
	}
	t.labels, t.columns = make([]string, len(names)), make([]int, len(names))
	numeric := slices.Clone(xyz[:])
	var attributes []int
	for i, name := range names {
		t.labels[i] = cmp.Or(excerpt([]byte(name)), pointfile.ColumnName(i))
		switch numbers, words := s.census(i); {
		case slices.Contains(xyz[:], i):
			t.columns[i] = slices.Index(xyz[:], i)
		case name == "_" && o.Names != nil:
			t.columns[i] = leftOut
		case name == "" && numbers+words == 0:
			t.columns[i] = vacant
		default:
			t.columns[i] = 3 + len(attributes)
			attributes = append(attributes, i)
			if !s.holdsWords(i, name) {
				numeric = append(numeric, i)
			}
		}
	}
	s.chooseDecimal(numeric, o.Decimal)
	if t.names == nil && o.Names == nil {
		s.nameByConvention(names, numeric)
	} else if names[0] == "" || names[0] == "Unnamed: 0" { // as R and pandas leave it
		names[0] = "index"
	}
	for _, i := range attributes {
		d := pointfile.Declaration{Name: cmp.Or(names[i], pointfile.ColumnName(i)), Type: pointfile.Words}
		if slices.Contains(numeric, i) {
			d.Type = s.exactType(i)
		} else if i == len(names)-1 && s.delimiter != ' ' {
			s.endsInWords = true
		}
		t.attributes = append(t.attributes, d)
	}
	return nil
}

// nameColumns returns a name for each column, which may be empty, and where x, y and z are.
func (s *sample) nameColumns(t *table, given []string) (names []string, xyz [3]int, err error) {
	used, at := s.used(), t.header
	if at.number == 0 {
		at.number = t.firstRow
	}
	switch {
	case given != nil:
		if names = slices.Clone(given); len(s.rows) > 0 && (len(names) < used || len(names) > s.width) {
			return nil, xyz, s.rows[0].fail(pointfile.ErrAmbiguous,
				"the rows have %d values, but cloud.WithNames has %d; give one for each column, with _ for those to leave out",
				used, len(names))
		}
	case t.names == nil:
		names = make([]string, max(used, 3))
	case len(t.names) == used-1 && s.runsOn(0) && s.value(0, 0) <= 1: // R and pandas print no name above row numbers
		names = append([]string{""}, t.names...)
	default:
		names = slices.Clone(t.names[:max(len(trimNames(t.names)), min(used, len(t.names)))])
	}
	if len(names) > maxColumns {
		return nil, xyz, at.fail(pointfile.ErrUnsupported, "there are more than %d columns; save the file with one point on each line", maxColumns)
	}
	if given == nil && t.names == nil {
		xyz, err = s.firstThree(names)
		return names, xyz, err
	}
	switch xyz, missing := findCoordinates(names); {
	case missing == "":
		return names, xyz, nil
	case given != nil:
		return nil, xyz, at.fail(pointfile.ErrAmbiguous, "cloud.WithNames has no %s; it must have x, y and z", missing)
	case isGeographic(names):
		return nil, xyz, at.fail(pointfile.ErrUnsupported,
			"the header %q has longitude and latitude, which are angles; "+
				"project the points to metres first, as with PDAL or QGIS, or give cloud.WithNames to read them as they are",
			excerpt(at.text))
	default:
		return nil, xyz, at.fail(pointfile.ErrAmbiguous,
			"the header %q names no %s column; name the columns, as in %s, or give cloud.WithSkipLines(%d) if it is a title",
			excerpt(at.text), missing, namesOption([]string{"x", "y", "z"}), at.number)
	}
}

func trimNames(names []string) []string {
	for len(names) > 0 && names[len(names)-1] == "" {
		names = names[:len(names)-1]
	}
	return names
}

func cellAt(row line, column int) []byte {
	if column >= len(row.cells) {
		return nil
	}
	return row.cells[column]
}

// census counts the numbers and the words in a column of the sample.
func (s *sample) census(column int) (numbers, words int) {
	for _, row := range s.rows {
		if cell := cellAt(row, column); s.isNumber(cell) {
			numbers++
		} else if !isMissing(cell) {
			words++
		}
	}
	return numbers, words
}

// value returns a number of the sample, or NaN.
func (s *sample) value(row, column int) float64 {
	cell := cellAt(s.rows[row], column)
	if v, f := s.number(cell, s.decimal); f != notNumber && s.decimal != 0 {
		return v
	} else if v, ok := s.lenient(cell); ok {
		return v
	}
	return math.NaN()
}
