package driver

import "fmt"

// Status is a CUresult.
type Status int

// The statuses that callers tell apart.
const (
	OutOfMemory Status = 2
)

// The statuses that this package reports on the driver's behalf.
const (
	success          Status = 0
	invalidValue     Status = 1
	noDevice         Status = 100
	notReady         Status = 600
	contextDestroyed Status = 709
	unknown          Status = 999
)

// String gives the name in cuda.h, where it is known, and the number.
func (s Status) String() string {
	if known, ok := statuses[s]; ok {
		return fmt.Sprintf("CUDA_ERROR_%s (%d)", known.name, int(s))
	}
	return fmt.Sprintf("CUDA error %d", int(s))
}

// After a fault in a kernel, the driver refuses all further work in the context.
const (
	sticky    = "; the card is unusable until this process restarts"
	kernelBug = sticky + ", and this is a bug to report"
)

// statuses has what the calls of this package may return.
var statuses = map[Status]struct{ name, advice string }{
	invalidValue: {"INVALID_VALUE", ""},
	OutOfMemory:  {"OUT_OF_MEMORY", "the card's memory is full: free tensors, use a smaller input, or stop other programs on the card"},
	3:            {"NOT_INITIALIZED", ""},
	4:            {"DEINITIALIZED", ""},
	34:           {"STUB_LIBRARY", "the library found is the toolkit's link stub, not a driver: take its stubs folder off the library path, and install the NVIDIA driver"},
	46:           {"DEVICE_UNAVAILABLE", "the card is busy or reserved: check its processes and its compute mode with nvidia-smi"},

	noDevice: {"NO_DEVICE", "no NVIDIA card is visible: check nvidia-smi and CUDA_VISIBLE_DEVICES, and start a container with --gpus"},
	101:      {"INVALID_DEVICE", "the card cannot be selected: check CUDA_VISIBLE_DEVICES against nvidia-smi -L"},
	102:      {"DEVICE_NOT_LICENSED", "this virtual GPU has no license for CUDA: check nvidia-smi -q"},

	200: {"INVALID_IMAGE", ""},
	201: {"INVALID_CONTEXT", ""},
	209: {"NO_BINARY_FOR_GPU", "the kernels were not built for this card: use a newer card, or the cpu back end"},
	214: {"ECC_UNCORRECTABLE", "the card's memory has a hardware fault: check nvidia-smi -q -d ECC" + sticky},
	216: {"CONTEXT_ALREADY_IN_USE", ""},
	218: {"INVALID_PTX", "the driver cannot compile the kernels, most likely because it or the card is too old: update the NVIDIA driver, or use a newer card"},
	221: {"JIT_COMPILER_NOT_FOUND", "the driver's PTX compiler, libnvidia-ptxjitcompiler, is missing: reinstall the NVIDIA driver"},
	222: {"UNSUPPORTED_PTX_VERSION", "the driver is too old for the kernels: update the NVIDIA driver"},
	223: {"JIT_COMPILATION_DISABLED", "the driver may not compile the kernels: unset CUDA_DISABLE_PTX_JIT"},

	300:      {"INVALID_SOURCE", ""},
	302:      {"SHARED_OBJECT_SYMBOL_NOT_FOUND", ""},
	303:      {"SHARED_OBJECT_INIT_FAILED", ""},
	304:      {"OPERATING_SYSTEM", "the system refused a call by the driver: check that this process may open the card's device files"},
	400:      {"INVALID_HANDLE", ""},
	500:      {"NOT_FOUND", ""},
	notReady: {"NOT_READY", ""},

	700:              {"ILLEGAL_ADDRESS", "a kernel used memory that is not its own" + kernelBug},
	701:              {"LAUNCH_OUT_OF_RESOURCES", "the kernel needs more registers than a block has on this card, which is a bug to report"},
	702:              {"LAUNCH_TIMEOUT", "a kernel ran too long for a card that drives a display: use a smaller input, or another card" + sticky},
	contextDestroyed: {"CONTEXT_IS_DESTROYED", "the device was closed or reset: open it again"},
	710:              {"ASSERT", "an assertion failed in a kernel" + kernelBug},
	714:              {"HARDWARE_STACK_ERROR", "a kernel overran its stack" + kernelBug},
	715:              {"ILLEGAL_INSTRUCTION", "a kernel ran an illegal instruction" + kernelBug},
	716:              {"MISALIGNED_ADDRESS", "a kernel used a misaligned address" + kernelBug},
	717:              {"INVALID_ADDRESS_SPACE", "a kernel used the wrong kind of memory" + kernelBug},
	718:              {"INVALID_PC", "a kernel jumped out of its code" + kernelBug},
	719:              {"LAUNCH_FAILED", "a kernel crashed" + kernelBug},

	800: {"NOT_PERMITTED", ""},
	801: {"NOT_SUPPORTED", ""},
	802: {"SYSTEM_NOT_READY", "a service that the card needs is not running: start nvidia-fabricmanager"},
	803: {"SYSTEM_DRIVER_MISMATCH", "the driver's library and its kernel module differ in version: reboot after a driver update, or reinstall the driver"},
	804: {"COMPAT_NOT_SUPPORTED_ON_DEVICE", "the forward-compatibility library does not support this card: take cuda-compat off the library path, or update the NVIDIA driver"},
	805: {"MPS_CONNECTION_FAILED", "the Multi-Process Service does not answer: start it, or unset CUDA_MPS_PIPE_DIRECTORY"},

	unknown: {"UNKNOWN", "the driver is in a bad state, as it can be after a suspend: check nvidia-smi, then reload the nvidia_uvm module or reboot"},
}
