package segment_test

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/cloud"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/tensor"
	"github.com/golattice/go-lattice/train/segment"
)

func tableFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "surveys.tsv")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestATableAsPeopleSaveIt(t *testing.T) {
	t.Parallel()
	const clean = "path\tnote\tcodes\nsüd/a 1.laz\t3\" deep\t1=other|vegetation 3=\nb.laz\t\t\n"
	for name, text := range map[string]string{
		"clean":      clean,
		"Windows":    "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n") + "\t\t\r\n",
		"UTF-16":     kit.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"trimmed":    strings.TrimSpace(clean),
		"commas":     "Codes, Path\n\"1=other|vegetation, 3=\", süd/a 1.laz\n\n,b.laz\n",
		"semicolons": "\"path\";\"codes\"\n\"süd/a 1.laz\";\"1=other|vegetation 3=\"\n\"b.laz\";\"\"\n",
	} {
		path := tableFile(t, text)
		require.True(t, segment.IsTable(path), name)
		surveys := kit.Must(segment.ReadTable(path))
		require.Len(t, surveys, 2, name)
		assert.Equal(t, filepath.Join(filepath.Dir(path), "süd", "a 1.laz"), surveys[0].Name, name)
		assert.Equal(t, []segment.Codes{{1: {"other", "vegetation"}, 3: {}}, {}}, []segment.Codes{surveys[0].Codes, surveys[1].Codes}, name)
	}
	assert.Nil(t, kit.Must(segment.ReadTable(tableFile(t, "path\na.laz\n")))[0].Codes)
	assert.False(t, segment.IsTable(tableFile(t, "x\ty\tz\tpath\n1\t2\t3\t4\n")))
	for says, text := range map[string]string{
		"lists no files": "path\n", "no column named path": "file\na\n", "line 3: ": "path\na\na\n", "its path is empty": "path\tcodes\n\t1=a\n",
		"write them as in": "path\tcodes\na\t1:other\n", "1 is given twice": "path\tcodes\na\t1=a 1+2=b\n", "it has 3 columns": "path,codes\na,1=a,2=b\n",
	} {
		assert.ErrorContains(t, kit.Err(segment.ReadTable(tableFile(t, text))), says)
	}
}

func TestPartialLabelsAreScoredByTheirRule(t *testing.T) {
	t.Parallel()
	d := kit.CPU()
	// The class is low below a z of 1, high above 3, and otherwise middle.
	layer := &nn.Linear{Weight: kit.Dense(d, []float32{-1, 0, 1}, 1, 3), Bias: kit.Dense(d, []float32{1, 0, -3})}
	m := kit.Must(model.New(d, layer, model.WithFeatures("z"), model.WithClasses(kit.Must(segment.ParseClasses("low=2,middle=*:1,high=6+9"))...)))
	c := &cloud.Cloud{}
	for i, z := range []float64{0, 0, 2, 0, 2, 4, 4, 4, 4} {
		c.Points = append(c.Points, [3]float64{float64(i), 0, z})
	}
	c = c.With(cloud.NewAttribute("classification", []uint8{2, 2, 2, 1, 1, 1, 6, 9, 20}))
	var partial, whole segment.Score
	wrong := 0
	partial.Observe = func(_ [3]float64, _ int, isWrong bool) {
		if isWrong {
			wrong++
		}
	}
	require.NoError(t, partial.AddSurvey(t.Context(), m, segment.Survey{Chunks: c.Chunks(), Codes: kit.Must(segment.ParseCodes("1=middle|high 9="))}))
	assert.Equal(t, map[string]float64{"low": 0.5, "high": 1}, partial.IoUByName())
	assert.Equal(t, []int64{7, 2, 2}, []int64{partial.Points(), partial.Ignored, int64(wrong)})
	assert.InDelta(t, 5.0/7, partial.Accuracy(), 1e-12)
	_, calibrated := partial.CalibrationError()
	assert.False(t, calibrated)

	require.NoError(t, whole.Add(t.Context(), m, c))
	assert.InDeltaMapValues(t, map[string]float64{"low": 0.5, "middle": 0.2, "high": 0.75}, segment.MeanOverClouds([]*segment.Score{&partial, &whole}), 1e-12)
	// At z = 0 and 4 the confidence is the same, and 4 of 7 are right. At 2 it is another, and 1 of 2.
	sure, unsure := math.E/(math.E+1+math.Exp(-3)), 1/(1+2/math.E)
	gap, _ := whole.CalibrationError()
	assert.InDelta(t, (math.Abs(7*sure-4)+math.Abs(2*unsure-1))/9, gap, 1e-6)

	err := whole.AddSurvey(t.Context(), m, segment.Survey{Chunks: c.Chunks(), Codes: segment.Codes{1: {"water"}}})
	assert.ErrorContains(t, err, `code 1 is "water", which is none of the classes ["low" "middle" "high"]`)
}

