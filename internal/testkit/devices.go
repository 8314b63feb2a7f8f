// Package testkit holds what the project's tests share: the list of devices that
// every case runs on, seeded inputs, and comparisons.
package testkit

import (
	"maps"
	"os"
	"regexp"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/golattice/go-lattice/internal/backend/cuda"
	"github.com/golattice/go-lattice/internal/cuda/sim"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/backend/cpu"
	"github.com/golattice/go-lattice/internal/backend/fallback"
	"github.com/golattice/go-lattice/internal/backend/ref"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/simd"
	"github.com/golattice/go-lattice/tensor"
)

// Ref opens the reference back end.
func Ref() *tensor.Device { return Wrap(ref.New()) }

// CPU opens the CPU back end with its defaults.
func CPU() *tensor.Device { return Wrap(cpu.New(backend.Config{})) }

// Threads opens a CPU back end that really has n workers, even on fewer cores.
func Threads(n int) *tensor.Device {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(n))
	return CPU()
}

// Wrap makes a device of a back end, and completes it as tensor.Open does.
func Wrap(core backend.Core) *tensor.Device {
	return (*tensor.Device)(op.NewDevice(fallback.Complete(core), nil))
}

// CPUBackend returns a complete back end, for a test to embed and replace a method of.
func CPUBackend() backend.Backend { return fallback.Complete(cpu.New(backend.Config{})) }

// Interpreted reports whether d is the PTX interpreter, for which large cases
// are scaled down.
func Interpreted(d *tensor.Device) bool { return d.Name() == cuda.SimName }

// Slow skips a test that would keep a plain go test from finishing quickly. CI runs it.
func Slow(t *testing.T) {
	t.Helper()
	if !RunsSlow() {
		t.Skip("slow; set LATTICE_SLOW_TESTS=1")
	}
}

// RunsSlow reports whether [Slow] lets tests run.
func RunsSlow() bool { return os.Getenv("LATTICE_SLOW_TESTS") != "" && !testing.Short() }

// Scaled returns large, or small on the interpreter.
func Scaled(d *tensor.Device, large, small int) int {
	if Interpreted(d) {
		return small
	}
	return large
}

type opener func(*testing.T) backend.Core

var (
	hashing = backend.Config{Route: backend.RouteHash}
	merging = backend.Config{Route: backend.RouteMerge}
)

// everyDevice is each back end, instruction set and map route, and "core", for which the host
// stands in wherever it can.
func everyDevice(t *testing.T) map[string]opener {
	all := map[string]opener{
		"ref":                func(*testing.T) backend.Core { return ref.New() },
		"core":               func(*testing.T) backend.Core { return Core() },
		"cpu-hash":           func(*testing.T) backend.Core { return cpu.New(hashing) },
		"cudasim-sm80":       func(t *testing.T) backend.Core { return Sim(t, sim.Config{Capability: 80}, hashing) },
		"cudasim-sm75-merge": func(t *testing.T) backend.Core { return Sim(t, sim.Config{Capability: 75}, merging) },
	}
	for _, kernels := range simd.Available() {
		all["cpu-"+kernels.ISA] = func(*testing.T) backend.Core {
			b := cpu.New(merging)
			b.Kernels = kernels
			return b
		}
	}
	if HasCard(t) {
		all["cuda"] = func(*testing.T) backend.Core { return openCard(hashing) }
		all["cuda-merge"] = func(*testing.T) backend.Core { return openCard(merging) }
	}
	return all
}

// selected applies LATTICE_DEVICES, a regular expression.
func selected(name string) bool {
	return regexp.MustCompile(os.Getenv("LATTICE_DEVICES")).MatchString(name)
}

func (open opener) device(t *testing.T) *tensor.Device {
	d := Wrap(open(t))
	t.Cleanup(func() { assert.NoError(t, d.Close()) })
	return d
}

// Devices opens every device for the length of a test. The reference is always there.
func Devices(t *testing.T) map[string]*tensor.Device {
	t.Helper()
	devices := map[string]*tensor.Device{}
	for name, open := range everyDevice(t) {
		if name == "ref" || selected(name) {
			devices[name] = open.device(t)
		}
	}
	return devices
}

// OnEachDevice runs a subtest on every back end, instruction set and map route.
func OnEachDevice(t *testing.T, test func(*testing.T, *tensor.Device)) {
	t.Helper()
	runOn(t, everyDevice(t), test)
}

// OnFastDevices is OnEachDevice without the reference.
func OnFastDevices(t *testing.T, test func(*testing.T, *tensor.Device)) {
	t.Helper()
	fast := everyDevice(t)
	delete(fast, "ref")
	runOn(t, fast, test)
}

// OnCollidingDevices runs a subtest on back ends where every cell has one hash.
func OnCollidingDevices(t *testing.T, test func(*testing.T, *tensor.Device)) {
	t.Helper()
	colliding := func(b *cuda.Backend) backend.Core {
		b.Device.Scramble = 0
		return b
	}
	devices := map[string]opener{
		"cudasim-colliding": func(t *testing.T) backend.Core { return colliding(Sim(t, sim.Config{}, hashing)) },
		"cpu-colliding": func(*testing.T) backend.Core {
			b := cpu.New(hashing)
			b.HashCells = func(dst []int64, cells []backend.Cell, _ [3]int32) []int64 {
				return append(dst, make([]int64, len(cells))...)
			}
			return b
		},
	}
	if HasCard(t) {
		devices["cuda-colliding"] = func(*testing.T) backend.Core { return colliding(openCard(hashing)) }
	}
	runOn(t, devices, test)
}

func runOn(t *testing.T, devices map[string]opener, test func(*testing.T, *tensor.Device)) {
	t.Helper()
	for _, name := range slices.Sorted(maps.Keys(devices)) {
		if selected(name) {
			t.Run(name, func(t *testing.T) { test(t, devices[name].device(t)) })
		}
	}
}
