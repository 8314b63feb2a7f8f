package text

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	encoding "golang.org/x/text/encoding/unicode"

	"github.com/golattice/go-lattice/internal/pointfile"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/internal/testkit/filekit"
)

type options = pointfile.Options

var open = filekit.Open(Open)

func named(list string) options { return options{Names: strings.Split(list, ",")} }

// show prints the points, and then each attribute.
func show(b *pointfile.Batch) string {
	parts := []string{fmt.Sprint(b.Points)}
	for _, a := range b.Attributes {
		var values []string
		for i := range a.Values.Len() {
			values = append(values, string(a.Values.AppendText(nil, i)))
		}
		parts = append(parts, a.Name+fmt.Sprint(values))
	}
	return strings.Join(parts, " ")
}

func utf16(order encoding.Endianness, text string) string {
	return kit.Must(encoding.UTF16(order, encoding.UseBOM).NewEncoder().String(text))
}

const two = "[[1.5 -2 3] [40 5.25 6]]"

// sameTwoPoints are all spellings of two.
var sameTwoPoints = map[string]string{
	"blanks":             "  1.5   -2\t3 \n\t40 5.25  6\n",
	"aligned tabs":       "x\ty\tz\n1.5\t\t-2\t\t3\n40\t\t5.25\t\t6\n",
	"padded commas":      "1.5 , -2 ,3\n40,\t5.25, 6",
	"bars":               "| x | y | z |\n|---|---|---|\n| 1.5 | -2 | 3 |\n| 40 | 5.25 | 6 |\n",
	"commas in blanks":   "1,5 -2,0 3,0\n40,0 5,25 6,0\n",
	"commas in tabs":     "1,5\t-2\t3\n40\t5,25\t6\n",
	"commas in quotes":   "\"1,5\",-2,3\n40,\"5,25\",6\n",
	"quoted":             "\"X\";\"Y\";\"Z\"\n\"1,5\";\" -2 \";\"3\"\n\"40\";\"5,25\";\"6\"\n",
	"single quotes":      "'x','y','z'\n1.5,-2,3\n40,5.25,6\n",
	"trailing":           "x,y,z,,\n1.5,-2,3,,\n40,5.25,6\n,,,,\n",
	"leading":            ";;;\n;1.5;-2;3\n;40;5.25;6\n",
	"reordered":          "Elevation,Northing,Easting\n3,-2,1.5\n6,5.25,40\n",
	"units in names":     "Z (m) Y (m) X (m)\n3 -2 1.5\n6 5.25 40\n",
	"unit suffixes":      "y_m,x_m,z_m\n-2,1.5,3\n5.25,40,6\n",
	"spaces in names":    "Point Name  Pos Y  Pos X  Pos Z\nA -2 1.5 3\nB 5.25 40 6\n",
	"commented header":   "% made by me\n% y, x, z\n% in metres\n-2 1.5 3\n5.25 40 6\n",
	"labelled header":    "# Columns: y x z\n-2 1.5 3\n5.25 40 6\n",
	"mark in a name":     "\"//X\",\"Y\",\"Z\"\n1.5,-2,3\n40,5.25,6\n",
	"three-word comment": "# height above ground\n1.5 -2 3 # the first\n// more\n#9 9 9\n40 5.25 6\n",
	"prose comment":      "# x y z are in metres\n1.5 -2 3\n40 5.25 6\n",
	"pandas index":       ",x,y,z\n0,1.5,-2,3\n1,40,5.25,6\n",
	"number column":      "#,x,y,z\n7,1.5,-2,3\n9,40,5.25,6\n",
	"names and codes":    "Point,x,y,z,Code,Remarks,When\n7,1.5,-2,3,12,,2020-01-01\nSTN1,40,5.25,6,\"oak, old\",,2020-01-02\n",
	"words last":         "1.5\t-2\t3\tpole 12\n40\t5.25\t6\tpole 13\n",
	"titles":             "3D scan of bridge 7\nDate: 2020-01-02 10:11\nPoints: 2\n-----\n\n1.5 -2 3\n40 5.25 6\n",
	"metadata":           "Origin: 1 2 3\nScale 1 1 1 1\nName x y z\nA 1.5 -2 3\nB 40 5.25 6\n",
	"metadata above":     "Origin: 1 2 3\nx y z code\n1.5 -2 3 A\n40 5.25 6 B\n",
	"groups and units":   "Place,,\nx,y,z\n[m],[m],[m]\n1.5,-2,3\n40,5.25,6\n",
	"sep line":           "sep=:\nx:y:z\n1,5:-2:3\n40:5,25:6\n",
	"count":              "2,,\n1.5,-2,3\n40,5.25,6\n",
	"count above header": "2\nx y z\n1.5 -2 3\n40 5.25 6\n",
	"counted blocks":     "1\n1.5 -2 3\n0\n1\n40 5.25 6\n",
	"joined":             "\ufeffScan\nx,y,z\nm,m,m\n1.5,-2,3\n\x1a\ufeffScan\n\"X\",\"Y\",\"Z\"\nm,m,m\n40,5.25,6\n",
	"UTF-16":             utf16(encoding.LittleEndian, "x\ty\tz\r\n1.5\t−2\t3\r\n40\t5.25\t6\r\n"),
	"UTF-16 big-endian":  utf16(encoding.BigEndian, "1.5 -2 3\n40 5.25 6"),
	"line ends":          "x y z\r\r\n1.5 -2 3\r40 5.25 6\r\n\x1a",
	"Ctrl-Z on a row":    "1.5 -2 3\n40 5.25 6\x1a",
	"code fence":         "```csv\n1.5,-2,3\n40,5.25,6\n```\n",
	"number forms":       "+.15E1 −2. 0.3D+01\n4e1 525e-2 006\n",
}

