package text

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// table is what every row must obey. It does not change after Open.
type table struct {
	dialect
	columns    []int    // the use of each
	labels     []string // their names, for messages
	attributes []pointfile.Declaration
	header     line
	names      []string        // the header's, if there is one
	preamble   map[string]bool // lines above the rows, which recur where files were joined
	firstRow   int
}

// stride returns the values in a point.
func (t *table) stride() int { return 3 + len(t.attributes) }

// readRow fills in a point from the block's cells, which are those of any row. An error has no line yet.
func (t *table) readRow(b *block, point []float64) *pointfile.Error {
	cells := b.cells
	if found := max(len(trimEmpty(cells)), min(len(cells), len(t.columns))); found != len(t.columns) {
		return t.wrongWidth(found)
	}
	for i, use := range t.columns {
		cell := cells[i]
		var err *pointfile.Error
		switch {
		case use == leftOut, use == vacant && len(cell) == 0:
		case use == vacant:
			err = fault(pointfile.ErrCorrupt,
				"column %d has no name and is empty in the first rows, but here has %q; name the columns with cloud.WithNames",
				i+1, excerpt(cell))
		case use < 3 || t.attributes[use-3].Type == pointfile.Float64:
			point[use], err = t.readFloat(i, cell)
		case t.attributes[use-3].Type == pointfile.Words:
			point[use] = float64(len(b.words))
			b.words = append(b.words, unguard(string(cell)))
		default:
			point[use], err = t.readInteger(i, cell, t.attributes[use-3].Type)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

const leaveOut = "leave the column out with a _ in cloud.WithNames"

func (t *table) readFloat(column int, cell []byte) (float64, *pointfile.Error) {
	attribute := t.columns[column] >= 3
	if attribute && isMissing(cell) {
		return math.NaN(), nil
	}
	v, f := t.number(cell, t.decimal)
	if f == notNumber || f == doubtful && !t.grouped {
		return 0, t.badNumber(column, cell, f)
	}
	if attribute && rounds(cell, v) {
		return 0, fault(pointfile.ErrUnsupported,
			"%q in %s has more digits than the float64 that its first rows called for; move such a row to the top, or %s",
			excerpt(cell), t.where(column), leaveOut)
	}
	return v, nil
}

// readInteger returns the float that has the integer's bits.
func (t *table) readInteger(column int, cell []byte, typ pointfile.Type) (float64, *pointfile.Error) {
	bits, ok := parseInteger(cell, typ)
	if !ok {
		return 0, fault(pointfile.ErrUnsupported,
			"%q in %s is not of the type %v that its first rows called for; move such a row to the top, or %s",
			excerpt(cell), t.where(column), typ, leaveOut)
	}
	return math.Float64frombits(bits), nil
}

func (t *table) where(column int) string {
	if t.labels[column] == pointfile.ColumnName(column) {
		return fmt.Sprint("column ", column+1)
	}
	return fmt.Sprintf("column %d (%q)", column+1, t.labels[column])
}

func fault(kind error, format string, args ...any) *pointfile.Error {
	return &pointfile.Error{Kind: kind, Cause: fmt.Sprintf(format, args...)}
}

func (t *table) wrongWidth(found int) *pointfile.Error {
	remedy := "the row is damaged or the file truncated, so mend or delete it"
	if found > len(t.columns) {
		remedy = "mend the row, or if all are like it, name every column with cloud.WithNames"
	}
	return fault(pointfile.ErrCorrupt, "expected %d values, %v, but found %d; %s", len(t.columns), t.separatedBy(), found, remedy)
}

func (t *table) badNumber(column int, cell []byte, f form) *pointfile.Error {
	where := t.where(column)
	other := markName(otherMark(t.decimal))
	otherOption := decimalOption(otherMark(t.decimal))
	switch _, otherForm := t.number(cell, otherMark(t.decimal)); {
	case len(cell) == 0:
		return fault(pointfile.ErrCorrupt, "%s is empty, but is a coordinate; fill it in, write nan, or delete the row", where)
	case f == doubtful:
		return fault(pointfile.ErrAmbiguous,
			"the %s in %q, in %s, may be a decimal mark or separate thousands; give %s for the first or %s for the second",
			other, excerpt(cell), where, otherOption, decimalOption(t.decimal))
	case otherForm == doubtful:
		return fault(pointfile.ErrAmbiguous,
			"%q in %s has several decimal marks, unless they separate thousands; if they do, give %s",
			excerpt(cell), where, otherOption)
	case otherForm != notNumber:
		return fault(pointfile.ErrCorrupt,
			"%q in %s has a decimal %s, but the file is being read with decimal %ss; mend it, or give %s",
			excerpt(cell), where, other, markName(t.decimal), otherOption)
	case t.columns[column] >= 3:
		return fault(pointfile.ErrCorrupt, "%q in %s is not a number; mend it, or %s", excerpt(cell), where, leaveOut)
	}
	return fault(pointfile.ErrCorrupt, "%q in %s is not a number; mend or delete the row", excerpt(cell), where)
}

// repeatsHeader reports whether a line is the header again, in any case or quoting. If it
// is a header of other columns, the rows below it cannot be read as those above.
func (t *table) repeatsHeader(l line) (bool, *pointfile.Error) {
	names, like := t.asHeader(l, len(t.columns), max(len(t.columns), len(t.names)))
	if like < commentedHeader {
		return false, nil
	}
	if t.names == nil {
		if xyz, _ := findCoordinates(names); l.commented && t.columns[xyz[0]] == 0 && t.columns[xyz[1]] == 1 && t.columns[xyz[2]] == 2 {
			return false, nil
		}
	} else if slices.EqualFunc(trimNames(names), trimNames(t.names), strings.EqualFold) {
		return true, nil
	}
	return false, fault(pointfile.ErrCorrupt, "the header %q does not match the columns above it; split the file here", excerpt(l.text))
}
