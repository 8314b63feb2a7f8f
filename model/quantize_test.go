package model_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/graph"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/tensor"
)

func quantizable(seed uint64) *artifact.Artifact {
	d := kit.CPU()
	b := nn.NewBuilder(d, seed)
	return kit.Must(model.Define(d, nn.Sequential{b.SubmanifoldConv(4, 24, kmap.Cube(3)), b.BatchNorm(24), nn.ReLU{}, b.Residual(24, 24), b.Linear(24, 3)}))
}

func TestACalibrationIsUsedOnlyWhereItFits(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	fresh := kit.Must(model.Quantize(t.Context(), quantizable(1), street()))
	kit.Must(fresh.Save(dir))
	for _, a := range []*artifact.Artifact{fresh, kit.Must(artifact.Load(kit.CPU(), dir))} {
		assert.Equal(t, tensor.Int8, kit.Must(model.Compile(a, model.WithVoxelSize(0.05), model.WithKeep())).Precision())
		for _, change := range []model.Option{
			model.WithVoxelSize(0.1), model.WithFeatures("x,y,z,intensity/2"), model.WithOrigin(9, 0, 0), model.WithMinimumOrigin(), model.WithUnit("ft"),
		} {
			var notes []string
			m := kit.Must(model.Compile(a, change, model.WithNotes(func(note string) { notes = append(notes, note) })))
			assert.Equal(t, tensor.Float32, m.Precision())
			assert.Nil(t, m.Metadata().Int8)
			assert.Len(t, notes, 1)
			require.ErrorIs(t, kit.Err(model.Compile(a, change, model.WithPrecision(tensor.Int8))), graph.ErrCalibration)
		}
		retrained := &artifact.Artifact{Graph: quantizable(2).Graph, Metadata: a.Metadata}
		assert.Equal(t, tensor.Float32, kit.Must(model.Compile(retrained)).Precision())
	}
}

func TestARunIsCalibratedOnAllOfItsClouds(t *testing.T) {
	t.Parallel()
	a, scan := quantizable(1), street()
	tiny := kit.Must(scan.Select([]int{0, 1, 2}))
	broken := cloud.Chunks(func(func(*cloud.Cloud) error) error { return errors.New("unreadable") })
	rows := func(clouds ...cloud.Chunks) []float32 {
		m := kit.Must(model.CompileFor(t.Context(), a, clouds, model.WithPrecision(tensor.Int8)))
		assert.Equal(t, tensor.Int8, m.Precision())
		return kit.Must(m.Predict(t.Context(), scan)).Features
	}
	got := rows(tiny.Chunks(), broken, scan.Chunks())
	assert.Equal(t, rows(scan.Chunks(), tiny.Chunks()), got, "in any order")
	kit.RequireClose(t, kit.Must(kit.Must(model.Compile(a)).Predict(t.Context(), scan)).Features, got, 0.05)

	require.ErrorContains(t, kit.Err(model.Quantize(t.Context(), a, tiny)), "3 points in")
	require.ErrorIs(t, kit.Err(model.CompileFor(t.Context(), a, []cloud.Chunks{tiny.Chunks()}, model.WithPrecision(tensor.Int8))), graph.ErrCalibration)
	require.ErrorContains(t, kit.Err(model.QuantizeChunks(t.Context(), a, []cloud.Chunks{scan.Chunks(), broken})), "unreadable")
}

func TestALargeCloudIsCalibratedOnPatchesAndWithoutItsNoise(t *testing.T) {
	t.Parallel()
	a, c := quantizable(1), strip(kit.Seeded(1), 40_000, 20)
	calibrated := func(c *cloud.Cloud, opts ...model.Option) *artifact.Artifact {
		return kit.Must(model.QuantizeChunks(t.Context(), a, []cloud.Chunks{c.Chunks()}, opts...))
	}
	m := kit.Must(model.Compile(calibrated(c, model.WithMaxMemory(8<<20))))
	kit.RequireClose(t, kit.Must(kit.Must(model.Compile(a)).Predict(t.Context(), c)).Features, kit.Must(m.Predict(t.Context(), c)).Features, 0.15)

	withheld := make([]uint8, len(c.Points))
	withheld[7] = 1
	noisy := c.With(cloud.NewAttribute("withheld", withheld))
	want := calibrated(noisy).Metadata.Int8
	noisy.Points[7][2] = -500
	assert.Equal(t, want, calibrated(noisy).Metadata.Int8)
}
