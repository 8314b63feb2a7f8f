package driver

import (
	"cmp"
	"errors"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/cuda/driver/standin"
	"github.com/golattice/go-lattice/internal/fault"
)

// standInSymbols lists the calls that the stand-in defines.
func standInSymbols(t *testing.T) (symbols []string) {
	t.Helper()
	source, err := os.ReadFile("testdata/standin.c")
	require.NoError(t, err)
	for _, match := range regexp.MustCompile(`(?m)^CUresult (cu\w+)\(`).FindAllSubmatch(source, -1) {
		symbols = append(symbols, string(match[1]))
	}
	require.NotEmpty(t, symbols)
	return symbols
}

// useAll makes every driver call, and cleans up as a careful caller would.
func useAll() (err, errClose error) {
	d, err := Open()
	if err != nil {
		return err, nil
	}
	defer func() { errClose = d.Close() }()
	f, err := loadRecord(d)
	if err != nil {
		return err, nil
	}
	p, err := d.Alloc(recordSize)
	if err != nil {
		return err, nil
	}
	_, err = timed(d, func() error {
		_, err := d.FreeMemory()
		return cmp.Or(err, relay(d, p), d.Fill(p, 0, recordSize), sample(p).roundTrip(d, f))
	})
	errFree := d.Free(p)
	if e, ok := errors.AsType[*Error](errFree); ok && e.Call == "cuCtxPushCurrent" {
		_ = d.Free(p) // The first may not have reached the driver.
	}
	return cmp.Or(err, errFree), nil
}

// Every call fails once at each of the places where it is made.
func TestEachCallFails(t *testing.T) {
	const injected Status = 801
	// A call that fails to give something back leaves that, and nothing more.
	left := map[string]standin.Live{
		"cuMemFree":                 {Allocations: 1},
		"cuMemFreeHost":             {Pinned: 1},
		"cuStreamDestroy":           {Streams: 1},
		"cuModuleUnload":            {Modules: 1},
		"cuEventDestroy":            {Events: 1},
		"cuDevicePrimaryCtxRelease": {References: 1},
		"cuCtxPopCurrent":           {Pushes: 1},
	}
	library := buildStandIn(t)
	for _, symbol := range standInSymbols(t) {
		t.Run(symbol, func(t *testing.T) {
			if !isChild() {
				failEachTurn(t, library, symbol, injected)
				return
			}
			err, errClose := useAll()
			report := ownReport(t)
			if report.Injected == 0 {
				require.NoError(t, cmp.Or(err, errClose))
				require.Zero(t, report.Live)
				return
			}
			call, status := strings.TrimSuffix(symbol, "_v2"), injected
			if Binding == "gorgonia" && call == "cuDriverGetVersion" {
				status = unknown // cu drops it.
			}
			assert.Equal(t, call, requireStatus(t, cmp.Or(err, errClose), status).Call)
			want := left[call]
			if call == "cuCtxPushCurrent" && errClose != nil {
				want = standin.Live{Modules: 1, Streams: 1, Events: 3} // Without the context, only its release can free them.
			}
			assert.Equal(t, want, report.Live)
		})
	}
}

func failEachTurn(t *testing.T, library standin.Library, symbol string, status Status) {
	if Binding == "gorgonia" && symbol == "cuInit" {
		_, output, err := rerun(t, library, "STANDIN_FAIL=cuInit")
		require.Error(t, err)
		require.Contains(t, output, "Error in initialization", "cu ends the process before main")
		return
	}
	for turn := 1; ; turn++ {
		report := mustRerun(t, library, "STANDIN_FAIL="+symbol,
			"STANDIN_FAIL_TURN="+strconv.Itoa(turn), "STANDIN_FAIL_STATUS="+strconv.Itoa(int(status)))
		if standin.ReadReport(t, report).Injected == 0 {
			require.Greater(t, turn, 1, "the call is never made")
			return
		}
	}
}

func requireOpenFails(t *testing.T, want string) {
	t.Helper()
	// A second try must not be worse than the first.
	for range 2 {
		d, err := Open()
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "\n")
		assert.Nil(t, d)
	}
}

func TestOpenWithoutBinding(t *testing.T) {
	if Binding != "none" {
		t.Skip("this build has a binding")
	}
	requireOpenFails(t, "no CUDA binding")
	_, err := Open()
	assert.ErrorIs(t, err, ErrNoDriver)
}