var besideTheTwoPoints = map[string]string{
	"spaces in names": " point_name[A B]",
	"pandas index":    " index[0 1]",
	"number column":   " index[7 9]",
	"names and codes": " point[7 STN1] code[12 oak, old] remarks[ ] when[2020-01-01 2020-01-02]",
	"words last":      " column4[pole 12 pole 13]",
	"metadata":        " name[A B]",
	"metadata above":  " code[A B]",
}

func TestSpellingsOfTheSamePoints(t *testing.T) {
	t.Parallel()
	for name, text := range sameTwoPoints {
		t.Run(name, func(t *testing.T) {
			assert.True(t, Recognizes([]byte(text)))
			b, _, err := open.Read(t, []byte(text), options{})
			require.NoError(t, err)
			assert.Equal(t, two+besideTheTwoPoints[name], show(b))
		})
	}
}

func TestValuesAndNotes(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		text       string
		o          options
		want, note string
	}{
		{text: "x,y,z,i\n", want: "[] intensity[]"},
		{text: "//X;Y;Z\n0\n", want: "[]"},
		{text: "0\n", want: "[]"},
		{text: "1,5 2,5 3,5", want: "[[1.5 2.5 3.5]]"},
		{text: "100,500 200,500 300,500\n0,125 1,000 2,000", want: "[[100.5 200.5 300.5] [0.125 1 2]]"},
		{text: "1.234;5.678;9.012", want: "[[1.234 5.678 9.012]]"},
		{text: "1,234;5,678;9,012", o: options{Decimal: ','}, want: "[[1.234 5.678 9.012]]"},
		{text: "1,234;5,678;9,012", o: options{Decimal: '.'}, want: "[[1234 5678 9012]]", note: "separate thousands"},
		{text: "1.234,5;2.000;3", want: "[[1234.5 2000 3]]", note: "separate thousands"},
		{text: "1,234.5 2,000 -1,000.25", want: "[[1234.5 2000 -1000.25]]", note: "separate thousands"},
		{text: "1 234,5;2\u00a0000;1'000", want: "[[1234.5 2000 1000]]"},
		{text: "1,5,-2,5,3,05", o: options{Decimal: ','}, want: "[[1.5 -2.5 3.05]]"},
		{text: "1,5,2,5,3,5", o: options{Decimal: '.'}, want: "[[1 5 2]] red[5] green[3] blue[5]", note: "cloud.WithNames"},
		{text: "x,y,z,r,g,b\n1,5,2,5,3,5", o: options{Decimal: ','}, want: "[[1 5 2]] red[5] green[3] blue[5]"},
		{text: "nan -Inf 1.#INF00\n-nan(ind) infinity -1.#IND", want: "[[NaN -Inf +Inf] [NaN +Inf NaN]]"},
		{text: "x,y,z,a,,c\n1,2,3,,5,\n1,2,3,NA,,\n1,2,3,4,\"\",", want: "[[1 2 3] [1 2 3] [1 2 3]] a[NaN NaN 4] column5[5 NaN NaN] c[NaN NaN NaN]"},
		{text: "x\ty\tz\ta\tb\n1\t2\t3\t\t5\n1\t2\t3\t4\t\n", want: "[[1 2 3] [1 2 3]] a[NaN 4] b[5 NaN]"},
		{text: "x;y;z;Intensit\xe9\n1;2;3;4\n", want: "[[1 2 3]] Intensit\xe9[4]"},
		{text: "x,y,z,0,1,2\n1,2,3,4,5,6\n", want: "[[1 2 3]] 0[4] 1[5] 2[6]"},
		{text: "x y z kind\n1 2 3 tree\n", want: "[[1 2 3]] kind[tree]"},
		{text: "x,y,z,label,classification\n1,2,3,tree,pole 1 # 2\n", want: "[[1 2 3]] label[tree] classification_text[pole 1 # 2]"},
		{text: "x,y,z,id\n1,2,3,007\n", want: "[[1 2 3]] id[007]"},
		{text: "1 2 3 1700000000.25\n", want: "[[1 2 3]] column4[1700000000.25]", note: "taken as x,y,z,column4;"},
		{text: "x,y,z,t\n1,2,3,1700000000123456789\n1,2,3,\n", want: "[[1 2 3] [1 2 3]] t[1700000000123456789 ]"},
		{text: "x,y,z,t\n1,2,3,1700000000.123456789\n", want: "[[1 2 3]] t[1700000000.123456789]"},
		{text: "x,y,z,t\n1,2,3,1700000000.123456717\n", want: "[[1 2 3]] t[1700000000.1234567]"}, // printed from a float64
		{text: "1\n1 2 3\n4 5 6\n", want: "[[1 2 3] [4 5 6]]", note: "declares 1 points, but 2 follow"},
		{text: "My scan\n1 2 3\n", want: "[[1 2 3]]", note: `line 1, "My scan"`},
		{text: "1 2 3\n#4 5 6\n", want: "[[1 2 3]]", note: "comment lines"},
		{text: "1 2 3 4\n5 6 7 8\n", want: "[[1 2 3] [5 6 7]] intensity[4 8]", note: "taken as x,y,z,intensity;"},
		{text: "1 2 3\n2 2 3\n3 2 3\n", want: "[[1 2 3] [2 2 3] [3 2 3]]", note: "point numbers"},
		{text: "7,10.5,20.5,3,TREE\n", o: named("_,y,x,z,_"), want: "[[20.5 10.5 3]]"},
		{text: "lon,lat,h\n1,2,3\n", o: named("x,y,z"), want: "[[1 2 3]]", note: "cloud.WithNames used"},
		{text: "9 9 9\r\n\r\n9\r\n1:2:3\r\n", o: options{SkipLines: 3, Delimiter: ':'}, want: "[[1 2 3]]"},
		{text: "1¦2¦3\n", o: options{Delimiter: '¦'}, want: "[[1 2 3]]"},
	} {
		t.Run(c.text, func(t *testing.T) {
			b, h, err := open.Read(t, []byte(c.text), c.o)
			require.NoError(t, err)
			assert.Equal(t, c.want, show(b))
			assert.Equal(t, c.note == "", len(h.Notes) == 0, h.Notes)
			assert.Contains(t, strings.Join(h.Notes, "\n"), c.note)
		})
	}
}

