package model_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/tensor"
)

func TestFramesGetWhatTheWeightsLeave(t *testing.T) {
	t.Parallel()
	const limit = 1 << 30
	alone := kit.Must(model.FrameMemory(limit, 0))
	assert.Less(t, alone, int64(limit))
	assert.Equal(t, alone-90e6, kit.Must(model.FrameMemory(limit, 100e6)), "a tenth of what is free is kept back")

	require.ErrorIs(t, kit.Err(model.FrameMemory(limit, limit/2)), tensor.ErrNoMemory, "they are held twice")
	require.ErrorIs(t, kit.Err(model.FrameMemory(math.MaxInt64, math.MaxInt64)), tensor.ErrNoMemory)
	require.ErrorIs(t, kit.Err(model.FrameMemory(limit, -1)), tensor.ErrArgument)
}
