// Package standin builds a stand-in for libcuda.so.1, so that tests can run a
// program against a driver on a machine with no card. Its card is an sm_86 with
// CUDA 12.9. It loads any PTX, but a launch of any kernel other than its own test
// kernel gives CUDA_ERROR_NOT_SUPPORTED.
//
// It takes its settings from the environment:
//
//	STANDIN_CARDS=0            have no card
//	STANDIN_PTX=7.8            refuse newer PTX (8.8)
//	STANDIN_MEMORY=1048576     have this many bytes (8 GiB)
//	STANDIN_LAUNCH=0           give this CUresult for other kernels, which do nothing (801)
//	STANDIN_FAIL=cuMemFree_v2  fail the call with this symbol
//	STANDIN_FAIL_STATUS=700    with this CUresult (999)
//	STANDIN_FAIL_TURN=2        only the second time (every time)
//	STANDIN_REPORT=path        keep a file for ReadReport
package standin

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// CardName is the name of the stand-in's card.
const CardName = "Stand-in"

// Library is a folder that holds a libcuda.so.1.
type Library string

// Build compiles the stand-in into a folder that lasts as long as the test. It
// skips the test outside Linux. Without a C compiler it skips too, or fails if CI=true.
func Build(tb testing.TB, flags ...string) Library {
	tb.Helper()
	if runtime.GOOS != "linux" {
		tb.Skip("the stand-in CUDA driver needs Linux")
	}
	cc := strings.Fields(cmp.Or(strings.TrimSpace(os.Getenv("CC")), "cc"))
	if _, err := exec.LookPath(cc[0]); err != nil {
		if os.Getenv("CI") == "true" {
			tb.Fatalf("CI needs a C compiler for the stand-in CUDA driver: %v", err)
		}
		tb.Skipf("the stand-in CUDA driver needs a C compiler: %v", err)
	}
	library := Library(tb.TempDir())
	args := slices.Concat(cc[1:], flags, []string{
		"-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-pthread", "-o", library.File(), source(tb),
	})
	if output, err := exec.Command(cc[0], args...).CombinedOutput(); err != nil {
		tb.Fatalf("compiling the stand-in CUDA driver: %v\n%s", err, output)
	}
	return library
}

// source searches upwards, since a test runs in the folder of its own package.
func source(tb testing.TB) string {
	tb.Helper()
	const path = "internal/cuda/driver/testdata/standin.c"
	dir, err := os.Getwd()
	if err != nil {
		tb.Fatal(err)
	}
	for {
		file := filepath.Join(dir, path)
		if _, err := os.Stat(file); err == nil {
			return file
		}
		if dir == filepath.Dir(dir) {
			tb.Fatalf("no folder above this one has %s", path)
		}
		dir = filepath.Dir(dir)
	}
}

// File is the path of the library itself.
func (l Library) File() string { return filepath.Join(string(l), "libcuda.so.1") }

// Env returns the environment for a child process that is to find l before any
// real driver. Settings of the stand-in, as NAME=value, are not inherited.
func (l Library) Env(settings ...string) []string {
	env := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "STANDIN_") })
	path := append([]string{string(l)}, filepath.SplitList(os.Getenv("LD_LIBRARY_PATH"))...)
	return slices.Concat(env, []string{"LD_LIBRARY_PATH=" + strings.Join(path, ":")}, settings)
}

// Live counts what a process holds of the driver's.
type Live struct {
	Allocations, Pinned, Modules, Streams, Events int
	// References to the context, and pushes of it that were not popped.
	References, Pushes int
}

// Report is the state of the stand-in after its latest call.
type Report struct {
	Live Live
	// Injected counts the calls that STANDIN_FAIL has failed.
	Injected int
}

// ReadReport reads the file that STANDIN_REPORT named.
func ReadReport(tb testing.TB, path string) Report {
	tb.Helper()
	var r Report
	text, err := os.ReadFile(path)
	if err == nil {
		l := &r.Live
		_, err = fmt.Sscan(string(text), &l.Allocations, &l.Pinned, &l.Modules, &l.Streams, &l.Events, &l.References, &l.Pushes, &r.Injected)
	}
	if err != nil {
		tb.Fatalf("reading the report of the stand-in CUDA driver: %v", err)
	}
	return r
}
