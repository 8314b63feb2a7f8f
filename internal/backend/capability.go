package backend

import (
	"context"

	"github.com/golattice/go-lattice/internal/activation"
)

// Capability names a group of kernels that a Core may have too. It has one if it implements all of
// that capability's interface.
type Capability string

// The capabilities, with their interfaces. The host stands in for all but Integers.
const (
	Hashing    Capability = "hashing"    // Hasher
	Voxelizing Capability = "voxelizing" // Voxelizer
	CellSets   Capability = "cell sets"  // SetAlgebra
	Pooling    Capability = "pooling"    // Pooler
	Arithmetic Capability = "arithmetic" // Calculator
	Norms      Capability = "norms"      // Normalizer
	Gradients  Capability = "gradients"  // Differentiator
	Integers   Capability = "integers"   // Integer
)

// Hasher hashes cells, and finds keys. Its matrices are contiguous.
type Hasher interface {
	// Hash sets dst[k,i], int64, to the hash of coords[i] moved by offsets[k].
	Hash(dst, coords Matrix, offsets [][3]int32) error
	// Query sets each element of dst to the last place in references that holds
	// the same element of queries, or to -1. All three are int64.
	Query(dst, queries, references Matrix) error
}

// Voxelizer goes from points to cells, and back. Its int32 matrices are contiguous.
type Voxelizer interface {
	// Voxelize groups points by cell, with the Sum or Mean of their float32 features.
	Voxelize(p Points, features Matrix, r Reduction) (Voxels, error)
	// Interpolate samples src at points, or gives NaN where voxel[point] is negative.
	// corners[voxel] is the eight rows of src from that voxel's cell upwards, z
	// fastest, with -1 for those that count as zero.
	Interpolate(dst, src Matrix, p Points, voxel, corners Matrix, nearest bool) error
}

// SetAlgebra measures, divides, compares and joins sets of cells.
type SetAlgebra interface {
	// Bounds returns the least and greatest value in each column of at least one cell.
	Bounds(c Cells) (lo, hi Cell, err error)
	// Batches groups the rows by batch, in sorted-cell order. Every batch index is
	// from 0 to count-1.
	Batches(c Cells, count int) (Groups, error)
	// Equal reports whether a and b list the same cells in the same order.
	Equal(a, b Cells) (bool, error)
	// Join returns the sorted union or intersection of a and b.
	Join(a, b Cells, kind Join) (Cells, error)
}

// Pooler makes one row of many.
type Pooler interface {
	// Pool sets dst[o] to a reduction of the rows src[m[o,k]], or to 0 if there are
	// none. shares, if present, is a float32 for each position to weight a Mean by.
	Pool(dst, src Matrix, m Map, r Reduction, shares Matrix) error
	// Reduce sets dst[g] to a reduction of the rows of group g, or to 0 if it has
	// none. It adds in float64, in blocks of ReduceRows.
	Reduce(dst, src Matrix, g Groups, r Reduction) error
}

// Calculator combines matrices element by element, and lines their elements up for that.
type Calculator interface {
	// Combine sets dst, which may be a or b, to a function of both.
	Combine(dst, a, b Matrix, f Binary) error
	// Rearrange fills dst, which is contiguous and has the given sizes, from src, of any dtype. The
	// element at index i is the one that lies the sum of i[k]·strides[k] elements after the first of
	// src, in memory. There are 1 to MaxRank axes, and a stride of 0 repeats.
	Rearrange(dst, src Matrix, sizes, strides []int) error
}

// Normalizer has the norms that take their statistics from their input.
type Normalizer interface {
	// NormRows normalizes each row by itself, and applies e.
	NormRows(dst, src Matrix, n RowNorm, eps float64, e Epilogue) error
	// NormGroups gives zero mean and unit variance to each run of `channels`
	// adjacent channels in each group of rows, and applies e. The first column of
	// the int32 matrix `of` holds each row's group.
	NormGroups(dst, src Matrix, g Groups, of Matrix, channels int, eps float64, e Epilogue) error
}

// Differentiator is what training needs beyond the forward kernels. Its matrices are float32 or
// float64. Sums across rows have one order for a given order of rows, whatever the threads.
type Differentiator interface {
	// WeightGradient sets dst, shaped as Pack's w, to the sum over the pairs (i, o) of each
	// position of m of the outer product of x[i] and dy[o], within each group. A nil m relates
	// each row to itself.
	WeightGradient(ctx context.Context, dst, x, dy Matrix, m Map, groups int) error
	// Slope sets dst, which may be dy, to dy times the slope of f at x. All are contiguous.
	Slope(dst, dy, x Matrix, f activation.Func) error
	// ColumnSums returns the sums of each column of a, and of a·b. It adds in float64, in
	// blocks of ReduceRows.
	ColumnSums(a, b Matrix) (sums, products []float64, err error)
}