func TestOpenWithBadLibrary(t *testing.T) {
	if Binding != "purego" {
		t.Skip("only purego loads the library itself")
	}
	library := buildStandIn(t, "-DcuEventDestroy_v2=cuEventDestroy")
	t.Run("old", func(t *testing.T) {
		if inChild(t, library) {
			requireOpenFails(t, "has no cuEventDestroy_v2, so it is too old: update the NVIDIA driver")
		}
	})
	t.Run("no-card", func(t *testing.T) {
		if inChild(t, buildStandIn(t), "STANDIN_FAIL=cuInit", "STANDIN_FAIL_STATUS=100") {
			requireOpenFails(t, "cuInit: CUDA_ERROR_NO_DEVICE (100): no NVIDIA card is visible")
		}
	})
	// An empty file stops the loader's search, even where a driver is installed.
	t.Run("unloadable", func(t *testing.T) {
		empty := standin.Library(t.TempDir())
		require.NoError(t, os.WriteFile(empty.File(), nil, 0o600))
		if inChild(t, empty) {
			requireOpenFails(t, "cannot load libcuda.so.1: install the NVIDIA driver")
			_, err := Open()
			assert.NotErrorIs(t, err, ErrNoDriver, "it is there, and broken")
		}
	})
}

// These would harm a real card's context, or need a card that few have.
func TestHardCases(t *testing.T) {
	library := buildStandIn(t)
	t.Run("no-card", func(t *testing.T) {
		if inChild(t, library, "STANDIN_CARDS=0") {
			requireOpenFails(t, "no NVIDIA card is visible")
			_, err := Open()
			require.NotErrorIs(t, err, ErrNoDriver)
			assert.Zero(t, ownReport(t).Live)
		}
	})
	t.Run("old-driver", func(t *testing.T) {
		if inChild(t, library, "STANDIN_PTX=6.5") {
			_, err := open(t).Load(recordPTX)
			assert.EqualError(t, err, "cuModuleLoadDataEx: CUDA_ERROR_UNSUPPORTED_PTX_VERSION (222): the driver is "+
				"too old for the kernels: update the NVIDIA driver (fatal: Unsupported .version 7.0)")
		}
	})
	t.Run("little-memory", func(t *testing.T) {
		if !inChild(t, library, "STANDIN_MEMORY=1000") {
			return
		}
		d := open(t)
		p, err := d.Alloc(600)
		require.NoError(t, err)
		_, err = d.Alloc(600)
		require.ErrorIs(t, err, fault.ErrNoMemory)
		require.NoError(t, d.Free(p))
		alloc(t, d, 1000)
	})
	t.Run("overrun", func(t *testing.T) {
		if !inChild(t, library) {
			return
		}
		d := open(t)
		p := alloc(t, d, 8)
		for call, err := range map[string]error{
			"cuMemcpyHtoDAsync": send(d, p+1, make([]byte, 8)),
			"cuMemcpyDtoHAsync": fetch(d, make([]byte, 9), p),
			"cuMemsetD8Async":   d.Fill(p-1, 0, 2),
			"cuMemFree":         d.Free(p + 1),
		} {
			assert.Equal(t, call, requireStatus(t, err, invalidValue).Call)
		}
	})
	t.Run("kernel-fault", func(t *testing.T) {
		if !inChild(t, library) {
			return
		}
		d := open(t)
		f, err := loadRecord(d)
		require.NoError(t, err)
		require.NoError(t, sample(0).launch(d, f))
		for _, err := range []error{d.Sync(), d.Sync(), d.Close()} {
			require.ErrorContains(t, requireStatus(t, err, 700), "until this process restarts")
		}
		assert.Zero(t, ownReport(t).Live.References)
	})
}

// The tests above prove little unless the stand-in is as strict as the driver.
func TestStandInNeedsContext(t *testing.T) {
	if !inChild(t, buildStandIn(t)) {
		return
	}
	cu, err := bind()
	require.NoError(t, err)
	if Binding == "purego" {
		_, status := cu.cuDeviceGetCount()
		assert.Equal(t, Status(3), status, "before cuInit")
	}
	c := open(t).(*conn)
	assert.Equal(t, Status(201), cu.cuCtxSynchronize(), "with no context")
	require.NoError(t, c.inContext(func() error {
		elsewhere := make(chan Status)
		go func() { elsewhere <- cu.cuCtxSynchronize() }()
		assert.Equal(t, Status(201), <-elsewhere, "on another thread")
		return check("cuCtxSynchronize", cu.cuCtxSynchronize())
	}))
}
