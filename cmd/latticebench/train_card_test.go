package main

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/cuda/device"
	"github.com/golattice/go-lattice/internal/cuda/driver"
	"github.com/golattice/go-lattice/internal/cuda/sim"
	"github.com/golattice/go-lattice/internal/tensorfile"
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
	closing func()
}

func (c *tiringCard) Close() error {
	c.closing()
	return c.Driver.Close()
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
	checkpoint := filepath.Join(dir, checkpointFile)
	losses := func(backend string) ([]float32, string) {
		o := latticebench(t,
			"train", kit.Testdata("clouds/survey.bin"), "--out", dir, "--force", "--backend", backend, "--precision", "bf16", "--holdout", "0",
			"--steps", "5", "--checkpoint-every", "2", "--voxel", "2", "--channels", "4", "--batch", "1", "--crop", "12", "--features", "one,offset_z",
		)
		require.Equal(t, exitDone, o.status, o.stderr)
		var extra struct{ History segment.History }
		require.Equal(t, 5, kit.Must(train.Inspect(checkpoint, &extra)))
		return extra.History.Losses, o.stderr
	}
	want, _ := losses("cpu")
	// The first card fails before it has written a checkpoint, so the one in the folder is still that of the finished run.
	for _, c := range []struct{ status, steps, saved int }{{lost, 1, 5}, {lost, 3, 2}, {full, 3, 3}} {
		mark := func() { // the first loss, to see if the CPU keeps it
			assert.Equal(t, c.saved, kit.Must(train.Inspect(checkpoint, nil)))
			kit.EditTensors(t, checkpoint, func(e map[string]*tensorfile.Entry) {
				e["training"].Data = regexp.MustCompile(`"losses":\[\d`).ReplaceAll(e["training"].Data, []byte(`"losses":[9`))
			})
		}
		device.OpenCard = func() (driver.Driver, error) {
			failure := &driver.Error{Call: "cuLaunchKernel", Status: driver.Status(c.status)}
			return &tiringCard{Driver: sim.New(sim.Config{}), updates: inTheCheck + c.steps, failure: failure, closing: mark}, nil
		}
		got, notes := losses("auto")
		assert.Equal(t, 1, strings.Count(notes, "using cpu, because the card"), notes)
		assert.Equal(t, c.saved < 5, got[0] >= 9, "%+v", c)
		kit.RequireClose(t, want[1:], got[1:], 0.01)
	}
}
