package cloud_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/cloud"
	kit "github.com/golattice/go-lattice/internal/testkit"
)

func file(t *testing.T, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return path
}

// counting returns 0, 1, 2 and so on as little-endian float32.
func counting(n int) (data []byte) {
	for i := range n {
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(float32(i)))
	}
	return data
}

func TestHeaderlessColumns(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name       string
		opts       []cloud.ReadOption
		attributes []string
	}{
		{"scan.bin", nil, []string{"intensity"}},
		{"SWEEP.PCD.BIN", nil, []string{"intensity", "ring"}},
		{"sweep.pcd.bin", []cloud.ReadOption{cloud.WithColumns(3)}, nil},
		{"scan.bin", []cloud.ReadOption{cloud.WithColumns(6)}, []string{"intensity", "ring", "column6"}},
	} {
		n := 3 + len(c.attributes)
		got := kit.Must(cloud.ReadFile(file(t, c.name, counting(2*n)), c.opts...))
		assert.Equal(t, [][3]float64{{0, 1, 2}, {float64(n), float64(n + 1), float64(n + 2)}}, got.Points)
		require.Len(t, got.Attributes, len(c.attributes))
		for i, name := range c.attributes {
			values, ok := cloud.Values[float32](kit.Must(got.Attribute(name)))
			require.True(t, ok)
			assert.Equal(t, []float32{float32(3 + i), float32(n + 3 + i)}, values)
		}
	}
}

func TestAnEmptyFileIsAnEmptyCloud(t *testing.T) {
	t.Parallel()
	c := kit.Must(cloud.ReadFile(file(t, "empty.bin", nil)))
	assert.Empty(t, c.Points)
	assert.Zero(t, kit.Must(c.Attribute("intensity")).Len())
}

func TestBadFiles(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		err, want error
		says      string
	}{
		{kit.Err(cloud.ReadFile(file(t, "cut.bin", counting(8)[:29]))), cloud.ErrCorrupt, "13 bytes are left over after 1 points"},
		{kit.Err(cloud.ReadFile(file(t, "a.bin", nil), cloud.WithColumns(2))), cloud.ErrUnsupported, "2 columns"},
		{kit.Err(cloud.ReadFile(file(t, "a.bin", []byte("version https://git-lfs.")))), cloud.ErrUnsupported, "git lfs pull"},
		{kit.Err(cloud.ReadFile(file(t, "a.las", counting(4)))), cloud.ErrCorrupt, "a.las: byte 0: corrupt cloud: the name ends in .las"},
		{kit.Err(cloud.ReadFile(file(t, "a.csv", nil))), cloud.ErrCorrupt, "empty"},
		{kit.Err(cloud.ReadFile(file(t, "a.doc", counting(4)))), cloud.ErrUnsupported, "a.doc"},
		{kit.Err(cloud.ReadFile(t.TempDir())), cloud.ErrUnsupported, "folder"},
		{kit.Err(cloud.ReadFile(filepath.Join(t.TempDir(), "absent.bin"))), fs.ErrNotExist, "absent.bin"},
	} {
		require.ErrorIs(t, c.err, c.want, c.says)
		require.ErrorContains(t, c.err, c.says)
	}
}

func TestLabelsComeFromBesideAScanOrFromSemanticKITTIsFolder(t *testing.T) {
	t.Parallel()
	for _, place := range []string{"velodyne", "labels"} {
		dir := t.TempDir()
		scan, labels := filepath.Join(dir, "velodyne", "0.bin"), filepath.Join(dir, place, "0.label")
		for path, data := range map[string][]byte{scan: counting(8), labels: {40, 0, 0, 0, 3, 1, 7, 0}} {
			require.NoError(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600)))
		}
		c := kit.Must(cloud.ReadFile(scan))
		classes, _ := cloud.Values[uint16](kit.Must(c.Attribute("classification")))
		instances, _ := cloud.Values[uint16](kit.Must(c.Attribute("instance")))
		assert.Equal(t, [][]uint16{{40, 259}, {0, 7}}, [][]uint16{classes, instances})

		require.NoError(t, os.Truncate(labels, 4))
		assert.ErrorContains(t, kit.Err(cloud.ReadFile(scan)), "0.label: byte 4: corrupt cloud: it has 4 bytes, but the labels of 2 points take 8")
	}
}

func TestAttributesKeepTheirType(t *testing.T) {
	t.Parallel()
	a := cloud.NewAttribute("intensity", []uint16{65535})
	_, ok := cloud.Values[float32](a)
	assert.False(t, ok)
	assert.InDelta(t, 65535, a.At(0), 0)
}

func Example() {
	c, err := cloud.ReadFile("../testdata/clouds/street_2k.bin")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(c.Points), "points with", c.Attributes[0].Name())
	// Output: 2243 points with intensity
}
