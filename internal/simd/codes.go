package simd

import (
	"math"

	"github.com/golattice/go-lattice/internal/hostmem"
)

// CodesInStep is the number of 8-bit channels that an integer product takes at once. A word of its
// weights holds as many, the first in the low byte.
const CodesInStep = 4

// Integers returns the product with depth rows of cols weights, each from −64 to 64. It reads
// input rows up to a multiple of CodesInStep.
func (k *Kernels) Integers(depth, cols int) Product[uint8, int32] {
	return Product[uint8, int32]{cut(k.integers, cols), (depth + CodesInStep - 1) / CodesInStep, cols, 1}
}

// PackIntegers is Pack for the weights of an input whose channel i stands for its code less zeros[i].
// What the zeros take away heads each panel, since a cell's absent neighbours must not take it.
func (k *Kernels) PackIntegers(p *Product[uint8, int32], dst []int32, src Matrix[int8], zeros []uint8) {
	words := Matrix[int32]{make([]int32, (1+p.steps)*p.cols), p.cols}
	for i, zero := range zeros {
		head, step := words.Row(0, p.cols), words.Row(1+i/CodesInStep, p.cols)
		for c, w := range src.Row(i, p.cols) {
			head[c] += (k.codeBias - int32(zero)) * int32(w)
			step[c] |= int32(uint8(w)) << (i % CodesInStep * 8)
		}
	}
	Pack(p, dst, words)
}

var mulAddCodesGo = eachPanel(CodesInStep, 1, func(in []uint8, w []int32) [lanes]int32 {
	sums := [lanes]int32(w)
	for ; len(in) >= CodesInStep; in = in[CodesInStep:] {
		w = w[lanes:]
		a, b, c, d := int32(in[0]), int32(in[1]), int32(in[2]), int32(in[3])
		for i, word := range w[:lanes] {
			sums[i] += a*int32(int8(word)) + b*int32(int8(word>>8)) + c*int32(int8(word>>16)) + d*(word>>24)
		}
	}
	return sums
})

// decodeFunc and encodeFunc equal their Go twins to the bit, on at least one row of whole vectors.
type (
	decodeFunc func(dst []float32, dstStride int, sums []int32, sumsStride int, residual []uint8, residualStride int, scale, shift, residualScale []float32, floor float32, rows int)
	encodeFunc func(dst []uint8, dstStride int, src []float32, srcStride int, scale, zero []float32, rows int)
)

// Decode sets dst to max(sums·scale + shift + residual·residualScale, floor), over rows of len(scale)
// columns, and rounds after each step. residual may be empty. dst may be the memory of sums.
func (k *Kernels) Decode(dst Rows, sums Matrix[int32], residual Matrix[uint8], scale, shift, residualScale []float32, floor float32, rows int) {
	wholeThenTail(k.decode, decodeGo, rows, len(scale), func(decode decodeFunc, lo, hi int) {
		var codes []uint8
		var factors []float32
		if len(residual.Data) > 0 {
			codes, factors = residual.clip(rows, hi)[lo:], residualScale[lo:hi]
		}
		decode(dst.clip(rows, hi)[lo:], dst.Stride, sums.clip(rows, hi)[lo:], sums.Stride, codes, residual.Stride, scale[lo:hi], shift[lo:hi], factors, floor, rows)
	})
}

// Encode sets dst to the code nearest to src·scale + zero, or to 0 for NaN. Ties go to the even one.
func (k *Kernels) Encode(dst Matrix[uint8], src Rows, scale, zero []float32, rows int) {
	wholeThenTail(k.encode, encodeGo, rows, len(scale), func(encode encodeFunc, lo, hi int) {
		encode(dst.clip(rows, hi)[lo:], dst.Stride, src.clip(rows, hi)[lo:], src.Stride, scale[lo:hi], zero[lo:hi], rows)
	})
}

// recodeFunc is a decodeFunc and an encodeFunc in one pass, on a multiple of recodedRows.
type recodeFunc func(dst []uint8, dstStride int, sums []int32, sumsStride int, residual []uint8, residualStride int, scale, shift, residualScale []float32, floor float32, codeScale, zero []float32, rows int)

const recodedRows = 4

// Recode is [Kernels.Decode] and then [Kernels.Encode]. It may overwrite the sums.
func (k *Kernels) Recode(dst Matrix[uint8], sums Matrix[int32], residual Matrix[uint8], scale, shift, residualScale []float32, floor float32, codeScale, zero []float32, rows int) {
	cols := len(scale)
	if k.recode == nil || cols%lanes != 0 || rows == 0 || rows%recodedRows != 0 {
		values := Rows{hostmem.As[float32](sums.Data), sums.Stride}
		k.Decode(values, sums, residual, scale, shift, residualScale, floor, rows)
		k.Encode(dst, values, codeScale, zero, rows)
		return
	}
	if len(residual.Data) > 0 {
		residual.Data, residualScale = residual.clip(rows, cols), residualScale[:cols]
	}
	k.recode(dst.clip(rows, cols), dst.Stride, sums.clip(rows, cols), sums.Stride, residual.Data, residual.Stride,
		scale, shift[:cols], residualScale, floor, codeScale[:cols], zero[:cols], rows)
}

// wholeThenTail calls one routine for the columns that fill vectors, and another for the rest.
func wholeThenTail[F any](vectors, tail F, rows, cols int, call func(routine F, lo, hi int)) {
	whole := cols &^ (lanes - 1)
	if rows > 0 && whole > 0 {
		call(vectors, 0, whole)
	}
	if rows > 0 && whole < cols {
		call(tail, whole, cols)
	}
}

func decodeGo(dst []float32, dstStride int, sums []int32, sumsStride int, residual []uint8, residualStride int, scale, shift, residualScale []float32, floor float32, rows int) {
	for r := range rows {
		for c, s := range scale {
			v := float32(float32(sums[r*sumsStride+c])*s) + shift[c] // the conversion forbids fusing
			if len(residual) > 0 {
				v += float32(float32(residual[r*residualStride+c]) * residualScale[c])
			}
			dst[r*dstStride+c] = max(v, floor)
		}
	}
}

func encodeGo(dst []uint8, dstStride int, src []float32, srcStride int, scale, zero []float32, rows int) {
	for r := range rows {
		for c, s := range scale {
			code := uint8(0)
			if v := float32(src[r*srcStride+c]*s) + zero[c]; v > 0 {
				code = uint8(math.RoundToEven(float64(min(v, math.MaxUint8))))
			}
			dst[r*dstStride+c] = code
		}
	}
}
