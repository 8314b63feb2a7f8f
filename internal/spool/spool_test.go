package spool

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestStreamsKeepTheirOrderAndUsePagesAgain(t *testing.T) {
	t.Parallel()
	d, want := &Disk{Dir: t.TempDir()}, make([]byte, memoryPages*pageBytes*2/3+3)
	for i := range want {
		want[i] = byte(i % 251)
	}
	for range 3 {
		streams := []*Stream{{Disk: d}, {Disk: d}}
		for piece := range slices.Chunk(want, 100_000) {
			for _, s := range streams {
				_, err := s.Write(piece)
				require.NoError(t, err)
			}
		}
		for _, s := range streams {
			got, err := io.ReadAll(io.NewSectionReader(s, 0, 1<<40))
			require.NoError(t, err)
			require.True(t, bytes.Equal(want, got))
			s.Free()
		}
	}
	assert.EqualValues(t, 2*(len(want)/pageBytes+1), d.pages)
	d.Close()
	left, _ := os.ReadDir(d.Dir)
	assert.Empty(t, left)
}

func TestADiskNeedsItsFolderOnlyBeyondItsMemory(t *testing.T) {
	t.Parallel()
	s := Stream{Disk: &Disk{Dir: filepath.Join(t.TempDir(), "missing")}}
	_, err := s.Write(make([]byte, memoryPages*pageBytes))
	require.NoError(t, err)
	_, err = s.Write([]byte("more"))
	require.ErrorIs(t, err, fs.ErrNotExist)
	require.ErrorIs(t, err, ErrDisk)
	require.ErrorContains(t, err, "set TMPDIR")
}

func TestBinsKeepTheirRecordsInOrder(t *testing.T) {
	t.Parallel()
	s, bins, want := New(&Disk{}), make([]Bin, 3), make([][]uint32, 3)
	for i := range uint32(bufferWords) {
		to := i / 5 % 3
		record, err := s.Add(&bins[to], 3)
		require.NoError(t, err)
		copy(record, []uint32{i, to, 7})
		want[to] = append(want[to], record...)
	}
	require.NoError(t, s.Flush())
	for i := range bins {
		var got []uint32
		require.NoError(t, s.Records(&bins[i], 3, func(records []uint32) { got = append(got, records...) }))
		require.True(t, slices.Equal(want[i], got))
		require.NoError(t, s.Read(&bins[i], 300, got[:bufferWords/2]))
		require.True(t, slices.Equal(want[i][300:][:bufferWords/2], got[:bufferWords/2]))
	}
}
