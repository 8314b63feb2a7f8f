package detect_test

import (
	"fmt"
	"math"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/detect"
	"github.com/golattice/go-lattice/internal/openpcdet"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/model"
)

// tiny is the trained detector of the simulated street, as it was stored.
var tiny = sync.OnceValue(func() *artifact.Artifact { return kit.Must(artifact.Load(kit.CPU(), kit.Testdata("detector/stored"))) })

func cars(t *testing.T) []detect.Box {
	return readReference(t, kit.Testdata("detector/street.boxes.json")).Boxes
}

func moved(c *cloud.Cloud, move func([3]float64) [3]float64) *cloud.Cloud {
	result := *c
	result.Points = nil
	for _, p := range c.Points {
		result.Points = append(result.Points, move(p))
	}
	return &result
}

func shifted(x, y, z float64) *cloud.Cloud {
	return moved(street(), cloud.NewPose(x, y, z, 0, 0, 0).Transform())
}

func brighter(factor float64) *cloud.Cloud {
	own := kit.Must(street().Attribute("intensity"))
	values := make([]float64, own.Len())
	for i := range values {
		values[i] = factor * own.At(i)
	}
	return street().With(cloud.NewAttribute("intensity", values))
}

func TestATrainedDetectorFromItsCheckpointAndAsItWasStored(t *testing.T) {
	t.Parallel()
	a := kit.Must(detect.FromOpenPCDet(kit.CPU(), kit.Testdata("detector/config.yaml"), kit.Testdata("detector/checkpoint.pth")))
	requireBoxes(t, cars(t), boxesOf(t, a, street()), 1e-4)
	requireBoxes(t, cars(t), boxesOf(t, tiny(), street()), 1e-4)
	require.ErrorContains(t, kit.Err(model.Compile(a)), "is a detector")
	require.ErrorContains(t, kit.Err(detect.Load(kit.CPU(), kit.Testdata("model_v1"))), "is no detector")
}

func TestBoxesComeBackInTheCloudsFrame(t *testing.T) {
	t.Parallel()
	for _, p := range [][6]float64{{1, -2, -1.23, 0, 0, 0}, {0, 0, 0, 0, 0, -1.5}, {0.5, 0, 0.2, math.Pi, 0.3, 2}} {
		pose := cloud.NewPose(p[0], p[1], p[2], p[3], p[4], p[5])
		dir := t.TempDir()
		kit.Must(kit.Must(detect.Configure(tiny(), detect.WithSensorPose(p[0], p[1], p[2], p[3], p[4], p[5]))).Save(dir))
		got := boxesOf(t, kit.Must(artifact.Load(kit.CPU(), dir)), moved(street(), pose.Inverse().Transform()))
		require.Len(t, got, len(cars(t)))
		for i, want := range cars(t) {
			corner := want.Size
			here, there := got[i].Pose().Then(pose).Transform()(corner), want.Pose().Transform()(corner)
			kit.RequireWithin(t, there[:], here[:], 1e-3)
			assert.Equal(t, p[3] == 0, got[i].Roll == 0)
		}
	}
}

func TestBoxesComeBackInTheCloudsUnit(t *testing.T) {
	t.Parallel()
	inFeet := func(p [3]float64) [3]float64 { return [3]float64{p[0] / 0.3048, p[1] / 0.3048, p[2] / 0.3048} }
	c, want := moved(street(), inFeet), cars(t)
	c.Source.Units.XY = cloud.Foot
	for i, b := range want {
		want[i].Center, want[i].Size = inFeet(b.Center), inFeet(b.Size)
	}
	requireBoxes(t, want, boxesOf(t, tiny(), c), 1e-3)
}

