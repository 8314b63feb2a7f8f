package cloud_test

import (
	"bytes"
	"encoding/binary"
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/cloud"
	kit "github.com/golattice/go-lattice/internal/testkit"
)

func parse(text string, opts ...cloud.ReadOption) *cloud.Cloud {
	return kit.Must(cloud.Read(strings.NewReader(text), opts...))
}

// through writes c in a format and reads it again.
func through(c *cloud.Cloud, format cloud.Format) *cloud.Cloud {
	return parse(string(encode(c, format)))
}

func texts(c *cloud.Cloud, name string) (all []string) {
	a := kit.Must(c.Attribute(name))
	for i := range a.Len() {
		all = append(all, a.Text(i))
	}
	return all
}

func TestAnOrganisedCloudKeepsItsShapeAndViewpoint(t *testing.T) {
	t.Parallel()
	const view = "WIDTH 3\nHEIGHT 2\nVIEWPOINT 1.5 2 3 0 1 0 0\n"
	c := parse("FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\n" + view + "DATA ascii\nnan nan nan\n" + strings.Repeat("1 2 3\n", 5))
	classified := c.With(cloud.NewAttribute("classification", make([]uint8, 6)))
	path := filepath.Join(t.TempDir(), "out.pcd")
	assert.Empty(t, kit.Must(cloud.WriteChunks(t.Context(), path, cut(classified, 4))))
	assert.Contains(t, string(kit.Must(os.ReadFile(path))), view)
	assert.Contains(t, string(encode(through(c, cloud.PLY), cloud.PCD)), view)
	assert.Contains(t, string(encode(c, cloud.NPY)), "(2, 3, 3)")
	assert.Contains(t, string(encode(through(classified, cloud.NPY), cloud.PCD)), "WIDTH 3\nHEIGHT 2\n")

	finite := kit.Must(c.Finite())
	assert.Contains(t, string(encode(finite, cloud.PCD)), "WIDTH 5\nHEIGHT 1\nVIEWPOINT 1.5 2 3 0 1 0 0\n")
	warnings := strings.Join(kit.Must(cloud.Write(io.Discard, finite, cloud.Text)), "\n")
	assert.Contains(t, warnings, "3 by 2")
	assert.Contains(t, warnings, "1.5 2 3 0 1 0 0")
}

func TestTimeStampsKeepEveryDigit(t *testing.T) {
	t.Parallel()
	for _, stamps := range [][]string{
		{"1700000000123456789", "1700000000000000000"},
		{"1700000000000000256", "-1700000000000000000"},
		{"18446744073709551615", "0"},
		{"1700000000123456", "1700000000123457"},
		{"1700000000.123456", "1700000000.123457"},
	} {
		rows := fmt.Sprintf("1 2 3 %s\n4 5 6 %s\n", stamps[0], stamps[1])
		assert.Equal(t, stamps, texts(parse(rows), "column4"))
		c := parse("x y z stamp\n" + rows)
		for _, format := range writable {
			assert.Equal(t, stamps, texts(through(through(c, format), cloud.Text), "stamp"), format)
		}
	}
}

func TestAFloatAttributeThatIsPrintedInFullIsNotNarrowed(t *testing.T) {
	t.Parallel()
	const row = "637012.24 0.1 3 1700000000.123456\n"
	for _, head := range []string{
		"FIELDS x y z t\nSIZE 4 4 4 4\nTYPE F F F F\nPOINTS 1\nDATA ascii\n",
		"ply\nformat ascii 1.0\nelement vertex 1\nproperty float x\nproperty float y\nproperty float z\nproperty float t\nend_header\n",
	} {
		c := parse(head + row)
		assert.Equal(t, [][3]float64{{637012.25, float64(float32(0.1)), 3}}, c.Points)
		assert.Equal(t, []string{"1700000000.123456"}, texts(c, "t"))
	}
}