// NumPy 2 and pandas wrote these from the formulas below.
func TestFilesFromNumPyAndPandas(t *testing.T) {
	t.Parallel()
	want := &pointfile.Batch{}
	var intensity []float64
	for i := range 40 {
		want.Points = append(want.Points, [3]float64{637000 + float64(i*1000)/7, float64(-i*i) / 3, float64(i) / 1024})
		intensity = append(intensity, float64(i*37%256))
	}
	want.Attributes = []pointfile.Attribute{{Name: "intensity", Values: pointfile.ColumnOf(intensity)}}
	paths := kit.Must(filepath.Glob("testdata/*.*"))
	require.Len(t, paths, 6)
	for _, path := range paths {
		t.Run(path, func(t *testing.T) {
			got, _, err := open.Read(t, kit.Must(os.ReadFile(path)), options{})
			require.NoError(t, err)
			got.Attributes = got.Attributes[len(got.Attributes)-1:] // some start with an index or a name
			filekit.RequireSame(t, want, got)
		})
	}
}

func TestRealFiles(t *testing.T) {
	t.Parallel()
	open.EachExpected(t, "text")
}

func TestManyBlocks(t *testing.T) {
	t.Parallel()
	const rows = 60000
	for _, end := range []string{"\n", "\r\n", "\r"} {
		var text bytes.Buffer
		for i := range rows {
			if i%20000 == 0 {
				text.WriteString("20000" + end)
			}
			fmt.Fprintf(&text, "%d.5 0.12345678901234 0.12345678901234 %d%s", i, -i, end)
		}
		b, h, err := open.Read(t, text.Bytes(), options{})
		require.NoError(t, err)
		require.Len(t, b.Points, rows)
		assert.Less(t, h.Reserve, 2*rows)
		for i, p := range b.Points {
			if p[0] != float64(i)+0.5 || b.Attributes[0].Values.At(i) != float64(-i) {
				t.Fatalf("point %d is %v", i, p)
			}
		}
		_, _, err = open.Read(t, append(text.Bytes(), "1,5 2 3 4"...), options{})
		require.ErrorContains(t, err, `line 60004: corrupt cloud: "1,5" in column 1 has a decimal comma`)
	}
}

func TestRecognizesAHeaderLongerThanTheHeadInAnyScript(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"intensité,", "反射強度,", "\ufffd"} {
		header := []byte("x,y,z," + strings.Repeat(name, pointfile.HeadSize))
		for cut := range utf8.UTFMax {
			assert.True(t, Recognizes(header[:pointfile.HeadSize-cut]), name)
		}
	}
}

func TestRecognizesNoFloats(t *testing.T) {
	t.Parallel()
	scan := kit.Must(os.ReadFile(kit.Testdata("clouds/street_2k.bin")))
	for at := 0; at+pointfile.HeadSize < len(scan); at += 160 {
		assert.False(t, Recognizes(scan[at:][:pointfile.HeadSize]))
		assert.False(t, Recognizes(scan[at:][:64]))
	}
	assert.False(t, Recognizes(make([]byte, 64)))
	assert.False(t, Recognizes(nil))
}

func FuzzOpen(f *testing.F) {
	for _, text := range sameTwoPoints {
		f.Add([]byte(text))
	}
	for _, c := range refusals {
		f.Add([]byte(c.text))
	}
	open.Fuzz(f, 4096)
}