func recoded(c *cloud.Cloud, change func(uint8) uint8) *cloud.Cloud {
	labels := slices.Clone(labelsOf(c))
	for i, label := range labels {
		labels[i] = change(label)
	}
	return c.With(cloud.NewAttribute("classification", labels))
}

func TestAClassIsLearntFromPartialLabelsAlone(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("slow without the assembly")
	}
	allBut := func(seed uint64, kept uint8, codes string) segment.Survey {
		c := recoded(tile(seed, 90)[0], func(code uint8) uint8 { return map[bool]uint8{true: code, false: 1}[code == kept] })
		return segment.Survey{Chunks: c.Chunks(), Codes: kit.Must(segment.ParseCodes(codes))}
	}
	o := small(200)
	o.Holdout, o.Validation, o.Settle = 0, tile(3, 60), 0.2
	o.Metadata.VoxelShape, o.Metadata.Features = []float64{1, 1, 0.25}, []string{"last_return", "above_plane_4", "above_opening_8"}
	surveys := []segment.Survey{allBut(1, 2, "1=vegetation|building"), allBut(2, 6, "1=vegetation|ground")}
	_, history, err := segment.TrainSurveys(t.Context(), kit.CPU(), surveys, o)
	require.NoError(t, err)
	assert.Greater(t, history.Validations[9].IoU["vegetation"], 0.7)
}

func TestWholeFilesAreHeldOutAndEachIsReadOnceForTraining(t *testing.T) {
	t.Parallel()
	reads := make([]int, 5)
	var surveys []segment.Survey
	for i := range reads {
		c := recoded(tile(uint64(i), 20)[0], func(code uint8) uint8 { return min(code, 5) })
		if i == 2 { // it would be held out, but no other has a building
			labelsOf(c)[0] = 6
		}
		surveys = append(surveys, segment.Survey{Chunks: func(visit func(*cloud.Cloud) error) error {
			reads[i]++
			return visit(c)
		}})
	}
	a, history, err := segment.TrainSurveys(t.Context(), kit.CPU(), surveys, small(1))
	require.NoError(t, err)
	assert.Equal(t, []int{1, 1, 1, 2, 1}, reads)
	var s segment.Score
	require.NoError(t, s.AddSurvey(t.Context(), kit.Must(model.Compile(a)), surveys[3]))
	assert.InDelta(t, s.Accuracy(), history.Validations[0].Accuracy, 0)
}

func TestFineTuningKeepsWhatItCanOfTheHead(t *testing.T) {
	t.Parallel()
	d, clouds := kit.CPU(), tile(1, 30)
	first, _, err := segment.Train(t.Context(), d, clouds, small(5))
	require.NoError(t, err)
	dir := t.TempDir()
	kit.Must(first.Save(dir))
	rows := func(a *artifact.Artifact) *model.Result {
		return kit.Must(kit.Must(model.Compile(a)).Predict(t.Context(), clouds[0]))
	}
	o := segment.FineTuning(kit.Must(artifact.Load(d, dir)))
	o.Steps, o.LearningRate = 1, 1e-12
	o.Metadata.Classes = kit.Must(segment.ParseClasses("building=60,low=2+3,tree=5,wire=14"))
	tuned, _, err := segment.Train(t.Context(), d, clouds, o)
	require.NoError(t, err)
	old := rows(first).Row(7)
	kit.RequireClose(t, []float32{old[2], (old[0] + old[1]) / 2, old[1], 0}, rows(tuned).Row(7), 1e-5)

	b := nn.NewBuilder(d, 1)
	o.From = kit.Must(model.Define(d, nn.Sequential{b.Linear(6, 3), nn.ReLU{}}, model.WithFeatures(strings.Join(o.Metadata.Features, ","))))
	_, _, err = segment.Train(t.Context(), d, clouds, o)
	require.ErrorIs(t, err, tensor.ErrArgument)
	require.ErrorContains(t, err, "does not end in a linear layer")
}
