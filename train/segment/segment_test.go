package segment_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/bench/simulate"
	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/cuda/sim"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/tensor"
	"github.com/golattice/go-lattice/train"
	"github.com/golattice/go-lattice/train/segment"
)

func tile(seed uint64, side float64) []*cloud.Cloud {
	return []*cloud.Cloud{kit.Must(simulate.Survey(simulate.SurveyOptions{Seed: seed, Width: side, Length: side, Density: 3, Origin: [3]float64{770000, 6277000, 30}}))}
}

func small(steps int) segment.Options {
	o := segment.Defaults()
	o.Metadata.VoxelSize, o.Metadata.Classes = 1, kit.Must(segment.ParseClasses("ground=2,vegetation=3+4+5,building=6"))
	o.Channels, o.Steps, o.Batch, o.Crop = []int{8, 8, 16, 16}, steps, 3, 24
	return o
}

func TestASmallNetworkLearnsASimulatedSurvey(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("slow without the assembly")
	}
	o := small(250)
	o.Validation, o.Holdout = tile(2, 80), 0
	a, history, err := segment.Train(t.Context(), kit.CPU(), tile(1, 120), o)
	require.NoError(t, err)
	var s segment.Score
	require.NoError(t, s.Add(t.Context(), kit.Must(model.Compile(a)), o.Validation[0]))
	assert.Greater(t, s.Accuracy(), 0.95)
	assert.Greater(t, s.MeanIoU(), 0.85)
	require.Len(t, history.Validations, 10)
	assert.Equal(t, segment.Validation{Step: 250, Accuracy: s.Accuracy(), MeanIoU: s.MeanIoU(), IoU: s.IoUByName()}, history.Validations[9])
}

func weightsOf(t *testing.T, a *artifact.Artifact) []byte {
	dir := t.TempDir()
	kit.Must(a.Save(dir))
	return kit.Must(os.ReadFile(filepath.Join(dir, "weights.safetensors")))
}

func TestAnInterruptedRunResumesToTheSameBits(t *testing.T) {
	o, clouds := small(12), tile(1, 40)
	want, wantHistory, err := segment.Train(t.Context(), kit.Threads(1), clouds, o)
	require.NoError(t, err)

	o.Checkpoint, o.CheckpointEvery = filepath.Join(t.TempDir(), "checkpoint"), 4
	var beforeKill []byte
	ctx, cancel := context.WithCancel(t.Context())
	o.Progress = func(h *segment.History) {
		if len(h.Losses) == 7 {
			beforeKill = kit.Must(os.ReadFile(o.Checkpoint))
			cancel()
		}
	}
	_, _, err = segment.Train(ctx, kit.Threads(2), clouds, o)
	require.ErrorIs(t, err, context.Canceled)
	onCancel := kit.Must(os.ReadFile(o.Checkpoint))

	o.Progress = nil
	for says, c := range map[string]struct {
		change func(*segment.Options)
		clouds []*cloud.Cloud
	}{
		"stopped after step 7": {func(o *segment.Options) { o.Resume = false }, clouds},
		"with seed 0, not 1":   {func(o *segment.Options) { o.Seed = 1 }, clouds},
		"on other clouds":      {func(*segment.Options) {}, tile(2, 40)},
	} {
		other := o
		other.Resume = true
		c.change(&other)
		_, _, err := segment.Train(t.Context(), kit.CPU(), c.clouds, other)
		require.ErrorIs(t, err, segment.ErrCheckpoint)
		require.ErrorContains(t, err, says)
	}

	o.Resume = true
	for steps, checkpoint := range map[int][]byte{4: beforeKill, 7: onCancel} {
		require.NoError(t, os.WriteFile(o.Checkpoint, checkpoint, 0o600))
		require.Equal(t, steps, kit.Must(train.Inspect(o.Checkpoint, nil)))
		got, history, err := segment.Train(t.Context(), kit.Threads(7), clouds, o)
		require.NoError(t, err)
		assert.Equal(t, wantHistory, history)
		assert.Equal(t, weightsOf(t, want), weightsOf(t, got))
	}
}

func TestAStepOnACardBringsBackNothingOfItsPoints(t *testing.T) {
	t.Parallel()
	card, o := kit.Sim(t, sim.Config{}, backend.Config{}), small(3)
	o.Channels, o.Batch, o.Crop, o.Holdout, o.Precision = []int{4, 4}, 1, 12, 0, tensor.Float16
	o.Checkpoint = filepath.Join(t.TempDir(), "checkpoint")
	var down []int64
	o.Progress = func(*segment.History) { down = append(down, card.Calls().BytesDown) }
	_, got, err := segment.Train(t.Context(), kit.Wrap(card), tile(1, 40), o)
	require.NoError(t, err)
	require.Greater(t, got.Voxels, int64(200))
	assert.Less(t, down[2]-down[1], int64(300))

	o.Progress = nil
	_, want, err := segment.Train(t.Context(), kit.CPU(), tile(1, 40), o)
	require.NoError(t, err)
	kit.RequireClose(t, want.Losses, got.Losses, 2e-3)

	o.Resume, o.Precision = true, tensor.Float32
	_, _, err = segment.Train(t.Context(), kit.CPU(), tile(1, 40), o)
	require.ErrorIs(t, err, segment.ErrCheckpoint)
	assert.ErrorContains(t, err, "precision float16, not float32")
}

