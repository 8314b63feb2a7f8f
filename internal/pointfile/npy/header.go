// Package npy reads and writes points in NumPy's .npy format.
package npy

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"

	"golang.org/x/text/encoding/charmap"

	"github.com/golattice/go-lattice/internal/pointfile"
)

const (
	magic       = "\x93NUMPY"
	headerStart = 8 // where errors in the header are reported
	maxRecord   = 1 << 20
)

// Recognizes reports whether head starts a .npy file.
func Recognizes(head []byte) bool { return bytes.HasPrefix(head, []byte(magic)) }

var codes = map[pointfile.Type]string{
	pointfile.Int8: "i1", pointfile.Int16: "i2", pointfile.Int32: "i4", pointfile.Int64: "i8",
	pointfile.Uint8: "u1", pointfile.Uint16: "u2", pointfile.Uint32: "u4", pointfile.Uint64: "u8",
	pointfile.Float32: "f4", pointfile.Float64: "f8",
}

func corrupt(format string, args ...any) error {
	return pointfile.AtByte(headerStart, pointfile.ErrCorrupt, format, args...)
}

func unsupported(format string, args ...any) error {
	return pointfile.AtByte(headerStart, pointfile.ErrUnsupported, format, args...)
}

// array is a header.
type array struct {
	descr   any
	fortran bool
	shape   []int64
	start   int64 // of the data
}

func readHeader(file *io.SectionReader) (a array, err error) {
	src := pointfile.NewSource(io.NewSectionReader(file, 0, file.Size()))
	lead, err := src.Next(nil, headerStart, "the header")
	if err != nil {
		return a, err
	}
	version := lead[6]
	if !Recognizes(lead) || version < 1 || version > 3 {
		return a, unsupported(".npy version %d; versions 1 to 3 can be read", version)
	}
	length, err := src.Next(nil, 2*int64(min(version, 2)), "the header")
	if err != nil {
		return a, err
	}
	size := binary.LittleEndian.Uint32(append(length, 0, 0))
	if size > pointfile.MaxLine {
		return a, corrupt("the header claims %d bytes", size)
	}
	text, err := src.Next(nil, int64(size), "the header")
	if err != nil {
		return a, err
	}
	if version < 3 { // whose headers are in Latin-1, which has a character for every byte
		text, _ = charmap.ISO8859_1.NewDecoder().Bytes(text)
	}
	l := literal{text: string(text)}
	dict, _ := l.value(0).(map[string]any)
	fortran, hasOrder := dict["fortran_order"].(bool)
	shape, hasShape := dimensions(dict["shape"])
	if l.failed || !hasOrder || !hasShape || dict["descr"] == nil {
		return a, corrupt("the header is not a dict of descr, fortran_order and shape")
	}
	return array{dict["descr"], fortran, shape, src.Offset()}, nil
}

// shapeText is short, however many dimensions a header claims.
func (a array) shapeText() string { return fmt.Sprintf("%.100s", fmt.Sprint(a.shape)) }

func dimensions(v any) (shape []int64, ok bool) {
	list, ok := v.([]any)
	for _, item := range list {
		n, isNumber := item.(int64)
		shape, ok = append(shape, n), ok && isNumber
	}
	return shape, ok
}

// product saturates.
func product(shape []int64) int64 {
	if slices.Contains(shape, 0) {
		return 0
	}
	total := int64(1)
	for _, n := range shape {
		if total > math.MaxInt64/n {
			return math.MaxInt64
		}
		total *= n
	}
	return total
}
