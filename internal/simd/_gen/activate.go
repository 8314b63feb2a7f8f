package main

import (
	"fmt"
	"log"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/golattice/go-lattice/internal/simd/_gen/formula"
)

type vec = reg.VecVirtual

// activations writes each simd.activateFunc.
func activations() {
	for _, a := range formula.Activations() {
		TEXT("activate"+a.Name, NOSPLIT, "func(values []float32, alpha, threshold float32)")
		given := broadcast("alpha", "threshold")
		eachVector("values", "values", floatBytes, floatBytes, func(dst, src Mem, x vec) {
			VMOVUPS(src, x)
			inputs := map[formula.Op]vec{formula.Input: x, formula.Alpha: given[0], formula.Threshold: given[1]}
			VMOVUPS(evaluate(a.Result, inputs), dst)
		})
	}
}

func evaluate(result *formula.Value, inputs map[formula.Op]vec) vec {
	held := map[*formula.Value]vec{}
	for _, v := range result.Steps() {
		if input, ok := inputs[v.Op]; ok {
			held[v] = input
			continue
		}
		var operands [3]vec
		for i, operand := range v.Operands {
			operands[i] = held[operand]
		}
		held[v] = compute(v, operands[0], operands[1], operands[2])
	}
	return held[result]
}

// compute writes one step of a formula.
func compute(v *formula.Value, a, b, c vec) vec {
	result := YMM()
	switch v.Op {
	case formula.Constant:
		return constant(float64(math.Float32frombits(v.Bits)))
	case formula.Add:
		return add(a, b)
	case formula.Sub:
		return sub(a, b)
	case formula.Mul:
		return mul(a, b)
	case formula.Div:
		return div(a, b)
	case formula.MulAdd:
		return fma(a, b, c)
	case formula.Sqrt:
		return sqrt(a)
	case formula.Abs:
		return abs(a)
	case formula.Round:
		return round(a)
	case formula.AtLeast:
		return binary(VMAXPS, b, a)
	case formula.AtMost:
		return binary(VMINPS, b, a)
	case formula.Less:
		return less(a, b)
	case formula.Negative:
		return a // a blend reads only the sign
	case formula.And:
		return binary(VANDPS, a, b)
	case formula.Where:
		return whereNegative(a, b, c)
	case formula.AddIntegers:
		return binary(VPADDD, a, b)
	case formula.SubIntegers:
		return binary(VPSUBD, a, b)
	case formula.ToInteger:
		VCVTPS2DQ(a, result)
	case formula.ToFloat:
		VCVTDQ2PS(a, result)
	case formula.ShiftLeft:
		VPSLLD(U8(v.Bits), a, result)
	case formula.ShiftRight:
		VPSRAD(U8(v.Bits), a, result)
	default:
		log.Fatalf("step %d has no instruction", v.Op)
	}
	return result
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
