package text

import (
	"bytes"
	"math"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// form is how a cell spells a number.
type form int

const (
	notNumber form = iota
	plain
	grouped  // "1,234.5" or "1'234": the separators can only mark thousands
	doubtful // "1,234" under a decimal point: the separator may be the other decimal mark
)

// The spellings of C, Go, Python and Microsoft's C library.
var (
	nanSpelling = regexp.MustCompile(`(?i)^[-+]?(nan(\(\w*\))?|1[.,]#(ind|[qs]nan)0*)$`)
	infSpelling = regexp.MustCompile(`(?i)^[-+]?(inf|infinity|∞|1[.,]#inf0*)$`)
)

// number reads a whole cell under a decimal mark.
func (d dialect) number(cell []byte, mark rune) (float64, form) {
	if len(cell) == 0 {
		return 0, notNumber
	}
	if v, ok := parseDecimal(cell, mark); ok {
		return v, plain
	}
	if bytes.Contains(cell, []byte("−")) {
		return d.number(bytes.ReplaceAll(cell, []byte("−"), []byte("-")), mark)
	}
	switch v, f := d.thousands(cell, mark); {
	case f != notNumber:
		return v, f
	case nanSpelling.Match(cell):
		return math.NaN(), plain
	case !infSpelling.Match(cell):
		return 0, notNumber
	case cell[0] == '-':
		return math.Inf(-1), plain
	}
	return math.Inf(1), plain
}

// parseDecimal reads a number that has no separators of thousands.
func parseDecimal(cell []byte, mark rune) (float64, bool) {
	if mark != ',' {
		if v, ok := pointfile.ParseFloat(cell); ok {
			return v, true
		}
	}
	respelled := append(make([]byte, 0, 32), cell...)
	for i, c := range cell {
		inside := i > 0 && i+1 < len(cell)
		switch {
		case c == '.' && mark == ',':
			return 0, false
		// In "1, 2 ,3" the commas are delimiters.
		case c == ',' && mark == ',' && inside && isDigit(cell[i-1]) && isDigit(cell[i+1]):
			respelled[i] = '.'
		// Fortran's exponent.
		case (c == 'D' || c == 'd') && inside && (cell[i+1] == '+' || cell[i+1] == '-'):
			respelled[i] = 'e'
		}
	}
	return pointfile.ParseFloat(respelled)
}

// rounds reports whether v, which a cell was read as, has lost some of its digits.
func rounds(cell []byte, v float64) bool {
	const short = 15 // as nearly all are
	return len(cell) > short && pointfile.Rounds(bytes.Replace(cell, []byte(","), []byte("."), 1), v, 64)
}

// thousands reads a number whose digits are in groups of three.
func (d dialect) thousands(cell []byte, mark rune) (float64, form) {
	unsigned := bytes.TrimLeft(cell, "+-")
	lead := leadingDigits(unsigned)
	separator, size := utf8.DecodeRune(unsigned[lead:])
	if lead < 1 || lead > 3 || unsigned[0] == '0' || separator == mark || !strings.ContainsRune(",.'’ \u00a0\u2009\u202f", separator) {
		return 0, notNumber
	}
	rest := unsigned[lead:]
	joined := append(make([]byte, 0, 32), cell[:len(cell)-len(rest)]...)
	for bytes.HasPrefix(rest, unsigned[lead:][:size]) && leadingDigits(rest[size:]) == 3 {
		joined, rest = append(joined, rest[size:][:3]...), rest[size+3:]
	}
	fraction := len(rest) > 0
	joined = append(joined, rest...)
	v, ok := parseDecimal(joined, mark)
	switch {
	case !ok || fraction && rune(rest[0]) != mark:
		return 0, notNumber
	case separator == ' ' && d.delimiter != ';' && (!fraction || mark != ','): // more likely two values
		return 0, notNumber
	case !fraction && (separator == ',' || separator == '.'):
		return v, doubtful
	}
	return v, grouped
}

// lenient reads a cell under whichever decimal mark suits it, for before that is settled.
func (d dialect) lenient(cell []byte) (v float64, ok bool) {
	v, f := d.number(cell, '.')
	if f == notNumber && bytes.ContainsAny(cell, ",.") {
		v, f = d.number(cell, ',')
	}
	return v, f != notNumber
}

func (d dialect) isNumber(cell []byte) bool {
	_, ok := d.lenient(cell)
	return ok
}

// tally counts the cells that are numbers, and those that are something else but not empty.
func (d dialect) tally(cells [][]byte) (numbers, words int) {
	for _, cell := range cells {
		if d.isNumber(cell) {
			numbers++
		} else if len(cell) > 0 {
			words++
		}
	}
	return numbers, words
}

func isDigit(c byte) bool { return c-'0' < 10 }

func leadingDigits(text []byte) (n int) {
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return n
}

func allDigits(cell []byte) bool { return len(cell) > 0 && leadingDigits(cell) == len(cell) }

// isMissing reports whether a cell is empty, or is R's way to say so.
func isMissing(cell []byte) bool { return len(cell) == 0 || string(cell) == "NA" }
