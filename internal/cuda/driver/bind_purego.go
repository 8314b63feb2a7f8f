//go:build !cuda && !nocuda && (amd64 || arm64) && ((linux && !android) || windows)

package driver

import (
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
)

// Binding names the way that this build reaches the driver.
const Binding = "purego"

// The values of CUjit_option that ask for the error log.
const (
	jitErrorLog     = 5
	jitErrorLogSize = 6
)

// symbols holds the address of each call.
type symbols struct {
	init, version                                         uintptr
	deviceCount, device, name, attribute, totalMem        uintptr
	retain, release, push, pop, sync                      uintptr
	load, function, unload, launch                        uintptr
	alloc, free, memInfo, hostAlloc, hostFree             uintptr
	upload, download, copy, fill                          uintptr
	streamCreate, await, streamDestroy, query             uintptr
	eventCreate, record, eventSync, elapsed, eventDestroy uintptr
}

// bind loads the library once and for good: a driver that has started its own
// threads cannot be unloaded.
var bind = sync.OnceValues(func() (calls, error) {
	// The loader keeps the reason for a failure for each thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	find, err := openLibrary()
	if err != nil {
		advice := Advise("install the NVIDIA driver, and start a container with --gpus")
		if isAbsent(err) {
			return nil, fmt.Errorf("%w: cannot load %s: %s (%w)", ErrNoDriver, library, advice, err)
		}
		return nil, fmt.Errorf("cannot load %s: %s (%w)", library, advice, err)
	}
	s := new(symbols)
	// The plain names of the _v2 calls are older forms, some with 32-bit addresses.
	for _, symbol := range []struct {
		name    string
		address *uintptr
	}{
		{"cuInit", &s.init},
		{"cuDriverGetVersion", &s.version},
		{"cuDeviceGetCount", &s.deviceCount},
		{"cuDeviceGet", &s.device},
		{"cuDeviceGetName", &s.name},
		{"cuDeviceGetAttribute", &s.attribute},
		{"cuDeviceTotalMem_v2", &s.totalMem},
		{"cuDevicePrimaryCtxRetain", &s.retain},
		{"cuDevicePrimaryCtxRelease_v2", &s.release},
		{"cuCtxPushCurrent_v2", &s.push},
		{"cuCtxPopCurrent_v2", &s.pop},
		{"cuCtxSynchronize", &s.sync},
		{"cuModuleLoadDataEx", &s.load},
		{"cuModuleGetFunction", &s.function},
		{"cuModuleUnload", &s.unload},
		{"cuMemAlloc_v2", &s.alloc},
		{"cuMemFree_v2", &s.free},
		{"cuMemGetInfo_v2", &s.memInfo},
		{"cuMemHostAlloc", &s.hostAlloc},
		{"cuMemFreeHost", &s.hostFree},
		{"cuMemcpyHtoDAsync_v2", &s.upload},
		{"cuMemcpyDtoHAsync_v2", &s.download},
		{"cuMemcpyDtoDAsync_v2", &s.copy},
		{"cuMemsetD8Async", &s.fill},
		{"cuStreamCreate", &s.streamCreate},
		{"cuStreamWaitEvent", &s.await},
		{"cuStreamDestroy_v2", &s.streamDestroy},
		{"cuEventQuery", &s.query},
		{"cuLaunchKernel", &s.launch},
		{"cuEventCreate", &s.eventCreate},
		{"cuEventRecord", &s.record},
		{"cuEventSynchronize", &s.eventSync},
		{"cuEventElapsedTime", &s.elapsed}, // Drivers before CUDA 12.8 lack its _v2.
		{"cuEventDestroy_v2", &s.eventDestroy},
	} {
		if *symbol.address, err = find(symbol.name); err != nil {
			return nil, fmt.Errorf("%s has no %s, so it is too old: %s", library, symbol.name, Advise("update the NVIDIA driver"))
		}
	}
	return s, nil
})

// invoke calls a C function that returns a CUresult. The directive puts on the
// heap, and keeps alive, whatever is converted to uintptr in the argument list
// itself, so such a conversion must never be moved out of it.
//
//go:uintptrescapes
func invoke(function uintptr, args ...uintptr) Status {
	result, _, _ := purego.SyscallN(function, args...)
	return Status(int32(result)) // The upper half of the register is undefined.
}

func cString(s string) *byte { return &append([]byte(s), 0)[0] }

func (s *symbols) cuInit() Status { return invoke(s.init, 0) }

func (s *symbols) cuDriverGetVersion() (int, Status) {
	var version int32
	status := invoke(s.version, uintptr(unsafe.Pointer(&version)))
	return int(version), status
}

func (s *symbols) cuDeviceGetCount() (int, Status) {
	var count int32
	status := invoke(s.deviceCount, uintptr(unsafe.Pointer(&count)))
	return int(count), status
}

func (s *symbols) cuDeviceGet(ordinal int) (d device, status Status) {
	status = invoke(s.device, uintptr(unsafe.Pointer(&d)), uintptr(ordinal))
	return d, status
}

func (s *symbols) cuDeviceGetName(d device) (string, Status) {
	var name [256]byte
	status := invoke(s.name, uintptr(unsafe.Pointer(&name)), uintptr(len(name)), uintptr(d))
	return firstLine(name[:]), status
}

func (s *symbols) cuDeviceGetAttribute(a attribute, d device) (int, Status) {
	var value int32
	status := invoke(s.attribute, uintptr(unsafe.Pointer(&value)), uintptr(a), uintptr(d))
	return int(value), status
}