func TestWordsAreKeptOrRefused(t *testing.T) {
	t.Parallel()
	const table = "x;y;z;label;n\n1;2;3;oak, old;1\n1;2;3;=1+1;2\n1;2;3;\"say \"\"a;b\"\"\";3\n1;2;3;;4\n1;2;3;%s;5\n"
	for _, last := range []string{"forêt", "for\xeat"} { // UTF-8 and Windows-1252
		c := parse(fmt.Sprintf(table, last)).With(cloud.NewAttribute("classification", make([]uint8, 5)))
		want := []string{"oak, old", "=1+1", `say "a;b"`, "", last}
		assert.Equal(t, want, texts(kit.Must(cut(c, 2).Collect()), "label"))
		assert.Equal(t, want, texts(through(through(c, cloud.NPY), cloud.Text), "label"))

		var cells []string
		for _, row := range kit.Must(csv.NewReader(bytes.NewReader(encode(c, cloud.Text))).ReadAll()) {
			cells = append(cells, row[3])
		}
		assert.Equal(t, []string{"label", "oak, old", "'=1+1", `say "a;b"`, "", last}, cells)
	}
	text := fmt.Sprintf(table, "elm")
	for _, format := range []cloud.Format{cloud.LAS, cloud.LAZ, cloud.PLY, cloud.PCD} {
		_, err := cloud.Write(io.Discard, parse(text), format)
		require.ErrorIs(t, err, cloud.ErrUnsupported)
		require.ErrorContains(t, err, `the column "label"; write .csv or .npy, or leave it out with a _ in cloud.WithNames`)
		assert.Len(t, through(parse(text, cloud.WithNames("x", "y", "z", "_", "n")), format).Points, 5)
		assert.Len(t, through(parse("x,y,z,remarks\n1,2,3,\n"), format).Points, 1, "nothing is lost")
	}
}

func TestColoursAreShownAndKept(t *testing.T) {
	t.Parallel()
	coloured := func(red, green, blue cloud.Attribute) *cloud.Cloud {
		return &cloud.Cloud{Points: make([][3]float64, 1), Attributes: []cloud.Attribute{red, green, blue}}
	}
	words := func(name string, v uint16) cloud.Attribute { return cloud.NewAttribute(name, []uint16{v}) }
	floats := func(name string, v float32) cloud.Attribute { return cloud.NewAttribute(name, []float32{v}) }
	for _, c := range []*cloud.Cloud{
		coloured(words("red", 65535), words("green", 51<<8+7), words("blue", 3)),
		coloured(words("red", 255), words("green", 51), words("blue", 0)),
		coloured(floats("red", 1), floats("green", 0.2), floats("blue", 0)),
		coloured(floats("red", 255), floats("green", 51), floats("blue", 0.25)),
	} {
		ply, pcd := string(encode(c, cloud.PLY)), string(encode(c, cloud.PCD))
		assert.Contains(t, ply, "float z\nproperty uchar red\nproperty uchar green\nproperty uchar blue\n")
		assert.Contains(t, ply, "end_header\n"+strings.Repeat("\x00", 12)+"\xff\x33\x00")
		assert.Contains(t, pcd, "FIELDS x y z rgb")
		assert.Contains(t, pcd, "DATA binary\n"+strings.Repeat("\x00", 12)+"\x00\x33\xff\x00")
		for _, back := range []*cloud.Cloud{parse(ply), parse(pcd)} {
			require.Len(t, back.Attributes, 3)
			for i, a := range c.Attributes {
				assert.Equal(t, a.Name(), back.Attributes[i].Name())
				assert.Equal(t, values(a), values(back.Attributes[i]))
			}
		}
	}
}

func TestAStreamObeysTheLimitBeforeItTakesTheMemory(t *testing.T) {
	const points, limit = 1 << 19, 1 << 20 // 12 MiB in memory
	c := &cloud.Cloud{Points: make([][3]float64, points)}
	// One point of literal zeros, and then repeats of 264 bytes.
	const repeats = 1 << 16
	packed, size := "\x0b"+strings.Repeat("\x00", 12)+strings.Repeat("\xe0\xff\x00", repeats), 12+264*repeats
	sizes := kit.Must(binary.Append(nil, binary.LittleEndian, []uint32{uint32(len(packed)), uint32(size)}))
	streams := map[cloud.Format]string{
		"compressed":     fmt.Sprintf("FIELDS x y z\nPOINTS %d\nDATA binary_compressed\n%s%s", size/12, sizes, packed),
		"words":          "x,y,z,name\n" + strings.Repeat("1,2,3,"+strings.Repeat("w", 4000)+"\n", 400),
		cloud.Text:       strings.Repeat("1.0000000 2.0000000 3.0000000\n", points),
		cloud.Headerless: strings.Repeat("\x00", 16*points),
	}
	for _, format := range []cloud.Format{cloud.LAS, cloud.PLY, cloud.PCD, cloud.NPY} {
		streams[format] = string(encode(c, format))
	}
	for format, data := range streams {
		read := func(limit int64) error {
			return kit.Err(cloud.Read(struct{ io.Reader }{strings.NewReader(data)},
				cloud.WithMaxMemory(limit), cloud.WithColumns(4), cloud.WithThreads(1)))
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		require.ErrorIs(t, read(limit), cloud.ErrTooLarge, format)
		runtime.ReadMemStats(&after)
		if format != cloud.Text && format != "words" { // whose blocks and sample take a fixed few MiB
			assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(6<<20), format)
		}
		require.NoError(t, read(64<<20), format)
	}
}
