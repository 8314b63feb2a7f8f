package gpu

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/cuda/device"
	"github.com/golattice/go-lattice/internal/cuda/sim"
	"github.com/golattice/go-lattice/internal/fault"
)

func TestItStaysAsItWasWhenMemoryRunsOut(t *testing.T) {
	const memory = 1 << 16
	d, err := device.New(device.SimName, sim.New(sim.Config{Memory: memory}))
	require.NoError(t, err)
	table := &Table{device: d}
	require.NoError(t, table.Insert([]int64{5, 6}))

	tooMany := make([]int64, memory*3/4/keyBytes) // the keys fit, and their slots do not
	require.ErrorIs(t, table.Insert(tooMany), fault.ErrNoMemory)

	require.NoError(t, table.Insert([]int64{7}))
	rows := make([]int32, 4)
	require.NoError(t, table.Lookup(rows, []int64{7, 6, 5, 0}))
	assert.Equal(t, []int32{2, 1, 0, -1}, rows)
	assert.Equal(t, 3, table.Len())
	require.NoError(t, table.Close())
}
