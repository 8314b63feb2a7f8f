package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// arithmetic is a way to multiply and add. Each takes four bytes of an input row in a step: one
// float32, two bfloat16, or four 8-bit codes.
type arithmetic struct {
	name        string
	vectorBytes int
	integer     bool
}

var (
	avx2        = arithmetic{"AVX2", 32, false}
	avx512      = arithmetic{"AVX512", 64, false}
	brainPairs  = arithmetic{"BF16", 64, false}
	avx2Integer = arithmetic{"IntAVX2", 32, true}
	vnni        = arithmetic{"VNNI", 64, true}
)

func (a arithmetic) sumType() string {
	return map[bool]string{false: "float32", true: "int32"}[a.integer]
}
func (a arithmetic) inputType() string {
	if a == brainPairs {
		return "uint16"
	}
	return map[bool]string{false: "float32", true: "uint8"}[a.integer]
}

// vectors returns registers for a row of columns. The last may be half a wide vector.
func (a arithmetic) vectors(columns int) (row []vec) {
	for bytes := columns * floatBytes; bytes > 0; bytes -= a.vectorBytes {
		if min(bytes, a.vectorBytes) == vectorBytes {
			row = append(row, YMM())
		} else {
			row = append(row, ZMM())
		}
	}
	return row
}

// constants returns what multiply needs in a register throughout, if anything.
func (a arithmetic) constants() vec {
	if a == avx2Integer {
		return splat(1<<16 | 1)
	}
	return nil
}

// start sets a sum to its first value: zero, or for integers the one at the head of the panel.
func (a arithmetic) start(sum vec, head Mem) {
	if a.integer {
		VMOVUPS(head, sum)
	} else {
		VXORPS(sum, sum, sum)
	}
}

func (a arithmetic) add(sum vec, acc Mem) {
	if a.integer {
		VPADDD(acc, sum, sum)
	} else {
		VADDPS(acc, sum, sum)
	}
}

// multiply adds the products of one step: each input with a row of weights.
func (a arithmetic) multiply(sums [][]vec, inputs []Mem, w Mem, ones vec) {
	columns := 0
	for _, sum := range sums[0] {
		columns += int(sum.Size()) / floatBytes
	}
	var weights []Op
	for j, v := range a.vectors(columns) {
		if at := w.Offset(j * a.vectorBytes); a == avx2Integer { // it has no registers to spare
			weights = append(weights, at)
		} else {
			VMOVUPS(at, v)
			weights = append(weights, v)
		}
	}
	for i, input := range inputs {
		x := a.vectors(columns)[0]
		VBROADCASTSS(input, x)
		for j, sum := range sums[i] {
			if sum.Size() < x.Size() {
				a.fuse(sum, x.AsY(), weights[j], ones)
			} else {
				a.fuse(sum, x, weights[j], ones)
			}
		}
	}
}

func (a arithmetic) fuse(sum vec, x, w Op, ones vec) {
	switch a {
	case brainPairs:
		VPDPWSSD(w, x, sum) // see standIn
	case vnni:
		VPDPBUSD(w, x, sum)
	case avx2Integer: // with weights of 7 bits, the 16-bit sums of two products cannot saturate
		products := YMM()
		VPMADDUBSW(w, x, products)
		VPMADDWD(ones, products, products)
		VPADDD(products, sum, sum)
	default:
		VFMADD231PS(w, x, sum)
	}
}

// peak writes a simd.peakFunc: multiply-adds that wait neither for memory nor for each other.
func (a arithmetic) peak() {
	TEXT("peak"+a.name, NOSPLIT, "func(rounds int) (mulAdds int)")
	// Two pipes with a latency of 4 or 5 need 8 or 10 chains, if none is ever late. So there are as
	// many as in the largest product, which then cannot hide a delay that this does not.
	chains := 12
	if a.vectorBytes > vectorBytes {
		chains = 24
	}
	rounds, ones, perVector := Load(Param("rounds"), GP64()), a.constants(), a.vectorBytes/floatBytes
	v := a.vectors((chains + 1) * perVector)
	for _, sum := range v {
		VXORPS(sum, sum, sum)
	}
	if a.integer {
		perVector *= 4
	} else if a == brainPairs {
		perVector *= 2
	}
	total := GP64()
	IMUL3Q(U32(chains*perVector), rounds, total)
	Store(total, Return("mulAdds"))
	Label("round")
	for _, sum := range v[1:] {
		a.fuse(sum, v[0], v[0], ones)
	}
	DECQ(rounds)
	JNZ(LabelRef("round"))
	done()
}
