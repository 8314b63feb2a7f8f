package crs_test

import (
	"encoding/binary"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/crs"
)

const (
	ft          = 0.3048
	usFoot      = 1200.0 / 3937
	clarkesFoot = 0.3047972654
)

// want is a system, and a part of its doubt.
type want struct {
	kind  crs.Kind
	xy, z float64
	doubt string
}

func (w want) check(t *testing.T, got crs.System, name any) {
	t.Helper()
	assert.Equal(t, w.doubt == "", got.Doubt() == "", "%v: %s", name, got.Doubt())
	assert.Contains(t, got.Doubt(), w.doubt, name)
	if w.doubt == "" {
		assert.Equal(t, []any{w.kind, w.xy, w.z}, []any{got.Kind, got.XY, got.Z}, name)
	}
}

func TestFromText(t *testing.T) {
	const (
		geogcs   = `GEOGCS["g",DATUM["d",SPHEROID["s",6378137,298.257]],UNIT["degree",0.01745]]`
		metric   = `PROJCS["Grid (ft)",` + geogcs + `,PROJECTION["p"],UNIT["metre",1]]`
		base     = `BASEGEOGCRS["g",DATUM["d",ELLIPSOID["e",6378137,298.257,LENGTHUNIT["metre",1]]]]`
		inFeet   = `LENGTHUNIT["US survey foot",0.304800609601219]`
		inMetres = `LENGTHUNIT["metre",1]`
		start    = `PROJCRS["p",` + base + `,CONVERSION["c",PARAMETER["False easting",0,` + inMetres + `]],CS[Cartesian,2],`
		projcrs  = start + `AXIS["x",east,` + inFeet + `],AXIS["y",north,` + inFeet + `]]`
		vertcrs  = `VERTCRS["v",VDATUM["d"],CS[vertical,1],AXIS["h",up,` + inMetres + `]]`
	)
	for _, c := range []struct {
		text string
		want want
	}{
		{"", want{}},
		{"''", want{}},
		{"EPSG:2263", want{crs.Projected, usFoot, 0, ""}},
		{"urn:ogc:def:crs:EPSG::2992", want{crs.Projected, ft, 0, ""}},
		{"epsg:26910+6360", want{crs.Projected, 1, usFoot, ""}},
		{"EPSG:7415", want{crs.Projected, 1, 1, ""}},
		{"EPSG:2314", want{crs.Projected, clarkesFoot, 0, ""}},
		{"EPSG:4326", want{crs.Geographic, 0, 0, ""}},
		{"EPSG:4978", want{crs.Geocentric, 1, 1, ""}},
		{"EPSG:999999", want{doubt: "EPSG:999999"}},
		{"EPSG:26910+1", want{doubt: "EPSG:1 "}},

		{metric, want{crs.Projected, 1, 0, ""}},
		{geogcs, want{crs.Geographic, 0, 0, ""}},
		{`GEOCCS["c",UNIT["metre",1]]`, want{crs.Geocentric, 1, 1, ""}},
		{`COMPD_CS["c",` + metric + `,VERT_CS["v",UNIT["foot",0.3048]]]`, want{crs.Projected, 1, ft, ""}},
		{metric + `,VERTCS["v",VDATUM["d"],UNIT["Foot_US",0.3048006096]]`, want{crs.Projected, 1, usFoot, ""}},
		{`PROJCS["p",UNIT["ft",0.3048],VERTCS["v",UNIT["US survey foot",1.0]]]`, want{crs.Projected, ft, usFoot, ""}},
		{`PROJCS["p",` + geogcs + `,AUTHORITY["EPSG","2263"]]`, want{crs.Projected, usFoot, 0, ""}},
		{"\ufefflocal_cs (\"a \"\"]\"\" b\",\r\n unit (\"mm\", 1E-3))", want{crs.Projected, 0.001, 0, ""}},
		{`PROJCS["p",` + geogcs + `]`, want{doubt: "no unit"}},
		{`PROJCS["p",UNIT["m",-1]]`, want{doubt: "no unit"}},
		{metric[:len(metric)-20], want{doubt: "can be read"}},
		{strings.Repeat("A[", 1000), want{doubt: "can be read"}},
		{"+proj=utm +zone=10 +units=us-ft", want{doubt: "can be read"}},

		{projcrs, want{crs.Projected, usFoot, 0, ""}},
		{start + `AXIS["x",east],AXIS["y",north],` + inFeet + `]`, want{crs.Projected, usFoot, 0, ""}},
		{projcrs[:len(projcrs)-1] + `,AXIS["h",up,` + inMetres + `]]`, want{crs.Projected, usFoot, 1, ""}},
		{`COMPOUNDCRS["c",` + projcrs + `,` + vertcrs + `]`, want{crs.Projected, usFoot, 1, ""}},
		{`BOUNDCRS[SOURCECRS[` + projcrs + `],TARGETCRS[` + geogcs + `]]`, want{crs.Projected, usFoot, 0, ""}},
		{`GEODCRS["g",CS[ellipsoidal,2]]`, want{crs.Geographic, 0, 0, ""}},
		{`GEODCRS["g",CS[Cartesian,3],` + inMetres + `]`, want{crs.Geocentric, 1, 1, ""}},
		{start + `AXIS["x",east,` + inFeet + `],AXIS["y",north,` + inMetres + `]]`, want{doubt: "x and y"}},
	} {
		c.want.check(t, crs.FromText(c.text), c.text)
	}
}

