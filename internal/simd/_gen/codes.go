package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// decoding is the operands that turn sums into values.
type decoding struct {
	sums, residual, scale, shift, residualScale reg.Register
	sumsStride, residualStride, hasResidual     Mem
	floor                                       vec
}

const decodingParameters = "sums []int32, sumsStride int, residual []uint8, residualStride int, scale, shift, residualScale []float32, floor float32"

func newDecoding() decoding {
	return decoding{
		sumsStride: spill(inBytes("sumsStride")), residualStride: spill(Load(Param("residualStride"), GP64())), hasResidual: spill(length("residual")),
		sums: base("sums"), residual: base("residual"), scale: base("scale"), shift: base("shift"), residualScale: base("residualScale"),
		floor: broadcast("floor")[0],
	}
}

func (d decoding) value(c column) vec {
	v, r := YMM(), YMM()
	VCVTDQ2PS(c.of(d.sums), v)
	VMULPS(c.of(d.scale), v, v)
	VADDPS(c.of(d.shift), v, v)
	CMPQ(d.hasResidual, U8(0))
	JZ(LabelRef("store"))
	VPMOVZXBD(c.byteOf(d.residual), r)
	VCVTDQ2PS(r, r)
	VMULPS(c.of(d.residualScale), r, r)
	VADDPS(r, v, v)
	Label("store")
	VMAXPS(v, d.floor, v)
	return v
}

func (d decoding) nextRow() {
	ADDQ(d.sumsStride, d.sums)
	ADDQ(d.residualStride, d.residual)
}

// decode writes a simd.decodeFunc.
func decode() {
	TEXT("decodeAVX2", NOSPLIT, "func(dst []float32, dstStride int, "+decodingParameters+", rows int)")
	Pragma("noescape")
	dst, dstStride, from := base("dst"), spill(inBytes("dstStride")), newDecoding()
	eachWholeVector(func(c column) { c.store(from.value(c), dst) }, func() {
		ADDQ(dstStride, dst)
		from.nextRow()
	})
}

// storeCodes returns a function that encodes a vector into dst.
func storeCodes(dst, scale, zero reg.Register) func(column, vec) {
	top := constant(255)
	return func(c column, v vec) {
		upper := XMM()
		VMULPS(c.of(scale), v, v)
		VADDPS(c.of(zero), v, v)
		VMINPS(v, top, v) // a NaN comes through, converts to the least integer, and packs to 0
		VCVTPS2DQ(v, v)
		VEXTRACTI128(U8(1), v, upper)
		VPACKSSDW(upper, v.AsX(), upper)
		VPACKUSWB(upper, upper, upper)
		VMOVQ(upper, c.byteOf(dst))
	}
}

// encode writes a simd.encodeFunc.
func encode() {
	TEXT("encodeAVX2", NOSPLIT, "func(dst []uint8, dstStride int, src []float32, srcStride int, scale, zero []float32, rows int)")
	Pragma("noescape")
	dst, src := base("dst"), base("src")
	dstStride, srcStride, store := Load(Param("dstStride"), GP64()), inBytes("srcStride"), storeCodes(dst, base("scale"), base("zero"))
	eachWholeVector(func(c column) { store(c, c.load(src)) }, func() {
		ADDQ(dstStride, dst)
		ADDQ(srcStride, src)
	})
}

// recode writes a simd.recodeFunc. It goes down one vector of columns at a time, with their factors in
// registers, and packs the codes of four rows together.
func recode() {
	TEXT("recodeAVX2", NOSPLIT, "func(dst []uint8, dstStride int, "+decodingParameters+", codeScale, zero []float32, rows int)")
	Pragma("noescape")
	dstStride, sumsStride, residualStride := Load(Param("dstStride"), GP64()), inBytes("sumsStride"), Load(Param("residualStride"), GP64())
	floor, top, c := broadcast("floor")[0], constant(255), column{index: GP64()}
	XORQ(c.index, c.index)

	Label("column")
	scale, shift, codeScale, zero := c.load(base("scale")), c.load(base("shift")), c.load(base("codeScale")), c.load(base("zero"))
	dst, sums, residual, rows := base("dst"), base("sums"), base("residual"), Load(Param("rows"), GP64())
	down := func(label string, residualScale vec) {
		code := func() vec {
			v := YMM()
			VCVTDQ2PS(c.of(sums), v)
			ADDQ(sumsStride, sums)
			VMULPS(scale, v, v)
			VADDPS(shift, v, v)
			if residualScale != nil {
				r := YMM()
				VPMOVZXBD(c.byteOf(residual), r)
				ADDQ(residualStride, residual)
				VCVTDQ2PS(r, r)
				VADDPS(mul(r, residualScale), v, v)
			}
			VMAXPS(v, floor, v)
			VMULPS(codeScale, v, v)
			VADDPS(zero, v, v)
			VMINPS(v, top, v) // as in storeCodes
			VCVTPS2DQ(v, v)
			return v
		}
		Label(label)
		first, second := code(), code()
		VPACKSSDW(second, first, first)
		third, fourth := code(), code()
		VPACKSSDW(fourth, third, third)
		VPACKUSWB(third, first, first) // each half has four codes of each row
		upper, earlier, later := XMM(), XMM(), XMM()
		VEXTRACTI128(U8(1), first, upper)
		VPUNPCKLDQ(upper, first.AsX(), earlier)
		VPUNPCKHDQ(upper, first.AsX(), later)
		for _, two := range []vec{earlier, later} {
			VMOVQ(two, c.byteOf(dst))
			ADDQ(dstStride, dst)
			VMOVHPS(two, c.byteOf(dst))
			ADDQ(dstStride, dst)
		}
		SUBQ(U8(4), rows)
		JNZ(LabelRef(label))
	}
	hasResidual := length("residual")
	TESTQ(hasResidual, hasResidual)
	JZ(LabelRef("plain"))
	down("added", c.load(base("residualScale")))
	JMP(LabelRef("next"))
	down("plain", nil)
	Label("next")
	ADDQ(U8(lanes), c.index)
	CMPQ(c.index, length("scale"))
	JB(LabelRef("column"))
	done()
}

func (c column) byteOf(row reg.Register) Mem { return Mem{Base: row, Index: c.index, Scale: 1} }

// eachWholeVector writes the rest of a function over `rows` rows of len(scale) columns.
func eachWholeVector(body func(column), nextRow func()) {
	rows, cols, c := Load(Param("rows"), GP64()), length("scale"), column{index: GP64()}
	Label("row")
	XORQ(c.index, c.index)
	Label("vector")
	body(c)
	ADDQ(U8(lanes), c.index)
	CMPQ(c.index, cols)
	JB(LabelRef("vector"))
	nextRow()
	DECQ(rows)
	JNZ(LabelRef("row"))
	done()
}