func (s *symbols) cuDeviceTotalMem(d device) (bytes int64, status Status) {
	status = invoke(s.totalMem, uintptr(unsafe.Pointer(&bytes)), uintptr(d))
	return bytes, status
}

func (s *symbols) cuDevicePrimaryCtxRetain(d device) (c cuContext, status Status) {
	status = invoke(s.retain, uintptr(unsafe.Pointer(&c)), uintptr(d))
	return c, status
}

func (s *symbols) cuDevicePrimaryCtxRelease(d device) Status { return invoke(s.release, uintptr(d)) }

func (s *symbols) cuCtxPushCurrent(c cuContext) Status { return invoke(s.push, uintptr(c)) }

func (s *symbols) cuCtxPopCurrent() Status {
	var popped cuContext
	return invoke(s.pop, uintptr(unsafe.Pointer(&popped)))
}

func (s *symbols) cuCtxSynchronize() Status { return invoke(s.sync) }

func (s *symbols) cuModuleLoadDataEx(ptx string, log []byte) (m Module, status Status) {
	options := [...]int32{jitErrorLog, jitErrorLogSize}
	values := [...]uintptr{uintptr(unsafe.Pointer(&log[0])), uintptr(len(log))}
	status = invoke(s.load, uintptr(unsafe.Pointer(&m)), uintptr(unsafe.Pointer(cString(ptx))),
		uintptr(len(options)), uintptr(unsafe.Pointer(&options)), uintptr(unsafe.Pointer(&values)))
	return m, status
}

func (s *symbols) cuModuleGetFunction(m Module, name string) (f Function, status Status) {
	status = invoke(s.function, uintptr(unsafe.Pointer(&f)), uintptr(m), uintptr(unsafe.Pointer(cString(name))))
	return f, status
}

func (s *symbols) cuModuleUnload(m Module) Status { return invoke(s.unload, uintptr(m)) }

func (s *symbols) cuMemAlloc(bytes int) (p Ptr, status Status) {
	status = invoke(s.alloc, uintptr(unsafe.Pointer(&p)), uintptr(bytes))
	return p, status
}

func (s *symbols) cuMemFree(p Ptr) Status { return invoke(s.free, uintptr(p)) }

func (s *symbols) cuMemGetInfo() (free int64, status Status) {
	var total int64
	status = invoke(s.memInfo, uintptr(unsafe.Pointer(&free)), uintptr(unsafe.Pointer(&total)))
	return free, status
}

func (s *symbols) cuMemHostAlloc(bytes int) (p unsafe.Pointer, status Status) {
	status = invoke(s.hostAlloc, uintptr(unsafe.Pointer(&p)), uintptr(bytes), 0)
	return p, status
}

func (s *symbols) cuMemFreeHost(p unsafe.Pointer) Status { return invoke(s.hostFree, uintptr(p)) }

func (s *symbols) cuMemcpyHtoDAsync(dst Ptr, src []byte, on Stream) Status {
	return invoke(s.upload, uintptr(dst), uintptr(unsafe.Pointer(unsafe.SliceData(src))), uintptr(len(src)), uintptr(on))
}

func (s *symbols) cuMemcpyDtoHAsync(dst []byte, src Ptr, on Stream) Status {
	return invoke(s.download, uintptr(unsafe.Pointer(unsafe.SliceData(dst))), uintptr(src), uintptr(len(dst)), uintptr(on))
}

func (s *symbols) cuMemcpyDtoDAsync(dst, src Ptr, bytes int) Status {
	return invoke(s.copy, uintptr(dst), uintptr(src), uintptr(bytes), uintptr(Main))
}

func (s *symbols) cuMemsetD8Async(dst Ptr, value byte, bytes int) Status {
	return invoke(s.fill, uintptr(dst), uintptr(value), uintptr(bytes), uintptr(Main))
}

func (s *symbols) cuStreamCreate() (made Stream, status Status) {
	const nonBlocking = 1
	status = invoke(s.streamCreate, uintptr(unsafe.Pointer(&made)), nonBlocking)
	return made, status
}

func (s *symbols) cuStreamWaitEvent(on Stream, e Event) Status {
	return invoke(s.await, uintptr(on), uintptr(e), 0)
}

func (s *symbols) cuStreamDestroy(stream Stream) Status {
	return invoke(s.streamDestroy, uintptr(stream))
}

func (s *symbols) cuLaunchKernel(f Function, grid [2]int, threads int, params []unsafe.Pointer) Status {
	const sharedBytes, stream, extra = 0, 0, 0
	return invoke(s.launch, uintptr(f), uintptr(grid[0]), uintptr(grid[1]), 1, uintptr(threads), 1, 1,
		sharedBytes, stream, uintptr(unsafe.Pointer(unsafe.SliceData(params))), extra)
}

func (s *symbols) cuEventCreate() (e Event, status Status) {
	status = invoke(s.eventCreate, uintptr(unsafe.Pointer(&e)), 0)
	return e, status
}

func (s *symbols) cuEventRecord(e Event, on Stream) Status {
	return invoke(s.record, uintptr(e), uintptr(on))
}

func (s *symbols) cuEventQuery(e Event) Status { return invoke(s.query, uintptr(e)) }

func (s *symbols) cuEventSynchronize(e Event) Status { return invoke(s.eventSync, uintptr(e)) }

func (s *symbols) cuEventElapsedTime(start, end Event) (float64, Status) {
	var milliseconds float32
	status := invoke(s.elapsed, uintptr(unsafe.Pointer(&milliseconds)), uintptr(start), uintptr(end))
	return float64(milliseconds), status
}

func (s *symbols) cuEventDestroy(e Event) Status { return invoke(s.eventDestroy, uintptr(e)) }
