package pcd

import (
	"encoding/binary"
	"fmt"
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

const (
	head   = "VERSION 0.7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\nWIDTH 2\nHEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS 2\nDATA "
	sample = head + "ascii\n1 2 3.5\n4 5 6\n"
)

// PCL 1.15.1 wrote these, from the values in TestPCL.
var fixtures = []string{"testdata/pcl_ascii.pcd", "testdata/pcl_binary.pcd", "testdata/pcl_compressed.pcd"}

func read(t *testing.T, data string) (*pointfile.Batch, *pointfile.Header) {
	require.True(t, Recognizes([]byte(data[:min(len(data), pointfile.HeadSize)])), data)
	b, h, err := filekit.Open(Open).Read(t, []byte(data), pointfile.Options{})
	require.NoError(t, err)
	return b, h
}

func failure(t *testing.T, data string) error {
	_, _, err := filekit.Open(Open).Read(t, []byte(data), pointfile.Options{})
	return err
}

func encode(values ...any) string {
	var data []byte
	for _, v := range values {
		data = kit.Must(binary.Append(data, binary.LittleEndian, v))
	}
	return string(data)
}

func TestRealFiles(t *testing.T) {
	t.Parallel()
	filekit.Open(Open).EachExpected(t, "pcd")
}

func TestRecognizes(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"", "width height x y z\n1 2 3 4 5\n", "Fields x y z\n1 2 3\nData\n", "POINTS 2\nVERSION 1\nx y z\n", "# .PCD v0.7\n1 2 3\n"} {
		assert.False(t, Recognizes([]byte(text)), text)
	}
	assert.True(t, Recognizes([]byte("# .PCD v0.7\n# a long comment")))
}

func TestPCL(t *testing.T) {
	t.Parallel()
	encodings := []string{"ascii", "binary", "binary_compressed"}
	for file, path := range fixtures {
		data := string(kit.Must(os.ReadFile(path)))
		b, h := read(t, data)
		require.Len(t, b.Points, 120)
		require.Equal(t, []string{"red uint8", "green uint8", "blue uint8", "classification uint8", "hist_0 int16", "hist_1 int16", "hist_2 int16", "time float64"}, filekit.Describe(b))
		for i, p := range b.Points {
			k := float64(i)
			want := [3]float64{k / 8, float64(-(i % 12)) / 4, 1.5}
			if i%7 == 3 {
				want = [3]float64{math.NaN(), math.NaN(), math.NaN()}
			}
			require.Equal(t, fmt.Sprint(want), fmt.Sprint(p))
			for column, want := range []float64{k, 255 - k, 7, float64(i % 5), k, 2 * k, 3 * k, k + 0.25} {
				require.InDelta(t, want, b.Attributes[column].Values.At(i), 0)
			}
		}
		assert.Equal(t, encodings[file]+", organised 12 x 10", h.Detail)
		assert.Empty(t, h.Notes)
		for n := 0; n < len(strings.TrimRight(data, "\x00"))-8; n += 13 {
			require.ErrorIs(t, failure(t, data[:n]), pointfile.ErrCorrupt, "%s cut at %d", path, n)
		}
	}
}

func TestHeaderVariants(t *testing.T) {
	t.Parallel()
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(head) }
	for variant, note := range map[string]string{
		head: "", "\ufeff" + head: "", strings.ToLower(head): "",
		replace("\n", "\r\n"): "", replace("\n", " # why\n\n#\n", "FIELDS x y z\n", "FIELDS\tx  y z \n"): "",
		replace("WIDTH 2\nHEIGHT 1\n", ""): "", replace("POINTS 2\n", ""): "", replace("HEIGHT 1\n", ""): "",
		"POINTS 2\nTYPE F F F\nSIZE 4 4 4\nFIELDS x y z\nDATA ":                     "",
		"# .PCD v.5\nCOLUMNS x y z\nPOINTS 2\nDATA ":                                "no SIZE",
		replace("TYPE F F F\n", ""):                                                 "no TYPE",
		replace("WIDTH 2", "WIDTH 0"):                                               "POINTS gives",
		replace("0 0 0 1", "0 0 1"):                                                 "not seven numbers",
		replace("WIDTH", "SENSOR lidar\nWIDTH"):                                     "SENSOR lidar",
		replace("z\n", "elevation\n"):                                               "read as z",
		replace("z\n", "z w\n", "4\n", "4 4\n", "F\n", "F F\n", "1 1\n", "1 1 0\n"): "COUNT 0",
	} {
		for _, body := range []string{"ascii\n1 2 3.5\n\n 4\t5 6", "BINARY\r\n" + encode([]float32{1, 2, 3.5, 4, 5, 6})} {
			b, h := read(t, variant+body)
			assert.Equal(t, [][3]float64{{1, 2, 3.5}, {4, 5, 6}}, b.Points, variant)
			assert.Equal(t, note == "", len(h.Notes) == 0, variant)
			assert.Contains(t, strings.Join(h.Notes, "\n"), note)
		}
	}
}

