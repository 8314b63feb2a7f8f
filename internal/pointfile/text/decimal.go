package text

import (
	"bytes"
	"slices"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// checkPairs deals with "1,5,2,5,3,5": six whole numbers, or three with decimal commas.
func (s *sample) checkPairs(t *table, o pointfile.Options) error {
	used, names := s.used(), len(trimNames(t.names))
	if o.Names != nil {
		names = len(o.Names)
	}
	if s.delimiter != ',' || used < 6 || names >= used || o.Decimal == '.' || slices.ContainsFunc(s.rows, cannotBePairs) {
		return nil
	}
	if first := s.rows[0]; o.Decimal == 0 {
		return first.fail(pointfile.ErrAmbiguous,
			"%q may be %d whole numbers, or fewer with decimal commas; "+
				"give cloud.WithDecimal('.') or cloud.WithDecimal(',')",
			excerpt(first.text), used)
	}
	s.paired, s.width = true, (used+1)/2
	for i, row := range s.rows {
		s.rows[i].cells = s.splitRow(nil, row.text)
	}
	s.rows = slices.DeleteFunc(s.rows, func(row line) bool { return len(row.cells) != s.width })
	return nil
}

func cannotBePairs(row line) bool {
	for i, cell := range row.cells[:6] {
		if i%2 == 0 {
			cell = bytes.TrimLeft(cell, "+-")
		}
		if !allDigits(cell) {
			return true
		}
	}
	return bytes.ContainsAny(row.text, `."`)
}

// chooseDecimal takes the mark that most cells of the columns call for, so that the error
// falls on the odd one out. "1,234" proves nothing: unless another cell shows what commas
// are for, the mark stays a point, and that cell is reported as ambiguous when it is read.
func (s *sample) chooseDecimal(columns []int, given rune) {
	var votes, proofs, groups [2]int
	marks := [2]rune{'.', ','}
	var example [2][]byte
	for _, row := range s.rows {
		for _, column := range columns {
			cell := cellAt(row, column)
			for i, mark := range marks {
				if !bytes.ContainsRune(cell, mark) {
					continue
				}
				_, own := s.number(cell, mark)
				_, other := s.number(cell, otherMark(mark))
				if other == doubtful || other == grouped {
					example[1-i] = cell
				}
				if own == notNumber {
					continue
				}
				if votes[i]++; other == notNumber {
					proofs[i]++
				}
				if bytes.ContainsRune(cell, otherMark(mark)) {
					groups[i]++
				}
			}
		}
	}
	best := 0
	if given == ',' || given == 0 && proofs[1] > proofs[0] && (groups[1] > 0 || votes[1] > votes[0]) {
		best = 1
	}
	s.decimal, s.grouped = marks[best], given != 0 || groups[best] > 0
	if s.grouped && example[best] != nil {
		s.note("the %s in numbers such as %q was taken to separate thousands", markName(marks[1-best]), excerpt(example[best]))
	}
}
