package text

import (
	"bytes"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// block is some whole lines and what they hold. Its lines count from its own start.
type block struct {
	text  []byte
	err   error // from reading the text
	lines int
	points
	counts   []count
	comments int
	fault    *pointfile.Error // on its last line
	cells    [][]byte
}

// points is the values of one point after another. A 64-bit integer is stored as the float with
// the same bits, and a word as its place in words.
type points struct {
	values []float64
	words  []string
}

// count is a line that declares how many rows follow.
type count struct {
	line     int
	after    int64 // rows
	declared int64
}

func (t *table) parse(b *block) {
	b.counts, b.comments, b.fault = b.counts[:0], 0, nil
	b.words = b.words[:0]
	text, values, stride, lines := b.text, b.values[:0], t.stride(), 0
	fast := t.delimiter < utf8.RuneSelf && !t.paired && !slices.ContainsFunc(t.attributes, isNotFloat)
	for at := 0; at < len(text) && b.fault == nil; {
		lines++
		values = slices.Grow(values, stride)
		point, end := values[len(values):][:stride], -1
		if fast {
			end = t.scanRow(point, text, at)
		}
		if end >= 0 {
			values, at = values[:len(values)+stride], pastLineEnd(text, end)
			continue
		}
		raw, rest := cutLine(text[at:])
		if at = len(text) - len(rest); t.readLine(b, point, raw, lines, len(values)/stride) {
			values = values[:len(values)+stride]
		}
	}
	b.values, b.lines = values, lines
}

func isNotFloat(d pointfile.Declaration) bool { return d.Type != pointfile.Float64 }

// readLine deals with any line, and reports whether it was a point.
func (t *table) readLine(b *block, point []float64, raw []byte, number, rows int) bool {
	var l line
	raw = clean(raw)
	if l.text, l.commented = uncomment(raw); isBlank(l.text) || t.preamble[string(raw)] {
		return false
	}
	if l.commented {
		var repeated bool
		if repeated, b.fault = t.repeatsHeader(l); !repeated {
			b.comments++
		}
		if b.fault == nil && t.isMarkedName(b, point, raw) {
			b.fault = fault(pointfile.ErrAmbiguous,
				"%q may be a comment, or a point whose name starts with that mark; delete the row, or put the name in quotes",
				excerpt(raw))
		}
		return false
	}
	if declared, ok := pointCount(l.text); ok {
		b.counts = append(b.counts, count{number, int64(rows), declared})
		return false
	}
	b.cells = t.splitRow(b.cells[:0], l.text)
	if leavesQuoteOpen(l.text, b.cells) {
		b.fault = fault(pointfile.ErrCorrupt,
			"a quote is not closed on its line; close it, or take the line break out of that cell")
		return false
	}
	if b.fault = t.readRow(b, point); b.fault == nil {
		return true
	}
	if repeated, fault := t.repeatsHeader(l); repeated || fault != nil {
		b.fault = fault
	}
	return false
}

// isMarkedName reports whether a comment is a whole row that starts with a name, such as "#12".
func (t *table) isMarkedName(b *block, point []float64, raw []byte) bool {
	if use := t.columns[0]; use < 3 || t.attributes[use-3].Type != pointfile.Words {
		return false
	}
	b.cells = t.splitRow(b.cells[:0], raw)
	return t.readRow(b, point) == nil
}

func leavesQuoteOpen(line []byte, cells [][]byte) bool {
	opens := func(cell []byte) bool { return len(cell) > 0 && cell[0] == '"' && closingQuote(cell) < 0 }
	return bytes.Count(line, []byte(`"`))%2 == 1 && slices.ContainsFunc(cells, opens)
}

// scanRow is the fast path, for a row of plain numbers. It returns where the line ends, or -1
// for anything else, which readLine then deals with. text ends with a line end.
func (t *table) scanRow(point []float64, text []byte, i int) int {
	delimiter, tab := byte(t.delimiter), byte('\t')
	if delimiter == '\t' {
		tab = ' ' // so tabs are not skipped as blanks
	}
	for column, use := range t.columns {
		if column > 0 && delimiter != ' ' {
			if text[i] != delimiter {
				return -1
			}
			i++
		}
		for text[i] == ' ' || text[i] == tab {
			i++
		}
		switch {
		case use >= 0:
			start := i
			for text[i] > ' ' && text[i] != delimiter {
				i++
			}
			cell := text[start:i]
			v, ok := parseDecimal(cell, t.decimal)
			if len(cell) == 0 && use >= 3 && delimiter != ' ' {
				v, ok = math.NaN(), true
			}
			if !ok || use >= 3 && rounds(cell, v) {
				return -1
			}
			point[use] = v
		case use == leftOut:
			if i = skipWord(text, i, delimiter, tab); i < 0 {
				return -1
			}
		}
		if c := text[i]; delimiter == ' ' && c != ' ' && c != '\t' && !isLineEnd(c) {
			return -1
		}
		for text[i] == ' ' || text[i] == tab {
			i++
		}
	}
	for text[i] == delimiter || text[i] == ' ' || text[i] == '\t' {
		i++
	}
	if !isLineEnd(text[i]) {
		return -1
	}
	return i
}

// skipWord returns where a cell ends, or -1 if it may be quoted, a comment, absent or an odd blank.
func skipWord(text []byte, i int, delimiter, tab byte) int {
	if c := text[i]; c == '/' || c == '%' || c >= utf8.RuneSelf || c < ' ' && (delimiter == ' ' || c != delimiter && !isLineEnd(c)) {
		return -1
	}
	for ; text[i] != delimiter && !isLineEnd(text[i]) && (delimiter != ' ' || text[i] != tab); i++ {
		if text[i] == '"' || text[i] == '#' {
			return -1
		}
	}
	return i
}
