package pointfile

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"unsafe"
)

// ParseFloat reads a decimal number with a point, or NaN or an infinity.
func ParseFloat(text []byte) (float64, bool) {
	v, err := strconv.ParseFloat(unsafe.String(unsafe.SliceData(text), len(text)), 64)
	if err != nil && bytes.EqualFold(text, []byte("-nan")) { // as C prints some
		return math.NaN(), true
	}
	for _, c := range text {
		if c|' ' == 'x' || c == '_' { // Go's own syntax, which no point file means
			return 0, false
		}
	}
	return v, err == nil
}

// AppendFloat appends the shortest text that gives v back in that many bits. It uses an
// exponent only for extremes.
func AppendFloat(dst []byte, v float64, bits int) []byte {
	if size := math.Abs(v); size != 0 && (size < 1e-6 || size >= 1e16) {
		return strconv.AppendFloat(dst, v, 'g', -1, bits)
	}
	return strconv.AppendFloat(dst, v, 'f', -1, bits)
}

// Rounds reports whether a float of that many bits would lose digits of a number such as a time
// stamp, which has no exponent and at most nine decimals. v is the number, and text spells it with
// a point. Text that was printed from such a float loses nothing, however long it is.
func Rounds(text []byte, v float64, bits int) bool {
	alwaysHeld := 15 // digits
	if bits == 32 {
		alwaysHeld = 6
		v = float64(float32(v))
	}
	if len(text) <= alwaysHeld {
		return false
	}
	whole, fraction, _ := bytes.Cut(bytes.TrimLeft(text, "+-0"), []byte("."))
	fraction = bytes.TrimRight(fraction, "0")
	digits := string(whole) + string(fraction)
	if len(fraction) > 9 || strings.Trim(digits, "0123456789") != "" || len(strings.Trim(digits, "0")) <= alwaysHeld {
		return false
	}
	for _, decimals := range []int{-1, len(fraction)} {
		printed := strconv.FormatFloat(math.Abs(v), 'f', decimals, bits)
		if strings.Replace(strings.TrimLeft(printed, "0"), ".", "", 1) == digits {
			return false
		}
	}
	return true
}
