package formula

import "math"

// Activation is the formula of one activation.Kind.
type Activation struct {
	Name   string
	Result *Value
}

// Activations returns every formula.
func Activations() []Activation {
	x, alpha, threshold := step(Input), step(Alpha), step(Threshold)
	return []Activation{
		{"LeakyReLU", where(negative(x), mul(x, alpha), x)},
		{"Sigmoid", gate(constant(1), x)},
		{"SiLU", gate(x, x)},
		{"GELUFast", gate(x, mul(x, constant(1.702)))},
		{"GELUTanh", geluTanh(x)},
		{"Tanh", tanh(x)},
		{"GELU", gelu(x)},
		{"Softplus", softplus(x, alpha, threshold)},
		{"Exp", exp(x)},
		{"Round", step(Round, x)},
		{"InverseSqrt", div(constant(1), sqrt(x))},
		{"Sqrt", sqrt(x)},
		{"Log", logarithm(x)},
		{"Abs", abs(x)},
		{"Reciprocal", div(constant(1), x)},
		{"ELU", where(less(x, constant(0)), mul(alpha, expMinusOne(x)), x)},
		{"Clamp", clamp(x, alpha, threshold)},
		{"Above", and(less(alpha, x), constant(1))},
	}
}

// gate is v times the sigmoid of z.
func gate(v, z *Value) *Value { return div(v, add(exp(mul(z, constant(-1))), constant(1))) }

func geluTanh(x *Value) *Value {
	scale := 2 * math.Sqrt(2/math.Pi) // (1 + tanh u)/2 is the sigmoid of 2u
	return gate(x, mul(x, polynomial(mul(x, x), scale, scale*0.044715)))
}

func tanh(x *Value) *Value {
	e := expMinusOne(add(x, x))
	return div(e, add(e, constant(2)))
}

func gelu(x *Value) *Value {
	// The normal tail, by Abramowitz and Stegun's 7.1.26: within 1e-7.
	t := div(constant(1), polynomial(abs(x), 1, 0.3275911/math.Sqrt2))
	series := polynomial(t, 0, 0.254829592/2, -0.284496736/2, 1.421413741/2, -1.453152027/2, 1.061405429/2)
	tail := mul(series, exp(mul(mul(x, x), constant(-0.5))))
	return mul(x, where(negative(x), tail, sub(constant(1), tail)))
}

func softplus(x, beta, threshold *Value) *Value {
	// ln(1 + e) is 2·atanh(s), and s is at most a third.
	z := mul(x, beta)
	e := exp(mul(abs(z), constant(-1)))
	s := div(e, add(e, constant(2)))
	log := mul(s, polynomial(mul(s, s), 2, 2.0/3, 2.0/5, 2.0/7, 2.0/9, 2.0/11, 2.0/13, 2.0/15))
	soft := div(add(log, step(AtLeast, z, constant(0))), beta)
	return where(less(threshold, z), x, soft)
}

const mantissaBits = 23

// splitExp returns an integer n and a small s, such that e^x is 2^n·(1 + s).
func splitExp(x *Value) (n, s *Value) {
	const ln2High = 0.693359375 // few bits, so that its multiples are exact
	whole := step(Round, mul(x, constant(math.Log2E)))
	r := fma(whole, constant(ln2High-math.Ln2), fma(whole, constant(-ln2High), x))
	return step(ToInteger, whole), mul(r, polynomial(r, 1, 1.0/2, 1.0/6, 1.0/24, 1.0/120, 1.0/720, 1.0/5040))
}

// expMinusOne keeps the precision of small values. It holds up to 20.
func expMinusOne(x *Value) *Value {
	n, small := splitExp(clamp(x, constant(-20), constant(20)))
	power := twoToThe(n)
	return fma(power, small, sub(power, constant(1)))
}

func exp(x *Value) *Value {
	n, s := splitExp(clamp(x, constant(-104), constant(89)))
	// In two halves, so that the result can overflow or be subnormal.
	half := shift(ShiftRight, n, 1)
	return mul(mul(add(s, constant(1)), twoToThe(half)), twoToThe(step(SubIntegers, n, half)))
}

func twoToThe(n *Value) *Value {
	return step(AddIntegers, shift(ShiftLeft, n, mantissaBits), constant(1))
}

// splitLog returns an integer n and an m from √½ to √2, such that a positive x is 2^n·m.
func splitLog(x *Value) (n, m *Value) {
	const leastNormal = 0x1p-126
	subnormal := less(x, constant(leastNormal))
	normal := where(subnormal, mul(x, constant(1<<mantissaBits)), x)

	exponent := shift(ShiftRight, step(SubIntegers, normal, constant(math.Sqrt2/2)), mantissaBits)
	m = step(SubIntegers, normal, shift(ShiftLeft, exponent, mantissaBits))
	return sub(step(ToFloat, exponent), and(subnormal, constant(mantissaBits))), m
}

func logarithm(x *Value) *Value {
	// ln m is 2·atanh(s), and |s| is at most 0.18.
	n, m := splitLog(x)
	s := div(sub(m, constant(1)), add(m, constant(1)))
	series := mul(s, polynomial(mul(s, s), 2, 2.0/3, 2.0/5, 2.0/7, 2.0/9))
	usual := fma(n, constant(math.Ln2), series)

	// The square root is the logarithm too of +∞, of NaN and of what is negative.
	isZero := less(abs(x), constant(math.SmallestNonzeroFloat32))
	unusual := where(isZero, constant(math.Inf(-1)), sqrt(x))
	isUsual := and(less(constant(0), x), less(x, constant(math.Inf(1))))
	return where(isUsual, usual, unusual)
}
