package survey_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/bench/simulate"
	"github.com/golattice/go-lattice/cloud"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/survey"
)

func projected(name string, code int) string {
	cited := ""
	if code != 0 {
		cited = fmt.Sprintf(`,AUTHORITY["EPSG","%d"]`, code)
	}
	return fmt.Sprintf(`PROJCS[%q,GEOGCS["g",AUTHORITY["EPSG","4258"]],UNIT["metre",1]%s]`, name, cited)
}

func withHeights(horizontal string, code int) string {
	return fmt.Sprintf(`COMPD_CS["both",%s,VERT_CS["v",UNIT["metre",1],AUTHORITY["EPSG","%d"]]]`, horizontal, code)
}

func moved(c *cloud.Cloud, by [3]float64) *cloud.Cloud {
	copied := *c
	copied.Points = slices.Clone(c.Points)
	for i := range copied.Points {
		for axis, v := range by {
			copied.Points[i][axis] += v
		}
	}
	return &copied
}

func TestWhichFilesAreOneSurvey(t *testing.T) {
	t.Parallel()
	type edits = map[string]func([]byte) []byte
	half := func(n int, x0, x1 float64) *cloud.Cloud {
		return cut(func(i int, x, y float64) bool { return i%2 == n && x >= x0 && x < x1 && y < 60 })
	}
	untimed := func(c *cloud.Cloud) *cloud.Cloud {
		return c.With(cloud.NewAttribute("gps_time", make([]float64, len(c.Points))))
	}
	line := func(c *cloud.Cloud, id uint16) *cloud.Cloud {
		return c.With(cloud.NewAttribute("point_source_id", slices.Repeat([]uint16{id}, len(c.Points))))
	}
	scan := func(seed uint64) *cloud.Cloud {
		c := kit.Must(simulate.Street(simulate.StreetOptions{Seed: seed, Beams: 4, Columns: 256}))
		return &cloud.Cloud{Points: c.Points}
	}
	centred := [3]float64{-east - 30, -north - 30}
	even, odd := half(0, 0, 60), half(1, 0, 60)
	beside := files{"a.las": square(0, 0, 30, 60), "b.las": square(30, 0, 60, 60)}
	utm32, utm33 := projected("UTM 32", 25832), projected("UTM 33", 25833)
	const refused = 0
	for name, c := range map[string]struct {
		files  files
		edits  edits
		clouds int
		says   string
	}{
		"tiles":                 {beside, nil, 1, "2 files are one survey"},
		"tiles of two years":    {files{"a.las": square(0, 0, 30, 60), "b.las": timed(square(30, 0, 60, 60), someDate+year)}, nil, 1, "one survey"},
		"tiles around 0":        {files{"a.las": moved(square(0, 0, 34, 60), centred), "b.las": moved(square(26, 0, 60, 60), centred)}, nil, 1, "one survey"},
		"strips of one day":     {files{"a.las": even, "b.las": timed(odd, someDate+600)}, nil, 1, "one survey"},
		"strips, in week times": {files{"a.las": line(timed(even, 1000), 1), "b.las": line(timed(odd, 5000), 2)}, nil, 1, "one survey"},
		"strips with no times":  {files{"a.las": untimed(half(0, 0, 60)), "b.las": untimed(half(1, 30, 90))}, nil, 1, "one survey"},
		"a copy with no times":  {files{"a.las": untimed(even), "b.ply": untimed(even)}, nil, 1, "one survey"},
		"one system, two ways":  {beside, edits{"a.las": inSystem(utm32), "b.las": inSystem(withHeights(projected("Zone 32", 25832), 7837))}, 1, "one survey"},

		"scans":          {files{"a.ply": scan(1), "b.ply": scan(2), "c.pcd": scan(3)}, nil, 3, "as scans do in their sensors' frames"},
		"scans in LAS":   {files{"a.las": scan(1), "b.las": scan(2)}, nil, 2, "sensors' frames"},
		"rooms":          {files{"a.ply": moved(even, [3]float64{-east, -north}), "b.ply": moved(odd, [3]float64{-east, -north})}, nil, 2, "sensors' frames"},
		"two zones":      {beside, edits{"a.las": inSystem(utm32), "b.las": inSystem(utm33)}, 2, "2 coordinate systems, which are not mixed: UTM 32; UTM 33"},
		"two of heights": {beside, edits{"a.las": inSystem(withHeights(utm32, 7837)), "b.las": inSystem(withHeights(utm32, 5783))}, 2, "not mixed"},
		"two dates": {
			files{"a.las": even, "b.las": half(0, 60, 120), "c.las": timed(half(1, 30, 90), someDate+year), "d.las": timed(half(1, 90, 150), someDate+year)},
			nil, 2, "2 dates, which are not mixed",
		},

		"a system and none":    {beside, edits{"a.las": inSystem(utm32)}, refused, "UTM 32 and none"},
		"systems with no code": {beside, edits{"a.las": inSystem(projected("one", 0)), "b.las": inSystem(projected("two", 0))}, refused, "one and two"},
		"twice with no times":  {files{"a.las": untimed(even), "b.las": untimed(odd)}, nil, refused, "two flight lines or two dates"},
		"twice in a month":     {files{"a.las": even, "b.las": timed(odd, someDate+year/12)}, nil, refused, "two flight lines or two dates"},
		"a second version":     {files{"a.las": even, "b.las": moved(even, [3]float64{2: 0.3})}, nil, refused, "two versions"},
		"written years apart": {
			files{"a.las": untimed(half(0, 0, 60)), "b.las": untimed(half(1, 30, 90))},
			edits{"a.las": writtenIn(2015), "b.las": writtenIn(2021)}, refused, "months apart",
		},
	} {
		j := newJob(t, c.files.write(t))
		for file, change := range c.edits {
			edit(t, j.in, file, change)
		}
		s, _, notes, err := j.plan()
		if c.clouds == refused {
			require.ErrorIs(t, err, survey.ErrUndecided, name)
			assert.Regexp(t, `a\.las and .*b\.las .*`+c.says, err, name)
		} else {
			require.NoError(t, err, name)
			assert.Equal(t, c.clouds, s.Groups(), name)
			assert.Contains(t, strings.Join(notes, "\n"), c.says, name)
		}
		for grouping, clouds := range map[survey.Grouping]int{survey.Separate: len(c.files), survey.Together: 1} {
			j.options.Grouping = grouping
			s, _, _, err = j.plan()
			require.NoError(t, err, name)
			assert.Equal(t, clouds, s.Groups(), name)
		}
	}
}