func TestALossThatIsNotFiniteKeepsTheLastGoodCheckpoint(t *testing.T) {
	t.Parallel()
	o, clouds := small(200), tile(1, 40)
	o.Checkpoint, o.CheckpointEvery, o.Channels = filepath.Join(t.TempDir(), "checkpoint"), 1, []int{4}
	o.LearningRate, o.WeightDecay = 1000, 1 // each step multiplies the weights by about −40
	steps := 0
	o.Progress = func(h *segment.History) { steps = len(h.Losses) }
	_, _, err := segment.Train(t.Context(), kit.CPU(), clouds, o)
	require.ErrorIs(t, err, train.ErrNotFinite)
	require.Greater(t, steps, 1)
	assert.InDelta(t, steps, kit.Must(train.Inspect(o.Checkpoint, nil)), 1)
}

func TestCloudsThatCannotBeTrainedOn(t *testing.T) {
	t.Parallel()
	c := tile(1, 10)[0]
	all := func(code float32) []*cloud.Cloud {
		return []*cloud.Cloud{c.With(cloud.NewAttribute("classification", slices.Repeat([]float32{code}, len(c.Points))))}
	}
	for says, clouds := range map[string][]*cloud.Cloud{
		"no attribute named": {{Points: c.Points}}, "other than 0": all(0), "at least two": all(2), "one of the classes": all(float32(math.NaN())),
	} {
		_, _, err := segment.Train(t.Context(), kit.CPU(), clouds, small(1))
		require.ErrorIs(t, err, segment.ErrNoLabels)
		require.ErrorContains(t, err, says)
	}
}

func TestClassesMapLabels(t *testing.T) {
	t.Parallel()
	classes := kit.Must(segment.ParseClasses("other=*:1, ground=2,vegetation=3+4+5,tall=300:7"))
	assert.Equal(t, []artifact.Class{
		{Name: "other", WriteAs: 1}, {Name: "ground", ReadFrom: []int{2}, WriteAs: 2},
		{Name: "vegetation", ReadFrom: []int{3, 4, 5}, WriteAs: 5}, {Name: "tall", ReadFrom: []int{300}, WriteAs: 7},
	}, classes)
	c := (&cloud.Cloud{Points: make([][3]float64, 5)}).With(cloud.NewAttribute("classification", []float64{64, 2, 4, 300, 2.5}))
	assert.Equal(t, []int32{0, 1, 2, 3, -1}, kit.Must(segment.Labels(c, classes)))
	assert.Equal(t, []int32{-1, 0, 1, 2, -1}, kit.Must(segment.Labels(c, classes[1:])))
	assert.Equal(t, artifact.Class{Name: "class 300", ReadFrom: []int{300}, WriteAs: 300}, kit.Must(segment.ClassesOf(c))[3])
	for _, list := range []string{"", "a", "a=", "a=x", "a=1,a=2", "a=1,b=1", "a=*:1,b=*:2", "a=-1"} {
		assert.ErrorIs(t, kit.Err(segment.ParseClasses(list)), tensor.ErrArgument, list)
	}
}

func TestAScoreCountsWhatAModelSays(t *testing.T) {
	t.Parallel()
	d := kit.CPU()
	// The class is 1 where z is above 2, and otherwise 0.
	layer := &nn.Linear{Weight: kit.Dense(d, []float32{0, 1, 0}, 1, 3), Bias: kit.Dense(d, []float32{2, 0, -1})}
	m := kit.Must(model.New(d, layer, model.WithFeatures("z"), model.WithClasses(kit.Must(segment.ParseClasses("low=2,high=6,absent=9"))...)))
	c := &cloud.Cloud{Points: [][3]float64{{0, 0, 0}, {0, 0, 1}, {0, 0, 3}, {0, 0, 4}, {0, 0, 5}, {math.NaN()}}}
	var s segment.Score
	require.NoError(t, s.Add(t.Context(), m, c.With(cloud.NewAttribute("classification", []uint8{2, 2, 2, 6, 1, 2}))))
	assert.Equal(t, [][]int64{{2, 1, 0}, {0, 1, 0}, {0, 0, 0}}, s.Confusion)
	assert.Equal(t, map[string]float64{"low": 2.0 / 3, "high": 0.5}, s.IoUByName())
	assert.InDeltaSlice(t, []float64{2, 0.75, 7.0 / 12}, []float64{float64(s.Ignored), s.Accuracy(), s.MeanIoU()}, 1e-12)
}

func Example() {
	d, err := tensor.Open("cpu")
	if err != nil {
		log.Fatal(err)
	}
	c, err := cloud.ReadFile("../../testdata/clouds/survey.bin") // with its .label file
	if err != nil {
		log.Fatal(err)
	}
	o := segment.Defaults()
	o.Metadata.VoxelSize, o.Channels, o.Steps, o.Batch = 1, []int{8, 8}, 5, 1
	a, history, err := segment.Train(context.Background(), d, []*cloud.Cloud{c}, o)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(history.Losses), "steps for", len(a.Metadata.Classes), "classes") // a.Save(dir) keeps the model
	// Output: 5 steps for 6 classes
}
