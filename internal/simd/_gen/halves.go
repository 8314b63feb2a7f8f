package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// A routine for 16-bit inputs widens each group's rows on its stack, in slots that the multiplications leave idle.
const (
	deepestHalves = 512 // as in package simd
	stagedBytes   = deepestHalves*floatBytes + 64
)

// stage is the place of those rows.
type stage struct {
	end   Mem // holds the address of the end of the first
	brain Mem
}

func newStage(height int) stage {
	room, end := AllocLocal(height*stagedBytes+64), GP64()
	LEAQ(room.Offset(deepestHalves*floatBytes+63), end)
	ANDQ(I8(-64), end)
	return stage{spill(end), spill(Load(Param("brain"), GP64()))}
}

// widen fills the stage from the ends of some rows, and returns the ends of the copies.
func (s stage) widen(rows []Mem, firstOffset Mem, widest int, name string) (copies []Mem) {
	end, offset := fetch(s.end), fetch(firstOffset)
	for i := range rows {
		copies = append(copies, Mem{Base: end, Disp: i * stagedBytes})
	}
	step := func(f format, bytes int) {
		for i, row := range rows {
			v := arithmetic{vectorBytes: bytes}.vectors(bytes / floatBytes)[0]
			f.widen(row.Idx(offset, 1), v)
			VMOVUPS(v, copies[i].Idx(offset, 2))
		}
		ADDQ(U8(bytes/2), offset)
	}
	each := func(label string, f format) {
		Label(label)
		if widest > vectorBytes { // the depth may start with half a wide vector
			TESTQ(U32(vectorBytes/2), offset)
			JZ(LabelRef(label + "Step"))
			step(f, vectorBytes)
			JZ(LabelRef(name + "Widened"))
		}
		Label(label + "Step")
		step(f, widest)
		JNZ(LabelRef(label + "Step"))
	}
	CMPQ(s.brain, U8(0))
	JNE(LabelRef(name + "Brain"))
	each(name+"Half", float16)
	JMP(LabelRef(name + "Widened"))
	each(name+"Brain", bfloat16)
	Label(name + "Widened")
	return copies
}
