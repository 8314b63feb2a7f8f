package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/cloud"
	kit "github.com/golattice/go-lattice/internal/testkit"
)

func TestInfoOnOddFiles(t *testing.T) {
	for _, c := range []struct {
		file         string
		points       int64
		detail, note string
	}{
		{"six_columns.bin", 200, "6 float32 columns", "rows of 6"},
		{"doubles.bin", 200, "4 float64 columns", ""},
		{"count_too_low.pts", 9, "", "declares 8 points, but 9"},
		{"one_row_too_many.ply", 2, "", "more rows than the header declares"},
		{"odd_face_row.ply", 3, "", ""},
		{"bool_property.ply", 2, "", ""},
	} {
		o := latticebench(t, "info", kit.Shared(t, "faults/"+c.file), "--json")
		require.Equal(t, exitDone, o.status, o.stderr)
		info := decode[cloudInfo](t, o)
		assert.Equal(t, c.points, info.Points, c.file)
		assert.Contains(t, info.Detail, c.detail)
		assert.Contains(t, strings.Join(info.Notes, "\n"), c.note)
	}
	o := latticebench(t, "info", kit.Shared(t, "faults/flat.npy"))
	assert.Equal(t, exitFailed, o.status)
	assert.Contains(t, o.stderr, "shape [800]")
}

func TestSixteenBitColoursConvertForViewersAndReadBack(t *testing.T) {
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
