package text

import (
	"bytes"
	"regexp"
	"strconv"
	"unicode/utf8"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// maxColumns is x, y, z and the most attributes.
const maxColumns = 3 + pointfile.MaxAttributes

// delimiters are those that are tried, best first. A space stands for any run of blanks.
var delimiters = []rune{'\t', ';', '|', ',', ' '}

// dialect is how a file spells its rows.
type dialect struct {
	delimiter rune
	decimal   rune
	// grouped is set once the other mark is known to separate thousands.
	grouped bool
	// paired is set if bare commas are decimal marks and delimiters by turns.
	paired bool
	// endsInWords is set if the last cell may hold blanks and words, so that no comment can follow it.
	endsInWords bool
}

func (d dialect) String() string { return d.separatedBy() + ", decimal " + markName(d.decimal) }

func (d dialect) separatedBy() string {
	name := map[rune]string{'\t': "tabs", ';': "semicolons", '|': "bars", ',': "commas", ' ': "blanks"}[d.delimiter]
	if name == "" {
		name = strconv.QuoteRune(d.delimiter)
	}
	return "separated by " + name
}

func markName(mark rune) string {
	if mark == ',' {
		return "comma"
	}
	return "point"
}

func decimalOption(mark rune) string { return "cloud.WithDecimal(" + strconv.QuoteRune(mark) + ")" }

func otherMark(mark rune) rune { return '.' + ',' - mark }

// split appends the cells of a line, without their quotes and the blanks around them. It
// stops soon after maxColumns.
func (d dialect) split(cells [][]byte, line []byte) [][]byte {
	for more := true; more && len(cells) <= 2*maxColumns; {
		var cell []byte
		cell, line, more = d.cutCell(line)
		if len(cell) > 0 || len(cells) < maxColumns { // a spreadsheet may pad rows much further
			cells = append(cells, cell)
		}
	}
	return cells
}

func (d dialect) cutCell(line []byte) (cell, rest []byte, more bool) {
	start := 0
	for start < len(line) && (line[start] == ' ' || line[start] == '\t' && d.delimiter != '\t') {
		start++
	}
	line = line[start:]
	quoted := closingQuote(line) + 1
	var end int
	if d.delimiter == ' ' {
		end = bytes.IndexAny(line[quoted:], " \t")
	} else {
		end = bytes.IndexRune(line[quoted:], d.delimiter)
	}
	if cell = line; end >= 0 {
		cell, rest = line[:quoted+end], line[quoted+end+utf8.RuneLen(d.delimiter):]
	}
	if cell = bytes.TrimSpace(cell); quoted > 0 && len(cell) == quoted {
		if cell = bytes.TrimSpace(cell[1 : quoted-1]); bytes.IndexByte(cell, '"') >= 0 {
			cell = bytes.ReplaceAll(cell, []byte(`""`), []byte(`"`))
		}
	}
	return cell, rest, end >= 0 && (d.delimiter != ' ' || len(bytes.TrimLeft(rest, " \t")) > 0)
}

// closingQuote returns where the quote that text starts with is closed, or -1.
func closingQuote(text []byte) int {
	for i := 1; i < len(text) && text[0] == '"'; i++ {
		if text[i] != '"' {
			continue
		}
		if i+1 == len(text) || text[i+1] != '"' {
			return i
		}
		i++
	}
	return -1
}

// splitRow is split for a row of values, which may end with a comment.
func (d dialect) splitRow(cells [][]byte, line []byte) [][]byte {
	values, _, found := bytes.Cut(line, []byte(" # "))
	if found && !d.endsInWords && len(values) > 0 && bytes.IndexByte(values, '"') < 0 {
		if values = bytes.TrimRight(values, " "); len(values) > 0 && isDigit(values[len(values)-1]) {
			line = values
		}
	}
	cells = d.split(cells, line)
	if !d.paired {
		return cells
	}
	cells = append(trimEmpty(cells), nil) // an odd one out becomes "5,", which is no number
	for i := range len(cells) / 2 {
		cells[i] = bytes.Join(cells[2*i:2*i+2], []byte(","))
	}
	return cells[:len(cells)/2]
}

// trimEmpty drops the empty cells that trailing delimiters leave.
func trimEmpty(cells [][]byte) [][]byte {
	for len(cells) > 0 && len(cells[len(cells)-1]) == 0 {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// isBlank reports whether a line holds nothing but delimiters, or is a Markdown code fence.
func isBlank(line []byte) bool {
	return len(bytes.Trim(line, " \t,;|\"")) == 0 || line[0] == '`' && fence.Match(line)
}

var (
	fence = regexp.MustCompile("^```\\w*$")
	// A spreadsheet's error, or its "#####" for a narrow column, starts a damaged row.
	failedCell = regexp.MustCompile(`^#(N/?[AVD]\b|[\p{Lu}/0¡¿]+[!?]|##+\s*[,;\t|]\s*[-+#\d])`)
)

// uncomment returns the text of a comment, or the line itself if it is none.
func uncomment(line []byte) (text []byte, commented bool) {
	text = bytes.TrimLeft(line, "\t")
	if len(text) == 0 || text[0] != '#' && text[0] != '%' && !bytes.HasPrefix(text, []byte("//")) || failedCell.Match(text) {
		return line, false
	}
	return bytes.TrimLeft(bytes.TrimLeft(text, "#%/"), " "), true
}

// pointCount reads a line that holds a lone whole number.
func pointCount(line []byte) (count int64, ok bool) {
	line = bytes.TrimLeft(bytes.TrimRight(line, " \t,;|\""), " \t\"")
	if !allDigits(line) {
		return 0, false
	}
	count, err := strconv.ParseInt(string(line), 10, 64)
	return count, err == nil
}