func TestTwoDatesAreEachAWhole(t *testing.T) {
	t.Parallel()
	f := grid(2, 0, "las")
	for name, c := range grid(3, 0, "las") {
		f["later_"+name] = timed(c, someDate+year)
	}
	j := newJob(t, f.write(t))
	s, _, _, _ := j.plan()
	assert.Equal(t, 2, s.Groups())
	j.run(0, 1)
	j.requireAsWhole(f)
}

func TestAFolderOfScansIsNotReadToPlanIt(t *testing.T) {
	t.Parallel()
	f, scan := files{}, kit.Must(cloud.ReadFile(kit.Testdata("clouds/street_2k.bin")))
	for i := range 20 {
		f[fmt.Sprintf("%02d.ply", i)] = scan
	}
	j, counted := newJob(t, f.write(t)), &counting{bytes: map[string]int64{}}
	j.options.Store = counted
	s, _, _, _ := j.plan()
	assert.Equal(t, 20, s.Groups())
	assert.Len(t, counted.bytes, 8)
}

func TestAModelThatCannotBeTiledTakesEachFileAlone(t *testing.T) {
	t.Parallel()
	j := newJob(t, grid(2, 0, "las").write(t))
	j.model = kit.Must(model.New(kit.CPU(), nn.Sequential{nn.ReLU{}, &nn.InstanceNorm{}}))
	s, _, notes, _ := j.plan()
	assert.Equal(t, 4, s.Groups())
	assert.Contains(t, notes[0], "each file is run alone, because the model cannot run in tiles")
	j.options.Grouping = survey.Together
	_, _, _, err := j.plan()
	require.ErrorIs(t, err, model.ErrNotLocal)
}
