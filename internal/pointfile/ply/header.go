package ply

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/golattice/go-lattice/internal/pointfile"
	"github.com/golattice/go-lattice/internal/pointfile/ascii"
)

// The values of the format line.
const (
	text         = "ascii"
	littleEndian = "binary_little_endian"
	bigEndian    = "binary_big_endian"
)

var details = map[string]string{text: "ascii", littleEndian: "binary, little-endian", bigEndian: "binary, big-endian"}

// typeNames holds the original names, which every reader knows. The newer ones are Go's.
var typeNames = map[pointfile.Type]string{
	pointfile.Int8: "char", pointfile.Int16: "short", pointfile.Int32: "int", pointfile.Float32: "float",
	pointfile.Uint8: "uchar", pointfile.Uint16: "ushort", pointfile.Uint32: "uint", pointfile.Float64: "double",
}

// maxElements bounds the notes about them. Real files have a handful.
const maxElements = 256

type header struct {
	format   string
	elements []*element
	notes    []string
	remarks  [][]string
	view     pointfile.View
}

type element struct {
	name       string
	count      int64
	line       int
	properties []property
	size       int // of the scalars alone
	lengths    int // the bytes in the lengths of its lists
}

// property is a scalar, at an offset among the scalars alone, or else a list.
type property struct {
	pointfile.Field
	length pointfile.Type // that of a list's length
}

func (p property) isList() bool { return p.length != 0 }

func readHeader(lines *ascii.Lines) (*header, error) {
	h := &header{}
	for first := true; ; first = false {
		words, err := lines.Words()
		if errors.Is(err, io.EOF) {
			return nil, lines.Corrupt("the file ends before end_header; it is truncated")
		} else if err != nil {
			return nil, err
		}
		switch keyword := strings.ToLower(words[0]); {
		case first:
			if keyword != "ply" {
				err = lines.Corrupt("the file starts with %s, not with ply; check its format", ascii.Quote(words...))
			}
		case keyword == "format":
			err = h.setFormat(lines, words)
		case keyword == "element":
			err = h.addElement(lines, words)
		case keyword == "property":
			err = h.addProperty(lines, words)
		case keyword == "end_header" && len(words) == 1:
			if h.format == "" {
				return nil, lines.Corrupt(`the header has no format line; add one, such as "format ascii 1.0"`)
			}
			return h, nil
		case strings.HasPrefix(keyword, "comment"), keyword == "obj_info", keyword[0] == '#':
			h.readComment(words[1:])
		case len(h.elements) > 0: // it may be a damaged property, on which the layout depends
			err = lines.Corrupt("%s is not a header line; correct it, or put end_header before the data", ascii.Quote(words...))
		case h.notes == nil:
			h.notes = []string{fmt.Sprintf("unknown header lines are ignored, such as %s", ascii.Quote(words...))}
		}
		if err != nil {
			return nil, err
		}
	}
}

// readComment picks up an organised cloud's shape, spelled as PCL does, and what Write leaves.
func (h *header) readComment(words []string) {
	h.view.ReadUnits(words)
	switch {
	case len(words) < 2:
	case words[0] == "num_cols":
		h.view.Width, _ = strconv.ParseInt(words[1], 10, 64)
	case words[0] == "num_rows":
		h.view.Height, _ = strconv.ParseInt(words[1], 10, 64)
	case words[0] == "viewpoint":
		h.view.Pose, _ = pointfile.ParsePose(words[1:])
	case ascii.IsRemark(words) && len(h.remarks) < pointfile.MaxAttributes:
		h.remarks = append(h.remarks, words)
	}
}

func (h *header) setFormat(lines *ascii.Lines, words []string) error {
	if len(words) < 2 || h.format != "" {
		return lines.Corrupt(`the header needs one format line, such as "format ascii 1.0"`)
	}
	h.format = strings.ToLower(words[1])
	// A program that writes decimal commas may write "1,0".
	if details[h.format] == "" || len(words) > 2 && strings.TrimRight(words[2], "0.,") != "1" {
		return pointfile.AtLine(lines.Number(), pointfile.ErrUnsupported, "PLY format %s is unknown; save the file as %s, %s or %s, version 1.0", ascii.Quote(words[1:]...), text, littleEndian, bigEndian)
	}
	return nil
}

func (h *header) addElement(lines *ascii.Lines, words []string) error {
	count, err := strconv.ParseInt(words[len(words)-1], 10, 64)
	if len(words) != 3 || err != nil || count < 0 {
		return lines.Corrupt(`%s needs a name and a count, as in "element vertex 100"`, ascii.Quote(words...))
	}
	if len(h.elements) == maxElements {
		return pointfile.AtLine(lines.Number(), pointfile.ErrUnsupported, "the file has more than %d elements; save the vertices alone", maxElements)
	}
	h.elements = append(h.elements, &element{name: words[1], count: count, line: lines.Number()})
	return nil
}

func (h *header) addProperty(lines *ascii.Lines, words []string) error {
	if len(h.elements) == 0 {
		return lines.Corrupt("%s belongs to no element; put an element line before it", ascii.Quote(words...))
	}
	e := h.elements[len(h.elements)-1]
	list := len(words) > 1 && strings.EqualFold(words[1], "list")
	if len(words) < 3 || list && len(words) < 5 {
		return lines.Corrupt(`%s needs a type and a name, as in "property float x" or "property list uchar int vertex_indices"`, ascii.Quote(words...))
	}
	p, rest := property{Field: pointfile.Field{Offset: e.size}}, words[1:]
	if list {
		p.length, rest = parseType(words[2]), words[3:]
	}
	// CloudCompare has written names with spaces.
	p.Type, p.Name = parseType(rest[0]), strings.Join(rest[1:], " ")
	switch {
	case p.Type == 0 || list && (p.length == 0 || p.length.IsFloat()):
		return pointfile.AtLine(lines.Number(), pointfile.ErrUnsupported, "%s has a type that is not read; use char, uchar, short, ushort, int, uint, float or double, and an integer for a list's length", ascii.Quote(words...))
	case len(e.properties) == pointfile.MaxAttributes+3:
		return pointfile.AtLine(lines.Number(), pointfile.ErrUnsupported, "an element has more than %d attributes; save the file with fewer", pointfile.MaxAttributes)
	case list:
		e.lengths += p.length.Size()
	default:
		e.size += p.Type.Size()
	}
	e.properties = append(e.properties, p)
	return nil
}

// parseType returns the type with an old or a new name, or none.
func parseType(name string) pointfile.Type {
	name = strings.ToLower(name)
	if name == "bool" { // which some programs write, as one byte
		return pointfile.Uint8
	}
	for t := pointfile.Int8; t <= pointfile.Float64; t++ {
		if name == t.String() || name == typeNames[t] {
			return t
		}
	}
	return 0
}
