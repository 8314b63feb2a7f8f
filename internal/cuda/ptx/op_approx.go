package ptx

import "math"

// The instructions here are those that CUDA's maths library builds exp, expm1, tanh, erfc
// and log1p from. An approximate one gives the nearest value, which a card may miss
// by a step or two.

// flushed reads or writes an f32 as .ftz does.
func flushed(bits uint64) uint64 {
	if bits&0x7f800000 == 0 {
		return bits & 0x80000000
	}
	return bits
}

func approximate32(d *decoder, f func(float64) float64) {
	d.lanewise(func(a, _, _ uint64) uint64 { return flushed(roundF32(f(toF32(flushed(a))))) }, f32, f32)
}

func decodeEx2(d *decoder) {
	d.choice("approx")
	flushes := d.flag("ftz")
	d.typ(f32)
	if flushes {
		approximate32(d, math.Exp2)
		return
	}
	d.lanewise(func(a, _, _ uint64) uint64 { return roundF32(math.Exp2(toF32(a))) }, f32, f32)
}

// approximateRcp works, in f64, on the upper halves only.
func approximateRcp(d *decoder) {
	d.choice("ftz")
	if d.typ(floatTypes...) == f32 {
		approximate32(d, func(a float64) float64 { return 1 / a })
		return
	}
	upper := func(bits uint64) uint64 {
		if bits>>52&0x7ff == 0 {
			return bits & (1 << 63)
		}
		return bits &^ math.MaxUint32
	}
	d.lanewise(func(a, _, _ uint64) uint64 { return upper(math.Float64bits(1 / math.Float64frombits(upper(a)))) }, f64, f64)
}

// directedSum rounds x + y to f32, towards zero or else towards −∞.
func directedSum(x, y float64, towardsZero bool) uint64 {
	sum := oddSum(x, y)
	near := float32(sum)
	if towardsZero && math.Abs(float64(near)) > math.Abs(sum) {
		near = math.Nextafter32(near, 0)
	} else if !towardsZero && float64(near) > sum {
		near = math.Nextafter32(near, float32(math.Inf(-1)))
	}
	return roundF32(float64(near))
}

func decodeFloatAdd(d *decoder) {
	if !d.flag("rz") {
		rounded(func(a, b float64) float64 { return a + b })(d)
		return
	}
	d.lanewise(func(a, b, _ uint64) uint64 { return directedSum(toF32(a), toF32(b), true) }, d.typ(f32), f32, f32)
}

func fmaDown(d *decoder) {
	d.lanewise(func(a, b, c uint64) uint64 { return directedSum(toF32(a)*toF32(b), toF32(c), false) }, d.typ(f32), f32, f32, f32)
}

// saturate is .sat: it clamps to [0, 1], and takes NaN to 0.
func saturate(v float64) float64 {
	if v > 0 {
		return min(v, 1)
	}
	return 0
}
