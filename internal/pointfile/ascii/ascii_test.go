package ascii

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/pointfile"
	kit "github.com/golattice/go-lattice/internal/testkit"
)

func linesOf(text string) *Lines { return NewLines(pointfile.NewSource(strings.NewReader(text))) }

// value reads a row of one word, and returns its bytes as an integer.
func value(kind Kind, t pointfile.Type, word string) (bits uint64, notes []string, err error) {
	item := Item{Kind: kind, Field: pointfile.Field{Declaration: pointfile.Declaration{Name: "v", Type: t}}}
	rows, record := Rows{Lines: linesOf(word), Items: []Item{item}, Count: 1, Header: &pointfile.Header{}}, make([]byte, 8)
	err = rows.row(record)
	return binary.LittleEndian.Uint64(record), rows.Header.Notes, err
}

func TestLinesAcrossWindows(t *testing.T) {
	t.Parallel()
	// Moving the text along puts every part of a line end at the edge of a window.
	for _, end := range []string{"\n", "\r\n", "\r"} {
		for pad := windowSize - 4; pad <= windowSize; pad++ {
			lines := linesOf(strings.Repeat(" ", pad) + "a" + end + end + "b\tc " + end + "d")
			for i, want := range [][]string{{"a"}, {"b", "c"}, {"d"}} {
				require.Equal(t, want, kit.Must(lines.Words()))
				require.Equal(t, []int{1, 3, 4}[i], lines.Number())
			}
			require.ErrorIs(t, kit.Err(lines.Words()), io.EOF)
		}
	}
}

func TestLinesFail(t *testing.T) {
	t.Parallel()
	require.ErrorContains(t, kit.Err(linesOf("\n"+strings.Repeat("a", 2*pointfile.MaxLine)).Words()), "line 2: corrupt cloud: the line is longer")
	broken := NewLines(pointfile.NewSource(iotest.ErrReader(io.ErrClosedPipe)))
	require.ErrorIs(t, broken.End(&pointfile.Header{}), io.ErrClosedPipe)
}

func TestAWideIntegerIsNotRounded(t *testing.T) {
	t.Parallel()
	bits, _, err := value(Number, pointfile.Int64, "9007199254740993")
	require.NoError(t, err)
	assert.Equal(t, uint64(9007199254740993), bits)
}

func TestOtherSpellings(t *testing.T) {
	t.Parallel()
	for word, want := range map[string]string{
		"nan": "NaN", "-NaN": "NaN", "+nan": "NaN", "-nan(ind)": "NaN", "1.#QNAN0": "NaN", "-1.#IND": "NaN",
		"inf": "+Inf", "-Infinity": "-Inf", "1.#INF": "+Inf", "-1.#INF00": "-Inf", ".5": "0.5", "-5.": "-5", "+2": "2", "1E2": "100",
	} {
		bits, _, err := value(Number, pointfile.Float64, word)
		require.NoError(t, err)
		assert.Equal(t, want, fmt.Sprint(math.Float64frombits(bits)), word)
	}
	for _, word := range []string{"-", ".", "1.2.3", "1-", "0x10", "1e", "1;"} {
		_, _, err := value(Number, pointfile.Float64, word)
		assert.ErrorContains(t, err, "is not a number", word)
	}
}

func TestRanges(t *testing.T) {
	t.Parallel()
	for typ, words := range map[pointfile.Type]string{ // two that fit, and then those that do not
		pointfile.Int8: "-128 127 -129 128 1.5", pointfile.Uint8: "0 255.0 -1 256 nan",
		pointfile.Int16: "-32768 32767 -32769 32768", pointfile.Uint16: "-0 6.5535e4 -1 65536",
		pointfile.Int32: "-2147483648 2147483647 -2147483649 2147483648", pointfile.Uint32: "+0 4294967295 -1 4294967296",
		pointfile.Int64: "-5 9223372036854775807 9223372036854775808", pointfile.Uint64: "5 18446744073709551615 -1 18446744073709551616",
		pointfile.Float32: "1e-50 3.4028235e38 1e39",
	} {
		for i, word := range strings.Fields(words) {
			if _, _, err := value(Number, typ, word); i < 2 {
				require.NoError(t, err, word)
			} else {
				require.ErrorContains(t, err, "does not fit", word)
			}
		}
	}
}

func TestPackedColour(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		typ   pointfile.Type
		word  string
		want  uint64
		notes int
	}{
		{pointfile.Float32, "9.2557e-41", 0x010203, 0}, {pointfile.Float32, "4.2108e+06", 0x4a8080e0, 0},
		{pointfile.Float32, "66051", 0x010203, 1}, {pointfile.Float32, "4278256131", 0xff010203, 1},
		{pointfile.Float32, "0", 0, 0}, {pointfile.Float32, "nan", 0x7fc00000, 1},
		{pointfile.Uint32, "66051", 0x010203, 0}, {pointfile.Uint32, "6.6051e4", 0x010203, 0},
		{pointfile.Uint32, "9.2557e-41", 0x010203, 0}, {pointfile.Int32, "-16711165", 0xff010203, 0},
	} {
		bits, notes, err := value(Colour, c.typ, c.word)
		require.NoError(t, err)
		assert.Equal(t, c.want, bits, c.word)
		assert.Len(t, notes, c.notes, c.word)
	}
	_, _, err := value(Colour, pointfile.Uint32, "4294967296")
	require.ErrorContains(t, err, "does not fit")
}

func TestNames(t *testing.T) {
	t.Parallel()
	pairs := [][2]string{
		{"a b", "a_b_2"}, {"a_b", "a_b"}, {"a\tb", "a_b_3"}, {"\nEND header\r", "_END-header_"}, {"é\x7f#", "u00e9__"},
		{"", "_value"}, {"_", "__value"}, {" ", "__value_2"}, {"RGB", "RGB_value"}, {"X", "X_value"}, {"=1+1", "=1+1"},
		{strings.Repeat("n", 300), strings.Repeat("n", maxName)},
	}
	var attributes []pointfile.Attribute
	for _, pair := range pairs {
		attributes = append(attributes, pointfile.Attribute{Name: pair[0]})
	}
	names := NewNames(attributes)
	for _, pair := range pairs {
		assert.Equal(t, pair[1], names.For(pair[0]))
	}
	assert.Len(t, names.Warnings, len(pairs)-2)
	assert.NotContains(t, strings.Join(names.Warnings, ""), "\n")
}