func TestACloudThatDoesNotFitIsRefusedWithItsSetting(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		cloud *cloud.Cloud
		opts  []detect.Option
		says  string
	}{
		{brighter(255), nil, "detect.WithIntensityScale(255)"},
		{brighter(65535), []detect.Option{detect.WithIntensityScale(255)}, "detect.WithIntensityScale(65535)"},
		{street(), []detect.Option{detect.WithIntensityScale(255)}, "where 255 is expected; give the sensor's strongest, as in detect.WithIntensityScale(1)"},
		{shifted(0, 0, -2.5), nil, "detect.WithSensorPose"},
		{shifted(32, 0, 0), nil, "detect.WithSensorPose"},
		{shifted(5e5, 4e6, 0), nil, "0 of its 18042 points are in the range"},
	} {
		err := kit.Err(kit.Must(detect.Compile(tiny(), c.opts...)).Detect(t.Context(), c.cloud))
		require.ErrorIs(t, err, detect.ErrMisfit, c.says)
		require.ErrorContains(t, err, c.says)
		require.NoError(t, kit.Err(kit.Must(detect.Compile(tiny(), append(c.opts, detect.WithoutChecks())...)).Detect(t.Context(), c.cloud)))
	}
	requireBoxes(t, cars(t), boxesOf(t, tiny(), brighter(255), detect.WithIntensityScale(255)), 1e-4)

	renamed := (&cloud.Cloud{Points: street().Points}).With(cloud.NewAttribute("signal", kit.Must(floatsOf(street(), "intensity"))))
	require.ErrorContains(t, kit.Err(kit.Must(detect.Compile(tiny())).Detect(t.Context(), renamed)), "detect.WithFeatures")
	requireBoxes(t, cars(t), boxesOf(t, tiny(), renamed, detect.WithFeatures("x,y,z,signal")), 1e-4)
}

func TestASmallOrDistantRangeIsNoMisfit(t *testing.T) {
	t.Parallel()
	for _, box := range []string{"0, -3.2, -3, 6.4, 3.2, 1", "12.8, -6.4, -3, 19.2, 0, 1"} {
		text := "{_BASE_CONFIG_: voxelnext.yaml, DATA_CONFIG: {POINT_CLOUD_RANGE: [" + box + "]}}"
		network := kit.Must(kit.Must(openpcdet.ParseConfig("testdata/small.yaml", []byte(text))).Build(kit.CPU(), 1))
		assert.NotEmpty(t, boxesOf(t, kit.Must(network.Artifact()), street()))
	}
}

func floatsOf(c *cloud.Cloud, name string) ([]float32, error) {
	a, err := c.Attribute(name)
	values, _ := cloud.Values[float32](a)
	return values, err
}

func TestAnEmptyFrameHasNoBoxesAndDoesNotDisturbTheNext(t *testing.T) {
	t.Parallel()
	stream := kit.Must(detect.Compile(tiny(), detect.WithMinScore(0))).NewStream()
	next := func(c *cloud.Cloud) *detect.Result { return kit.Must(stream.Next(t.Context(), detect.Sweep{Cloud: c})) }
	assert.Empty(t, next(shifted(500, 0, 0)).Boxes)
	require.ErrorIs(t, stream.Misfit(), detect.ErrMisfit)
	want := next(street()).Boxes
	require.NoError(t, stream.Misfit())
	for _, c := range []*cloud.Cloud{{}, kit.Must(shifted(500, 0, 0).Select([]int{0, 1})), shifted(math.NaN(), 0, 0)} {
		assert.Equal(t, []detect.Box{}, next(c).Boxes)
		assert.Equal(t, []detect.Box{}, boxesOf(t, tiny(), c))
		assert.Equal(t, want, next(street()).Boxes)
	}
	assert.Contains(t, next(shifted(500, 0, 0)).Notes[0], "no point is in the range")
	assert.Positive(t, next(shifted(32, 0, 0)).Voxels, "the sensor has fitted before")
}

func TestPointsThatAreNoInputChangeNothing(t *testing.T) {
	t.Parallel()
	nan, count := float32(math.NaN()), len(street().Points)
	c := &cloud.Cloud{Points: slices.Concat([][3]float64{{math.Inf(1), 0, 0}, {1, 1, 0}, {2, 2, 0}}, street().Points)}
	c = c.With(cloud.NewAttribute("intensity", append([]float32{0, nan, 0}, kit.Must(floatsOf(street(), "intensity"))...)))
	c = c.With(cloud.NewAttribute("withheld", append([]uint8{0, 0, 1}, make([]uint8, count)...)))
	d := kit.Must(detect.Compile(tiny()))
	want, got := kit.Must(d.Detect(t.Context(), street())), kit.Must(d.Detect(t.Context(), c))
	assert.Equal(t, want.Boxes, got.Boxes)
	assert.Equal(t, [3]int{want.Voxels, want.Skipped + 3, 1}, [3]int{got.Voxels, got.Skipped, got.Noise})
}

