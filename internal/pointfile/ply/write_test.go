package ply

import (
	"encoding/binary"
	"io"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/pointfile"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/internal/testkit/filekit"
)

func write(b *pointfile.Batch) (string, []string) {
	var out strings.Builder
	warnings := kit.Must(Write(&out, b))
	return out.String(), warnings
}

func one[T pointfile.Number](name string, v T) pointfile.Attribute {
	return pointfile.Attribute{Name: name, Values: pointfile.ColumnOf([]T{v})}
}

func TestWrite(t *testing.T) {
	t.Parallel()
	data, warnings := write(&pointfile.Batch{Points: [][3]float64{{1, 2, 3}}, Attributes: []pointfile.Attribute{one("red", uint8(9)), one("normal_x", 0.1)}})
	assert.Equal(t, "ply\nformat binary_little_endian 1.0\nelement vertex 1\n"+xyz+"property uchar red\nproperty double nx\nend_header\n"+encode(binary.LittleEndian, []float32{1, 2, 3}, uint8(9), 0.1), data)
	assert.Empty(t, warnings)
}

func TestWriteReadsBack(t *testing.T) {
	t.Parallel()
	rich, _ := read(t, string(kit.Must(os.ReadFile(fixtures[0]))))
	for _, want := range []*pointfile.Batch{rich, {}} {
		data, _ := write(want)
		got, _ := read(t, data)
		filekit.RequireSame(t, want, got)
	}
}

func TestWriteWideIntegersAndUnsafeNames(t *testing.T) {
	t.Parallel()
	data, warnings := write(&pointfile.Batch{Points: make([][3]float64, 1), Attributes: []pointfile.Attribute{
		one("small", int64(-5)), one("round", uint64(1<<52)), one("t", int64(-1<<60+1)), one("t_low", int8(7)),
		one("u", uint64(math.MaxUint64)), one("rgb", float32(2)), one("a\nend_header", uint8(1)),
	}})
	b, _ := read(t, data)
	assert.Equal(t, []string{
		"small float64 -5", "round float64 4503599627370496", "t int64 -1152921504606846975", "t_low int8 7",
		"u uint64 18446744073709551615", "rgb_value float32 2", "a_end-header uint8 1",
	}, attributes(b))
	assert.Contains(t, data, "property uint t_low_2\nproperty int t_high\n")
	assert.Len(t, warnings, 4)
}

func TestWriteFails(t *testing.T) {
	t.Parallel()
	r, w := io.Pipe()
	require.NoError(t, r.Close())
	require.ErrorIs(t, kit.Err(Write(w, &pointfile.Batch{})), io.ErrClosedPipe)
}
