package model_test

import (
	"bytes"
	"context"
	"io"
	"testing"

	"codeberg.org/sbinet/npyio"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/cloud"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/tensor"
)

func TestEachOutputIsWrittenAsAMatrix(t *testing.T) {
	t.Parallel()
	c := &cloud.Cloud{Points: [][3]float64{{-2, 0, 0}, {-1, 1, 0}, {7, 0, 0}}}
	c = c.With(cloud.NewAttribute("intensity", []float32{-1, 3, 5}))
	pointByPoint := func(visit func(*cloud.Cloud) error) error {
		for i := range c.Points {
			if err := visit(kit.Must(c.Select([]int{i}))); err != nil {
				return err
			}
		}
		return nil
	}
	for name, run := range map[string]struct {
		global bool
		side   float64
		want   [][]float32
	}{
		"in tiles": {false, 2, [][]float32{{0, 3, 5}, {-2, 6, 10}, {3, 3, 5}}},
		"global":   {true, 0, [][]float32{{0, 3, 5}, {-2, 6, 10}, {5}}},
	} {
		m := kit.Must(model.Compile(threeOutputs(kit.CPU(), run.global)))
		result := kit.Must(m.PredictTiled(t.Context(), pointByPoint, model.TileOptions{Side: run.side}))
		t.Cleanup(result.Close)
		for output, want := range run.want {
			var file bytes.Buffer
			require.NoError(t, result.WriteNPY(t.Context(), &file, output))
			reader := kit.Must(npyio.NewReader(&file))
			var got []float32
			require.NoError(t, reader.Read(&got))
			assert.Equal(t, []int{len(want), 1}, reader.Header.Descr.Shape, name)
			assert.Equal(t, want, got, name)
			assert.Zero(t, file.Len(), "bytes after the matrix")
		}
		require.ErrorIs(t, result.WriteNPY(t.Context(), io.Discard, -1), tensor.ErrArgument)
		require.ErrorIs(t, result.WriteNPY(t.Context(), io.Discard, 3), tensor.ErrArgument)
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		require.ErrorIs(t, result.WriteNPY(cancelled, io.Discard, 0), context.Canceled)
	}
}
