package backend

import (
	"context"
	"math"

	"github.com/golattice/go-lattice/internal/activation"
)

// Integer is what a Core adds to convolve 8-bit codes, which are uint8 matrices. Its
// arithmetic is float32, rounded after each step, so all that have it give the same codes.
type Integer interface {
	// Encode sets dst to the codes of src, which is float32.
	Encode(dst, src Matrix, e Encoding) error
	// PackCodes lays out w, (volume·Cin, Cout), for inputs whose channel i stands for its code
	// less zeros[i]. No weight is beyond ±MaxWeightCode.
	PackCodes(w []int8, volume int, zeros []uint8) (Weights, error)
	// ConvCodes is Conv with exact int32 sums. dst is float32, or codes.
	ConvCodes(ctx context.Context, dst, src Matrix, w Weights, m Map, e CodeEpilogue) error
}

const (
	// MaxWeightCode lets two products with a code add up within 16 bits, where AVX2 would saturate.
	MaxWeightCode = 64
	// MaxCodeTerms is the most products in one sum that always fit int32.
	MaxCodeTerms = math.MaxInt32 / (MaxWeightCode * math.MaxUint8)
)

// Encoding gives a value v in channel c the code nearest to v·Scale[c] + Zero[c], and NaN the code 0.
type Encoding struct{ Scale, Zero []float32 }

// CodeEpilogue turns a sum s in channel c into activation(s·Scale[c] + Shift[c] + Residual·ResidualScale[c]).
type CodeEpilogue struct {
	Scale, Shift  []float32
	Residual      Matrix // codes, or absent
	ResidualScale []float32
	Activation    activation.Func
	Encoding      Encoding // if the result is codes
}
