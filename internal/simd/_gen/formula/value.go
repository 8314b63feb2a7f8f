// Package formula describes each activation's arithmetic once, for every instruction set.
// A formula is a graph of values, which a generator turns into instructions.
package formula

import "math"

// Op is a step on each 32-bit lane of a vector. Its operands are called a, b and c.
type Op int

// The steps. A condition is a result of Less or Negative, or the And of two.
const (
	Input     Op = iota // the value to activate
	Alpha               // the first parameter
	Threshold           // the second
	Constant            // Value.Bits

	Add
	Sub
	Mul
	Div
	MulAdd // a·b + c, rounded once
	Sqrt
	Abs
	Round   // ties go to the even number
	AtLeast // b where a < b, and otherwise a
	AtMost  // b where a > b, and otherwise a

	Less     // every bit where a < b, and none elsewhere or for NaN
	Negative // whether a has its sign bit; only Where can take it
	And
	Where // b where the condition a holds, and otherwise c

	ToInteger // of a whole number
	ToFloat
	AddIntegers
	SubIntegers
	ShiftLeft  // by Value.Bits
	ShiftRight // by Value.Bits, keeping the sign
)

// Value is the result of a step.
type Value struct {
	Op       Op
	Operands []*Value
	Bits     uint32
}

// Steps returns v and all that it needs, each once and after its operands.
func (v *Value) Steps() (steps []*Value) {
	seen := map[*Value]bool{}
	var visit func(*Value)
	visit = func(v *Value) {
		if seen[v] {
			return
		}
		seen[v] = true
		for _, operand := range v.Operands {
			visit(operand)
		}
		steps = append(steps, v)
	}
	visit(v)
	return steps
}

func step(op Op, operands ...*Value) *Value { return &Value{Op: op, Operands: operands} }

func constant(value float64) *Value {
	return &Value{Op: Constant, Bits: math.Float32bits(float32(value))}
}

func shift(op Op, a *Value, bits uint32) *Value {
	return &Value{Op: op, Operands: []*Value{a}, Bits: bits}
}

func add(a, b *Value) *Value    { return step(Add, a, b) }
func sub(a, b *Value) *Value    { return step(Sub, a, b) }
func mul(a, b *Value) *Value    { return step(Mul, a, b) }
func div(a, b *Value) *Value    { return step(Div, a, b) }
func fma(a, b, c *Value) *Value { return step(MulAdd, a, b, c) }
func less(a, b *Value) *Value   { return step(Less, a, b) }
func and(a, b *Value) *Value    { return step(And, a, b) }
func abs(a *Value) *Value       { return step(Abs, a) }
func sqrt(a *Value) *Value      { return step(Sqrt, a) }
func negative(a *Value) *Value  { return step(Negative, a) }

func where(condition, then, otherwise *Value) *Value { return step(Where, condition, then, otherwise) }

// clamp keeps NaN.
func clamp(x, least, greatest *Value) *Value { return step(AtMost, step(AtLeast, x, least), greatest) }

// polynomial takes its coefficients from the constant term upwards.
func polynomial(x *Value, coefficients ...float64) *Value {
	if len(coefficients) == 1 {
		return constant(coefficients[0])
	}
	higher := polynomial(x, coefficients[1:]...)
	return fma(higher, x, constant(coefficients[0]))
}
