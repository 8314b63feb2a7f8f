package simd

// peakFunc does at least one round of multiply-adds as fast as they can be issued, and counts them.
type peakFunc = func(rounds int) (mulAdds int)

// FloatPeak returns the routine that measures the processor's limit in floats, or with brain in bfloat16.
func (k *Kernels) FloatPeak(brain bool) func(rounds int) (mulAdds int) {
	if brain {
		return k.brainPeak
	}
	return k.floatPeak
}

// IntegerPeak is FloatPeak for 8-bit integers.
func (k *Kernels) IntegerPeak() func(rounds int) (mulAdds int) { return k.integerPeak }

func peakGo[T float32 | int32](rounds int) (mulAdds int) {
	var s0, s1, s2, s3, s4, s5, s6, s7 T
	x := T(rounds >> 62) // 0, but the compiler cannot know
	for range rounds {
		s0, s1, s2, s3, s4, s5, s6, s7 = s0*x+x, s1*x+x, s2*x+x, s3*x+x, s4*x+x, s5*x+x, s6*x+x, s7*x+x
	}
	return 8*rounds + int(s0+s1+s2+s3+s4+s5+s6+s7)
}
