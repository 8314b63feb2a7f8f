//go:build !purego && !noasm

package simd

import "github.com/klauspost/cpuid/v2"

func native() []*Kernels {
	if !cpuid.CPU.Supports(cpuid.ASIMDDP) {
		return []*Kernels{neon()}
	}
	dot := neon()
	dot.ISA, dot.integerPeak = "neon-dotprod", peakDot
	dot.integers = []shape[mulAddFunc[uint8, int32]]{{24, mulAdd4x24Dot}, {16, mulAdd5x16Dot}, {8, mulAdd6x8Dot}}
	return []*Kernels{dot, neon()}
}

// neon replaces what a convolution and its gradient run on.
func neon() *Kernels {
	k := portable()
	k.ISA, k.floatPeak, k.integerPeak, k.codeBias = "neon", peakNEON, peakIntNEON, 128
	k.evaluate, k.interpolate = evaluateNEON, interpolateNEON
	k.floats = []shape[mulAddFunc[float32, float32]]{{24, mulAdd4x24NEON}, {16, mulAdd5x16NEON}, {8, mulAdd6x8NEON}}
	k.integers = []shape[mulAddFunc[uint8, int32]]{{16, mulAdd4x16IntNEON}, {8, mulAdd4x8IntNEON}}
	k.outers = []shape[[]outerFunc]{
		{8, []outerFunc{outer1x8, outer2x8, outer3x8, outer4x8, outer5x8, outer6x8}},
		{16, []outerFunc{outer1x16, outer2x16, outer3x16, outer4x16, outer5x16, outer6x16}},
	}
	k.brainPairs = nil
	k.decode, k.encode, k.finish = decodeNEON, encodeNEON, finishAnyWidth
	return k
}

func finishAnyWidth(dst []float32, dstStride int, src []float32, srcStride int, residual []float32, residualStride int, scale, shift []float32, floor float32, rows int) {
	wholeThenTail[finishFunc](finishNEON, finishGo, rows, len(scale), func(finish finishFunc, lo, hi int) {
		finish(dst[lo:], dstStride, src[lo:], srcStride, residual[min(lo, len(residual)):], residualStride, scale[lo:hi], shift[lo:hi], floor, rows)
	})
}
