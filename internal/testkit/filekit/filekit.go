// Package filekit holds the checks that every point format must pass.
package filekit

import (
	"bytes"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/pointfile"
	kit "github.com/golattice/go-lattice/internal/testkit"
)

// Open is a format's Open.
type Open func(*pointfile.Source, pointfile.Options) (pointfile.Decoder, error)

// Read decodes data twice: whole from a file, and in small chunks from a stream. Both must
// give the same points, or both must fail. An error must be one line that says where.
func (open Open) Read(tb testing.TB, data []byte, o pointfile.Options) (*pointfile.Batch, *pointfile.Header, error) {
	tb.Helper()
	o.Threads = 2
	whole, header, err := open.decode(bytes.NewReader(data), o, math.MaxInt32)
	o.Threads = 1
	chunked, _, errChunked := open.decode(struct{ io.Reader }{bytes.NewReader(data)}, o, 77)
	require.Equal(tb, err == nil, errChunked == nil, "whole: %v; in chunks: %v", err, errChunked)
	if err == nil {
		RequireSame(tb, whole, chunked)
		return whole, header, nil
	}
	for _, err := range []error{err, errChunked} {
		var located *pointfile.Error
		require.ErrorAs(tb, err, &located)
		require.NotContains(tb, err.Error(), "\n")
	}
	return nil, nil, err
}

func (open Open) decode(r io.Reader, o pointfile.Options, limit int) (*pointfile.Batch, *pointfile.Header, error) {
	src := pointfile.NewSource(r)
	defer src.Close()
	d, err := open(src, o)
	if err != nil {
		return nil, nil, err
	}
	b := pointfile.NewBatch(d.Header(), d.Header().Reserve)
	for {
		before := len(b.Points)
		switch err := d.Decode(b, limit); {
		case errors.Is(err, io.EOF) && len(b.Points) == before:
			return b, d.Header(), nil
		case err != nil && !errors.Is(err, io.EOF):
			return nil, nil, err
		case err != nil || len(b.Points) <= before || len(b.Points)-before > limit:
			panic("Decode must append from 1 to limit points, or else none with io.EOF")
		}
	}
}

// RequireSame checks that two batches have the same points and attributes, bit for bit.
func RequireSame(tb testing.TB, want, got *pointfile.Batch) {
	tb.Helper()
	require.Len(tb, got.Points, len(want.Points))
	require.True(tb, bytes.Equal(hostmem.As[byte](want.Points), hostmem.As[byte](got.Points)), "the coordinates differ")
	require.Equal(tb, Describe(want), Describe(got))
	for i, a := range want.Attributes {
		require.True(tb, bytes.Equal(a.Values.Bytes(), got.Attributes[i].Values.Bytes()), "%s differs", a.Name)
		require.True(tb, slices.Equal(pointfile.Strings(a.Values), pointfile.Strings(got.Attributes[i].Values)), "%s differs", a.Name)
	}
}

// Describe lists the attributes, each as "name type".
func Describe(b *pointfile.Batch) (list []string) {
	for _, a := range b.Attributes {
		list = append(list, a.Name+" "+a.Values.Type().String())
	}
	return list
}

// Fuzz checks that no input makes a reader panic, disagree with itself, or allocate much
// more than bytesPerByte for each byte that it is given.
func (open Open) Fuzz(f *testing.F, bytesPerByte uint64) {
	f.Fuzz(func(t *testing.T, data []byte) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, _, _ = open.Read(t, data, pointfile.Options{})
		runtime.ReadMemStats(&after)
		require.Less(t, after.TotalAlloc-before.TotalAlloc, 64<<20+bytesPerByte*uint64(len(data)))
	})
}

// EachExpected reads every real file in a folder of the shared formats, and compares it
// with what established readers get. Without those files the test is skipped.
func (open Open) EachExpected(t *testing.T, folder string) {
	table := kit.Shared(t, "formats/expected.tsv")
	lines, found := strings.Split(strings.TrimSpace(string(kit.Must(os.ReadFile(table)))), "\n"), false
	keys := strings.Split(lines[0], "\t")
	for _, line := range lines[1:] {
		row := strings.Split(line, "\t")
		if !strings.HasPrefix(row[0], folder+"/") {
			continue
		}
		found = true
		t.Run(row[0], func(t *testing.T) {
			b, _, err := open.Read(t, kit.Must(os.ReadFile(filepath.Join(filepath.Dir(table), row[0]))), pointfile.Options{Extension: filepath.Ext(row[0])})
			require.NoError(t, err)
			got := figures(b)
			for i, key := range keys[:slices.Index(keys, "attributes")] {
				if want, err := strconv.ParseFloat(row[i], 64); err == nil && !math.IsNaN(want) {
					require.Contains(t, got, key)
					assert.InDelta(t, want, got[key], 1e-9*max(math.Abs(want), 1), key)
				}
			}
		})
	}
	require.True(t, found, "no rows for %s", folder)
}

func figures(b *pointfile.Batch) map[string]float64 {
	finite := slices.DeleteFunc(slices.Clone(b.Points), func(p [3]float64) bool { return math.IsNaN(p[0]*0 + p[1]*0 + p[2]*0) })
	got := map[string]float64{"points": float64(len(b.Points)), "finite": float64(len(finite))}
	for axis, name := range []string{"x", "y", "z"} {
		lo, hi, sum := math.Inf(1), math.Inf(-1), 0.0
		for _, p := range finite {
			lo, hi, sum = min(lo, p[axis]), max(hi, p[axis]), sum+p[axis]
		}
		got["min_"+name], got["max_"+name], got["mean_"+name] = lo, hi, sum/float64(len(finite))
	}
	for _, a := range b.Attributes {
		sum := 0.0
		for i := range a.Values.Len() {
			sum += a.Values.At(i)
		}
		got["mean_"+a.Name] = sum / float64(a.Values.Len())
	}
	return got
}
