package model

import (
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/sysmem"
)

// FrameMemory returns the bytes to give [WithMaxMemory] so that the whole process keeps within limit, with a
// model whose weights take that many bytes. Call it before loading them: if they do not fit, the error is
// tensor.ErrNoMemory.
func FrameMemory(limit, weights int64) (int64, error) {
	const (
		copies     = 2 // the weights are copied once, as they are laid out
		leastFrame = 1 << 20
		mostBytes  = 1 << 60 // so that the sum cannot overflow
	)
	if weights < 0 {
		return 0, fault.New(fault.ErrArgument, "the weights cannot take %d bytes", weights)
	}
	need := sysmem.ProgramBytes + copies*min(weights, mostBytes) + leastFrame
	if need > limit || weights > mostBytes {
		return 0, fault.NoMemory("the program, with the model's weights,", need, limit)
	}
	return sysmem.Room(limit, weights), nil
}
