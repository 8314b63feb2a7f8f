package cloud_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/bench/simulate"
	"github.com/golattice/go-lattice/cloud"
	kit "github.com/golattice/go-lattice/internal/testkit"
)

// lasIn returns a LAS file whose record of well-known text holds a system.
func lasIn(system string, points ...[3]float64) *bytes.Reader {
	var file bytes.Buffer
	kit.Must(cloud.Write(&file, &cloud.Cloud{Points: points}, cloud.LAS))
	le, head := binary.LittleEndian, make([]byte, 60)
	copy(head[2:], "LASF_Projection")
	le.PutUint16(head[18:], 2112)
	le.PutUint64(head[20:], uint64(len(system)))
	le.PutUint64(file.Bytes()[235:], uint64(file.Len()))
	le.PutUint32(file.Bytes()[243:], 1)
	return bytes.NewReader(slices.Concat(file.Bytes(), head, []byte(system)))
}

func TestUnitNames(t *testing.T) {
	t.Parallel()
	assert.Equal(t, cloud.Units{XY: cloud.USFoot, Z: cloud.USFoot}, kit.Must(cloud.ParseUnits("us-ft")))
	assert.Equal(t, cloud.Units{XY: 1, Z: 0.3048}, kit.Must(cloud.ParseUnits("m, FT")))
	for _, bad := range []string{"", "m,", "yd", "1", "m,m,m"} {
		require.ErrorContains(t, kit.Err(cloud.ParseUnits(bad)), "m, ft or us-ft")
	}
	units, text := []cloud.Unit{0, 1, 0.3048, 1200.0 / 3937, 0.9144}, `["0","m","ft","us-ft","0.9144"]`
	assert.JSONEq(t, text, string(kit.Must(json.Marshal(units))))
	var back []cloud.Unit
	require.NoError(t, json.Unmarshal([]byte(text), &back))
	assert.Equal(t, units, back)
	for _, bad := range []string{"-1", "NaN", "Inf", "yd"} {
		require.Error(t, new(cloud.Unit).UnmarshalText([]byte(bad)))
	}
}

func TestUnitsOfFiles(t *testing.T) {
	t.Parallel()
	onMap := [][3]float64{{5e5, 4e6, 10}}
	var degrees [][3]float64
	for i := range 100 {
		degrees = append(degrees, [3]float64{9 + float64(i%10)*1e-4, 48 + float64(i/10)*1e-4, 300})
	}
	for _, c := range []struct {
		system string
		points [][3]float64
		want   cloud.Units
		err    error
	}{
		{"", onMap, cloud.Units{}, nil},
		{"EPSG:2992", onMap, cloud.Units{XY: cloud.Foot, Z: cloud.Foot}, nil},
		{"EPSG:26910+6360", onMap, cloud.Units{XY: cloud.Metre, Z: cloud.USFoot}, nil},
		{"EPSG:6360", onMap, cloud.Units{Z: cloud.USFoot}, nil},
		{"EPSG:4326", degrees[:1], cloud.Units{}, cloud.ErrNotProjected},
		{"EPSG:4978", onMap, cloud.Units{}, cloud.ErrNotProjected},
		{"EPSG:26910", degrees, cloud.Units{}, cloud.ErrNotProjected},
		{"", degrees, cloud.Units{}, cloud.ErrNotProjected},
		{"", [][3]float64{{4161299, 659086, 4772569}}, cloud.Units{}, cloud.ErrNotProjected},
		{"EPSG:1", onMap, cloud.Units{}, cloud.ErrAmbiguous},
	} {
		read := kit.Must(cloud.Read(lasIn(c.system, c.points...)))
		got, err := read.Units()
		require.ErrorIs(t, err, c.err, c.system)
		assert.Equal(t, c.want, got, c.system)
		if err != nil {
			require.ErrorContains(t, err, "cloud.WithUnits")
		}

		read.Source.Units = cloud.Units{XY: 0.001}
		assert.Equal(t, cloud.Units{XY: 0.001, Z: 0.001}, kit.Must(read.Units()))
		read = kit.Must(cloud.Read(lasIn(c.system, c.points...), cloud.WithUnits(cloud.Units{XY: cloud.Metre})))
		assert.Equal(t, cloud.Units{XY: 1, Z: 1}, kit.Must(read.Units()))
	}
}

func TestUnitsOfText(t *testing.T) {
	t.Parallel()
	feet := cloud.Units{XY: cloud.Foot, Z: cloud.Metre}
	c := kit.Must(cloud.Read(strings.NewReader("1 2 3\n4 5 6\n"), cloud.WithUnits(feet)))
	assert.Equal(t, feet, kit.Must(kit.Must(c.Chunks().Collect()).Units()))
	warnings := kit.Must(cloud.Write(new(bytes.Buffer), c, cloud.Text))
	assert.Contains(t, strings.Join(warnings, "\n"), "ft,m; read it with cloud.WithUnits")
	c.Source.Units.Z = cloud.Unit(math.NaN())
	require.ErrorContains(t, kit.Err(c.Units()), "lengths")
}

func TestUnitsOfAScanAllocateNothing(t *testing.T) {
	c := kit.Must(simulate.Street(simulate.StreetOptions{}))
	assert.Zero(t, testing.AllocsPerRun(5, func() { kit.Must(c.Units()) }))
}

func TestUnitsOfRealFiles(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]cloud.Units{
		"faults/base.laz":                      {XY: cloud.Metre, Z: cloud.Metre},
		"faults/evlr_offset_zero.laz":          {XY: cloud.Metre, Z: cloud.Metre},
		"faults/height_in_feet.laz":            {XY: cloud.Metre, Z: cloud.USFoot},
		"aerial/test/us_nebraska_ft.las":       {XY: cloud.USFoot, Z: cloud.USFoot},
		"formats/las/laspy_1_4_w_evlr.las":     {XY: cloud.USFoot, Z: cloud.USFoot},
		"formats/las/pdal_autzen-bmx-2023.las": {XY: cloud.Metre, Z: cloud.USFoot},
		"formats/laz/pdal_autzen_trim.laz":     {XY: cloud.Foot, Z: cloud.Foot},
		"clouds/lone_star.laz":                 {}, // its keys say geocentric, wrongly
	} {
		r := kit.Must(cloud.Open(kit.Shared(t, name)))
		assert.Equal(t, want, kit.Must(kit.Must(r.Next(1000)).Units()), name)
		r.Close()
	}
	for _, name := range []string{"faults/degrees.laz", "faults/geocentric.laz", "formats/las/pdal_epsg_4326.las"} {
		c := kit.Must(cloud.ReadFile(kit.Shared(t, name)))
		require.ErrorIs(t, kit.Err(c.Units()), cloud.ErrNotProjected, name)
		c.Source = cloud.Source{}
		require.ErrorIs(t, kit.Err(c.Units()), cloud.ErrNotProjected, name)
	}
}
