package cuda_test

import (
	"runtime/debug"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/backend/cuda"
	"github.com/golattice/go-lattice/internal/cuda/driver"
	"github.com/golattice/go-lattice/internal/cuda/sim"
	"github.com/golattice/go-lattice/kmap"

	kit "github.com/golattice/go-lattice/internal/testkit"
)

// tracer is the interpreter's driver, with a list of the kernels that package hashmap/gpu launched.
type tracer struct {
	*sim.Driver
	names     map[driver.Function]string
	fromTable []string
}

func (d *tracer) Function(m driver.Module, name string) (driver.Function, error) {
	f, err := d.Driver.Function(m, name)
	d.names[f] = name
	return f, err
}

func (d *tracer) Launch(f driver.Function, grid [2]int, threads int, args []uint64) error {
	if strings.Contains(string(debug.Stack()), "go-lattice/hashmap/gpu.") {
		d.fromTable = append(d.fromTable, d.names[f])
	}
	return d.Driver.Launch(f, grid, threads, args)
}

func TestFramesAndQueriesGoThroughThePublicTable(t *testing.T) {
	trace := &tracer{Driver: sim.New(sim.Config{}), names: map[driver.Function]string{}}
	d := kit.Wrap(kit.Must(cuda.New(cuda.SimName, trace, backend.Config{})))
	random := kit.Seeded(1)
	launchedBy := func(work func()) []string {
		trace.fromTable = nil
		work()
		return trace.fromTable
	}

	frame := func() { kit.Must(downAndUp(d).Predict(t.Context(), line(20))) }
	assert.Equal(t, []string{"insert_cells", "map_by_hash"}, launchedBy(frame))

	index := func() { random.Sparse(random.Cells(5, 1), 1).On(d) }
	assert.Equal(t, []string{"insert_cells"}, launchedBy(index))

	keys := kit.Dense(d, random.Keys(5))
	query := func() { kit.Must(kmap.Query(keys, keys)) }
	assert.Equal(t, []string{"insert_keys", "find_keys"}, launchedBy(query))
	require.NoError(t, d.Close())
}
