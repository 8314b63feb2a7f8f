package npy_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"codeberg.org/sbinet/npyio"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/pointfile"
	"github.com/golattice/go-lattice/internal/pointfile/npy"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/internal/testkit/filekit"
)

var open = filekit.Open(npy.Open)

// NumPy wrote the fixtures. Each holds six points whose x, y, z and intensity count up from 0.5.
func fixtures() map[string][]byte {
	all := map[string][]byte{}
	for _, path := range kit.Must(filepath.Glob("testdata/*.npy")) {
		all[filepath.Base(path)] = kit.Must(os.ReadFile(path))
	}
	return all
}

func TestWhatNumPyWrites(t *testing.T) {
	t.Parallel()
	require.Len(t, fixtures(), 6)
	require.Contains(t, fixtures(), "structured.npy")
	for name, data := range fixtures() {
		b, _, err := open.Read(t, data, pointfile.Options{})
		require.NoError(t, err, name)
		require.Len(t, b.Points, 6)
		for i, p := range b.Points {
			v := 4*float64(i) + 0.5
			assert.Equal(t, []float64{v, v + 1, v + 2, v + 3}, append(p[:], b.Find("intensity").At(i)), name)
		}
		if name == "structured.npy" {
			want := []string{"name string", "intensity float32", "höhe_ü€ uint8", "pair_0 int16", "pair_1 int16"}
			assert.Equal(t, want, filekit.Describe(b))
			assert.Equal(t, []float64{1, -1, 7}, []float64{b.Find("höhe_ü€").At(5), b.Find("pair_0").At(5), b.Find("pair_1").At(5)})
		}
		for end := len(data) - 1; end >= 0; end -= 7 {
			_, _, err := open.Read(t, data[:end], pointfile.Options{})
			require.ErrorIs(t, err, pointfile.ErrCorrupt)
		}
	}
}

func TestRealFiles(t *testing.T) {
	t.Parallel()
	open.EachExpected(t, "npy")
}

// NumPy wrote these from one array of 2 by 3 records, whose values are in the test.
func TestStructuredArraysInEitherOrder(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"c", "fortran", "flat_fortran"} {
		b, header, err := open.Read(t, kit.Must(os.ReadFile("testdata/records/"+name+".npy")), pointfile.Options{})
		require.NoError(t, err, name)
		require.Equal(t, []string{"kind string", "raw string", "time int64", "half float32"}, filekit.Describe(b))
		require.Len(t, b.Points, 6)
		for i, p := range b.Points {
			assert.Equal(t, [3]float64{float64(i), float64(10 * i), 0.5}, p, name)
			assert.Equal(t, fmt.Sprint("é€", i), pointfile.Strings(b.Find("kind"))[i])
			assert.Equal(t, "\xe9", pointfile.Strings(b.Find("raw"))[i])
			assert.Equal(t, fmt.Sprint(1700000000123456789+i), string(b.Find("time").AppendText(nil, i)))
			assert.InDelta(t, float64(i)/4, b.Find("half").At(i), 0)
		}
		assert.Equal(t, name != "flat_fortran", header.View == pointfile.View{Width: 3, Height: 2})

		var file bytes.Buffer
		kit.Must(npy.Write(&file, b))
		back, _, err := open.Read(t, file.Bytes(), pointfile.Options{})
		require.NoError(t, err)
		filekit.RequireSame(t, b, back)
		assert.Equal(t, b.View, back.View)
	}
}

func TestNamesOverrideTheColumns(t *testing.T) {
	t.Parallel()
	b, _, err := open.Read(t, fixtures()["f8_fortran.npy"], pointfile.Options{Names: []string{"_", "z", "y", "x"}})
	require.NoError(t, err)
	assert.Equal(t, [3]float64{3.5, 2.5, 1.5}, b.Points[0])
	assert.Empty(t, b.Attributes)
}

func TestWhatIsRefused(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		descr, shape, says string
		kind               error
	}{
		{"'<f4'", "(9223372036854775807, 9223372036854775807, 3)", "truncated", pointfile.ErrCorrupt},
		{"'<f4'", "(-1, 3)", "not a dict", pointfile.ErrCorrupt},
		{"'<f4'", "(12,)", "shape [12]: points are (N,3) or wider", pointfile.ErrUnsupported},
		{"'<f4'", "(3, 100)", "transpose", pointfile.ErrAmbiguous},
		{"'<f2'", "(1, 3)", "float32 or float64", pointfile.ErrUnsupported},
		{"'|O'", "()", "not as objects", pointfile.ErrUnsupported},
		{"[('a', '<f4'), ('b', '<f4'), ('c', '<f4')]", "(1,)", "cloud.WithNames", pointfile.ErrAmbiguous},
		{"[('x', '<f4'), ('y', '<f4'), ('z', '<f4'), ('c', '<c8')]", "(1,)", "dtype c8", pointfile.ErrUnsupported},
		{"[('x', [('a', '<f4')])]", "(1,)", "flatten", pointfile.ErrUnsupported},
		{"[('x', '<f4', (99999999, 99999999))]", "(1,)", "more than", pointfile.ErrUnsupported},
	} {
		_, _, err := open.Read(t, append(npy.Head(c.descr, c.shape), make([]byte, 1200)...), pointfile.Options{})
		require.ErrorIs(t, err, c.kind, c.says)
		require.ErrorContains(t, err, c.says)
	}
}

func TestBarePointsAreWrittenAsAPlainArray(t *testing.T) {
	t.Parallel()
	var file bytes.Buffer
	kit.Must(npy.Write(&file, &pointfile.Batch{Points: [][3]float64{{0.1, 2, 3}, {4, 5, 6}}}))
	var values []float64
	require.NoError(t, npyio.Read(&file, &values))
	assert.Equal(t, []float64{0.1, 2, 3, 4, 5, 6}, values)
}

func FuzzOpen(f *testing.F) {
	for _, data := range fixtures() {
		f.Add(data)
	}
	open.Fuzz(f, 200)
}
