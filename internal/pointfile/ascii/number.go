package ascii

import (
	"bytes"
	"encoding/binary"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// store puts a plain number at the start of dst, if it is one and the type holds it.
func store(dst []byte, t pointfile.Type, word []byte) bool {
	v, ok := pointfile.ParseFloat(word)
	if !ok || !(math.Abs(v) <= math.MaxFloat32) {
		return false
	}
	n := int64(v)
	switch t {
	case pointfile.Float32:
		binary.LittleEndian.PutUint32(dst, math.Float32bits(float32(v)))
		return true
	case pointfile.Float64:
		binary.LittleEndian.PutUint64(dst, math.Float64bits(v))
		return true
	case pointfile.Int8, pointfile.Uint8:
		dst[0] = byte(n)
	case pointfile.Int16, pointfile.Uint16:
		binary.LittleEndian.PutUint16(dst, uint16(n))
	case pointfile.Int32, pointfile.Uint32:
		binary.LittleEndian.PutUint32(dst, uint32(n))
	default:
		binary.LittleEndian.PutUint64(dst, uint64(n))
	}
	bits := min(8*t.Size(), 53) // beyond which v may have been rounded
	if t.IsSigned() {
		return float64(n) == v && n>>(bits-1) == n>>63
	}
	return float64(n) == v && n>>bits == 0
}

// How C libraries, Microsoft's above all, print what is not a finite number.
var (
	otherNaN      = regexp.MustCompile(`(?i)^[-+]?(nan(\(\w*\))?|1\.#(qnan|snan|ind)0*)$`)
	otherInfinity = regexp.MustCompile(`(?i)^([-+]?)1\.#(inf)0*$`)
)

// unusual stores a value that store could not.
func (r *Rows) unusual(dst []byte, item *Item, word []byte) error {
	if r.Decimal == ',' && bytes.IndexByte(word, ',') >= 0 {
		word = bytes.Replace(word, []byte(","), []byte("."), 1)
	}
	switch {
	case r.parse(dst, item, word):
		return nil
	case otherNaN.Match(word) && r.parse(dst, item, []byte("nan")):
		return nil
	case otherInfinity.Match(word) && r.parse(dst, item, otherInfinity.ReplaceAll(word, []byte("$1$2"))):
		return nil
	case item.Type == pointfile.Uint8 && bytes.EqualFold(word, []byte("true")):
		dst[0] = 1
		return nil
	case item.Type == pointfile.Uint8 && bytes.EqualFold(word, []byte("false")):
		dst[0] = 0
		return nil
	}
	value, name := Quote(string(word)), Quote(item.Name)
	if _, ok := pointfile.ParseFloat(word); ok {
		return r.Lines.Corrupt("%s does not fit %s, which is declared as %v; correct the value or the type", value, name, item.Type)
	}
	if _, ok := pointfile.ParseFloat(bytes.Replace(word, []byte(","), []byte("."), 1)); ok {
		return r.Lines.Corrupt(
			"%s for %s has a comma, which the format does not allow; if it is a decimal comma, use cloud.WithDecimal(',')",
			value, name)
	}
	if bytes.ContainsAny(word, ",;") {
		return r.Lines.Corrupt("%s for %s is not a number; separate values with blanks, not commas or semicolons", value, name)
	}
	return r.Lines.Corrupt("%s for %s is not a number; correct the row", value, name)
}

func (r *Rows) parse(dst []byte, item *Item, word []byte) bool {
	if item.Kind != Colour {
		return r.parseAs(dst, item.Type, word)
	}
	// Packed colour is written as an integer, or as the float that has the same bits,
	// whichever type is declared.
	declaredFloat := item.Type.IsFloat()
	if !declaredFloat || isInteger(word) {
		if r.parseAs(dst, pointfile.Uint32, word) || r.parseAs(dst, pointfile.Int32, word) {
			if declaredFloat && binary.LittleEndian.Uint32(dst) != 0 {
				r.note("packed colours are declared as floats but written as integers, and were read as integers")
			}
			return true
		}
	}
	if !r.parseAs(dst, pointfile.Float32, word) {
		return false
	}
	v := math.Abs(r.scratch[pointfile.Float32].At(0))
	if math.IsNaN(v) {
		r.note("some packed colours are written as nan, which does not keep the colour")
	}
	// A colour's float is tiny or huge, as its alpha is 0 or 255. Others are faulty integers.
	return declaredFloat || !(v > 1e-30 && v < 1e30)
}

func isInteger(word []byte) bool {
	for _, c := range word {
		if c-'0' >= 10 && c != '-' && c != '+' {
			return false
		}
	}
	return true
}

func (r *Rows) parseAs(dst []byte, t pointfile.Type, word []byte) bool {
	if r.scratch[t] == nil {
		r.scratch[t] = t.Zeros(1)
	}
	ok := r.scratch[t].Parse(0, word)
	copy(dst, r.scratch[t].Bytes())
	return ok
}

// Overflows reports whether rows have more digits, in a column that is declared as float32, than that
// type holds. Many programs declare "float" and then print a time stamp in full. It is not for
// coordinates, which every reader takes as they are declared.
func Overflows(rows [][]string, column int) bool {
	const large = 1 << 15 // any smaller number is rounded by less than a thousandth
	return slices.ContainsFunc(rows, func(row []string) bool {
		if column >= len(row) {
			return false
		}
		word := []byte(strings.Replace(row[column], ",", ".", 1))
		v, ok := pointfile.ParseFloat(word)
		return ok && math.Abs(v) >= large && pointfile.Rounds(word, v, 32)
	})
}
