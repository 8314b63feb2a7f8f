package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/tensor"
)

// asCommand is the variable that makes the test binary act as the command, which saves building that.
const asCommand = "LATTICE_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	m.Run()
}

var testBinary = kit.Must(os.Executable())

// process prepares a program, with an environment in which testBinary is the command.
func process(t *testing.T, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env = append(os.Environ(), asCommand+"=1")
	return cmd
}

func TestTheCommandNeedsNothingInstalled(t *testing.T) {
	t.Parallel()
	checkNeedsNothingInstalled(t, testBinary)
}

func TestTheBuildWithoutCgo(t *testing.T) {
	t.Parallel()
	kit.Slow(t) // compiles most packages again
	exe := filepath.Join(t.TempDir(), "latticebench.exe")
	build := exec.CommandContext(t.Context(), "go", "build", "-o", exe, ".")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	log, err := build.CombinedOutput()
	require.NoError(t, err, string(log))
	checkNeedsNothingInstalled(t, exe)
	checkKnowsWhatIsDone(t, exe)
}

func checkNeedsNothingInstalled(t *testing.T, exe string) {
	run := func(backend string) (string, int) {
		cmd := exec.CommandContext(t.Context(), exe, "run", street, "--width", "0.125", "--backend", backend)
		cmd.Env = []string{"PATH=", "CUDA_VISIBLE_DEVICES=-1", asCommand + "=1"}
		cmd.Dir = t.TempDir()
		printed, _ := cmd.CombinedOutput()
		return string(printed), cmd.ProcessState.ExitCode()
	}
	printed, status := run("auto")
	assert.Equal(t, exitDone, status, printed)
	_, errCard := tensor.Open("cuda")
	assert.Equal(t, !errors.Is(errCard, tensor.ErrNoDriver), strings.Contains(printed, "using cpu"), "a note only if there is a driver: %s", printed)
	printed, status = run("cuda")
	assert.Equal(t, exitFailed, status)
	assert.Regexp(t, `^latticebench: back end unavailable: .*cuda.*\n$`, printed)
}

// earlierOutput returns a folder's only file, and a check that it still is, unchanged.
func earlierOutput(t *testing.T) (path string, intact func()) {
	if runtime.GOOS != "linux" {
		t.Skip("it needs /proc and ulimit")
	}
	path = textFile(t, t.TempDir(), "out.csv", "earlier")
	return path, func() {
		assert.Equal(t, "earlier", string(kit.Must(os.ReadFile(path))))
		assert.Len(t, kit.Must(os.ReadDir(filepath.Dir(path))), 1)
	}
}

// holds reports whether a process has a file open whose path starts so.
func holds(p *os.Process, prefix string) bool {
	return slices.ContainsFunc(kit.Must(filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", p.Pid))), func(link string) bool {
		target, _ := os.Readlink(link)
		return strings.HasPrefix(target, prefix)
	})
}

func TestASignalWhileWritingLeavesOnlyTheEarlierOutput(t *testing.T) {
	out, intact := earlierOutput(t)
	large := filepath.Join(t.TempDir(), "large.bin")
	require.NoError(t, os.WriteFile(large, slices.Repeat([]byte{0, 1, 2, 0x3f}, 16<<20), 0o600))
	for signal, says := range map[os.Signal]string{os.Interrupt: "latticebench: interrupted\n", os.Kill: ""} {
		var stderr strings.Builder
		cmd := process(t, testBinary, "convert", large, out)
		cmd.Stderr = &stderr
		require.NoError(t, cmd.Start())
		require.Eventually(t, func() bool { return holds(cmd.Process, filepath.Dir(out)) }, time.Minute, time.Millisecond)
		require.NoError(t, cmd.Process.Signal(signal))
		require.Error(t, cmd.Wait())
		assert.Equal(t, says, stderr.String())
		intact()
	}
}

func TestAnInterruptEndsAWaitForAPipe(t *testing.T) {
	earlierOutput(t)
	cmd := process(t, testBinary, "info", "/dev/stdin")
	pipe := kit.Must(cmd.StdinPipe())
	require.NoError(t, cmd.Start())
	kit.Must(pipe.Write([]byte(strings.Repeat("1 2 3\n", 100_000)))) // more than a pipe holds, so it is reading
	require.NoError(t, cmd.Process.Signal(os.Interrupt))
	require.Error(t, cmd.Wait())
	assert.Equal(t, exitFailed, cmd.ProcessState.ExitCode())
}

func TestAFullDiskLeavesOnlyTheEarlierOutput(t *testing.T) {
	t.Parallel()
	out, intact := earlierOutput(t)
	cmd := process(t, "sh", "-c", `ulimit -f 8 && exec "$@"`, "sh", testBinary, "run", street, "--out", out)
	printed, err := cmd.CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(printed), "latticebench: write "+out+": file too large\n")
	intact()
}
