package driver

import (
	"errors"
	"fmt"

	"github.com/golattice/go-lattice/internal/fault"
)

// ErrNoDriver marks a machine that has no NVIDIA driver at all, or a build that cannot use one.
var ErrNoDriver = errors.New("no CUDA driver")

// Error is a driver call that failed.
type Error struct {
	Call   string
	Status Status
	// Detail is one more line about the failure, such as the first of the PTX
	// compiler's log. It may be empty.
	Detail string
}

// Error is one line, with the cause and the remedy where they are known.
func (e *Error) Error() string {
	text := fmt.Sprintf("%s: %v", e.Call, e.Status)
	if advice := statuses[e.Status].advice; advice != "" {
		text += ": " + Advise(advice)
	}
	if e.Detail != "" {
		text += " (" + e.Detail + ")"
	}
	return text
}

// Is makes OutOfMemory match fault.ErrNoMemory, and any other status fault.ErrFaulty.
func (e *Error) Is(target error) bool {
	if e.Status == OutOfMemory {
		return target == fault.ErrNoMemory
	}
	return target == fault.ErrFaulty
}

// check turns the status of a call into an error, or nil.
func check(call string, status Status) error {
	if status == success {
		return nil
	}
	return &Error{Call: call, Status: status}
}
