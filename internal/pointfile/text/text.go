// Package text reads tables of points as people save them (.xyz, .pts, .csv, .txt), and
// writes CSV.
//
// Open settles the delimiter, the header, the decimal mark and the use of each column from
// a sample at the top of the file. Every row must then obey that table, so blocks of lines
// can be parsed in any order. A line that might be a point is never skipped.
package text

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// Recognizes reports whether head looks like text of any kind, rather than binary data.
func Recognizes(head []byte) bool {
	head = pointfile.HeadAsText(head)
	control := 0
	for _, c := range head {
		if c < ' ' && !unicode.IsSpace(rune(c)) && c != ctrlZ {
			control++
		}
	}
	other := len(head) - len(bytes.ToValidUTF8(head, nil))
	letters := len(head) - control - other
	// The head may end inside a character. A few floats can lack control bytes by chance, but
	// seldom hold a line end as well.
	return letters > 50*control && (other < utf8.UTFMax || letters >= 2*other && bytes.ContainsAny(head, "\r\n"))
}

// Open reads the top of a text file, and settles how to read its rows.
func Open(src *pointfile.Source, o pointfile.Options) (pointfile.Decoder, error) {
	if err := checkOptions(o); err != nil {
		return nil, err
	}
	src.AsText()
	in := &input{reader: src}
	s, err := takeSample(in, o.SkipLines)
	if err != nil {
		return nil, err
	}
	t, err := s.settle(o)
	if err != nil {
		return nil, err
	}
	d := &decoder{table: t, input: in, threads: o.Threads, line: s.skipped}
	d.header = pointfile.Header{Format: "text", Detail: t.String(), Count: -1, Reserve: s.estimate(src.Size(), t), Attributes: t.attributes, Notes: s.notes}
	return d, nil
}

func checkOptions(o pointfile.Options) error {
	if r := o.Delimiter; unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("\"+-.\r\n", r) {
		return pointfile.AtLine(1, pointfile.ErrUnsupported, "%q cannot separate numbers; give another cloud.WithDelimiter", r)
	}
	if r := o.Decimal; r != 0 && r != '.' && r != ',' {
		return pointfile.AtLine(1, pointfile.ErrUnsupported,
			"%q is not a decimal mark; give cloud.WithDecimal('.') or cloud.WithDecimal(',')", r)
	}
	return nil
}
