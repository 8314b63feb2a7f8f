package backend

import (
	"context"

	"github.com/golattice/go-lattice/internal/activation"
)

// Calculator works with features, which may be any float type. Unless a method
// says otherwise, dst and its sources have one dtype, and share no element. Sums
// are kept in float32 or wider. In Pointwise, Combine, Gather and Reduce, any
// matrix may be some columns of a wider one, and a source may have Stride 0.
type Calculator interface {
	// Pack lays out w, a contiguous (volume·Cin/groups, Cout), for Conv.
	Pack(w Matrix, volume, groups int) (Weights, error)
	// Conv sets dst[o] to e applied to the sum over k of src[m[o,k]]·w[k], in
	// which each group of output channels sees only that group of input channels.
	// A nil m relates each row to itself.
	Conv(ctx context.Context, dst, src Matrix, w Weights, m Map, e Epilogue) error
	// Pool sets dst[o] to a reduction of the rows src[m[o,k]], or to 0 if there are
	// none. shares, if present, is a float32 for each position to weight a Mean by.
	Pool(dst, src Matrix, m Map, r Reduction, shares Matrix) error
	// Reduce sets dst[g] to a reduction of the rows of group g, or to 0 if it has
	// none. It adds in float64, in blocks of ReduceRows.
	Reduce(dst, src Matrix, g Groups, r Reduction) error

	// Pointwise sets dst, which may be src, to e applied to src. With an empty e it
	// is a cast between any two dtypes.
	Pointwise(dst, src Matrix, e Epilogue) error
	// Combine sets dst, which may be a or b, to a function of both.
	Combine(dst, a, b Matrix, f Binary) error

	// NormRows normalizes each row by itself, and applies e.
	NormRows(dst, src Matrix, n RowNorm, eps float64, e Epilogue) error
	// NormGroups gives zero mean and unit variance to each run of `channels`
	// adjacent channels in each group of rows, and applies e. The first column of
	// the int32 matrix `of` holds each row's group.
	NormGroups(dst, src Matrix, g Groups, of Matrix, channels int, eps float64, e Epilogue) error

	// Gather sets dst[i] to src[rows[i]], or to fill where that row is negative.
	// rows is int32.
	Gather(dst, src, rows Matrix, fill float64) error
	// Interpolate samples src at points, or gives NaN where voxel[point] is negative.
	// corners[voxel] is the eight rows of src from that voxel's cell upwards, z
	// fastest, with -1 for those that count as zero.
	Interpolate(dst, src Matrix, p Points, voxel, corners Matrix, nearest bool) error
	// Rearrange fills dst, which is contiguous and has the given sizes, from src, of any dtype. The
	// element at index i is the one that lies the sum of i[k]·strides[k] elements after the first of
	// src. There are 1 to MaxRank axes, and a stride of 0 repeats.
	Rearrange(dst, src Matrix, sizes, strides []int) error
}

// Weights is a convolution's weights in the form that a back end's Conv reads.
type Weights interface {
	Free()
}

// Epilogue is what is done to a value v in channel c before it is stored:
// activation(v·Scale[c] + Shift[c] + Residual). Absent parts are skipped.
type Epilogue struct {
	Scale, Shift Matrix // contiguous, in the Wide dtype of the result
	Residual     Matrix // with the dtype of the result, and may be the result itself
	Activation   activation.Func
}

// IsIdentity reports whether e leaves values as they are.
func (e Epilogue) IsIdentity() bool { return e == Epilogue{} }

// ReduceRows is the number of rows in a block of a sum across rows.
const ReduceRows = 256

// Reduction makes one value of many. The kernels have the same numbers, here
// and below.
type Reduction int

// The reductions. Max keeps NaN.
const (
	Sum Reduction = iota + 1
	Mean
	Max
)

// Binary is a function of two values.
type Binary int

// The binary functions. All keep NaN.
const (
	Add Binary = iota
	Sub
	Mul
	Minimum
	Maximum
	Div // as IEEE 754 defines it, so dividing by 0 gives an infinity or NaN
)

// RowNorm is a way to normalize a row.
type RowNorm int

// The row norms.
const (
	LayerNorm RowNorm = iota // (x − mean)/√(variance + eps)
	RMSNorm                  // x/√(mean(x²) + eps)
	Softmax
)