// withFifth returns a detector with random weights that reads one more feature.
func withFifth(t *testing.T, data, feature string) *detect.Detector {
	list := "[x, y, z, intensity, " + feature + "]"
	text := fmt.Sprintf("{_BASE_CONFIG_: voxelnext.yaml, DATA_CONFIG: {%s, POINT_FEATURE_ENCODING: {src_feature_list: %s, used_feature_list: %[2]s}}}", data, list)
	network, err := kit.Must(openpcdet.ParseConfig("testdata/fifth.yaml", []byte(text))).Build(kit.CPU(), 1)
	require.NoError(t, err)
	return kit.Must(detect.Compile(kit.Must(network.Artifact())))
}

func TestWaymosIntensityGoesThroughTanh(t *testing.T) {
	t.Parallel()
	raw := street().With(cloud.NewAttribute("elongation", kit.Must(floatsOf(street(), "intensity"))))
	var squashed []float64
	for _, v := range kit.Must(floatsOf(raw, "intensity")) {
		squashed = append(squashed, math.Tanh(float64(v)))
	}
	want := kit.Must(withFifth(t, "DATASET: Other", "elongation").Tensors(t.Context(), raw.With(cloud.NewAttribute("intensity", squashed))))
	assert.Equal(t, want.Outputs, kit.Must(withFifth(t, "DATASET: WaymoDataset", "elongation").Tensors(t.Context(), raw)).Outputs)
}

func TestALoneSweepHasAge0WhateverItsFifthColumn(t *testing.T) {
	t.Parallel()
	d, rings := withFifth(t, "MAX_SWEEPS: 3", "timestamp"), slices.Repeat([]float32{7}, len(street().Points))
	outputs := func(name string, values []float32) []model.Tensor {
		return kit.Must(d.Tensors(t.Context(), street().With(cloud.NewAttribute(name, values)))).Outputs
	}
	want := outputs("age", make([]float32, len(rings)))
	assert.Equal(t, want, outputs("ring", rings))
	assert.Equal(t, want, outputs("timestamp", rings))
	assert.NotEqual(t, want, outputs("age", rings))
}

func TestSweepsAreMergedInTheNewestsFrame(t *testing.T) {
	t.Parallel()
	d, start := withFifth(t, "MAX_SWEEPS: 3", "timestamp"), time.Unix(1.7e9, 0)
	stream, intensities := d.NewStream(), kit.Must(floatsOf(street(), "intensity"))
	// The sensor drives past the street, and sees every fifth of its points each time, and one of its own vehicle.
	poseAt := func(step int) cloud.Pose { return cloud.NewPose(0.5*float64(step), 0, 0, 0, 0, 0.1*float64(step)) }
	seen := func(step, from int) (points [][3]float64, values []float32) {
		move := poseAt(from).Inverse().Transform()
		if step == from {
			points, values = [][3]float64{{0.5, 0.5, 0}}, []float32{1}
		}
		for i := step % 5; i < len(intensities); i += 5 {
			points, values = append(points, move(street().Points[i])), append(values, intensities[i])
		}
		return points, values
	}
	next := func(step int, pose *cloud.Pose) *detect.Result {
		points, values := seen(step, step)
		c := (&cloud.Cloud{Points: points}).With(cloud.NewAttribute("intensity", values))
		return kit.Must(stream.Next(t.Context(), detect.Sweep{Cloud: c, Time: start.Add(time.Duration(step) * 50 * time.Millisecond), Pose: pose}))
	}
	var got *detect.Result
	for step, sweeps := range []int{1, 2, 3, 3} {
		got = next(step, new(poseAt(step)))
		require.Equal(t, sweeps, got.Sweeps)
	}

	merged := &cloud.Cloud{}
	var all, ages []float32
	for _, step := range []int{3, 2, 1} {
		points, values := seen(step, 3)
		merged.Points, all = append(merged.Points, points...), append(all, values...)
		ages = append(ages, slices.Repeat([]float32{0.05 * float32(3-step)}, len(points))...)
	}
	want := kit.Must(d.Detect(t.Context(), merged.With(cloud.NewAttribute("intensity", all)).With(cloud.NewAttribute("age", ages))))
	require.NotEmpty(t, want.Boxes)
	assert.Equal(t, want.Voxels, got.Voxels)
	requireBoxes(t, want.Boxes, got.Boxes, 1e-5)

	assert.Equal(t, 1, next(4, nil).Sweeps, "with no pose")
	assert.Equal(t, 1, next(15, new(poseAt(15))).Sweeps, "after a gap")
	assert.Equal(t, 1, next(0, new(poseAt(0))).Sweeps, "after time has gone back")
}
