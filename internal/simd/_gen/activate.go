package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type vec = reg.VecVirtual

// activations writes each simd.activateFunc.
func activations() {
	activate("LeakyReLU", func(x, slope, _ vec) vec { return whereNegative(x, mul(x, slope), x) })
	activate("Sigmoid", func(x, _, _ vec) vec { return gate(constant(1), x) })
	activate("SiLU", func(x, _, _ vec) vec { return gate(x, x) })
	activate("GELUFast", func(x, _, _ vec) vec { return gate(x, mul(x, constant(1.702))) })
	activate("GELUTanh", func(x, _, _ vec) vec {
		scale := 2 * math.Sqrt(2/math.Pi) // (1 + tanh u)/2 is the sigmoid of 2u
		return gate(x, mul(x, polynomial(mul(x, x), scale, scale*0.044715)))
	})
	activate("Tanh", func(x, _, _ vec) vec {
		e := expMinusOne(add(x, x))
		return div(e, add(e, constant(2)))
	})
	activate("GELU", func(x, _, _ vec) vec {
		// The normal tail, by Abramowitz and Stegun's 7.1.26: within 1e-7.
		t := div(constant(1), polynomial(abs(x), 1, 0.3275911/math.Sqrt2))
		series := polynomial(t, 0, 0.254829592/2, -0.284496736/2, 1.421413741/2, -1.453152027/2, 1.061405429/2)
		tail := mul(series, exp(mul(mul(x, x), constant(-0.5))))
		return mul(x, whereNegative(x, tail, sub(constant(1), tail)))
	})
	activate("Softplus", func(x, beta, threshold vec) vec {
		// ln(1 + e) is 2·atanh(s), and s is at most a third.
		z := mul(x, beta)
		e := exp(mul(abs(z), constant(-1)))
		s := div(e, add(e, constant(2)))
		log := mul(s, polynomial(mul(s, s), 2, 2.0/3, 2.0/5, 2.0/7, 2.0/9, 2.0/11, 2.0/13, 2.0/15))
		soft := div(add(binary(VMAXPS, constant(0), z), log), beta)
		return whereNegative(less(threshold, z), x, soft)
	})
	activate("Exp", func(x, _, _ vec) vec { return exp(x) })
	activate("Round", func(x, _, _ vec) vec { return round(x) })
	activate("InverseSqrt", func(x, _, _ vec) vec { return div(constant(1), sqrt(x)) })
	activate("Sqrt", func(x, _, _ vec) vec { return sqrt(x) })
	activate("Log", func(x, _, _ vec) vec { return logarithm(x) })
	activate("Abs", func(x, _, _ vec) vec { return abs(x) })
	activate("Reciprocal", func(x, _, _ vec) vec { return div(constant(1), x) })
	activate("ELU", func(x, alpha, _ vec) vec { return whereNegative(less(x, constant(0)), mul(alpha, expMinusOne(x)), x) })
	activate("Clamp", func(x, least, greatest vec) vec { return binary(VMINPS, greatest, binary(VMAXPS, least, x)) })
	activate("Above", func(x, bound, _ vec) vec { return binary(VANDPS, less(bound, x), constant(1)) })
}

func activate(name string, f func(x, alpha, threshold vec) vec) {
	TEXT("activate"+name, NOSPLIT, "func(values []float32, alpha, threshold float32)")
	given := broadcast("alpha", "threshold")
	eachVector("values", "values", floatBytes, floatBytes, func(dst, src Mem, x vec) {
		VMOVUPS(src, x)
		VMOVUPS(f(x, given[0], given[1]), dst)
	})
}

// gate is v times the sigmoid of z.
func gate(v, z vec) vec { return div(v, add(exp(mul(z, constant(-1))), constant(1))) }

// splitExp returns an integer n and a small s, such that e^x is 2^n·(1 + s).
func splitExp(x vec) (n, s vec) {
	const ln2High = 0.693359375 // few bits, so that its multiples are exact
	whole := round(mul(x, constant(math.Log2E)))
	r := fma(whole, constant(ln2High-math.Ln2), fma(whole, constant(-ln2High), x))
	VCVTPS2DQ(whole, whole)
	return whole, mul(r, polynomial(r, 1, 1.0/2, 1.0/6, 1.0/24, 1.0/120, 1.0/720, 1.0/5040))
}

