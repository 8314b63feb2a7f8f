package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/cloud"
	kit "github.com/golattice/go-lattice/internal/testkit"
)

func TestInfoOnOddFiles(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		file   string
		points int64
		detail string
		notes  []string
	}{
		{"six_columns.bin", 200, "6 float32 columns", []string{
			"the values repeat in rows of 6, and are read so; --columns gives another number",
		}},
		{"doubles.bin", 200, "4 float64 columns", nil},
		{"count_too_low.pts", 9, "separated by blanks, decimal point", []string{
			"the columns have no names, and are taken as x,y,z,intensity,red,green,blue; --names gives others",
			"line 1 declares 8 points, but 9 follow it; the count is ignored, and all are read",
		}},
		{"one_row_too_many.ply", 2, "ascii", []string{
			"there are more rows than the header declares: 1, from line 10 on, are not read; raise its count to read them",
		}},
		{"odd_face_row.ply", 3, "ascii", []string{`the "face" element (1) is not read`}},
		{"bool_property.ply", 2, "binary, little-endian", nil},
	} {
		o := latticebench(t, "info", kit.Shared(t, "faults/"+c.file), "--json")
		require.Equal(t, exitDone, o.status, o.stderr)
		info := decode[cloudInfo](t, o)
		assert.Equal(t, c.points, info.Points, c.file)
		assert.Equal(t, c.detail, info.Detail, c.file)
		assert.Equal(t, c.notes, info.Notes, c.file)
	}
	o := latticebench(t, "info", kit.Shared(t, "faults/flat.npy"))
	assert.Equal(t, exitFailed, o.status)
	assert.Contains(t, o.stderr, "shape [800]")
}

func TestSixteenBitColoursConvertForViewersAndReadBack(t *testing.T) {
	t.Parallel()
	in := kit.Shared(t, "faults/colour16.las")
	want := kit.Must(cloud.ReadFile(in))
	for name, says := range map[string]string{"o.ply": "property uchar red\n", "o.pcd": " rgb "} {
		out := filepath.Join(t.TempDir(), name)
		o := latticebench(t, "convert", in, out)
		require.Equal(t, exitDone, o.status, o.stderr)
		assert.Contains(t, string(kit.Must(os.ReadFile(out))), says)
		assert.Equal(t, want.Attributes, kit.Must(cloud.ReadFile(out)).Attributes)
	}
}
