package text

import (
	"bytes"
	"encoding/csv"
	"io"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/pointfile"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/internal/testkit/filekit"
)

func write(t *testing.T, b *pointfile.Batch) (text []byte, warnings []string) {
	var buf bytes.Buffer
	warnings, err := Write(&buf, b)
	require.NoError(t, err)
	return buf.Bytes(), warnings
}

func with[T pointfile.Number](name string, values ...T) *pointfile.Batch {
	return &pointfile.Batch{Points: make([][3]float64, len(values)), Attributes: []pointfile.Attribute{{Name: name, Values: pointfile.ColumnOf(values)}}}
}

func TestWriteGivesTheShortestText(t *testing.T) {
	t.Parallel()
	b := with[float32]("intensity", 0.1, -7)
	b.Points = [][3]float64{{637012.24, -2, 1e-9}, {math.NaN(), math.Inf(1), 0}}
	text, warnings := write(t, b)
	assert.Equal(t, "x,y,z,intensity\n637012.24,-2,1e-09,0.1\nNaN,+Inf,0,-7\n", string(text))
	assert.Empty(t, warnings)
}

func TestWrittenPointsReadBack(t *testing.T) {
	t.Parallel()
	r := kit.Seeded(2)
	for _, n := range []int{0, 1, 5000} {
		want := with("gps_time", make([]float64, n)...)
		for i := range n {
			want.Points[i] = [3]float64{float64(i), r.NormFloat64() * 1e6, math.Ldexp(r.NormFloat64(), r.IntN(2000)-1000)}
			want.Attributes[0].Values.Set(i, r.Float64())
		}
		text, _ := write(t, want)
		got, _, err := open.Read(t, text, options{})
		require.NoError(t, err)
		filekit.RequireSame(t, want, got)
	}
}

func TestNamesStayText(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, cell, back string }{
		{"=1+1", "'=1+1", "=1+1"}, {"+a", "'+a", "+a"}, {"-a", "'-a", "-a"}, {"@a", "'@a", "@a"},
		{"\t=a", "'\t=a", "\t=a"}, {"\r=a", "' =a", " =a"}, {"'=a", "''=a", "'=a"}, {"'a'", "'a'", "'a'"},
		{`a,"b"`, `a,"b"`, `a,"b"`}, {"a\n1,2,3,4", "a 1,2,3,4", "a 1,2,3,4"}, {"a;x;y;z;b", "a;x;y;z;b", "a;x;y;z;b"},
		{"1 # é", "1 # é", "1 # é"}, {"7", "7", "7"}, {"X", "X", "X"}, {"", "", "column4"},
	} {
		text, warnings := write(t, with[uint8](c.name, 5))
		assert.Equal(t, [][]string{{"x", "y", "z", c.cell}, {"0", "0", "0", "5"}}, kit.Must(csv.NewReader(bytes.NewReader(text)).ReadAll()))
		assert.Equal(t, c.back != c.name && c.name != "", len(warnings) == 1, c.name)
		_, h, err := open.Read(t, text, options{})
		require.NoError(t, err, c.name)
		assert.Equal(t, []pointfile.Declaration{{Name: c.back, Type: pointfile.Float64}}, h.Attributes)
	}
}

func TestWideIntegersReadBack(t *testing.T) {
	t.Parallel()
	for _, want := range []*pointfile.Batch{
		with[int64]("t", 0, 1<<53-1, 1<<60, math.MinInt64),
		with[int64]("t", -(1<<53 + 1)),
		with[uint64]("t", 3, math.MaxUint64),
	} {
		text, warnings := write(t, want)
		assert.Empty(t, warnings)
		got, _, err := open.Read(t, text, options{})
		require.NoError(t, err)
		filekit.RequireSame(t, want, got)
	}
}

func TestWriteReturnsTheWritersError(t *testing.T) {
	t.Parallel()
	r, w := io.Pipe()
	require.NoError(t, r.Close())
	for _, n := range []int{0, 20000} {
		require.ErrorIs(t, kit.Err(Write(w, with("a", make([]int8, n)...))), io.ErrClosedPipe)
	}
}
