package ply

import (
	"bytes"
	"encoding/binary"
	"fmt"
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
	xyz  = "property float x\nproperty float y\nproperty float z\n"
	mesh = "ply\nformat ascii 1.0\nelement vertex 2\n" + xyz + "element face 1\nproperty list char int corners\nend_header\n1 2 3.5\n4 5 6\n3 0 1 0\n"
)

// plyfile 1.1 wrote these, from the values in TestPlyfile. The last has no list among its
// vertices, since plyfile does not swap the bytes of scalars that are beside one.
var fixtures = []string{"testdata/plyfile_ascii.ply", "testdata/plyfile_little.ply", "testdata/plyfile_big.ply"}

func read(t *testing.T, data string) (*pointfile.Batch, *pointfile.Header) {
	require.True(t, Recognizes([]byte(data[:min(len(data), pointfile.HeadSize)])))
	b, h, err := filekit.Open(Open).Read(t, []byte(data), pointfile.Options{})
	require.NoError(t, err)
	return b, h
}

func failure(t *testing.T, data string) error {
	_, _, err := filekit.Open(Open).Read(t, []byte(data), pointfile.Options{})
	return err
}

func encode(order binary.ByteOrder, values ...any) string {
	var data []byte
	for _, v := range values {
		data = kit.Must(binary.Append(data, order, v))
	}
	return string(data)
}

// attributes prints each one's name, type and values.
func attributes(b *pointfile.Batch) []string {
	list := filekit.Describe(b)
	for k, a := range b.Attributes {
		for i := range a.Values.Len() {
			list[k] += " " + string(a.Values.AppendText(nil, i))
		}
	}
	return list
}

func TestRealFiles(t *testing.T) {
	t.Parallel()
	filekit.Open(Open).EachExpected(t, "ply")
}

func TestRecognizes(t *testing.T) {
	t.Parallel()
	for _, head := range []string{"", "plywood\n", "ply x y z\n", "1 2 3\nply\n"} {
		assert.False(t, Recognizes([]byte(head)), head)
	}
}

func TestPlyfile(t *testing.T) {
	t.Parallel()
	for _, path := range fixtures {
		data := string(kit.Must(os.ReadFile(path)))
		b, h := read(t, data)
		require.Len(t, b.Points, 20)
		if h.Detail != "binary, big-endian" {
			require.Equal(t, "links []int32", filekit.Describe(b)[0])
			b.Attributes = b.Attributes[1:]
		}
		require.Equal(t, []string{"a int8", "c uint8", "d uint16", "e int32", "f uint32"}, filekit.Describe(b))
		for i, p := range b.Points {
			k := float64(i)
			require.Equal(t, [3]float64{float64(float32(k / 10)), 5e6 + k/1000, -k}, p)
			for column, want := range []float64{-k, 200 + k, 60000 + k, -100000 * k, 4e9 + k} {
				require.InDelta(t, want, b.Attributes[column].Values.At(i), 0)
			}
		}
		assert.Equal(t, []string{`the "face" element (3) is not read`, `the "edge" element (2) is not read`}, h.Notes)
		for n := 0; n < len(data)-8; n += 13 {
			require.Error(t, failure(t, data[:n]), "%s cut at %d", path, n)
		}
		if h.Detail != "ascii" { // whose last row, an edge, is not looked into
			require.ErrorIs(t, failure(t, data[:len(data)-3]), pointfile.ErrCorrupt)
		}
	}
}

func TestTextVariants(t *testing.T) {
	t.Parallel()
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(mesh) }
	for _, data := range []string{
		mesh, "\ufeff" + mesh, strings.ToUpper(mesh), strings.TrimSpace(mesh), mesh + "\x1a", "\n" + mesh,
		replace("\n", "\r\n"), replace("\n", "\r"), replace("\n", " \n\n\t", " ", " \t "), replace("float", "float32"),
		replace("element", "comment end_header\nobj_info a\nelement"), replace("ply\n", "ply\nCreated by a scanner\n"),
		replace("vertex", "point"), replace("float z", "float height"), replace("end_header", "element none 9\nend_header"),
		replace("3 0 1 0", "3 0 1"), replace("3 0 1 0", "3 0 1 0 9 9"),
	} {
		b, _ := read(t, data)
		assert.Equal(t, [][3]float64{{1, 2, 3.5}, {4, 5, 6}}, b.Points, data)
	}
	b, _, err := filekit.Open(Open).Read(t, []byte(replace(".", ",")), pointfile.Options{Decimal: ','})
	require.NoError(t, err)
	assert.Equal(t, [3]float64{1, 2, 3.5}, b.Points[0])
}

