package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/cuda/device"
	"github.com/golattice/go-lattice/internal/cuda/driver"
	"github.com/golattice/go-lattice/internal/cuda/sim"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/train"
	"github.com/golattice/go-lattice/train/segment"
)

// tiringCard is the interpreter until it has updated weights so many times. Then its launches fail.
type tiringCard struct {
	*sim.Driver
	updates int
	update  driver.Function
	failure error
}

func (c *tiringCard) Function(m driver.Module, name string) (driver.Function, error) {
	f, err := c.Driver.Function(m, name)
	if name == "average_statistics" { // the last kernel of a step
		c.update = f
	}
	return f, err
}

func (c *tiringCard) Launch(f driver.Function, grid [2]int, threads int, args []uint64) error {
	if c.updates == 0 {
		return c.failure
	}
	if f == c.update {
		c.updates--
	}
	return c.Driver.Launch(f, grid, threads, args)
}

func TestTheCPUGoesOnFromACardsLastCheckpoint(t *testing.T) { // not parallel, since it replaces the card
	defer func() { device.OpenCard = driver.Open }()
	const inTheCheck, lost, full = 2, 719, 2
	dir := filepath.Join(t.TempDir(), "model")
	losses := func(backend string, more ...string) ([]float32, string) {
		o := latticebench(t, append([]string{
			"train", kit.Testdata("clouds/survey.bin"), "--out", dir, "--force", "--backend", backend, "--precision", "bf16", "--holdout", "0",
			"--steps", "5", "--checkpoint-every", "2", "--voxel", "2", "--channels", "4", "--batch", "1", "--crop", "12", "--features", "one,offset_z",
		}, more...)...)
		require.Equal(t, exitDone, o.status, o.stderr)
		var extra struct{ History segment.History }
		require.Equal(t, 5, kit.Must(train.Inspect(filepath.Join(dir, checkpointFile), &extra)))
		return extra.History.Losses, o.stderr
	}
	ofCPU, _ := losses("cpu")
	ofCard, _ := losses("cudasim")
	require.NotEqual(t, ofCPU[:2], ofCard[:2], "their rounding tells them apart")
	for _, c := range []struct{ status, steps, kept int }{{lost, 1, 0}, {lost, 3, 2}, {full, 3, 3}} {
		losses("cpu", "--seed", "1") // a finished run is not one to go on from
		device.OpenCard = func() (driver.Driver, error) {
			failure := &driver.Error{Call: "cuLaunchKernel", Status: driver.Status(c.status)}
			return &tiringCard{Driver: sim.New(sim.Config{}), updates: inTheCheck + c.steps, failure: failure}, nil
		}
		got, notes := losses("auto")
		assert.Equal(t, 1, strings.Count(notes, "using cpu, because the card"), notes)
		assert.Equal(t, ofCard[:c.kept], got[:c.kept], "%+v", c)
		assert.Equal(t, c.kept == 0, assert.ObjectsAreEqual(ofCPU, got), "%+v", c)
		assert.NotEqual(t, ofCard[:c.kept+1], got[:c.kept+1], "%+v", c)
		kit.RequireClose(t, ofCPU, got, 0.02)
	}
}
