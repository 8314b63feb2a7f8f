package backend

import "github.com/golattice/go-lattice/internal/activation"

// Fuser is a Core that does in one pass over memory what other kernels do in two, and gives the bits
// that they would. The host never stands in for it: a caller uses those kernels instead. Its matrices
// are contiguous, and float32 or float64.
type Fuser interface {
	// SlopeSums is Slope(dy, dy, y, f), and then ColumnSums(dy, x).
	SlopeSums(dy, y, x Matrix, f activation.Func) (sums, products []float64, err error)
	Blender
}

// Blender is the part of a Fuser that returns nothing to the host.
type Blender interface {
	// Blend sets dst, which may be a, to b·scaleB + (a·scaleA + shift). The last three have a
	// value for each column.
	Blend(dst, a, b, scaleA, scaleB, shift Matrix) error
}