func TestBodyThatStartsWithLineEnds(t *testing.T) {
	t.Parallel()
	head := "ply\nformat binary_big_endian 1.0\nelement vertex 1\nproperty uchar x\nproperty uchar y\nproperty uchar z\nend_header\n"
	for _, end := range []string{"\n", "\r\n", "\r", " \r\n", "\r\r\n"} {
		for _, body := range []string{"\n\r\n", "\r\n "} {
			b, h := read(t, strings.ReplaceAll(head, "\n", end)+body)
			assert.Equal(t, [][3]float64{{float64(body[0]), float64(body[1]), float64(body[2])}}, b.Points, "%q", end)
			assert.Empty(t, h.Notes)
		}
	}
}

func TestPackedColourAndWideIntegers(t *testing.T) {
	t.Parallel()
	head := "ply\nformat %s 1.0\nelement vertex 1\n" + xyz + "property uint rgba\nproperty int64 scalar_Time Stamp\nproperty uint64 id\nend_header\n"
	values := []any{[]float32{1, 2, 3}, uint32(0x04010203), int64(-1<<60 - 1), uint64(1<<64 - 1)}
	for format, body := range map[string]string{
		text:         "1 2 3 67174915 -1152921504606846977 18446744073709551615",
		littleEndian: encode(binary.LittleEndian, values...), bigEndian: encode(binary.BigEndian, values...),
	} {
		b, _ := read(t, fmt.Sprintf(head, format)+body)
		assert.Equal(t, []string{"red uint8 1", "green uint8 2", "blue uint8 3", "alpha uint8 4", "time_stamp int64 -1152921504606846977", "id uint64 18446744073709551615"}, attributes(b))
	}
}

func TestListsLongerThanTheWindow(t *testing.T) {
	t.Parallel()
	const n = 12000
	data := bytes.NewBufferString(fmt.Sprintf("ply\nformat binary_big_endian 1.0\nelement vertex %d\nproperty list int short l\n%send_header\n", n, xyz))
	var want [][3]float64
	for i := range n {
		length := i % 3
		if i%5000 == 1 {
			length = 70000
		}
		data.WriteString(encode(binary.BigEndian, int32(length), make([]int16, length), []float32{float32(i), 1, 2}))
		want = append(want, [3]float64{float64(i), 1, 2})
	}
	b, h := read(t, data.String()+"more")
	assert.Equal(t, want, b.Points)
	assert.Contains(t, h.Notes, "4 bytes after the last element are not read")
	written, _ := write(b)
	back, _ := read(t, written)
	filekit.RequireSame(t, b, back)
}

func TestRowsBeyondTheCountAreNoted(t *testing.T) {
	t.Parallel()
	b, h := read(t, "ply\nformat ascii 1.0\nelement vertex 1\n"+xyz+"end_header\n1 2 3\n\n4 5 6\n7 8 9\n")
	assert.Equal(t, [][3]float64{{1, 2, 3}}, b.Points)
	require.Len(t, h.Notes, 1)
	assert.Contains(t, h.Notes[0], "2, from line 10 on, are not read")
}

func TestBoolIsAByte(t *testing.T) {
	t.Parallel()
	head := "ply\nformat %s 1.0\nelement vertex 2\nproperty bool picked\n" + xyz + "end_header\n"
	for _, data := range []string{
		fmt.Sprintf(head, text) + "1 1 2 3\n0 4 5 6\n",
		fmt.Sprintf(head, text) + "True 1 2 3\nfalse 4 5 6\n",
		fmt.Sprintf(head, bigEndian) + encode(binary.BigEndian, true, []float32{1, 2, 3}, false, []float32{4, 5, 6}),
	} {
		b, _ := read(t, data)
		assert.Equal(t, [][3]float64{{1, 2, 3}, {4, 5, 6}}, b.Points)
		assert.Equal(t, []string{"picked uint8 1 0"}, attributes(b))
	}
}

