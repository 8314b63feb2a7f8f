package cloud

import (
	"errors"

	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/pointfile"
)

// The kinds of error that this package reports. Test for them with [errors.Is].
var (
	// ErrCorrupt marks data that is damaged or cut short.
	ErrCorrupt = pointfile.ErrCorrupt
	// ErrUnsupported marks a file that may be sound but cannot be read, and a cloud that a
	// format cannot hold.
	ErrUnsupported = pointfile.ErrUnsupported
	// ErrAmbiguous marks a file that can be read in more than one way. The message names
	// the [ReadOption] that settles it.
	ErrAmbiguous = pointfile.ErrAmbiguous
	// ErrTooLarge marks a cloud that does not fit in memory. It is tensor.ErrNoMemory too.
	ErrTooLarge = fault.ErrNoMemory
	// ErrNoAttribute marks a request for an attribute that the cloud lacks.
	ErrNoAttribute = errors.New("no attribute")
)

// FileError gives the Kind and Cause of a fault in a file, and its Line, from 1. In binary
// data Line is 0, and Offset is the byte. Find it with [errors.As].
type FileError = pointfile.Error
