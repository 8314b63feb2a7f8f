//go:build cuda && !nocuda

package driver

// #cgo LDFLAGS: -lcuda
// #cgo linux CFLAGS: -I/usr/local/cuda/include
// #include <cuda.h>
import "C" // cu has no pinned memory

import (
	"reflect"
	"unsafe"

	"gorgonia.org/cu"
)

// Binding names the way that this build reaches the driver.
const Binding = "gorgonia"

// gorgonia links the driver in. Its package calls cuInit before main, and ends
// the process if that fails. Its Ctx type loses errors, so it is not used.
type gorgonia struct{}

func bind() (calls, error) { return gorgonia{}, nil }

// statusOf recovers the CUresult, whose type cu does not export.
func statusOf(err error) Status {
	if err == nil {
		return success
	}
	if v := reflect.ValueOf(err); v.CanInt() {
		return Status(v.Int())
	}
	return unknown
}

// handle is a driver handle: bare, or as the one hidden field of a cu type.
type handle interface {
	~uintptr | cu.CUContext | cu.Module | cu.Function | cu.Stream | cu.Event
}

func as[To, From handle](h From) To { return *(*To)(unsafe.Pointer(&h)) }

func (gorgonia) cuInit() Status { return success }

func (gorgonia) cuDriverGetVersion() (int, Status) {
	if version := cu.Version(); version >= 0 {
		return version, success
	}
	return 0, unknown
}

func (gorgonia) cuDeviceGetCount() (int, Status) {
	count, err := cu.NumDevices()
	return count, statusOf(err)
}

func (gorgonia) cuDeviceGet(ordinal int) (device, Status) {
	d, err := cu.GetDevice(ordinal)
	return device(d), statusOf(err)
}

func (gorgonia) cuDeviceGetName(d device) (string, Status) {
	name, err := cu.Device(d).Name()
	return name, statusOf(err)
}

func (gorgonia) cuDeviceGetAttribute(a attribute, d device) (int, Status) {
	value, err := cu.Device(d).Attribute(cu.DeviceAttribute(a))
	return value, statusOf(err)
}

func (gorgonia) cuDeviceTotalMem(d device) (int64, Status) {
	size, err := cu.Device(d).TotalMem()
	return size, statusOf(err)
}

func (gorgonia) cuDevicePrimaryCtxRetain(d device) (cuContext, Status) {
	c, err := cu.Device(d).RetainPrimaryCtx()
	return as[cuContext](c), statusOf(err)
}

func (gorgonia) cuDevicePrimaryCtxRelease(d device) Status {
	return statusOf(cu.Device(d).ReleasePrimaryCtx())
}

func (gorgonia) cuCtxPushCurrent(c cuContext) Status {
	return statusOf(cu.PushCurrentCtx(as[cu.CUContext](c)))
}

func (gorgonia) cuCtxPopCurrent() Status {
	_, err := cu.PopCurrentCtx()
	return statusOf(err)
}

func (gorgonia) cuCtxSynchronize() Status { return statusOf(cu.Synchronize()) }

func (gorgonia) cuModuleLoadDataEx(ptx string, log []byte) (Module, Status) {
	m, err := cu.LoadDataEx(ptx, &cu.JITErrorLogBuffer{Buffer: log})
	return as[Module](m), statusOf(err)
}

func (gorgonia) cuModuleGetFunction(m Module, name string) (Function, Status) {
	f, err := as[cu.Module](m).Function(name)
	return as[Function](f), statusOf(err)
}

func (gorgonia) cuModuleUnload(m Module) Status { return statusOf(as[cu.Module](m).Unload()) }

func (gorgonia) cuMemAlloc(size int) (Ptr, Status) {
	p, err := cu.MemAlloc(int64(size))
	return Ptr(p), statusOf(err)
}

func (gorgonia) cuMemFree(p Ptr) Status { return statusOf(cu.MemFree(cu.DevicePtr(p))) }

func (gorgonia) cuMemGetInfo() (int64, Status) {
	free, _, err := cu.MemInfo()
	return free, statusOf(err)
}

func (gorgonia) cuMemHostAlloc(size int) (p unsafe.Pointer, s Status) {
	s = Status(C.cuMemHostAlloc(&p, C.size_t(size), 0)) //nolint:gocritic // it finds fault with what cgo adds
	return p, s
}

func (gorgonia) cuMemFreeHost(p unsafe.Pointer) Status { return Status(C.cuMemFreeHost(p)) }

func (gorgonia) cuMemcpyHtoDAsync(dst Ptr, src []byte, s Stream) Status {
	return statusOf(cu.MemcpyHtoDAsync(cu.DevicePtr(dst), unsafe.Pointer(unsafe.SliceData(src)), int64(len(src)), as[cu.Stream](s)))
}

func (gorgonia) cuMemcpyDtoHAsync(dst []byte, src Ptr, s Stream) Status {
	return statusOf(cu.MemcpyDtoHAsync(unsafe.Pointer(unsafe.SliceData(dst)), cu.DevicePtr(src), int64(len(dst)), as[cu.Stream](s)))
}

func (gorgonia) cuMemcpyDtoDAsync(dst, src Ptr, size int) Status {
	return statusOf(cu.MemcpyDtoDAsync(cu.DevicePtr(dst), cu.DevicePtr(src), int64(size), cu.NoStream))
}

func (gorgonia) cuMemsetD8Async(dst Ptr, value byte, size int) Status {
	return statusOf(cu.MemsetD8Async(cu.DevicePtr(dst), value, int64(size), cu.NoStream))
}

func (gorgonia) cuStreamCreate() (Stream, Status) {
	s, err := cu.MakeStream(cu.NonBlocking)
	return as[Stream](s), statusOf(err)
}

func (gorgonia) cuStreamWaitEvent(s Stream, e Event) Status {
	return statusOf(as[cu.Stream](s).Wait(as[cu.Event](e), 0))
}

func (gorgonia) cuStreamDestroy(s Stream) Status { return statusOf(new(as[cu.Stream](s)).Destroy()) }

func (gorgonia) cuLaunchKernel(f Function, grid [2]int, threads int, params []unsafe.Pointer) Status {
	return statusOf(as[cu.Function](f).Launch(grid[0], grid[1], 1, threads, 1, 1, 0, cu.NoStream, params))
}

func (gorgonia) cuEventCreate() (Event, Status) {
	e, err := cu.MakeEvent(cu.DefaultEvent)
	return as[Event](e), statusOf(err)
}

func (gorgonia) cuEventRecord(e Event, s Stream) Status {
	return statusOf(as[cu.Event](e).Record(as[cu.Stream](s)))
}

func (gorgonia) cuEventQuery(e Event) Status { return statusOf(as[cu.Event](e).Query()) }

func (gorgonia) cuEventSynchronize(e Event) Status { return statusOf(as[cu.Event](e).Synchronize()) }

func (gorgonia) cuEventElapsedTime(start, end Event) (float64, Status) {
	milliseconds, err := as[cu.Event](start).Elapsed(as[cu.Event](end))
	return milliseconds, statusOf(err)
}

func (gorgonia) cuEventDestroy(e Event) Status {
	return statusOf(cu.DestroyEvent(new(as[cu.Event](e))))
}
