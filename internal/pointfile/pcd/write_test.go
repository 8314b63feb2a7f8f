package pcd

import (
	"io"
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
	red, green, blue := one("red", uint8(1)), one("green", uint8(2)), one("blue", uint8(3))
	for _, c := range []struct {
		attributes         []pointfile.Attribute
		fields, size, kind string
		body               string
		warnings           int
	}{
		{[]pointfile.Attribute{blue, one("t", int64(-1)), red, green}, "rgb t", "4 8", "F I", encode(uint32(0x010203), int64(-1)), 0},
		{[]pointfile.Attribute{red, green, blue, one("alpha", uint8(4))}, "rgba", "4", "U", encode(uint32(0x04010203)), 0},
		{[]pointfile.Attribute{red, green, blue, one("alpha", 0.5)}, "rgb alpha", "4 8", "F F", encode(uint32(0x010203), 0.5), 0},
		{[]pointfile.Attribute{red, green, one("blue", uint16(3))}, "rgb", "4", "F", encode(uint32(0x010203)), 0},
		{[]pointfile.Attribute{one("_", int8(1)), one("\nDATA ascii", int8(2))}, "__value _DATA_ascii", "1 1", "I I", "\x01\x02", 2},
	} {
		data, warnings := write(&pointfile.Batch{Points: [][3]float64{{1, 2, 3}}, Attributes: c.attributes})
		assert.Equal(t, "# .PCD v0.7 - Point Cloud Data file format\nVERSION 0.7\nFIELDS x y z "+c.fields+"\nSIZE 4 4 4 "+c.size+"\nTYPE F F F "+c.kind+
			"\nCOUNT 1 1 1"+strings.Repeat(" 1", len(strings.Fields(c.fields)))+"\nWIDTH 1\nHEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS 1\nDATA binary\n"+encode([]float32{1, 2, 3})+c.body, data)
		assert.Len(t, warnings, c.warnings)
	}
}

func TestWriteReadsBack(t *testing.T) {
	t.Parallel()
	rich, _ := read(t, string(kit.Must(os.ReadFile(fixtures[1]))))
	for want, warned := range map[*pointfile.Batch]int{rich: 0, {}: 0, {Points: [][3]float64{{0.1, 2, 3}}}: 1} {
		data, warnings := write(want)
		got, _ := read(t, data)
		filekit.RequireSame(t, want, got)
		assert.Len(t, warnings, warned)
	}
}

func TestWriteFails(t *testing.T) {
	t.Parallel()
	r, w := io.Pipe()
	require.NoError(t, r.Close())
	require.ErrorIs(t, kit.Err(Write(w, &pointfile.Batch{})), io.ErrClosedPipe)
}