func TestGeoKeys(t *testing.T) {
	const citation = `ESRI PE String = PROJCS["p",UNIT["Foot",0.3048]],VERTCS["v",UNIT["Meter",1.0]]|`
	numbers := binary.LittleEndian.AppendUint64(nil, math.Float64bits(0.2))
	for name, c := range map[string]struct {
		codes map[uint16]uint16
		more  []uint16
		want  want
	}{
		"empty":             {codes: map[uint16]uint16{1024: 1}},
		"code":              {map[uint16]uint16{2048: 4269, 3072: 2263}, nil, want{crs.Projected, usFoot, 0, ""}},
		"unit over code":    {map[uint16]uint16{3072: 32104, 3076: 9003}, nil, want{crs.Projected, usFoot, 0, ""}},
		"vertical code":     {map[uint16]uint16{3072: 26910, 4096: 6360}, nil, want{crs.Projected, 1, usFoot, ""}},
		"vertical unit":     {map[uint16]uint16{3072: 26910, 4096: 5703, 4099: 9002}, nil, want{crs.Projected, 1, ft, ""}},
		"vertical datum":    {map[uint16]uint16{3072: 2263, 4096: 5103}, nil, want{crs.Projected, usFoot, 0, ""}},
		"only heights":      {map[uint16]uint16{4099: 9002}, nil, want{0, 0, ft, ""}},
		"another unit":      {map[uint16]uint16{3072: 32767, 3076: 9005}, nil, want{crs.Projected, clarkesFoot, 0, ""}},
		"own unit":          {map[uint16]uint16{3076: 32767}, []uint16{3077, 34736, 1, 0}, want{crs.Projected, 0.2, 0, ""}},
		"citation":          {map[uint16]uint16{3072: 32767}, []uint16{3073, 34737, 999, 0}, want{crs.Projected, ft, 1, ""}},
		"geographic":        {map[uint16]uint16{1024: 2, 2048: 32767, 3076: 9001}, nil, want{crs.Geographic, 0, 0, ""}},
		"only a datum":      {map[uint16]uint16{2048: 4326}, nil, want{crs.Geographic, 0, 0, ""}},
		"misplaced degrees": {map[uint16]uint16{1024: 1, 3072: 4326}, nil, want{crs.Geographic, 0, 0, ""}},
		"geocentric":        {map[uint16]uint16{1024: 3, 2048: 4978}, nil, want{crs.Geocentric, 1, 1, ""}},
		"unknown code":      {map[uint16]uint16{3072: 1}, nil, want{doubt: "EPSG:1 "}},
		"unknown heights":   {map[uint16]uint16{3072: 26910, 4096: 1}, nil, want{doubt: "EPSG:1 "}},
		"no unit":           {map[uint16]uint16{3072: 32767}, []uint16{3077, 34736, 1, 9}, want{doubt: "no known unit"}},
	} {
		words := append([]uint16{1, 1, 0, 0}, c.more...)
		for key, code := range c.codes {
			words = append(words, key, 0, 1, code)
		}
		directory, err := binary.Append(nil, binary.LittleEndian, words)
		require.NoError(t, err)
		c.want.check(t, crs.ParseGeoKeys(directory, numbers, []byte(citation)).System(), name)
	}
}

func FuzzFromText(f *testing.F) {
	f.Add(`COMPD_CS["c",PROJCS["p",UNIT["m",1],AXIS["x"]],GEODCRS["g",CS[a],ID["EPSG",1]]]`)
	f.Fuzz(func(t *testing.T, text string) {
		s := crs.FromText(text)
		assert.True(t, s.XY >= 0 && s.Z >= 0 && !math.IsInf(s.XY+s.Z, 0))
	})
}
