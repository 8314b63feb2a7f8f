package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/cuda/device"
	"github.com/golattice/go-lattice/internal/cuda/driver"
	"github.com/golattice/go-lattice/internal/cuda/sim"
	kit "github.com/golattice/go-lattice/internal/testkit"
)

// faultyCard is the interpreter, with a fault in the kernels whose names start alike.
type faultyCard struct {
	*sim.Driver
	fault, kernels string
	spared         int // launches of those
	names          map[driver.Function]string
	lost           error
}

func (c *faultyCard) Load(ptx string) (driver.Module, error) {
	if c.fault == "do not compile" && strings.Contains(ptx, ".entry "+c.kernels) {
		return 0, &driver.Error{Call: "cuModuleLoadDataEx", Status: 218}
	}
	return c.Driver.Load(ptx)
}

func (c *faultyCard) Function(m driver.Module, name string) (driver.Function, error) {
	f, err := c.Driver.Function(m, name)
	c.names[f] = name
	return f, err
}

func (c *faultyCard) Launch(f driver.Function, grid [2]int, threads int, args []uint64) error {
	if c.lost != nil {
		return c.lost
	}
	struck := strings.HasPrefix(c.names[f], c.kernels)
	if struck && c.spared > 0 {
		struck, c.spared = false, c.spared-1
	}
	if struck && c.fault == "do nothing" {
		return nil
	}
	err := c.Driver.Launch(f, grid, threads, args)
	switch {
	case err != nil || !struck:
	case c.fault == "spoil a value": // a convolution's first argument is its output, and that of the others a count
		err = c.Fill(driver.Ptr(max(args[0], args[1]))+2, 0x45, 1)
	case c.fault == "lose the card":
		c.lost = &driver.Error{Call: "cuEventSynchronize", Status: 719}
	}
	return err
}

func (c *faultyCard) Download(dst []byte, src driver.Ptr, s driver.Stream) error {
	if c.lost != nil {
		return c.lost
	}
	return c.Driver.Download(dst, src, s)
}

func (c *faultyCard) Close() error {
	if err := c.Driver.Close(); c.lost == nil {
		return err
	}
	return c.lost
}

func TestAFaultyCardGivesTheCPUsResultOrAnError(t *testing.T) { // not parallel, since it replaces the card
	defer func() { device.OpenCard = driver.Open }()
	in := scan(t, 0, 0, 0, 1, 0.06, 0, 0, 0.5, 0.3, 0.1, 0, 0.2, 1, 1, 1, 0)
	run := func(backend string) (outcome, []byte) {
		out := filepath.Join(t.TempDir(), "rows.npy")
		o := latticebench(t, "run", in, "--model", "resunet42", "--width", "0.03125", "--backend", backend, "--out", out)
		written, _ := os.ReadFile(out)
		return o, written
	}
	_, want := run("cpu")
	require.NotEmpty(t, want)
	for _, card := range []faultyCard{
		{fault: "do nothing"}, {fault: "do nothing", kernels: "conv_"},
		{fault: "spoil a value", kernels: "reduce_voxels"}, {fault: "spoil a value", kernels: "conv_"},
		{fault: "do not compile"}, {fault: "do not compile", kernels: "conv_"},
		{fault: "lose the card", kernels: "conv_", spared: 9},
	} {
		device.OpenCard = func() (driver.Driver, error) {
			own := card
			own.Driver, own.names = sim.New(sim.Config{}), map[driver.Function]string{}
			return &own, nil
		}
		o, got := run("auto")
		assert.Equal(t, exitDone, o.status, "%+v: %s", card, o.stderr)
		assert.Equal(t, want, got, "%+v", card)
		assert.Equal(t, 1, strings.Count(o.stderr, "using cpu, because the card has failed"), "%+v: %s", card, o.stderr)
		o, got = run("cuda")
		assert.Equal(t, exitFailed, o.status, "%+v", card)
		assert.Empty(t, got)
	}

	device.OpenCard = func() (driver.Driver, error) { return sim.New(sim.Config{}), nil }
	report := decode[map[string]any](t, latticebench(t, "run", kit.Testdata("clouds/street_2k.bin"), "--width", "0.03125", "--voxel", "20", "--json"))
	assert.Equal(t, "cuda", report["backend"], "a sound card passes")
	calls := report["device_calls"].(map[string]any)
	assert.Equal(t, []string{"bytes_down", "bytes_up", "launches", "waits"}, keysOf(calls))
	assert.InDelta(t, 3, calls["waits"], 0)
}
