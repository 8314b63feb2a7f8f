package tensor

import (
	"github.com/golattice/go-lattice/internal/cuda/driver"
	"github.com/golattice/go-lattice/internal/fault"
)

// The kinds of error that this package, and those built on it, report. Test for
// them with [errors.Is].
var (
	// ErrShape marks a wrong shape, mismatched channels included.
	ErrShape = fault.ErrShape
	// ErrDType marks a wrong element type.
	ErrDType = fault.ErrDType
	// ErrDevice marks operands on different devices, or a missing or closed device.
	ErrDevice = fault.ErrDevice
	// ErrUnavailable marks a back end that cannot be opened.
	ErrUnavailable = fault.ErrUnavailable
	// ErrNoDriver marks, along with ErrUnavailable, that the machine has no NVIDIA driver at all, or
	// that this build has no CUDA. A driver that is there and fails gives ErrUnavailable alone.
	ErrNoDriver = driver.ErrNoDriver
	// ErrFaulty marks a card or a driver that has failed, or has disagreed with the CPU. On a card that "auto" chose, a model then runs on the CPU.
	ErrFaulty = fault.ErrFaulty
	// ErrNoMemory marks work that does not fit on the card, or in the memory that the process may use. The device stays usable.
	ErrNoMemory = fault.ErrNoMemory
	// ErrRange marks a cell, a row number or a count that is out of range.
	ErrRange = fault.ErrRange
	// ErrArgument marks any other invalid argument.
	ErrArgument = fault.ErrArgument
)