// expMinusOne keeps the precision of small values. It holds up to 20.
func expMinusOne(x vec) vec {
	n, small := splitExp(clamp(x, -20, 20))
	power := twoToThe(n)
	return fma(power, small, sub(power, constant(1)))
}

func exp(x vec) vec {
	n, s := splitExp(clamp(x, -104, 89))
	// In two halves, so that the result can overflow or be subnormal.
	half := YMM()
	VPSRAD(U8(1), n, half)
	return mul(mul(add(s, constant(1)), twoToThe(half)), twoToThe(binary(VPSUBD, n, half)))
}

// splitLog returns an integer n and an m from √½ to √2, such that a positive x is 2^n·m.
func splitLog(x vec) (n, m vec) {
	const mantissaBits, leastNormal = 23, 0x1p-126
	subnormal := less(x, constant(leastNormal))
	normal := whereNegative(subnormal, mul(x, constant(1<<mantissaBits)), x)

	exponent := binary(VPSUBD, normal, constant(math.Sqrt2/2))
	VPSRAD(U8(mantissaBits), exponent, exponent)
	inPlace := YMM()
	VPSLLD(U8(mantissaBits), exponent, inPlace)
	m = binary(VPSUBD, normal, inPlace)

	VCVTDQ2PS(exponent, exponent)
	return sub(exponent, binary(VANDPS, subnormal, constant(mantissaBits))), m
}

func logarithm(x vec) vec {
	// ln m is 2·atanh(s), and |s| is at most 0.18.
	n, m := splitLog(x)
	s := div(sub(m, constant(1)), add(m, constant(1)))
	series := mul(s, polynomial(mul(s, s), 2, 2.0/3, 2.0/5, 2.0/7, 2.0/9))
	usual := fma(n, constant(math.Ln2), series)

	// The square root is the logarithm too of +∞, of NaN and of what is negative.
	isZero := less(abs(x), constant(math.SmallestNonzeroFloat32))
	unusual := whereNegative(isZero, constant(math.Inf(-1)), sqrt(x))
	isUsual := binary(VANDPS, less(constant(0), x), less(x, constant(math.Inf(1))))
	return whereNegative(isUsual, usual, unusual)
}

func twoToThe(n vec) vec {
	v := YMM()
	VPSLLD(U8(23), n, v)
	return binary(VPADDD, v, constant(1))
}

// polynomial takes its coefficients from the constant term upwards.
func polynomial(x vec, coefficients ...float64) vec {
	if len(coefficients) == 1 {
		return constant(coefficients[0])
	}
	higher := polynomial(x, coefficients[1:]...)
	return fma(higher, x, constant(coefficients[0]))
}

var constants = map[uint32]Mem{}

func constant(value float64) vec {
	bits, v := math.Float32bits(float32(value)), YMM()
	if _, ok := constants[bits]; !ok {
		constants[bits] = ConstData(fmt.Sprintf("f32_%08x", bits), U32(bits))
	}
	VBROADCASTSS(constants[bits], v)
	return v
}

// binary applies an instruction as "a op b". For min and max, a NaN in b comes through.
func binary(instruction func(...Op), a, b vec) vec {
	v := YMM()
	instruction(b, a, v)
	return v
}

func add(a, b vec) vec { return binary(VADDPS, a, b) }
func sub(a, b vec) vec { return binary(VSUBPS, a, b) }
func mul(a, b vec) vec { return binary(VMULPS, a, b) }
func div(a, b vec) vec { return binary(VDIVPS, a, b) }
func abs(x vec) vec    { return binary(VANDNPS, constant(math.Copysign(0, -1)), x) }

func clamp(x vec, lo, hi float64) vec {
	return binary(VMINPS, constant(hi), binary(VMAXPS, constant(lo), x))
}

func fma(a, b, c vec) vec {
	v := YMM()
	VMOVAPS(c, v)
	VFMADD231PS(a, b, v)
	return v
}

func sqrt(x vec) vec {
	v := YMM()
	VSQRTPS(x, v)
	return v
}

// less sets every bit where a < b, and none elsewhere or for NaN.
func less(a, b vec) vec {
	v := YMM()
	VCMPPS(U8(lessThan), b, a, v)
	return v
}

func round(x vec) vec {
	v := YMM()
	VROUNDPS(U8(nearestEven), x, v)
	return v
}

func whereNegative(test, then, otherwise vec) vec {
	v := YMM()
	VBLENDVPS(test, then, otherwise, v)
	return v
}
