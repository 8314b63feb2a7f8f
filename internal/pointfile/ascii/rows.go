package ascii

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// Kind says what becomes of an Item.
type Kind uint8

// The kinds.
const (
	// Number is stored in its type.
	Number Kind = iota
	// Colour is stored as 32 bits of packed colour.
	Colour
	// Padding is Item.Count values to pass over. A row may leave out all of its padding.
	Padding
	// List is a length, and that many numbers of the Item's type, which go to Rows.Lists.
	List
)

// Item is a part of a row, and its place in a little-endian record.
type Item struct {
	pointfile.Field
	Kind  Kind
	Count int
}

// Rows reads rows of one shape by way of binary records, so that text and binary bodies
// share a Layout.
type Rows struct {
	Lines *Lines
	Items []Item
	// Count is the number of rows that the header declares, and What is their name, as in "points".
	Count int64
	What  string
	// Decimal is Options.Decimal.
	Decimal rune
	// Header gains the notes.
	Header *pointfile.Header
	// Lists has the little-endian numbers of each list that the last Read met, row after row.
	Lists []string

	done     int64
	unpadded bool // the first row left out its padding
	records  []byte
	scratch  [pointfile.Float64 + 1]pointfile.Column
}

// Reserve checks that the file has room for the rows, and returns Header.Reserve.
func (r *Rows) Reserve() (int, error) {
	l := r.Lines
	if l.src.Size() < 0 {
		return 0, nil
	}
	// One digit for each value is enough to bound the memory. A nearer miss is found at its row.
	if left := l.src.Size() - l.src.Offset() - int64(l.pos); r.Count > left/int64(max(r.width(false), 1)) {
		return 0, l.Corrupt("the header declares %d %s, but only %d bytes follow; the file is truncated", r.Count, r.What, left)
	}
	return int(r.Count), nil
}

// Read appends the next n rows to b.
func (r *Rows) Read(b *pointfile.Batch, layout pointfile.Layout, n int) error {
	r.Lists = r.Lists[:0]
	for ; n > 0; n -= layout.Block() {
		count := min(n, layout.Block())
		r.records = slices.Grow(r.records[:0], count*layout.Size)[:count*layout.Size]
		for record := range slices.Chunk(r.records, layout.Size) {
			if err := r.row(record); err != nil {
				return err
			}
		}
		layout.Decode(b, b.Extend(count), r.records)
	}
	return nil
}

// Skip passes over all the rows, and checks only how many values each has.
func (r *Rows) Skip() error {
	for len(r.Items) > 0 && r.done < r.Count {
		if err := r.row(nil); err != nil {
			return err
		}
	}
	return nil
}

// SkipLines is Skip for rows that nothing depends on, and checks only that they are there.
func (r *Rows) SkipLines() error {
	for ; len(r.Items) > 0 && r.done < r.Count; r.done++ {
		if _, err := r.line(); err != nil {
			return err
		}
	}
	return nil
}

// End reads the rest of the file, and adds a note to h if it has more than blank lines.
func (l *Lines) End(h *pointfile.Header) error {
	first, rows := 0, 0
	for {
		_, err := l.filled()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		first = cmp.Or(first, l.number)
		rows++
	}
	if rows > 0 {
		const note = "there are more rows than the header declares: %d, from line %d on, are not read; raise its count to read them"
		h.Notes = append(h.Notes, fmt.Sprintf(note, rows, first))
	}
	return nil
}

func (r *Rows) line() ([]byte, error) {
	line, err := r.Lines.filled()
	if errors.Is(err, io.EOF) {
		err = r.Lines.Corrupt("the file ends after %d of its %d %s; it is truncated", r.done, r.Count, r.What)
	}
	return line, err
}

// row reads one into a record, unless that is nil.
func (r *Rows) row(record []byte) error {
	line, err := r.line()
	if err != nil {
		return err
	}
	if r.done++; r.done == 1 && r.width(true) != r.width(false) {
		r.unpadded = len(words(string(line))) == r.width(false)
	}
	at := 0
	for i := range r.Items {
		item := &r.Items[i]
		if item.Kind == Padding && r.unpadded {
			continue
		}
		if at == len(line) {
			return r.misshapen(line, "few")
		}
		skip := 0
		switch {
		case item.Kind == Padding:
			skip = item.Count
		case item.Kind == List:
			if at, err = r.list(item, line, at, record != nil); err != nil {
				return err
			}
		case record == nil:
			skip = 1
		default:
			end := wordEnd(line, at)
			if item.Kind == Colour || !store(record[item.Offset:], item.Type, line[at:end]) {
				if err := r.unusual(record[item.Offset:], item, line[at:end]); err != nil {
					return err
				}
			}
			at = skipBlanks(line, end)
		}
		for ; skip > 0; skip-- {
			if at == len(line) {
				return r.misshapen(line, "few")
			}
			at = skipBlanks(line, wordEnd(line, at))
		}
	}
	if at < len(line) {
		return r.misshapen(line, "many")
	}
	return nil
}

// list reads the one that starts at line[at], and returns where the next item does.
func (r *Rows) list(item *Item, line []byte, at int, keep bool) (int, error) {
	end := wordEnd(line, at)
	length, ok := pointfile.ParseFloat(line[at:end])
	if !ok || length < 0 || length > pointfile.MaxLine || length != math.Trunc(length) {
		return 0, r.Lines.Corrupt("%s is not a length for the list %s; check the row, and the counts in the header",
			Quote(string(line[at:end])), Quote(item.Name))
	}
	var numbers []byte
	for range int(length) {
		at = skipBlanks(line, end)
		if at == len(line) {
			return 0, r.misshapen(line, "few")
		}
		end = wordEnd(line, at)
		if keep {
			var number [8]byte
			if err := r.unusual(number[:], item, line[at:end]); err != nil {
				return 0, err
			}
			numbers = append(numbers, number[:item.Type.Size()]...)
		}
	}
	if keep {
		r.Lists = append(r.Lists, string(numbers))
	}
	return skipBlanks(line, end), nil
}

// width returns the values in a row whose lists are empty.
func (r *Rows) width(padded bool) (n int) {
	for _, item := range r.Items {
		if item.Kind != Padding {
			n++
		} else if padded {
			n += item.Count
		}
	}
	return n
}

func (r *Rows) misshapen(line []byte, how string) error {
	declared, remedy := fmt.Sprint(r.width(!r.unpadded)), "correct the row or the header"
	if slices.ContainsFunc(r.Items, func(item Item) bool { return item.Kind == List }) {
		declared = "another number"
	}
	if bytes.ContainsAny(line, ",;") {
		remedy = "separate values with blanks, not commas or semicolons"
	} else if how == "few" {
		remedy += ", unless the file is truncated"
	}
	return r.Lines.Corrupt("too %s values for one of the %s: the row has %d and the header declares %s; %s", how, r.What, len(words(string(line))), declared, remedy)
}

func (r *Rows) note(text string) {
	if !slices.Contains(r.Header.Notes, text) {
		r.Header.Notes = append(r.Header.Notes, text)
	}
}
