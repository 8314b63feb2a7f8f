package driver

import "unsafe"

// Handles that stay inside this package.
type (
	device    int32
	cuContext uintptr
)

// attribute is a CUdevice_attribute.
type attribute int

const (
	multiprocessors attribute = 16
	capabilityMajor attribute = 75
	capabilityMinor attribute = 76
)

// calls is all that a binding provides. Each method is one call of cuda.h, under
// its name there, with no flags and on the legacy default stream unless it says so. Threads,
// ownership and errors are left to conn.
type calls interface {
	cuInit() Status
	cuDriverGetVersion() (int, Status)
	cuDeviceGetCount() (int, Status)
	cuDeviceGet(ordinal int) (device, Status)
	cuDeviceGetName(d device) (string, Status)
	cuDeviceGetAttribute(a attribute, d device) (int, Status)
	cuDeviceTotalMem(d device) (int64, Status)
	cuDevicePrimaryCtxRetain(d device) (cuContext, Status)
	cuDevicePrimaryCtxRelease(d device) Status

	cuCtxPushCurrent(c cuContext) Status
	cuCtxPopCurrent() Status
	cuCtxSynchronize() Status

	// cuModuleLoadDataEx writes the compiler's errors to log, which is pinned.
	cuModuleLoadDataEx(ptx string, log []byte) (Module, Status)
	cuModuleGetFunction(m Module, name string) (Function, Status)
	cuModuleUnload(m Module) Status

	cuMemAlloc(bytes int) (Ptr, Status)
	cuMemFree(p Ptr) Status
	cuMemGetInfo() (free int64, s Status)
	cuMemHostAlloc(bytes int) (unsafe.Pointer, Status)
	cuMemFreeHost(p unsafe.Pointer) Status
	cuMemcpyHtoDAsync(dst Ptr, src []byte, s Stream) Status
	cuMemcpyDtoHAsync(dst []byte, src Ptr, s Stream) Status
	cuMemcpyDtoDAsync(dst, src Ptr, bytes int) Status
	cuMemsetD8Async(dst Ptr, value byte, bytes int) Status
	// cuLaunchKernel takes the address of each argument's slot, which is pinned.
	cuLaunchKernel(f Function, grid [2]int, threads int, params []unsafe.Pointer) Status

	// cuStreamCreate makes one that does not wait for the default stream.
	cuStreamCreate() (Stream, Status)
	cuStreamWaitEvent(s Stream, e Event) Status
	cuStreamDestroy(s Stream) Status

	cuEventCreate() (Event, Status)
	cuEventRecord(e Event, s Stream) Status
	cuEventQuery(e Event) Status
	cuEventSynchronize(e Event) Status
	cuEventElapsedTime(start, end Event) (milliseconds float64, s Status)
	cuEventDestroy(e Event) Status
}
