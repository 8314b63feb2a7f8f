// Package sysmem says how much memory the process may use. Go cannot recover from running out, so
// large requests are checked against this first.
package sysmem

import (
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/shirou/gopsutil/v4/mem"
)

const unlimited = math.MaxInt64

// Limit returns the bytes that were available when it was first called, or less if a cgroup or a
// resource limit says so.
var Limit = sync.OnceValue(func() int64 {
	return min(bound(available()), bound(memlimit.FromCgroup()), softLimit(), resourceLimit())
})

func available() (uint64, error) {
	memory, err := mem.VirtualMemory()
	if err != nil {
		return 0, err
	}
	return memory.Available, nil
}

// bound takes a limit that cannot be read for no limit.
func bound(bytes uint64, err error) int64 {
	if err != nil {
		return unlimited
	}
	return int64(min(bytes, unlimited))
}

// What a program takes by itself, and for the buffers of a cloud that is streamed.
const (
	ProgramBytes = 16 << 20
	StreamBytes  = 32 << 20
)

// Room returns what a process with that limit has left for its work, beside what it holds. A tenth
// is kept for what no estimate covers.
func Room(limit, held int64) int64 {
	free := (limit - ProgramBytes - held) / 10 * 9
	return max(free-min(StreamBytes, free/3), 1)
}

// Enforce makes the collector keep the process within limit, and returns a function that undoes that.
// It is for a program's main package, since the setting is the whole process's.
func Enforce(limit int64) (undo func()) {
	heap := max(limit/10*9-ProgramBytes/2, ProgramBytes)
	before := debug.SetMemoryLimit(-1)
	debug.SetMemoryLimit(min(before, heap))
	return func() { debug.SetMemoryLimit(before) }
}

// CollectEarly suits a heap of large blocks with no pointers, which cost little to collect and much to double.
// Like [Enforce], it is for a main package.
func CollectEarly(limit int64) (undo func()) {
	// Never touched, this takes no memory, but keeps a small heap from being collected at every chunk.
	ballast := make([]byte, min(256<<20, limit/32))
	before := debug.SetGCPercent(20)
	return func() {
		debug.SetGCPercent(before)
		runtime.KeepAlive(ballast)
	}
}

// Format writes a number of bytes for people.
func Format(bytes int64) string {
	size, units := float64(bytes), []string{"B", "kB", "MB", "GB", "TB", "PB", "EB"}
	for ; size >= 999.5; units = units[1:] {
		size /= 1000
	}
	return fmt.Sprintf("%.3g %s", size, units[0])
}
