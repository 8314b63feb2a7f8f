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

// neon needs nothing beyond Armv8.0. It starts from the portable set, so that a routine which
// has no NEON yet still runs.
func neon() *Kernels {
	k := portable()
	k.ISA, k.codeBias = "neon", 128
	k.floatPeak, k.brainPeak, k.integerPeak = peakNEON, peakNEON, peakIntNEON
	k.evaluate, k.interpolate = evaluateNEON, interpolateNEON
	k.floats = []shape[mulAddFunc[float32, float32]]{{24, mulAdd4x24NEON}, {16, mulAdd5x16NEON}, {8, mulAdd6x8NEON}}
	k.halves = map[int]halvesFunc{24: mulAdd4x24HalvesNEON, 16: mulAdd5x16HalvesNEON, 8: mulAdd6x8HalvesNEON}
	k.integers = []shape[mulAddFunc[uint8, int32]]{{16, mulAdd4x16IntNEON}, {8, mulAdd4x8IntNEON}}
	k.outers = []shape[[]outerFunc]{
		{8, stacked(outer1x8, outer2x8, outer3x8, outer4x8, outer5x8, outer6x8)},
		{16, stacked(outer1x16, outer2x16, outer3x16, outer4x16, outer5x16, outer6x16)},
		{24, stacked(outer1x24, outer2x24, outer3x24, outer4x24)},
	}
	k.F16 = Converter{Widen: checked(widenF16), Narrow: checked(narrowF16), finish: finishF16}
	k.BF16 = Converter{Widen: checked(widenBF16), Narrow: checked(narrowBF16), finish: finishBF16}
	k.Rescale, k.AddScaled, k.Gate = rescaleNEON, addScaledNEON, gateNEON
	k.Moments, k.Largest = momentsNEON, largestNEON
	k.decode, k.encode, k.recode, k.finish = decodeNEON, encodeNEON, recodeNEON, finishNEON
	k.scaleAdd, k.scaleMax = scaleAddNEON, scaleMaxNEON
	k.groupAdd = map[int]rowsFunc{2: groupAdd2NEON, 4: groupAdd4NEON}
	k.columnSums, k.place = columnSumsNEON, placeNEON
	k.activations = nativeActivations()
	k.brainPairs = nil
	return k
}

// checked panics if dst is too short, which the assembly would not notice.
func checked[To, From any](convert func([]To, []From)) func([]To, []From) {
	return func(dst []To, src []From) { convert(dst[:len(dst):len(dst)][:len(src)], src) }
}
