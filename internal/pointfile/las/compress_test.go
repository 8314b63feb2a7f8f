package las_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/pointfile"
	"github.com/golattice/go-lattice/internal/pointfile/las"
	kit "github.com/golattice/go-lattice/internal/testkit"
)

// requireAsLAS checks that a cloud's LAZ holds all that its LAS does, and returns the LAZ.
func requireAsLAS(t *testing.T, b *pointfile.Batch) []byte {
	t.Helper()
	plain, plainWarnings := write(t, b)
	var file bytes.Buffer
	warnings, err := las.WriteLAZ(&file, b)
	require.NoError(t, err)
	require.Equal(t, plainWarnings, strings.Join(warnings, "\n"))
	require.Equal(t, plain[104]|0x80, file.Bytes()[104])
	require.Equal(t, otherRecords(plain), otherRecords(file.Bytes()))

	back, h := read(t, file.Bytes())
	require.Empty(t, h.Notes)
	again, _ := write(t, back)
	require.True(t, bytes.Equal(plain, again), "LAZ does not give the same LAS back")
	return file.Bytes()
}

func TestLAZKeepsWhatLASDoes(t *testing.T) {
	t.Parallel()
	for i, data := range intactFiles() {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			b, _ := read(t, data)
			for _, count := range []int{len(b.Points), 1, 0} {
				b.Resize(count)
				requireAsLAS(t, b)
			}
		})
	}
}

func TestLAZOfAnUpgradedFileAndOfANewOne(t *testing.T) {
	t.Parallel()
	b, _ := read(t, fixture("format5.las"))
	set[uint8](b, "classification", 2, 64)
	assert.Equal(t, uint8(0x80|10), requireAsLAS(t, b)[104])

	b = threePoints()
	set[float32](b, "height", 0.25, 0.5)
	assert.Equal(t, uint8(0x80|6), requireAsLAS(t, b)[104])
}

func TestRealFilesAreCompressed(t *testing.T) {
	t.Parallel()
	paths := kit.Must(filepath.Glob(filepath.Join(kit.Shared(t, "formats"), "las", "*.las")))
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			b, _ := read(t, kit.Must(os.ReadFile(path)))
			requireAsLAS(t, b)
		})
	}
}

func TestLAZHasNoIndex(t *testing.T) {
	t.Parallel()
	data := withVLR(withVLR(fixture("format6.las"), "copc", 1, make([]byte, 160)), "LAStools", 30, []byte("LASX"))
	b, _ := read(t, data)
	var file bytes.Buffer
	kit.Must(las.WriteLAZ(&file, b))
	assert.Equal(t, uint32(1), le.Uint32(file.Bytes()[100:]), "only LASzip's record")

	b, _ = read(t, kit.Must(os.ReadFile(kit.Shared(t, "formats/laz/laspy_simple.copc.laz"))))
	assert.NotContains(t, string(requireAsLAS(t, b)), "copc\x00")
}

// counted is a cloud in two parts, which counts its passes, and can fail in one of them.
type counted struct{ passes, failsIn int }

var errStopped = errors.New("stopped")

func (c *counted) Each(visit func(*pointfile.Batch) error) error {
	c.passes++
	if err := visit(threePoints()); err != nil {
		return err
	}
	if c.passes == c.failsIn {
		return errStopped
	}
	return visit(threePoints())
}

func TestLAZTakesNoMorePassesThanLAS(t *testing.T) {
	t.Parallel()
	var plain, compressed counted
	kit.Must(las.Write(io.Discard, &plain))
	kit.Must(las.WriteLAZ(io.Discard, &compressed))
	assert.Equal(t, plain.passes, compressed.passes)

	var file bytes.Buffer
	require.ErrorIs(t, kit.Err(las.WriteLAZ(&file, &counted{failsIn: plain.passes})), errStopped)
	assert.Zero(t, file.Len())
}

// full takes so many bytes.
type full struct{ room int }

func (f *full) Write(p []byte) (int, error) {
	if f.room -= len(p); f.room < 0 {
		return 0, errStopped
	}
	return len(p), nil
}

func TestEveryErrorOfTheOutputIsReturned(t *testing.T) {
	t.Parallel()
	b, _ := read(t, fixture("extra.las"))
	data := requireAsLAS(t, b)
	points := int(le.Uint32(data[96:]))
	table := int(le.Uint64(data[points:]))
	for _, room := range []int{0, points, points + 8, table, len(data) - 1} {
		require.ErrorIs(t, kit.Err(las.WriteLAZ(&full{room}, b)), errStopped, "after %d bytes", room)
	}
}
