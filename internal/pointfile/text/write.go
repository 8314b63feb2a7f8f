package text

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// Write writes CSV with a header, each number as the shortest text that gives it back.
func Write(w io.Writer, cloud pointfile.Batches) (warnings []string, err error) {
	return pointfile.Write(w, cloud, layOut)
}

func layOut(b *pointfile.Batch, whole *pointfile.Whole) (pointfile.Encoding, error) {
	warnings := b.View.Unkept()
	buf := []byte("x,y,z")
	for _, a := range b.Attributes {
		name := lineBreak.ReplaceAllString(a.Name, " ")
		if name != a.Name {
			warnings = append(warnings, fmt.Sprintf("attribute %q is written as %q, so that the header is one line of text", a.Name, name))
		}
		if whole.Any("line break in "+a.Name, func() bool { return breaksLines(a.Values) }) {
			return pointfile.Encoding{}, pointfile.Unwritable(
				"the column %.60q has a line break, and a point must stay on one line; write .npy, or %s", a.Name, leaveOut)
		}
		buf = append(append(buf, ','), Cell(name)...)
	}
	return pointfile.Encoding{Head: append(buf, '\n'), Records: func(w io.Writer) error { return writeRows(w, b) }, Warnings: warnings}, nil
}

func writeRows(w io.Writer, b *pointfile.Batch) error {
	buf := make([]byte, 0, blockSize)
	for i, p := range b.Points {
		for _, v := range p {
			buf = append(pointfile.AppendFloat(buf, v, 64), ',')
		}
		for _, a := range b.Attributes {
			start := len(buf)
			buf = a.Values.AppendText(buf, i)
			if !a.Values.Type().IsNumber() && len(buf) > start {
				buf = append(buf[:start], Cell(string(buf[start:]))...)
			}
			buf = append(buf, ',')
		}
		if buf[len(buf)-1] = '\n'; len(buf) >= blockSize/2 {
			if _, err := w.Write(buf); err != nil {
				return err
			}
			buf = buf[:0]
		}
	}
	_, err := w.Write(buf)
	return err
}

// lineBreak matches control characters but the tab. CSV can quote them, but most readers of points
// go line by line.
var lineBreak = regexp.MustCompile(`[^\t\P{Cc}]|\p{Zl}|\p{Zp}`)

func breaksLines(c pointfile.Column) bool {
	return c.Type() == pointfile.Words &&
		slices.ContainsFunc(pointfile.Strings(c), func(word string) bool { return strings.ContainsAny(word, "\r\n") })
}

// Cell spells a name or a word so that it stays one cell, and stays text in a spreadsheet.
func Cell(text string) string {
	if startsFormula(text) {
		text = "'" + text
	}
	if text == "" || strings.ContainsAny(text, "\",;|# \t") {
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text
}

// unguard takes off the apostrophe that Cell puts before a formula.
func unguard(text string) string {
	if strings.HasPrefix(text, "'") && startsFormula(text) {
		return text[1:]
	}
	return text
}

var signedNumber = regexp.MustCompile(`^-\d+(\.\d+)?$`)

// startsFormula reports whether a spreadsheet might evaluate some text. Blanks count, since
// some trim them. It looks past apostrophes, so that the reader can always take off just one.
func startsFormula(text string) bool {
	text = strings.TrimLeft(text, "'")
	return text != "" && strings.ContainsRune("=+-@\t\r ", rune(text[0])) && !signedNumber.MatchString(text)
}