func TestPadding(t *testing.T) {
	t.Parallel()
	head := "FIELDS x _ y z _ rgba\nSIZE 1 1 2 8 4 4\nTYPE I U U I U F\nCOUNT 1 3 1 1 1 1\nPOINTS 2\nDATA "
	x, y, z, colour := []int8{-1, 4}, []uint16{2, 5}, []int64{3, -6}, []uint32{0x04010203, 0xff800000}
	for _, body := range []string{
		"ascii\n-1 0 0 0 2 3 0 67174915\n4 9 9 9 5 -6 9 4286578688\n",
		"ascii\n-1 2 3 67174915\n4 5 -6 4286578688\n",
		"binary\n" + encode(x[0], [3]byte{}, y[0], z[0], [4]byte{}, colour[0], x[1], [3]byte{}, y[1], z[1], [4]byte{}, colour[1]),
		"binary_compressed\n" + literally(encode(x, y, z, colour)),
		"binary_compressed\n" + literally(encode(x, [6]byte{}, y, z, [8]byte{}, colour)),
	} {
		b, _ := read(t, head+body)
		assert.Equal(t, [][3]float64{{-1, 2, 3}, {4, 5, -6}}, b.Points)
		require.Equal(t, []string{"red uint8", "green uint8", "blue uint8", "alpha uint8"}, filekit.Describe(b))
		for i, want := range [][]byte{{1, 128}, {2, 0}, {3, 0}, {4, 255}} {
			assert.Equal(t, want, b.Attributes[i].Values.Bytes())
		}
	}
}

func TestAfterThePoints(t *testing.T) {
	t.Parallel()
	points := encode([]float32{1, 4, 2, 5, 3, 6})
	for _, data := range []string{head + "binary\n" + points, head + "binary_compressed\n" + literally(points)} {
		_, h := read(t, data+strings.Repeat("\x00", 16000))
		assert.Empty(t, h.Notes)
		_, h = read(t, data+"\x00ab")
		assert.Equal(t, []string{"3 bytes after the last point are not read"}, h.Notes)
	}
	b, h := read(t, sample+"7 8 9")
	assert.Len(t, b.Points, 2)
	assert.Contains(t, h.Notes[0], "1, from line 13 on, are not read")
	old := head + "binary\n"
	require.ErrorContains(t, failure(t, old+strings.Repeat("\x00", oldStart-len(old))+points), "before PCL 1.0")
}

func TestNoPoints(t *testing.T) {
	t.Parallel()
	for _, body := range []string{"ascii", "binary\n", "binary_compressed\n", "binary_compressed\n" + literally("")} {
		b, h := read(t, strings.ReplaceAll(head, "2", "0")+body)
		assert.Empty(t, b.Points)
		assert.Empty(t, h.Notes)
	}
}

func TestFaults(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{"FIELDS x y z\n", "", "names no fields"},
		{"x y z", "x y w", "line 2: unsupported cloud format: the points have no field z"},
		{"4 4 4", "4 4", "line 3: corrupt cloud: SIZE has 2 values for 3 fields"},
		{"4 4 4", "4 4 2", "line 4: unsupported"},
		{"F F F", "F F Q", "line 4: corrupt"},
		{"TYPE", "TYPO", "line 4: corrupt"},
		{"1 1 1", "1 1 -1", "line 5: corrupt"},
		{"1 1 1", "1 1 2000000000", "more than 4096 attributes"},
		{"WIDTH 2", "WIDTH 3", "line 9: corrupt cloud: POINTS is 2, but WIDTH 3"},
		{"HEIGHT 1", "HEIGHT 9223372036854775807", "more than a file can hold"},
		{"POINTS 2", "POINTS two", "not a count"},
		{"POINTS 2", "POINTS 2\nPOINTS 3", "differs from that on line 9"},
		{head, "FIELDS x y z\nDATA ", "neither POINTS nor WIDTH"},
		{head, "FIELDS x y z\nPOINTS 9999999999\nDATA ", "declares 9999999999 points"},
		{head + "ascii", "FIELDS x y z\nPOINTS 9999999999\nDATA binary", "declares 9999999999 points"},
		{"DATA ascii\n", "", "before the points"},
		{"ascii", "binary_zstd", "line 10: unsupported"},
		{"3.5", "3,5", `line 11: corrupt cloud: "3,5" for "z" has a comma`},
		{"4 5 6", "4 5", "line 12: corrupt cloud: too few values"},
		{"4 5 6", "4 5 6 7", "line 12: corrupt cloud: too many values"},
		{"4 5 6", "", "ends after 1 of its 2 points"},
	} {
		require.ErrorContains(t, failure(t, strings.Replace(sample, c[0], c[1], 1)), c[2])
	}
}

func FuzzOpen(f *testing.F) {
	f.Add([]byte(sample))
	f.Add([]byte("COLUMNS x y z _ rgb\nPOINTS 1\nDATA ascii\n1 nan 3 0 4.2e6\n"))
	f.Add([]byte(head + "binary\n" + encode(make([]float32, 6))))
	f.Add([]byte(head + "binary_compressed\n" + encode(uint32(5), uint32(24)) + "\x00a\xe0\x0e\x00"))
	for _, path := range fixtures {
		f.Add([]byte(strings.TrimRight(string(kit.Must(os.ReadFile(path))), "\x00")))
	}
	// A byte may inflate to 88 coordinates, each a float64, and the file is read twice.
	filekit.Open(Open).Fuzz(f, 8192)
}
