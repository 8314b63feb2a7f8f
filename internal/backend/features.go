package backend

import "github.com/golattice/go-lattice/internal/activation"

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
