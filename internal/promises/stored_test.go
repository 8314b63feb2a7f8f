package promises

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/cloud"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/tensor"
	"github.com/golattice/go-lattice/train/segment"
)

// The files here are never to be written again. The expected values are those of the release that wrote them.
// Packages artifact, train and bench test the other stored files.

var five = (&cloud.Cloud{Points: [][3]float64{{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {1, 1, 1}, {5, 2, 3}}}).
	With(cloud.NewAttribute("classification", []uint8{2, 2, 6, 6, 2}))

func TestAnInt8ModelOfVersion1GivesWhatItDid(t *testing.T) {
	t.Parallel()
	m := kit.Must(model.Load(kit.Ref(), kit.Testdata("model_v1_int8")))
	assert.Equal(t, tensor.Int8, m.Precision())
	want := []float32{-0.2924274, -0.008389999, -0.22472055, 0.05398391, -0.00035081265, -0.0967774, 0.098177426, -0.034808375, 0.13723457, 0.3458794}
	kit.RequireClose(t, want, kit.Must(m.Predict(t.Context(), five)).Features, 1e-4)
}

func TestAnInterruptedRunOfVersion1Resumes(t *testing.T) {
	t.Parallel()
	o, steps := segment.Defaults(), 0
	o.Channels, o.Steps, o.Holdout, o.Resume, o.Checkpoint = []int{2}, 4, 0, true, filepath.Join(t.TempDir(), "checkpoint")
	o.Metadata.Classes, o.Progress = kit.Must(segment.ParseClasses("ground=2,building=6")), func(*segment.History) { steps++ }
	require.NoError(t, os.WriteFile(o.Checkpoint, kit.Must(os.ReadFile(kit.Testdata("checkpoint_v1_segment.safetensors"))), 0o600))
	_, history, err := segment.Train(t.Context(), kit.Ref(), []*cloud.Cloud{five}, o)
	require.NoError(t, err)
	assert.Equal(t, 2, steps)
	require.Len(t, history.Losses, 4)
	kit.RequireClose(t, []float32{0.6911953, 0.78328836}, history.Losses[:2], 1e-4) // the later crops are not that release's
}

// These were trained on far, whose coordinates they read from its minimum corner, and whose label 300 was renumbered.
var far = (&cloud.Cloud{Points: [][3]float64{{770000, 0, 50}, {770001, 0, 50}, {770001, 1, 50}, {770001, 1, 51}, {770005, 2, 53}}}).
	With(cloud.NewAttribute("classification", []uint16{2, 2, 300, 300, 2}))

func TestARunOfVersion1ThatReadsCoordinatesKeepsItsFrame(t *testing.T) {
	t.Parallel()
	o := segment.Defaults()
	o.Channels, o.Steps, o.Holdout, o.Resume, o.Checkpoint = []int{2}, 4, 0, true, filepath.Join(t.TempDir(), "checkpoint")
	o.Metadata.Features = []string{"x", "z/2"}
	require.NoError(t, os.WriteFile(o.Checkpoint, kit.Must(os.ReadFile(kit.Testdata("checkpoint_v1_coordinates.safetensors"))), 0o600))
	resumed, history, err := segment.Train(t.Context(), kit.Ref(), []*cloud.Cloud{far}, o)
	require.NoError(t, err)
	kit.RequireClose(t, []float32{0.7556659, 0.7598803}, history.Losses[:2], 1e-4)

	// The resumed run's last two steps are on other crops than that release's were.
	for a, tolerance := range map[*artifact.Artifact]float64{resumed: 0.02, kit.Must(artifact.Load(kit.Ref(), kit.Testdata("model_v1_trained"))): 1e-4} {
		assert.True(t, a.Metadata.FromMinimum)
		assert.Equal(t, artifact.CloudUnit, a.Metadata.Unit)
		assert.Equal(t, 300, a.Metadata.Classes[1].WriteAs)
		kit.RequireClose(t, []float32{0.411731, -0.67852306}, kit.Must(kit.Must(model.Compile(a)).Predict(t.Context(), far)).Row(4), tolerance)
	}
}

func TestWhatVersion1LeftOutKeepsItsMeaning(t *testing.T) {
	t.Parallel()
	load := func(from, settings string) artifact.Metadata {
		dir := kit.CopyDir(t, kit.Testdata(from))
		require.NoError(t, os.WriteFile(filepath.Join(dir, "model.json"), []byte(`{"version": 1`+settings+`}`), 0o600))
		a, again := kit.Must(artifact.Load(kit.CPU(), dir)), t.TempDir()
		kit.Must(a.Save(again))
		assert.Equal(t, a.Metadata, kit.Must(artifact.Load(kit.CPU(), again)).Metadata)
		return a.Metadata
	}
	assert.Equal(t, artifact.Metadata{Unit: artifact.CloudUnit, VoxelSize: 0.05, FromMinimum: true, Features: []string{"x", "y", "z", "intensity"}},
		load("model_v1_int8", ""))
	const blind = `, "features": ["one", "intensity"], "classes": [{"name": "a", "write_as": 1}, {"name": "b", "write_as": 2}]`
	assert.False(t, load("model_v1_trained", blind).FromMinimum, "it was trained on shifted grids")
	assert.True(t, load("model_v1", blind).FromMinimum, "it came from elsewhere")
}
