package pcd

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/golattice/go-lattice/internal/pointfile"
	"github.com/golattice/go-lattice/internal/pointfile/ascii"
)

var keys = []string{"VERSION", "FIELDS", "SIZE", "TYPE", "COUNT", "WIDTH", "HEIGHT", "VIEWPOINT", "POINTS", "DATA"}

// keyOf returns the key that a word spells, or "".
func keyOf(word string) string {
	if word = strings.ToUpper(word); word == "COLUMNS" { // as the first versions had it
		return "FIELDS"
	} else if slices.Contains(keys, word) {
		return word
	}
	return ""
}

// entry is a header line after its key. An absent one is on line 0.
type entry struct {
	words []string
	line  int
}

func (e entry) corrupt(format string, args ...any) error {
	return pointfile.AtLine(e.line, pointfile.ErrCorrupt, format, args...)
}

func (e entry) unsupported(format string, args ...any) error {
	return pointfile.AtLine(e.line, pointfile.ErrUnsupported, format, args...)
}

type header struct {
	entries map[string]entry
	notes   []string
	remarks [][]string
	view    pointfile.View // as far as comments give it
	// rows is the first few of a text body.
	rows [][]string
}

func (h *header) has(key string) bool { return h.entries[key].line > 0 }

func (h *header) note(format string, args ...any) {
	h.notes = append(h.notes, fmt.Sprintf(format, args...))
}

// readHeader reads up to and including the DATA line.
func readHeader(lines *ascii.Lines) (*header, error) {
	h, unknown := &header{entries: map[string]entry{}}, entry{}
	for !h.has("DATA") {
		words, err := lines.Words()
		if errors.Is(err, io.EOF) {
			return nil, lines.Corrupt("the file ends before the header's DATA line; it is truncated")
		} else if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(words, func(word string) bool { return word[0] == '#' }); i == 0 {
			h.view.ReadUnits(words[1:])
			if ascii.IsRemark(words[1:]) && len(h.remarks) < pointfile.MaxAttributes {
				h.remarks = append(h.remarks, words[1:])
			}
			continue
		} else if i > 0 && keyOf(words[0]) != "FIELDS" { // where it may start a name
			words = words[:i]
		}
		switch key := keyOf(words[0]); {
		case key != "" && h.has(key) && !slices.Equal(h.entries[key].words, words[1:]):
			return nil, lines.Corrupt("%s differs from that on line %d; remove one of them", key, h.entries[key].line)
		case key != "":
			h.entries[key] = entry{words[1:], lines.Number()}
		case startsRow(words[0]):
			return nil, lines.Corrupt(`%s is not a header line; put a line such as "DATA ascii" before the points`, ascii.Quote(words...))
		case unknown.line == 0:
			unknown = entry{words, lines.Number()}
		}
	}
	if unknown.line > 0 {
		// It could be the missing line, damaged, and a default would then misread the data.
		if !h.has("SIZE") || !h.has("TYPE") || !h.has("COUNT") {
			return nil, unknown.corrupt("%s is not a header line; correct it, or start it with #", ascii.Quote(unknown.words...))
		}
		h.note("unknown header lines are ignored, such as %s", ascii.Quote(unknown.words...))
	}
	return h, nil
}

// pose returns that of the View. As in PCL, it is not applied to the points.
func (h *header) pose() string {
	words := h.entries["VIEWPOINT"].words
	pose, ok := pointfile.ParsePose(words)
	if !ok && len(words) > 0 {
		h.note("VIEWPOINT %s is not seven numbers, and is ignored", ascii.Quote(words...))
	}
	return pose
}

func startsRow(word string) bool { return strings.IndexByte("0123456789+-.", word[0]) >= 0 }

// number returns the count under a key, or 0 if the key is absent.
func (h *header) number(key string) (int64, error) {
	if !h.has(key) {
		return 0, nil
	}
	e := h.entries[key]
	n, err := strconv.ParseInt(strings.Join(e.words, " "), 10, 64)
	if err != nil || n < 0 {
		return 0, e.corrupt("%s %s is not a count; correct the header", key, ascii.Quote(e.words...))
	}
	return n, nil
}

// shape returns the number of points, and the rows that they are organised in.
func (h *header) shape() (points, height int64, err error) {
	var width int64
	if width, err = h.number("WIDTH"); err != nil {
		return 0, 0, err
	}
	if height, err = h.number("HEIGHT"); err != nil {
		return 0, 0, err
	}
	if points, err = h.number("POINTS"); err != nil {
		return 0, 0, err
	}
	rows := max(height, 1)
	switch {
	case width > math.MaxInt64/rows:
		return 0, 0, h.entries["WIDTH"].corrupt("WIDTH %d by HEIGHT %d is more than a file can hold; correct the header", width, height)
	case !h.has("POINTS") && !h.has("WIDTH"):
		return 0, 0, h.entries["DATA"].corrupt("the header has neither POINTS nor WIDTH; add the number of points")
	case !h.has("POINTS") || width*rows == points:
		return width * rows, rows, nil
	case width == 0 || height == 0 && points%width == 0: // the writer left the shape unset
		if h.has("WIDTH") {
			h.note("WIDTH and HEIGHT are incomplete, so POINTS gives the number of points")
		}
		return points, 1, nil
	}
	return 0, 0, h.entries["POINTS"].corrupt("POINTS is %d, but WIDTH %d by HEIGHT %d is %d; correct the one that is wrong", points, width, rows, width*rows)
}
