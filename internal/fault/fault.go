// Package fault defines the kinds of error that cross package boundaries. The
// public packages export them again under the same names.
package fault

import (
	"errors"
	"fmt"
	"math"

	"github.com/golattice/go-lattice/internal/sysmem"
)

// Kinds of error, for errors.Is.
var (
	ErrShape       = errors.New("wrong shape")
	ErrDType       = errors.New("wrong dtype")
	ErrDevice      = errors.New("wrong device")
	ErrUnavailable = errors.New("back end unavailable")
	ErrArgument    = errors.New("invalid argument")
	ErrRange       = errors.New("out of range")
	ErrTrace       = errors.New("cannot trace")
	ErrFaulty      = errors.New("the card is faulty")
	ErrNoMemory    = errors.New("not enough memory")
)

// New returns an error of the given kind, followed by the formatted cause.
func New(kind error, format string, args ...any) error {
	return fmt.Errorf("%w: %s", kind, fmt.Sprintf(format, args...))
}

// NoMemory is the error for something that needs more of the host's memory than it may have.
func NoMemory(what string, need, limit int64) error {
	return New(ErrNoMemory, "%s needs %s or more, and has room for %s", what, sysmem.Format(need), sysmem.Format(max(limit, 0)))
}

// DuplicateError reports two rows with the same cell.
type DuplicateError struct {
	Cell [4]int32 // batch, x, y, z
	// Second is the first row that repeats an earlier one, and First is that one.
	First, Second int
}

func (e *DuplicateError) Error() string {
	return fmt.Sprintf("rows %d and %d both hold cell %v: remove one, or ask for the mean of duplicates", e.First, e.Second, e.Cell)
}

// PointRange is the error for a point whose cell does not fit int32.
func PointRange(point int, voxelSize [3]float32) error {
	return New(ErrRange, "the cell of point %d is beyond int32 at voxel size %g: use larger voxels, or subtract an origin", point, voxelSize)
}

// MapEntry is the error for an entry of a kernel map that is no input row.
func MapEntry(row, position int, entry int32, size int) error {
	return New(ErrRange, "map[%d,%d] is %d, but there are only %d input rows", row, position, entry, size)
}

// CheckInsert checks that a hash table has row numbers left for more keys.
func CheckInsert(inserted int, keys []int64) error {
	if len(keys) > math.MaxInt32-inserted {
		return New(ErrRange, "%d more keys after %d: row numbers must fit int32", len(keys), inserted)
	}
	return nil
}

// CheckLookup checks that there is a row for each key of a lookup.
func CheckLookup(rows []int32, keys []int64) error {
	if len(rows) != len(keys) {
		return New(ErrShape, "room for %d rows, but %d keys", len(rows), len(keys))
	}
	return nil
}
