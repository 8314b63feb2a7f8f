package npy

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// Write writes an (N,3) array if the points have no attributes, and otherwise a
// structured one, which keeps their names and types. An organised cloud has (H,W) in place of N.
func Write(w io.Writer, cloud pointfile.Batches) (warnings []string, err error) {
	return pointfile.Write(w, cloud, layOut)
}

func layOut(b *pointfile.Batch, whole *pointfile.Whole) (pointfile.Encoding, error) {
	l := pointfile.Packed(&pointfile.Batch{}, b.CoordinateType(whole))
	coordinate := "<" + codes[l.XYZ[0].Type]
	var entries []string
	for _, f := range l.XYZ {
		entries = append(entries, fmt.Sprintf("('%s', '%s')", f.Name, coordinate))
	}
	dtypes := make([]scalar, len(b.Attributes))
	for i, a := range b.Attributes {
		dtypes[i] = dtypeOf(a, whole)
		entries = append(entries, fmt.Sprintf("(%s, '<%s')", quote(a.Name), dtypes[i].code))
		declared := pointfile.Declaration{Name: a.Name, Type: a.Values.Type()}
		l.Attributes = append(l.Attributes, pointfile.Field{Declaration: declared, Offset: l.Size})
		l.Size += dtypes[i].size
	}
	if l.Size > maxRecord {
		return pointfile.Encoding{}, pointfile.Unwritable(
			"a point of %d bytes is more than the %d that can be read back from .npy; write .csv", l.Size, maxRecord)
	}
	points := fmt.Sprint(whole.Count(), ",")
	if b.View.Organises(whole.Count()) {
		points = fmt.Sprintf("%d, %d,", b.View.Height, b.View.Width)
	}
	e := pointfile.Encoding{Head: Head("'"+coordinate+"'", "("+points+" 3)")}
	if len(b.Attributes) > 0 {
		e.Head = Head("["+strings.Join(entries, ", ")+"]", "("+points+")")
	}
	e.Warnings = pointfile.View{Pose: b.View.Pose, Units: b.View.Units}.Unkept()
	e.Records = func(w io.Writer) error {
		return l.Encode(b, func(first int, records []byte) error {
			for i, f := range l.Attributes {
				if !f.Type.IsNumber() {
					dtypes[i].scatter(records[f.Offset:], l.Size, b.Attributes[i].Values, first)
				}
			}
			_, err := w.Write(records)
			return err
		})
	}
	return e, nil
}

// dtypeOf makes strings of words and lists, or bytes if some are not UTF-8.
func dtypeOf(a pointfile.Attribute, whole *pointfile.Whole) scalar {
	if t := a.Values.Type(); t.IsNumber() {
		return scalar{code: codes[t], size: t.Size()}
	}
	type extent struct {
		bytes, characters int
		raw               bool
	}
	merge := func(a, b extent) extent {
		return extent{max(a.bytes, b.bytes), max(a.characters, b.characters), a.raw || b.raw}
	}
	most := pointfile.Fold(whole, "longest "+a.Name, func() extent {
		most := extent{bytes: 1, characters: 1}
		var text []byte
		for i := range a.Values.Len() {
			text = a.Values.AppendText(text[:0], i)
			most = merge(most, extent{len(text), utf8.RuneCount(text), !utf8.Valid(text)})
		}
		return most
	}, merge)
	if most.raw {
		return scalar{code: fmt.Sprint("S", most.bytes), size: most.bytes}
	}
	return scalar{code: fmt.Sprint("U", most.characters), size: 4 * most.characters}
}

// scatter puts the text of c, from value first on, at the start of each stride bytes of records.
func (s scalar) scatter(records []byte, stride int, c pointfile.Column, first int) {
	var text []byte
	for record := range slices.Chunk(records, stride) {
		text = c.AppendText(text[:0], first)
		first++
		field := record[:s.size]
		clear(field)
		if s.code[0] == 'S' {
			copy(field, text)
			continue
		}
		runes := bytes.Runes(text)
		for i, r := range runes[:min(len(runes), s.size/4)] { // longer only if the file is changing
			binary.LittleEndian.PutUint32(field[4*i:], uint32(r))
		}
	}
}

// MatrixHead starts a float32 array, whose rows follow it.
func MatrixHead(rows, columns int) []byte {
	return Head("'<f4'", fmt.Sprintf("(%d, %d)", rows, columns))
}

// quote relies on Go's escapes being Python's too.
func quote(name string) string {
	quoted := strconv.QuoteToASCII(name)
	if strings.ContainsAny(name, `'"`) {
		return quoted
	}
	return "'" + quoted[1:len(quoted)-1] + "'"
}

// Head starts an array in C order. descr and shape are Python literals.
func Head(descr, shape string) []byte {
	text := fmt.Sprintf("{'descr': %s, 'fortran_order': False, 'shape': %s, }", descr, shape)
	version := byte(1)
	if len(text) > math.MaxUint16-64 {
		version = 2
	}
	lead := append([]byte(magic), version, 0)
	// The data starts on a multiple of 64 bytes, so that it can be mapped.
	end := len(lead) + 2*int(version)
	text += strings.Repeat(" ", -(end+len(text)+1)&63) + "\n"
	return append(binary.LittleEndian.AppendUint32(lead, uint32(len(text)))[:end], text...)
}
