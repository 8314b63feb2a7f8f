package cuda

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/cuda/driver"
	"github.com/golattice/go-lattice/internal/cuda/kernels"
	"github.com/golattice/go-lattice/internal/cuda/sim"
	"github.com/golattice/go-lattice/internal/fault"
)

// idle is a card on which the kernels of one module do nothing.
type idle struct {
	*sim.Driver
	ptx     string
	module  driver.Module
	skipped map[driver.Function]bool
}

func (d *idle) Load(ptx string) (driver.Module, error) {
	m, err := d.Driver.Load(ptx)
	if ptx == d.ptx {
		d.module = m
	}
	return m, err
}

func (d *idle) Function(m driver.Module, name string) (driver.Function, error) {
	f, err := d.Driver.Function(m, name)
	d.skipped[f] = m == d.module
	return f, err
}

func (d *idle) Launch(f driver.Function, grid [2]int, threads int, args []uint64) error {
	if d.skipped[f] {
		return nil
	}
	return d.Driver.Launch(f, grid, threads, args)
}

func TestEachModuleHasACheckThatItCanPassAndFail(t *testing.T) {
	t.Parallel()
	for _, file := range kernels.Files() {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			if file == "peak" {
				return // nothing depends on its results
			}
			check := func(broken, name string) error {
				d := &idle{Driver: sim.New(sim.Config{}), ptx: broken, skipped: map[driver.Function]bool{}}
				b, err := New(SimName, d, backend.Config{TF32: file == "conv_tf32"})
				require.NoError(t, err)
				defer func() { assert.NoError(t, b.Close()) }()
				_, work := familyOf(kernel{file, name})
				return agree(b, work)
			}
			ptx, err := kernels.PTX(file, 80)
			require.NoError(t, err)
			require.ErrorIs(t, check(ptx, "conv_32"), fault.ErrFaulty)
			require.NoError(t, check("", "conv_32"))
			for _, name := range []string{"conv_64", "conv_96", "conv_128", deepKernel} {
				if file == "conv_f16" {
					require.NoError(t, check("", name))
				}
			}
		})
	}
}
