package text

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// wordyName matches columns in which numbers and words may mix.
var wordyName = regexp.MustCompile(
	`(?i)^((point|pt)[ _]?)?(point|pt|id|no|number|name|code|desc|description|(remark|comment|note)s?)$`)

// holdsWords reports whether a column is text. Elsewhere, a word among numbers is damage.
func (s *sample) holdsWords(column int, name string) bool {
	numbers, words := s.census(column)
	if words > numbers {
		return true
	}
	padded := func(row line) bool { // as the code "007" is
		cell := cellAt(row, column)
		return len(cell) > 1 && cell[0] == '0' && allDigits(cell)
	}
	return wordyName.MatchString(name) && len(s.rows) > 0 && (words > 0 || numbers == 0 || slices.ContainsFunc(s.rows, padded))
}

// exactType returns the first type that keeps every digit of a column of numbers: float64, a 64-bit
// integer, or else words. Seconds since 1970 with nine decimals need the last.
func (s *sample) exactType(column int) pointfile.Type {
	const exactIntegers = 1 << 53
	wide, rounded := false, false
	for i, row := range s.rows {
		cell, v := cellAt(row, column), s.value(i, column)
		rounded = rounded || rounds(cell, v)
		// The first stamps of a clock in nanoseconds may be round by chance.
		wide = wide || v >= exactIntegers || v <= -exactIntegers
	}
	for _, typ := range []pointfile.Type{pointfile.Int64, pointfile.Uint64} {
		misfit := func(row line) bool {
			_, ok := parseInteger(cellAt(row, column), typ)
			return !ok
		}
		if wide && !slices.ContainsFunc(s.rows, misfit) {
			return typ
		}
	}
	if rounded {
		return pointfile.Words
	}
	return pointfile.Float64
}

// parseInteger returns the bits of an Int64 or a Uint64.
func parseInteger(cell []byte, typ pointfile.Type) (bits uint64, ok bool) {
	if typ == pointfile.Uint64 {
		n, err := strconv.ParseUint(string(bytes.TrimPrefix(cell, []byte("+"))), 10, 64)
		return n, err == nil
	}
	n, err := strconv.ParseInt(string(cell), 10, 64)
	return uint64(n), err == nil
}
