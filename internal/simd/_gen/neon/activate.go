package main

import (
	"log"
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/simd/_gen/formula"
)

// activations writes each simd.activateFunc.
func activations() {
	for _, a := range formula.Activations() {
		function("activate"+a.Name, "(values []float32, alpha, threshold float32)")
		e := newEvaluator(a.Result)
		loadBase(rDst, "values")
		loadLen(rLeft, "values")
		emit("CBZ R%d, done", rLeft)
		e.loadInvariants()

		label("eight")
		for range 2 { // one after the other, since Softplus leaves no register to spare
			input := e.take()
			part(4).peek(input, rDst)
			result := e.evaluate(input)
			part(4).write(result, rDst)
			e.busy[result] = false
		}
		emit("SUBS $8, R%d", rLeft)
		emit("BNE eight")
		label("done")
		emit("RET")
	}
}

// evaluator gives registers to the values of a formula.
type evaluator struct {
	steps []*formula.Value
	held  map[*formula.Value]int
	busy  [32]bool
}

func newEvaluator(result *formula.Value) *evaluator {
	return &evaluator{steps: result.Steps(), held: map[*formula.Value]int{}}
}

func (e *evaluator) take() int {
	v := slices.Index(e.busy[:], false)
	if v < 0 {
		log.Fatal("a formula needs more than 32 registers")
	}
	e.busy[v] = true
	return v
}

func isInvariant(v *formula.Value) bool {
	return v.Op == formula.Constant || v.Op == formula.Alpha || v.Op == formula.Threshold
}

// loadInvariants puts the parameters and constants in registers, which they keep throughout.
func (e *evaluator) loadInvariants() {
	constants := map[uint32]int{}
	for _, v := range e.steps {
		switch v.Op {
		case formula.Alpha:
			e.held[v] = e.take()
			broadcast(e.held[v], "alpha")
		case formula.Threshold:
			e.held[v] = e.take()
			broadcast(e.held[v], "threshold")
		case formula.Constant:
			if _, ok := constants[v.Bits]; !ok {
				constants[v.Bits] = e.take()
				splat(constants[v.Bits], v.Bits)
			}
			e.held[v] = constants[v.Bits]
		}
	}
}

// evaluate writes the formula for one register of inputs, and returns the register of its result.
func (e *evaluator) evaluate(input int) int {
	for i, v := range e.steps {
		if v.Op == formula.Input {
			e.held[v] = input
		} else if !isInvariant(v) {
			e.step(v, e.steps[i+1:])
		}
	}
	return e.held[e.steps[len(e.steps)-1]]
}

// overwritten has, for the instructions that do so, the operand that they replace with their result.
var overwritten = map[formula.Op]int{formula.MulAdd: 2, formula.Where: 0}

func (e *evaluator) step(v *formula.Value, later []*formula.Value) {
	isSpent := func(operand *formula.Value) bool {
		needs := func(user *formula.Value) bool { return slices.Contains(user.Operands, operand) }
		return !isInvariant(operand) && !slices.ContainsFunc(later, needs)
	}
	var operands [3]int
	for i, operand := range v.Operands {
		operands[i] = e.held[operand]
	}
	switch i, overwrites := overwritten[v.Op]; {
	case !overwrites:
		e.held[v] = e.take()
	case isSpent(v.Operands[i]):
		e.held[v] = operands[i]
	default:
		e.held[v] = e.take()
		move(e.held[v], operands[i])
	}
	compute(v, e.held[v], operands[0], operands[1], operands[2])
	for i, operand := range v.Operands {
		if isSpent(operand) && operands[i] != e.held[v] {
			e.busy[operands[i]] = false
		}
	}
}

var (
	ofOne = map[formula.Op]instruction{
		formula.Sqrt: fsqrt, formula.Abs: fabs, formula.Round: frintn, formula.ToInteger: fcvtns, formula.ToFloat: scvtf,
	}
	ofTwo = map[formula.Op]instruction{
		formula.Add: fadd, formula.Sub: fsub, formula.Mul: fmul, formula.Div: fdiv, formula.MulAdd: fmla,
		formula.And: and, formula.AddIntegers: add, formula.SubIntegers: sub,
	}
)

// compute writes one step of a formula into d, which has the overwritten operand if there is one.
func compute(v *formula.Value, d, a, b, c int) {
	switch v.Op {
	case formula.Less:
		fcmgt.two(d, b, a)
	case formula.Negative:
		sshr.shift(d, a, 31)
	case formula.Where:
		bsl.two(d, b, c)
	case formula.ShiftLeft:
		shl.shift(d, a, int(v.Bits))
	case formula.ShiftRight:
		sshr.shift(d, a, int(v.Bits))
	case formula.AtLeast, formula.AtMost:
		bound(v, d, a, b)
	default:
		if i, ok := ofOne[v.Op]; ok {
			i.one(d, a)
		} else if i, ok := ofTwo[v.Op]; ok {
			i.two(d, a, b)
		} else {
			log.Fatalf("step %d has no instruction", v.Op)
		}
	}
}

// bound compares and selects if the bound may be zero, since fmax and fmin put −0 below +0.
func bound(v *formula.Value, d, a, b int) {
	extreme, greater, lesser := fmax, b, a
	if v.Op == formula.AtMost {
		extreme, greater, lesser = fmin, a, b
	}
	if limit := v.Operands[1]; limit.Op == formula.Constant && math.Float32frombits(limit.Bits) != 0 {
		extreme.two(d, a, b)
		return
	}
	fcmgt.two(d, greater, lesser)
	bsl.two(d, b, a)
}
