package sysmem

import (
	"os"
	"path"
	"runtime"

	"github.com/opencontainers/cgroups"
	"github.com/opencontainers/cgroups/fscommon"
	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"
)

// softLimit is memory.high, which automemlimit leaves out. Past it the kernel all but stops a process.
func softLimit() int64 {
	groups, _ := cgroups.ParseCgroupFile("/proc/self/cgroup") // with none, only the root is asked
	return leastHigh("/sys/fs/cgroup", groups[""])
}

// leastHigh takes the least of a group and those above it.
func leastHigh(mount, group string) int64 {
	group = path.Join("/", group)
	own := bound(fscommon.GetCgroupParamUint(path.Join(mount, group), "memory.high"))
	if group == "/" {
		return own
	}
	return min(own, leastHigh(mount, path.Dir(group)))
}

// resourceLimit is what ulimit -v and ulimit -d leave for the heap.
func resourceLimit() int64 {
	self := &process.Process{Pid: int32(os.Getpid())}
	used, errUsed := self.MemoryInfoEx()
	threads, errThreads := self.NumThreads()
	if errUsed != nil || errThreads != nil {
		return unlimited
	}
	// These limits count address space, of which the runtime has reserved much already. The heap takes more in
	// steps, and cannot always reuse what it has freed. The C library takes a step for each thread.
	const step = 64 << 20
	left := func(resource int, used uint64, reserved int64) int64 {
		var r unix.Rlimit
		if unix.Getrlimit(resource, &r) != nil || r.Cur >= unlimited {
			return unlimited
		}
		return step + max(int64(r.Cur)-int64(used)-reserved, 0)/2
	}
	threadsToCome := max(int64(runtime.GOMAXPROCS(0))+6-int64(threads), 0)
	return min(
		left(unix.RLIMIT_AS, used.VMS, (2+threadsToCome)*step),
		left(unix.RLIMIT_DATA, used.Data, step+threadsToCome*step/8),
	)
}
