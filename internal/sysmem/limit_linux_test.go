package sysmem

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/opencontainers/cgroups"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestTheSoftLimitIsTheLeastOfAGroupAndItsParents(t *testing.T) {
	t.Parallel()
	cgroups.TestMode = true // an ordinary folder stands in for the kernel's
	defer func() { cgroups.TestMode = false }()
	mount := t.TempDir()
	for group, high := range map[string]string{"jobs": "5000\n", "jobs/a": "max\n", "jobs/b": "70\n"} {
		require.NoError(t, os.MkdirAll(filepath.Join(mount, group), 0o777))
		require.NoError(t, os.WriteFile(filepath.Join(mount, group, "memory.high"), []byte(high), 0o600))
	}
	assert.EqualValues(t, 5000, leastHigh(mount, "/jobs/a"))
	assert.EqualValues(t, 70, leastHigh(mount, "/jobs/b"))
	assert.EqualValues(t, unlimited, leastHigh(mount, ""))
}

func TestTheLimitIsLessThanTheMachinesTotal(t *testing.T) {
	t.Parallel()
	var machine unix.Sysinfo_t
	require.NoError(t, unix.Sysinfo(&machine))
	assert.Positive(t, Limit())
	assert.Less(t, uint64(Limit()), machine.Totalram*uint64(machine.Unit))
}
