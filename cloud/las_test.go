package cloud_test

import (
	"bytes"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/cloud"
	kit "github.com/golattice/go-lattice/internal/testkit"
)

// waveformSurvey makes in.las, whose header says that its waveforms are in in.wdp.
func waveformSurvey(t *testing.T) (at func(name string) string) {
	t.Helper()
	dir := t.TempDir()
	at = func(name string) string { return filepath.Join(dir, name) }
	data := kit.Must(os.ReadFile("../internal/pointfile/las/testdata/format9.las"))
	data[6] |= 4
	require.NoError(t, os.WriteFile(at("in.las"), data, 0o600))
	require.NoError(t, os.WriteFile(at("in.wdp"), []byte("waves"), 0o600))
	return at
}

func TestWaveformsGoWithTheOutput(t *testing.T) {
	t.Parallel()
	at := waveformSurvey(t)
	for _, name := range []string{"out", "out", "in"} {
		assert.Empty(t, kit.Must(cloud.WriteChunks(t.Context(), at(name+".las"), cloud.ReadChunks(at("in.las")))))
		assert.Equal(t, "waves", string(kit.Must(os.ReadFile(at(name+".wdp")))))
		assert.Equal(t, kit.Must(os.ReadFile(at("in.las"))), kit.Must(os.ReadFile(at(name+".las"))))
	}
	assert.Empty(t, kit.Must(cloud.WriteChunks(t.Context(), at("small.laz"), cloud.ReadChunks(at("in.las")))))
	assert.Equal(t, "waves", string(kit.Must(os.ReadFile(at("small.wdp")))))
	assert.Equal(t, cloud.LAZ, kit.Must(cloud.ReadFile(at("small.laz"))).Source.Format)

	c := kit.Must(cloud.ReadFile(at("in.las")))
	require.NoError(t, os.WriteFile(at("in.wdp"), []byte("newer"), 0o600))
	kit.Must(cloud.WriteFile(at("out.las"), c))
	assert.Equal(t, "newer", string(kit.Must(os.ReadFile(at("out.wdp")))))
	assert.Contains(t, kit.Must(cloud.WriteFile(at("out.ply"), c)), "the waveforms are kept only with LAS")

	require.NoError(t, os.Remove(at("in.wdp")))
	assert.Contains(t, kit.Must(cloud.WriteFile(at("bare.las"), c))[0], "in.wdp, which does not exist")
}

func TestWaveformsAreNotLeftBehind(t *testing.T) {
	t.Parallel()
	at := waveformSurvey(t)
	c := kit.Must(cloud.ReadFile(at("in.las")))
	require.ErrorIs(t, kit.Err(cloud.Write(io.Discard, c, cloud.LAS)), cloud.ErrUnsupported)

	streamed := kit.Must(cloud.Read(bytes.NewReader(kit.Must(os.ReadFile(at("in.las"))))))
	require.ErrorContains(t, kit.Err(cloud.WriteFile(at("out.las"), streamed)), ".wdp")

	require.NoError(t, os.WriteFile(at("other.wdp"), []byte("yours"), 0o600))
	require.ErrorIs(t, kit.Err(cloud.WriteFile(at("other.las"), c)), fs.ErrExist)
	assert.Equal(t, "yours", string(kit.Must(os.ReadFile(at("other.wdp")))))

	c.Points[0][0] = math.NaN()
	require.ErrorIs(t, kit.Err(cloud.WriteFile(at("out.las"), c)), cloud.ErrUnsupported)
	assert.Len(t, kit.Must(os.ReadDir(at("."))), 3)
}

// What the last chunk holds decides the header, the colours and the extra bytes of all.
func TestLASDoesNotDependOnTheChunks(t *testing.T) {
	t.Parallel()
	const n = 1<<16 + 1
	c := &cloud.Cloud{Points: make([][3]float64, n)}
	red, times := make([]float64, n), make([]float64, n)
	red[0], red[n-1] = 200, 300
	times[n-1] = 3e8
	c.Points[n-1] = [3]float64{math.Pi * 1000, 0, 0}
	c = c.With(cloud.NewAttribute("red", red)).With(cloud.NewAttribute("gps_time", times))
	for _, name := range []string{"a.las", "a.laz"} {
		path := filepath.Join(t.TempDir(), name)
		kit.Must(cloud.WriteChunks(t.Context(), path, c.Chunks()))
		assert.True(t, bytes.Equal(encode(c, cloud.FormatOf(path)), kit.Must(os.ReadFile(path))), name)
		assert.True(t, slices.Equal(c.Points, kit.Must(cloud.ReadFile(path)).Points), name)
	}
}

func TestNoDataIsLeftOutOfASummary(t *testing.T) {
	t.Parallel()
	r := kit.Must(cloud.Open(kit.Shared(t, "faults/nodata_extra.las")))
	defer r.Close()
	s := kit.Must(r.Summarize(t.Context()))
	trees := s.Attributes[len(s.Attributes)-1]
	assert.Equal(t, []any{"treeid", 5.0, 5.0}, []any{trees.Name, trees.Min, trees.Max})
	assert.Less(t, trees.Count, s.Points)
}
