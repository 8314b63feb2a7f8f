package npy

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/x448/float16"

	"github.com/golattice/go-lattice/internal/pointfile"
)

var typeString = regexp.MustCompile(`^([<>|=]?)([biufcSUVMm])(\d{1,7})(\[\w+\])?$`)

// scalar is a dtype that is not structured.
type scalar struct {
	code      string // as in "f4"
	size      int
	bigEndian bool
	unit      string // of a time, as in "[ns]"
}

func parseScalar(descr string) (scalar, error) {
	parts := typeString.FindStringSubmatch(descr)
	if parts == nil {
		return scalar{}, unsupported("dtype %.40q: save the points as numbers or strings, not as objects", descr)
	}
	s := scalar{code: parts[2] + parts[3], bigEndian: parts[1] == ">", unit: parts[4]}
	s.size, _ = strconv.Atoi(parts[3])
	if parts[2] == "U" {
		s.size *= 4
	}
	return s, nil
}

// number returns the type that has the same bytes, or none. A time is a count of its unit.
func (s scalar) number() pointfile.Type {
	switch s.code {
	case "b1":
		return pointfile.Uint8
	case "M8", "m8":
		return pointfile.Int64
	}
	for t, code := range codes {
		if code == s.code {
			return t
		}
	}
	return 0
}

func (s scalar) isString() bool { return s.code[0] == 'S' || s.code[0] == 'U' }

// word returns the string at the start of data, without the zeros that pad it.
func (s scalar) word(data []byte) string {
	if s.code[0] == 'S' {
		return string(bytes.TrimRight(data[:s.size], "\x00"))
	}
	points := make([]rune, s.size/4) // NumPy stores a code point in each four bytes
	for i := range points {
		points[i] = rune(s.order().Uint32(data[4*i:]))
	}
	return strings.Clone(strings.TrimRight(string(points), "\x00"))
}

func (s scalar) order() binary.ByteOrder {
	if s.bigEndian {
		return binary.BigEndian
	}
	return binary.LittleEndian
}

// record is the fields of a structured dtype. All that are not plain numbers have the type Words,
// so that a Layout passes over them, and finish reads them.
type record struct {
	fields []pointfile.Field
	size   int
	// special has the dtypes of those, by their offsets.
	special map[int]scalar
	notes   []string
}

var vectors = map[string][]string{
	"xyz": {"x", "y", "z"}, "position": {"x", "y", "z"}, "pos": {"x", "y", "z"},
	"point": {"x", "y", "z"}, "points": {"x", "y", "z"},
	"rgb": {"red", "green", "blue"}, "color": {"red", "green", "blue"}, "normal": {"normal_x", "normal_y", "normal_z"},
}

func (r *record) add(entry any) error {
	parts, _ := entry.([]any)
	if len(parts) < 2 {
		return corrupt("a field of the dtype has no name and type")
	}
	if titled, ok := parts[0].([]any); ok && len(titled) == 2 {
		parts[0] = titled[1]
	}
	name, _ := parts[0].(string)
	descr, ok := parts[1].(string)
	if !ok {
		return unsupported("field %.40q is itself structured: flatten the dtype", name)
	}
	s, err := parseScalar(descr)
	if err != nil {
		return err
	}
	shape, _ := dimensions(append(parts, nil)[2])
	count := product(shape)
	if count > int64(pointfile.MaxAttributes-len(r.fields)) || r.size+int(count)*s.size > maxRecord {
		return unsupported("a point has more than %d values or %d bytes", pointfile.MaxAttributes, maxRecord)
	}
	f := pointfile.Field{Declaration: pointfile.Declaration{Name: name, Type: s.number()}, BigEndian: s.bigEndian}
	if f.Type == 0 && name == "" || s.size == 0 { // padding
		r.size += int(count) * s.size
		return nil
	}
	if s.unit != "" {
		r.notes = append(r.notes, fmt.Sprintf("the field %.40q is read as int64, in the unit %.20s", name, s.unit))
	}
	for i := range int(count) {
		if int(count) == len(vectors[name]) {
			f.Name = vectors[name][i]
		} else if count > 1 {
			f.Name = fmt.Sprint(name, "_", i)
		}
		f.Offset = r.size
		r.size += s.size
		if s.number() == 0 {
			r.special[f.Offset] = s
			f.Type = pointfile.Words
		}
		r.fields = append(r.fields, f)
	}
	return nil
}

// declare returns the attributes of a layout that was made from the fields.
func (r *record) declare(l pointfile.Layout) ([]pointfile.Declaration, error) {
	list := l.Declarations()
	for i, f := range l.Attributes {
		switch s := r.special[f.Offset]; {
		case f.Type != pointfile.Words || s.isString():
		case s.code == "f2":
			list[i].Type = pointfile.Float32
		default:
			return nil, unsupported(
				"field %.40q has the dtype %s: save it as plain numbers, or leave it out with a _ in cloud.WithNames",
				f.Name, s.code)
		}
	}
	return list, nil
}

// finish fills in what the layout passed over, from point first on.
func (r *record) finish(l pointfile.Layout, b *pointfile.Batch, first int, records []byte) {
	for slot, f := range l.Attributes {
		s, column := r.special[f.Offset], b.Attributes[slot].Values
		for i := 0; f.Type == pointfile.Words && i < len(records)/r.size; i++ {
			data := records[i*r.size+f.Offset:]
			if s.isString() {
				pointfile.Strings(column)[first+i] = s.word(data)
			} else {
				column.Set(first+i, float64(float16.Frombits(s.order().Uint16(data)).Float32()))
			}
		}
	}
}
