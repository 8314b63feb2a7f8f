//go:build !purego && !noasm

package simd

import "github.com/klauspost/cpuid/v2"

func native() []*Kernels {
	if !cpuid.CPU.Supports(cpuid.AVX2, cpuid.FMA3, cpuid.F16C) {
		return nil
	}
	if !cpuid.CPU.Supports(cpuid.AVX512F, cpuid.AVX512VL, cpuid.AVX512BW, cpuid.AVX512DQ) {
		return []*Kernels{avx2()}
	}
	if !cpuid.CPU.Supports(cpuid.AVX512BF16) {
		return []*Kernels{avx512(), avx2()}
	}
	brain := avx512()
	brain.ISA, brain.brainPairs = "avx512-bf16", []shape[mulAddFunc[uint16, float32]]{
		{48, mulAdd8x48BF16}, {64, mulAdd6x64BF16}, {32, mulAdd8x32BF16}, {24, mulAdd8x24BF16}, {16, mulAdd8x16BF16}, {8, mulAdd8x8BF16},
	}
	brain.brainPeak = peakBF16
	return []*Kernels{brain, avx512(), avx2()}
}

// avx512 replaces the products. The other routines wait for memory, not for arithmetic.
func avx512() *Kernels {
	k := avx2()
	k.ISA, k.floatPeak, k.brainPeak = "avx512", peakAVX512, peakAVX512
	k.floats = []shape[mulAddFunc[float32, float32]]{
		{48, mulAdd8x48AVX512}, {64, mulAdd6x64AVX512}, {32, mulAdd8x32AVX512}, {24, mulAdd8x24AVX512}, {16, mulAdd8x16AVX512}, {8, mulAdd8x8AVX2},
	}
	k.halves = map[int]halvesFunc{
		48: mulAdd8x48HalvesAVX512, 64: mulAdd6x64HalvesAVX512, 32: mulAdd8x32HalvesAVX512,
		24: mulAdd8x24HalvesAVX512, 16: mulAdd8x16HalvesAVX512, 8: mulAdd8x8HalvesAVX2,
	}
	k.outers = []shape[[]outerFunc]{
		{48, []outerFunc{
			outer1x48AVX512, outer2x48AVX512, outer3x48AVX512, outer4x48AVX512,
			outer5x48AVX512, outer6x48AVX512, outer7x48AVX512, outer8x48AVX512,
		}},
		{64, []outerFunc{
			outer1x64AVX512, outer2x64AVX512, outer3x64AVX512, outer4x64AVX512,
			outer5x64AVX512, outer6x64AVX512,
		}},
		{32, []outerFunc{
			outer1x32AVX512, outer2x32AVX512, outer3x32AVX512, outer4x32AVX512,
			outer5x32AVX512, outer6x32AVX512, outer7x32AVX512, outer8x32AVX512,
		}},
		{24, []outerFunc{
			outer1x24AVX512, outer2x24AVX512, outer3x24AVX512, outer4x24AVX512,
			outer5x24AVX512, outer6x24AVX512, outer7x24AVX512, outer8x24AVX512,
		}},
		{16, []outerFunc{
			outer1x16AVX512, outer2x16AVX512, outer3x16AVX512, outer4x16AVX512,
			outer5x16AVX512, outer6x16AVX512, outer7x16AVX512, outer8x16AVX512,
		}},
		k.outers[0],
	}
	if cpuid.CPU.Supports(cpuid.AVX512VNNI) {
		k.ISA, k.integerPeak = "avx512-vnni", peakVNNI
		k.integers = []shape[mulAddFunc[uint8, int32]]{
			{48, mulAdd8x48VNNI}, {64, mulAdd6x64VNNI}, {32, mulAdd8x32VNNI}, {24, mulAdd8x24VNNI}, {16, mulAdd8x16VNNI}, {8, mulAdd8x8VNNI},
		}
	}
	return k
}

func avx2() *Kernels {
	return &Kernels{
		ISA:         "avx2",
		F16:         Converter{withTail(widenF16, portableF16.Widen), withTail(narrowF16, portableF16.Narrow), finishF16},
		BF16:        Converter{withTail(widenBF16, portableBF16.Widen), withTail(narrowBF16, portableBF16.Narrow), finishBF16},
		Vector:      Vector{rescaleAVX2, addScaledAVX2, gateAVX2, momentsAVX2, largestAVX2},
		finish:      finishAVX2,
		scaleAdd:    scaleAddAVX2,
		scaleMax:    scaleMaxAVX2,
		groupAdd:    map[int]rowsFunc{2: groupAdd2AVX2, 4: groupAdd4AVX2},
		columnSums:  columnSumsAVX2,
		activations: nativeActivations(),
		floats:      []shape[mulAddFunc[float32, float32]]{{16, mulAdd6x16AVX2}, {24, mulAdd4x24AVX2}, {8, mulAdd8x8AVX2}},
		halves:      map[int]halvesFunc{16: mulAdd6x16HalvesAVX2, 24: mulAdd4x24HalvesAVX2, 8: mulAdd8x8HalvesAVX2},
		integers:    []shape[mulAddFunc[uint8, int32]]{{16, mulAdd6x16IntAVX2}, {24, mulAdd4x24IntAVX2}, {8, mulAdd8x8IntAVX2}},
		outers: []shape[[]outerFunc]{
			{8, []outerFunc{outer1x8AVX2, outer2x8AVX2, outer3x8AVX2, outer4x8AVX2, outer5x8AVX2, outer6x8AVX2, outer7x8AVX2, outer8x8AVX2}},
			{16, []outerFunc{outer1x16AVX2, outer2x16AVX2, outer3x16AVX2, outer4x16AVX2, outer5x16AVX2, outer6x16AVX2}},
			{24, []outerFunc{outer1x24AVX2, outer2x24AVX2, outer3x24AVX2, outer4x24AVX2}},
		},
		floatPeak: peakAVX2, brainPeak: peakAVX2, integerPeak: peakIntAVX2,
		place: placeAVX2, decode: decodeAVX2, encode: encodeAVX2, recode: recodeAVX2,
		evaluate: evaluateAVX2, interpolate: interpolateAVX2,
	}
}

// withTail extends a routine that takes whole vectors to any length.
func withTail[To, From any](vectors, tail func([]To, []From)) func([]To, []From) {
	return func(dst []To, src []From) {
		whole := len(src) &^ (lanes - 1)
		vectors(dst[:whole], src[:whole])
		if whole < len(src) {
			tail(dst[whole:], src[whole:])
		}
	}
}
