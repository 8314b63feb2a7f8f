package text

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/pointfile"
)

var corrupt, ambiguous, unsupported = pointfile.ErrCorrupt, pointfile.ErrAmbiguous, pointfile.ErrUnsupported

var refusals = []struct {
	text  string
	o     options
	kind  error
	line  int
	cause string
}{
	{"", options{}, corrupt, 1, "no points"},
	{"# nothing\n\n", options{}, corrupt, 1, "no points"},
	{"1 2 3\n4 5\n", options{}, corrupt, 2, "expected 3 values, separated by blanks, but found 2"},
	{"1 2 3\n4", options{}, corrupt, 2, "found 1"},
	{"1,2,3\n4,5,6,7\n", options{}, corrupt, 2, "found 4"},
	{"x,y,z,i\n1,2,3\n", options{}, corrupt, 2, "expected 4"},
	{"x y z\n1 2 3 4\n", options{}, corrupt, 2, "cloud.WithNames"},
	{"1,2,3\n1,2,3\n4;5;6\n", options{}, corrupt, 3, "separated by commas"},
	{"1,2,3\n4,5,", options{}, corrupt, 2, "column 3 is empty"},
	{",1,2,3\n" + strings.Repeat(",1,2,3\n", sampleLines) + "9,1,2,3", options{}, corrupt, sampleLines + 2, "column 1 has no name"},
	{"x,y,z,i\n1,2,3,oops\n1,2,3,4\n", options{}, corrupt, 2, `"oops" in column 4 ("i")`},
	{"1 2 3\n1_0 0x2 1e999\n", options{}, corrupt, 2, `"1_0"`},
	{"1 2 3\n1 2 1e999\n", options{}, corrupt, 2, `"1e999"`},
	{"1 2 3\n1 2-3\n", options{}, corrupt, 2, "found 2"},
	{"1,2,3\n#N/A,2,3\n", options{}, corrupt, 2, "#N/A"},
	{"1;2;3\n#####;2;3\n", options{}, corrupt, 2, "#####"},
	{"x,y,z,name\n1,2,3,\"a\nb\"\n", options{}, corrupt, 2, "quote is not closed"},
	{"name,x,y,z\nA,1,2,3\n#2,1,2,3\n", options{}, ambiguous, 3, "may be a comment"},
	{"x,y,z,name,i\n1,2,3,a,4\n1,2,3,\"b\nc\",4\n", options{}, corrupt, 3, "quote"},
	{"1.5;2.5;3.5\n1,5;2.5;3.5\n", options{}, corrupt, 2, "decimal comma"},
	{"1.5;2,5;3,5\n1,5;2,5;3,5\n", options{}, corrupt, 1, "decimal point"},
	{"x,y,z\n1,2,3\ny,x,z\n1,2,3\n", options{}, corrupt, 3, "does not match"},
	{"# x y z\n1 2 3\n# y x z\n1 2 3\n", options{}, corrupt, 3, "does not match"},
	{"1,5,2,5,3,5\n1,5,2,5,3\n", options{Decimal: ','}, corrupt, 2, `"3,"`},

	// A damaged first row is no title.
	{"1.5 2.5\n1 2 3\n", options{}, corrupt, 1, "cloud.WithSkipLines(1)"},
	{"1.5\n1 2 3\n", options{}, corrupt, 1, "found 1"},
	{"abc 2.5 3.5\n1 2 3\n", options{}, corrupt, 1, `"abc"`},
	{"abc,def,3.5\n1,2,3\n", options{}, corrupt, 1, `"abc"`},
	{"1.5m 2.5m 3.5m 4m\n1 2 3\n", options{}, corrupt, 1, "found 4"},
	{"Scan\n1;2;3\n1,2,3\n1,2,3\n", options{}, corrupt, 2, "found 1"},
	{"Origin: 1 2 3\n1 2 3\n1 2 3\n", options{}, corrupt, 1, "cloud.WithSkipLines(1)"},
	{"x,y,z\nn/a,n/a,n/a\n1,2,3\n", options{}, corrupt, 2, `"n/a"`},
	{"1 2\nx y z\n1 2 3\n", options{}, ambiguous, 1, "above the header"},

	{"3\n1 2 3\n4 5 6\n", options{}, corrupt, 3, "line 1 declares 3 points, but 2 follow"},
	{"2\n1 2 3\n1\n4 5 6\n", options{}, corrupt, 3, "declares 2 points, but 1"},
	{"999999999999999\n", options{}, corrupt, 1, "truncated"},

	{"1,5,2,5,3,5\n", options{}, ambiguous, 1, "cloud.WithDecimal('.') or cloud.WithDecimal(',')"},
	{"x,y,z\n1,5,2,5,3,5\n", options{}, ambiguous, 2, "cloud.WithDecimal"},
	{"1,234;5,678;9,012\n", options{}, ambiguous, 1, `"1,234"`},
	{"1,5;2,5;3,5\n1,5;2,5;3.125\n", options{}, ambiguous, 2, `"3.125"`},
	{"1.234;5.678;9.012\n1.234.567;5.678;9.012\n", options{}, ambiguous, 2, `"1.234.567"`},
	{"a,b,c\n1,2,3\n", options{}, ambiguous, 1, "names no x"},
	{"# x y intensity\n1 2 3\n", options{}, ambiguous, 1, "names no z"},
	{"# range azimuth elevation\n1 2 3\n", options{}, ambiguous, 1, "names no x"},
	{"# y x z in metres\n1 2 3\n", options{}, ambiguous, 1, "cloud.WithNames"},
	{"# time x y z\n0.5 1 2 3 4\n", options{}, ambiguous, 1, "cloud.WithNames"},
	{"1,10,20,3\n2,11,21,3\n3,12,22,3\n", options{}, ambiguous, 1, `cloud.WithNames("column1", "x", "y", "z")`},
	{"101,10.5,20.5,3,TREE\n507,11.5,21.5,3,POLE\n", options{}, ambiguous, 1, `cloud.WithNames("column1", "x", "y", "z", "column5")`},
	{"P1 10.5 20.5 3\n", options{}, ambiguous, 1, `cloud.WithNames("column1", "x", "y", "z")`},
	{"1,2,,4\n", options{}, ambiguous, 1, "does not start with three numbers"},
	{"1 2 3 4\n", named("x,y,z"), ambiguous, 1, "cloud.WithNames has 3"},
	{"1 2 3\n", named("x,y,_"), ambiguous, 1, "no z"},

	{"x y z t\n" + strings.Repeat("1 2 3 0\n", sampleLines) + "1 2 3 1700000000123456789", options{}, unsupported, sampleLines + 2, "more digits"},
	{"x y z t\n" + strings.Repeat("1 2 3 1700000000123456789\n", sampleLines) + "1 2 3 0.5", options{}, unsupported, sampleLines + 2, "int64"},
	{"Latitude,Longitude,Altitude\n1,2,3\n", options{}, unsupported, 1, "project"},
	{"# lon lat h\n1 2 3\n", options{}, unsupported, 1, "project"},
	{"x,y\n1,2\n", options{}, unsupported, 2, "two numbers"},
	{"[\n[1, 2, 3],\n]", options{}, unsupported, 1, "JSON"},
	{`{"points": [1, 2, 3, 4, 5]}`, options{}, unsupported, 1, "JSON"},
	{"<?xml?>\n1 2 3\n", options{}, unsupported, 1, "XML"},
	{"# cube\no cube\nv 1 2 3\nf 1 1 1\n", options{}, unsupported, 3, "OBJ"},
	{"OFF\n1 0 0\n1 2 3\n", options{}, unsupported, 1, "OFF"},
	{"ncols 3\nnrows 1\n1 2 3\n", options{}, unsupported, 1, "Esri"},
	{"1\n1\n0 0 0\n1 0 0\n0 1 0\n0 0 1\n1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n1 2 3 0.5\n", options{}, unsupported, 1, "PTX"},
	{"Dear all,\nthe scan is done.\n", options{}, unsupported, 1, "not a table"},
	{"Dear all,\nwe did 3 of the 5 scans in 2 days.\n", options{}, unsupported, 1, "not a table"},
	{"1\x00 \x002\x00 \x003\x00\n\x00", options{}, unsupported, 1, "UTF-16"},
	{strings.Repeat("1 ", maxColumns+1), options{}, unsupported, 1, "columns"},
	{"1 2 3\n", options{Delimiter: '.'}, unsupported, 1, "cloud.WithDelimiter"},
	{"1 2 3\n", options{Decimal: ';'}, unsupported, 1, "cloud.WithDecimal"},
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	for _, c := range refusals {
		t.Run(excerpt([]byte(c.text)), func(t *testing.T) {
			_, _, err := open.Read(t, []byte(c.text), c.o)
			var located *pointfile.Error
			require.ErrorAs(t, err, &located)
			assert.Equal(t, c.line, located.Line, err)
			assert.Contains(t, located.Cause, c.cause)
			require.ErrorIs(t, err, c.kind)
		})
	}
}

func TestAnEndlessLineIsRefused(t *testing.T) {
	t.Parallel()
	for _, rows := range []int{1, 50000} {
		_, _, err := open.Read(t, []byte(strings.Repeat("1 2 3\n", rows)+strings.Repeat("1", 2*pointfile.MaxLine)), options{})
		var located *pointfile.Error
		require.ErrorAs(t, err, &located)
		assert.Equal(t, rows+1, located.Line)
	}
}

func TestAFailedReadIsNotTheEnd(t *testing.T) {
	t.Parallel()
	for _, failure := range []error{errors.New("unplugged"), io.ErrUnexpectedEOF} {
		r := io.MultiReader(strings.NewReader(strings.Repeat("1 2 3\n", 50000)), iotest.ErrReader(failure))
		d, err := Open(pointfile.NewSource(r), options{Threads: 2})
		require.NoError(t, err)
		for b := pointfile.NewBatch(d.Header(), 0); err == nil; {
			err = d.Decode(b, 1<<20)
		}
		require.ErrorIs(t, err, failure)
	}
}
