package ptx

import (
	"math"
	"slices"
)

var (
	cvtSources = slices.Concat(intTypes, floatTypes, []scalar{u8, s8, f16, bf16})
	cvtResults = slices.Concat(cvtSources, []scalar{f16x2, bf16x2})
)

var integerRoundings = map[string]func(float64) float64{
	"rni": math.RoundToEven, "rzi": math.Trunc, "rmi": math.Floor, "rpi": math.Ceil,
}

// tf32Bits are those of a float32 that a tf32 has.
const tf32Bits = 0xFFFFE000

// roundTF32 rounds to the nearest, and a tie away from zero.
func roundTF32(a, _, _ uint64) uint64 {
	if math.IsNaN(toF32(a)) {
		return math.MaxInt32 & tf32Bits
	}
	return (a + 0x1000) & tf32Bits
}

func decodeCvt(d *decoder) {
	if d.flag("tf32") {
		d.needTarget(80)
		d.choice("rna")
		d.lanewise(roundTF32, b32, d.typ(f32))
		return
	}
	to := d.typ(cvtResults...)
	if to == f16x2 || to == bf16x2 {
		convertPair(d, to)
		return
	}
	from := d.typ(cvtSources...)
	if to == bf16 || from == bf16 {
		d.needTarget(80)
		if to != f32 && from != f32 {
			d.fail(".bf16 converts only to and from .f32")
		}
	}
	d.dst(1, to, to.class != float)
	d.src(1, from, from.class != float)
	switch {
	case from.class == float && to.class == float:
		d.apply(floatToFloat(d, to, from))
	case from.class == float:
		d.apply(floatToInt(d, to, from))
	case to.class == float:
		d.apply(intToFloat(d, to, from))
	default:
		fromOnes, fromSign, toOnes, toSign := from.ones(), from.sign(), to.ones(), to.sign()
		d.apply(func(a, _, _ uint64) uint64 { return extend(extend(a&fromOnes, fromSign)&toOnes, toSign) })
	}
}

func convertPair(d *decoder, to scalar) {
	d.needTarget(80)
	d.choice("rn")
	round := formats[f16].round
	if to == bf16x2 {
		round = formats[bf16].round
	}
	from := d.typ(f32)
	d.lanewise(func(hi, lo, _ uint64) uint64 { return round(toF32(hi))<<16 | round(toF32(lo)) }, to, from, from)
}

func floatToFloat(d *decoder, to, from scalar) laneOp {
	widen, round := formats[from].widen, formats[to].round
	if to == from {
		f := saturate
		if !d.flag("sat") {
			f = integerRoundings[d.choice("rni", "rzi", "rmi", "rpi")]
		}
		return func(a, _, _ uint64) uint64 { return round(f(widen(a))) }
	}
	if to.bits < from.bits {
		d.choice("rn")
	}
	return func(a, _, _ uint64) uint64 { return round(widen(a)) }
}

// floatToInt saturates.
func floatToInt(d *decoder, to, from scalar) laneOp {
	widen, whole := formats[from].widen, integerRoundings[d.choice("rni", "rzi", "rmi", "rpi")]
	least, most := -to.sign(), to.ones()-to.sign()
	var nan uint64
	if from == f64 || to.bits == 64 {
		nan = extend(1<<(to.bits-1), to.sign())
	}
	return func(a, _, _ uint64) uint64 {
		switch v := whole(widen(a)); {
		case math.IsNaN(v):
			return nan
		case v <= float64(int64(least)):
			return least
		case v >= float64(most):
			return most
		case v < 0:
			return uint64(int64(v))
		default:
			return uint64(v)
		}
	}
}

func intToFloat(d *decoder, to, from scalar) laneOp {
	d.choice("rn")
	round, ones, sign := formats[to].round, from.ones(), from.sign()
	return func(a, _, _ uint64) uint64 {
		size, direction := a&ones, 1.0
		if size&sign != 0 {
			size, direction = -extend(size, sign), -1
		}
		if to != f64 && size >= 1<<53 {
			// Fold what float64 would drop into one bit, or it is rounded twice.
			size = size&^0x7ff | bit(size&0x7ff != 0)<<11
		}
		return round(direction * float64(size))
	}
}
