package model_test

import (
	"bytes"
	"math"
	"os"
	"slices"
	"testing"

	"codeberg.org/sbinet/npyio"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/graph"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/precision"
	"github.com/golattice/go-lattice/tensor"
)

func TestAModelThatClipsLosesNoPoint(t *testing.T) {
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		b := nn.NewBuilder(d, 1)
		var downs, ups nn.Sequential
		for _, step := range []int{2, 3} {
			g := kmap.Cube(step).WithStride(step)
			ones := b.Filled(1, g.Volume(), 1, 1)
			downs, ups = append(downs, &nn.StridedConv{Geometry: g, Weight: ones, Clip: true}), slices.Insert(ups, 0, nn.Module(&nn.TransposedConv{Geometry: g, Weight: ones}))
		}
		for _, dtype := range []tensor.DType{tensor.Float32, tensor.Float16} {
			g := kit.Must(graph.Trace(kit.Must(precision.Convert(nn.Sequential{downs, ups}, dtype)), graph.Input{Device: d, Channels: 1, DType: dtype}))
			for _, origin := range []model.Option{model.WithMinimumOrigin(), model.WithOrigin(0, 0, 0)} {
				m := kit.Must(model.Compile(&artifact.Artifact{Graph: g}, model.WithFeatures("one"), model.WithVoxelSize(1), origin))
				for far := 6.0; far < 14; far++ {
					c := &cloud.Cloud{Points: [][3]float64{{-1e6, -5, 7}, {far - 1e6, far - 5, 7}}}
					assert.Equal(t, []float32{1, 1}, kit.Must(m.Predict(t.Context(), c)).Features, far)
				}
				assert.Empty(t, kit.Must(m.Predict(t.Context(), &cloud.Cloud{})).Features)
			}
		}
	})
}

func TestASavedModelKeepsItsSettingsAndItsBits(t *testing.T) {
	t.Parallel()
	d, dir, scan := kit.CPU(), t.TempDir(), kit.Must(cloud.ReadFile(kit.Testdata("clouds/street_2k.bin")))
	opts := []model.Option{model.WithVoxelSize(0.2), model.WithFeatures("one,intensity/3")}
	kit.Must(kit.Must(model.DefineResUNet42(d, 0.125, opts...)).Save(dir))
	want := kit.Must(kit.Must(model.ResUNet42(d, 0.125, opts...)).Predict(t.Context(), scan))
	assert.Equal(t, want.Features, kit.Must(kit.Must(model.Load(d, dir)).Predict(t.Context(), scan)).Features)

	finer := kit.Must(model.Load(d, dir, model.WithVoxelSize(0.1)))
	assert.Greater(t, kit.Must(finer.Predict(t.Context(), scan)).Voxels, want.Voxels)
	assert.Equal(t, []string{"one", "intensity/3"}, finer.Metadata().Features)
	require.ErrorIs(t, kit.Err(model.Load(d, dir, model.WithFeatures("one"))), model.ErrFeatures)
	assert.ErrorContains(t, kit.Err(model.Load(d, dir, model.WithClasses(artifact.Class{Name: "a"}))), "1 classes")
}

func TestGraphsThatAreNotForCloudsAreRefused(t *testing.T) {
	t.Parallel()
	assert.ErrorContains(t, kit.Err(model.Load(kit.CPU(), kit.Testdata("conformance/devoxelize_linear"))), "one sparse tensor")
}

func TestAPointWithNoClassKeepsTheOneItHad(t *testing.T) {
	t.Parallel()
	nan := float32(math.NaN())
	m, r := kit.Must(model.Load(kit.CPU(), kit.Testdata("model_v1"))), &model.Result{Channels: 2, Features: []float32{1, 1, -2, -1, nan, nan}}
	c := &cloud.Cloud{Points: make([][3]float64, 3)}
	for want, c := range map[[3]uint8]*cloud.Cloud{{1, 5, 0}: c, {1, 5, 9}: c.With(cloud.NewAttribute("classification", []float64{7, 8, 9}))} {
		codes, _ := cloud.Values[uint8](kit.Must(kit.Must(m.Classified(c, r)).Attribute("classification")))
		assert.Equal(t, want[:], codes)
	}
	assert.ErrorIs(t, kit.Err(m.Classified(&cloud.Cloud{}, r)), tensor.ErrArgument)
}

func TestARealTileGetsTheClassesThatTorchLatticeGaveIt(t *testing.T) {
	t.Parallel()
	var want []uint8
	require.NoError(t, npyio.Read(bytes.NewReader(kit.Must(os.ReadFile(kit.Shared(t, "aerial/test/ign_77060_627755.predicted.npy")))), &want))
	m := kit.Must(model.Load(kit.CPU(), kit.Shared(t, "aerial/torch-lattice-model"),
		model.WithMinimumOrigin(), model.WithVoxelSize(0.3), model.WithFeatures("one,intensity/1000,return_number,number_of_returns")))
	r, same := kit.Must(m.Predict(t.Context(), kit.Must(cloud.ReadFile(kit.Shared(t, "aerial/test/ign_77060_627755.laz"))))), 0
	require.NotEmpty(t, want)
	require.Len(t, r.Features, len(want)*r.Channels)
	for i, class := range want {
		if r.Class(i) == int(class) {
			same++
		}
	}
	assert.GreaterOrEqual(t, float64(same), 0.999*float64(len(r.Features)/r.Channels))
}
