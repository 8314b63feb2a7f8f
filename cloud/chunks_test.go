package cloud_test

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/cloud"
	kit "github.com/golattice/go-lattice/internal/testkit"
)

// cut has parts of the given size, after an empty one.
func cut(c *cloud.Cloud, size int) cloud.Chunks {
	return func(visit func(*cloud.Cloud) error) error {
		err := visit(kit.Must(c.Select(nil)))
		for first := 0; err == nil && first < len(c.Points); first += size {
			var indices []int
			for i := first; i < min(first+size, len(c.Points)); i++ {
				indices = append(indices, i)
			}
			err = visit(kit.Must(c.Select(indices)))
		}
		return err
	}
}

// surprising has one point, anywhere, that changes how the whole must be written.
func surprising(r kit.Random) *cloud.Cloud {
	const n = 12
	c := &cloud.Cloud{}
	shades, classes, ids, returns := make([]float32, n), make([]uint16, n), make([]int64, n), make([]uint8, n)
	for i := range n {
		c.Points, shades[i], returns[i] = append(c.Points, [3]float64{float64(i), 0.5, -2}), float32(i%2), uint8(i%3)
	}
	for range 2 {
		switch i := r.IntN(n); r.IntN(9) {
		case 0:
			c.Points[i][r.IntN(3)] = 0.123
		case 1:
			c.Points[i][r.IntN(3)] = 4e9
		case 2:
			c.Points[i][r.IntN(3)] = math.NaN()
		case 3, 4:
			shades[i] = []float32{0.5, 7.5, 9}[r.IntN(3)]
		case 5:
			classes[i] = []uint16{40, 300}[r.IntN(2)]
		case 6:
			ids[i] = 1<<60 + 1
		case 7:
			returns[i] = 99
		}
	}
	if r.IntN(2) == 0 {
		c.Source = kit.Must(cloud.ReadFile("../internal/pointfile/las/testdata/format1.las")).Source
	}
	return c.With(cloud.NewAttribute("intensity", shades)).With(cloud.NewAttribute("classification", classes)).
		With(cloud.NewAttribute("id", ids)).With(cloud.NewAttribute("return_number", returns))
}

func TestAFileDoesNotDependOnHowItsCloudWasCut(t *testing.T) {
	t.Parallel()
	var clouds []*cloud.Cloud
	for _, path := range kit.Must(filepath.Glob("../internal/pointfile/las/testdata/*.las")) {
		clouds = append(clouds, kit.Must(cloud.ReadFile(path)))
	}
	require.Len(t, clouds, 12)
	for seed := range 120 {
		clouds = append(clouds, surprising(kit.Seeded(seed)))
	}
	dir := t.TempDir()
	for i, c := range clouds {
		for _, extension := range []string{".las", []string{".ply", ".pcd", ".csv", ".npy", ".laz"}[i%5]} {
			var want bytes.Buffer
			path := filepath.Join(dir, fmt.Sprint(i, extension))
			wantWarnings, wantErr := cloud.Write(&want, c, cloud.FormatOf(path))
			warnings, err := cloud.WriteChunks(t.Context(), path, cut(c, 1+i%6))
			if wantErr != nil {
				require.ErrorContains(t, err, wantErr.Error())
				require.NoFileExists(t, path)
				continue
			}
			require.NoError(t, err)
			require.Equal(t, wantWarnings, warnings, path)
			require.Equal(t, want.Bytes(), kit.Must(os.ReadFile(path)), path)
		}
	}
}

func TestChunksOfAFileAreTheFile(t *testing.T) {
	t.Parallel()
	path, c := filepath.Join(t.TempDir(), "a.csv"), &cloud.Cloud{Points: make([][3]float64, 150_000)}
	for i := range c.Points {
		c.Points[i][0] = float64(i)
	}
	kit.Must(cloud.WriteFile(path, c))
	chunks := cloud.ReadChunks(path)
	for range 2 {
		assert.True(t, assert.ObjectsAreEqual(c.Points, kit.Must(chunks.Collect()).Points))
	}
	require.ErrorIs(t, kit.Err(cloud.ReadFile(path, cloud.WithMaxMemory(1<<20))), cloud.ErrTooLarge)

	stopped, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, kit.Err(cloud.ReadFile(path, cloud.WithContext(stopped))), context.Canceled)
	require.ErrorIs(t, kit.Err(cloud.WriteChunks(stopped, path, c.Chunks())), context.Canceled)
	require.NoError(t, kit.Err(chunks.Collect()), "the earlier file is intact")

	kit.Must(cloud.WriteFile(path, &cloud.Cloud{}))
	require.ErrorContains(t, kit.Err(chunks.Collect()), "it changed while it was being read")
	mixed := c.Chunks().Map(func(part *cloud.Cloud) (*cloud.Cloud, error) {
		return part.With(cloud.NewAttribute(fmt.Sprint("a", part.Points[0][0]), make([]int8, len(part.Points)))), nil
	})
	assert.ErrorContains(t, kit.Err(cloud.WriteChunks(t.Context(), path, mixed)), "one chunk has the attributes")
}
