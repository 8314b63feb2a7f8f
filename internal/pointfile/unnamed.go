package pointfile

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// ColumnName names column i, from 0, when nothing else does.
func ColumnName(i int) string { return fmt.Sprint("column", i+1) }

// UnnamedColumns names the columns of a table that has no header: x, y and z, and then
// intensity, colour and normals where the usual layouts and a sample of rows agree.
// The note says what was assumed.
func UnnamedColumns(count int, value func(row, column int) float64, rows int) (names []string, note string) {
	for i := range count {
		names = append(names, ColumnName(i))
	}
	if copy(names, []string{"x", "y", "z"}); count <= 3 {
		return names, ""
	}
	s, next := sample{value, rows}, 3
	// Seven columns are PTS's intensity and colour, or colour and then a label.
	labelLast := count == 7 && s.whole(3, 3, math.MaxUint8) && s.whole(6, 1, 63) && !s.whole(3, 1, 63)
	if count <= 5 || count == 7 && !labelLast && s.whole(4, 3, math.MaxUint16) {
		next = 4
		if !LooksLikeTime(func(row int) float64 { return value(row, 3) }, rows) {
			names[3] = "intensity"
		}
	}
	for ; next+3 <= count && count <= 10; next += 3 {
		switch {
		case s.unit(next) && !slices.Contains(names, "normal_x"):
			copy(names[next:], []string{"normal_x", "normal_y", "normal_z"})
		case s.whole(next, 3, math.MaxUint16) && !slices.Contains(names, "red"):
			copy(names[next:], []string{"red", "green", "blue"})
		}
	}
	const assumed = "the columns have no names, and are taken as %.200s; cloud.WithNames gives others"
	return names, fmt.Sprintf(assumed, strings.Join(names, ","))
}

// LooksLikeTime reports whether a sample of a column is more likely time stamps than intensity:
// half of it is beyond 16 bits, or it is beyond 8 bits, has fractions and never falls.
func LooksLikeTime(value func(row int) float64, rows int) bool {
	large, fractions, falls := 0, 0, 0
	for row := range rows {
		v := value(row)
		if math.Abs(v) > math.MaxUint16 {
			large++
		}
		if v != math.Floor(v) {
			fractions++
		}
		if row > 0 && v < value(row-1) {
			falls++
		}
	}
	const enough = 16
	return large > 0 && 2*large >= rows || fractions >= enough && falls == 0 && value(0) > math.MaxUint8 && value(rows-1) > value(0)
}

type sample struct {
	value func(row, column int) float64
	rows  int
}

// whole reports whether n columns hold only whole numbers from 0 to most.
func (s sample) whole(first, n int, most float64) bool {
	for i := range s.rows * n {
		if v := s.value(i/n, first+i%n); v != math.Floor(v) || v < 0 || v > most {
			return false
		}
	}
	return s.rows > 0
}

// unit reports whether three columns hold vectors of length 1, or else of 0 or NaN.
func (s sample) unit(first int) bool {
	found := false
	for row := range s.rows {
		length := math.Hypot(math.Hypot(s.value(row, first), s.value(row, first+1)), s.value(row, first+2))
		if length > 0 && math.Abs(length-1) > 0.02 {
			return false
		}
		found = found || length > 0
	}
	return found
}

// NamedLayout is NewLayout for fields that Options.Names, if it is set, renames. The name
// "_" leaves one out. at is where the file describes its columns.
func NamedLayout(size int, fields []Field, o Options, at int64) (Layout, error) {
	if o.Names != nil && len(o.Names) != len(fields) {
		return Layout{}, AtByte(at, ErrAmbiguous,
			"there are %d columns, but cloud.WithNames has %d names", len(fields), len(o.Names))
	}
	fields = slices.Clone(fields)
	for i, name := range o.Names {
		fields[i].Name = name
	}
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	l, missing := NewLayout(size, slices.DeleteFunc(fields, func(f Field) bool { return f.Name == "_" }))
	if missing != "" {
		return l, AtByte(at, ErrAmbiguous,
			"none of the columns %.200q is %s: say what each is with cloud.WithNames", names, missing)
	}
	return l, nil
}