func TestListsOfVerticesAreKept(t *testing.T) {
	t.Parallel()
	head := "ply\nformat %s 1.0\nelement vertex 2\nproperty list uchar short a\n" + xyz +
		"property list uchar float b\nproperty uchar c\nend_header\n"
	for _, data := range []string{
		fmt.Sprintf(head, text) + "2 -1 300 1 2 3 0 7\n0 4 5 6 1 0.5 8\n",
		fmt.Sprintf(head, bigEndian) + encode(binary.BigEndian, uint8(2), []int16{-1, 300}, []float32{1, 2, 3},
			[]uint8{0, 7, 0}, []float32{4, 5, 6}, uint8(1), float32(0.5), uint8(8)),
	} {
		b, _ := read(t, data)
		assert.Equal(t, []string{"a []int16 -1 300 ", "b []float32  0.5", "c uint8 7 8"}, attributes(b))
		written, _ := write(b)
		back, _ := read(t, written)
		filekit.RequireSame(t, b, back)

		b, _, err := filekit.Open(Open).Read(t, []byte(data), pointfile.Options{Names: strings.Fields("_ x y z b c")})
		require.NoError(t, err)
		assert.Equal(t, []string{"b []float32  0.5", "c uint8 7 8"}, attributes(b))
	}
}

func TestNoVertices(t *testing.T) {
	t.Parallel()
	for _, rest := range []string{"ascii 1.0\nelement vertex 0\n" + xyz, "binary_little_endian 1.0\nelement vertex 0\n"} {
		b, h := read(t, "ply\nformat "+rest+"end_header")
		assert.Empty(t, b.Points)
		assert.Empty(t, h.Notes)
	}
}

func TestFaults(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{"ply", "obj", "line 1: corrupt cloud: the file starts with"},
		{"format ascii 1.0\n", "", "no format line"},
		{"ascii 1.0", "", "needs one format line"},
		{"ascii", "zipped", "line 2: unsupported"},
		{"1.0", "2.0", "line 2: unsupported"},
		{"vertex 2", "vertex -2", "line 3: corrupt"},
		{"vertex 2", "vertex 99999999999", "declares 99999999999 vertices"},
		{"element vertex 2\n", "", "belongs to no element"},
		{"float y", "half y", "line 5: unsupported"},
		{"float y", "float", "needs a type and a name"},
		{"property float y", "prop float y", "line 5: corrupt"},
		{"float z", "float w", "no property z"},
		{"vertex 2\nproperty float x", "thing 2", "no vertex element"},
		{"face", "vertex", "second vertex element"},
		{xyz, strings.Repeat(xyz, 2000), "more than 4096 attributes"},
		{"end_header", strings.Repeat("element e 0\n", 300), "more than 256 elements"},
		{"end_header\n", "", "put end_header before the data"},
		{"3.5", "3,5", "decimal comma"},
		{"1 2 3.5", "1,2,3.5", "not commas"},
		{"4 5 6", "4 5", "line 11: corrupt cloud: too few values"},
		{"4 5 6", "4 5 6 7", "line 11: corrupt cloud: too many values"},
		{"float z\n", "float z\nproperty list char int l\n", "line 11: corrupt cloud: too few values"},
		{"float z\n", "list char int l\nproperty float z\n", "not a length"},
		{"3 0 1 0\n", "", `ends after 0 of its 1 "face" elements`},
	} {
		require.ErrorContains(t, failure(t, strings.Replace(mesh, c[0], c[1], 1)), c[2])
	}
	head := "ply\nformat binary_little_endian 1.0\nelement vertex %d\n" + xyz + "element e %d\nproperty %s p\nend_header\n"
	for want, data := range map[string]string{
		"declares 1099511627776 vertices":  fmt.Sprintf(head, int64(1)<<40, 0, "int"),
		`declares 4611686018427387904 "e"`: fmt.Sprintf(head, 0, int64(1)<<62, "int"),
		"negative length":                  fmt.Sprintf(head, 0, 1, "list char int") + "\xff",
		`ends in the middle of the "e"`:    fmt.Sprintf(head, 0, 1, "list uint64 double") + encode(binary.LittleEndian, uint64(1<<61)),
	} {
		require.ErrorContains(t, failure(t, data), want)
	}
}

func FuzzOpen(f *testing.F) {
	f.Add([]byte(mesh))
	f.Add([]byte("ply\rformat binary_big_endian 1.0\relement vertex 1\r" + xyz + "property float rgb\rend_header\r\n123456789abcdef"))
	for _, path := range fixtures {
		f.Add(kit.Must(os.ReadFile(path)))
	}
	filekit.Open(Open).Fuzz(f, 512)
}
