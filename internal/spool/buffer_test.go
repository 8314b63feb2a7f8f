package spool_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/spool"
	kit "github.com/golattice/go-lattice/internal/testkit"
)

func TestABufferKeepsItsOrderAndLeavesNoFile(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	want := make([]byte, 2_200_003) // the last piece would fit in what memory has left
	for i := range want {
		want[i] = byte(i % 251)
	}
	for _, memory := range []int64{0, 250_000, 1 << 30} {
		b := spool.Buffer{Memory: memory}
		for piece := range slices.Chunk(want, 100_000) {
			reused := bytes.Clone(piece)
			require.Equal(t, len(piece), kit.Must(b.Write(reused)))
			clear(reused)
		}
		var got bytes.Buffer
		require.NoError(t, b.CopyTo(&got))
		assert.Equal(t, int64(len(want)), b.Size())
		assert.True(t, bytes.Equal(want, got.Bytes()), "with %d bytes of memory", memory)
		b.Close()
		assert.Empty(t, kit.Must(os.ReadDir(dir)))
	}
}

func TestABufferNeedsItsFolderOnlyBeyondItsMemory(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	b := spool.Buffer{Memory: 4}
	defer b.Close()
	require.NoError(t, kit.Err(b.Write([]byte("four"))))
	_, err := b.Write([]byte("more"))
	require.ErrorIs(t, err, fs.ErrNotExist)
	require.ErrorContains(t, err, "set TMPDIR")
}
