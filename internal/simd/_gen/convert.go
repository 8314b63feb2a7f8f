package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// format converts a vector of one of the 16-bit formats.
type format struct {
	name  string
	widen func(src Mem, v vec)
	// narrower loads its constants, and returns the conversion, which may overwrite v.
	narrower func() func(v vec, dst Mem)
}

var (
	float16 = format{"F16", func(src Mem, v vec) { VCVTPH2PS(src, v) }, func() func(vec, Mem) {
		return func(v vec, dst Mem) { VCVTPS2PH(U8(nearestEven), v, dst) }
	}}
	bfloat16 = format{"BF16", widenBF16, narrowBF16}
)

func widenBF16(src Mem, v vec) {
	VPMOVZXWD(src, v)
	VPSLLD(U8(16), v, v)
}

func narrowBF16() func(vec, Mem) {
	one, belowHalf, quiet := splat(1), splat(0x7FFF), splat(0x40)
	return func(v vec, dst Mem) {
		top, rounded, isNaN, upper := YMM(), YMM(), YMM(), XMM()
		VPSRLD(U8(16), v, top)
		VPAND(one, top, rounded)
		VPADDD(belowHalf, rounded, rounded)
		VPADDD(v, rounded, rounded)
		VPSRLD(U8(16), rounded, rounded)
		VCMPPS(U8(unordered), v, v, isNaN)
		VPOR(quiet, top, top)
		VBLENDVPS(isNaN, top, rounded, v)
		VEXTRACTI128(U8(1), v, upper)
		VPACKUSDW(upper, v.AsX(), upper)
		VMOVDQU(upper, dst)
	}
}

// converters writes the routines of each simd.Converter, for whole vectors only.
func converters() {
	for _, f := range []format{float16, bfloat16} {
		TEXT("widen"+f.name, NOSPLIT, "func(dst []float32, src []uint16)")
		eachVector("dst", "src", 4, 2, func(dst, src Mem, v vec) {
			f.widen(src, v)
			VMOVUPS(v, dst)
		})

		TEXT("narrow"+f.name, NOSPLIT, "func(dst []uint16, src []float32)")
		narrow := f.narrower()
		eachVector("dst", "src", 2, 4, func(dst, src Mem, v vec) {
			VMOVUPS(src, v)
			narrow(v, dst)
		})
		f.finish()
	}
}

// finish writes a simd.finishHalvesFunc.
func (f format) finish() {
	TEXT("finish"+f.name, NOSPLIT,
		"func(dst []uint16, dstStride int, src []float32, srcStride int, residual []uint16, residualStride int, scale, shift []float32, floor float32, rows int)")
	Pragma("noescape")
	dst, src, residual, scale, shift := base("dst"), base("src"), base("residual"), base("scale"), base("shift")
	dstStride, srcStride, residualStride := spill(Load(Param("dstStride"), GP64())), spill(inBytes("srcStride")), spill(Load(Param("residualStride"), GP64()))
	hasResidual, floor, narrow := length("residual"), broadcast("floor")[0], f.narrower()
	eachWholeVector(func(c column) {
		v, added := c.load(src), YMM()
		VFMADD213PS(c.of(shift), c.load(scale), v)
		TESTQ(hasResidual, hasResidual)
		JZ(LabelRef("store"))
		f.widen(Mem{Base: residual, Index: c.index, Scale: 2}, added)
		VADDPS(added, v, v)
		Label("store")
		VMAXPS(v, floor, v) // in this order a NaN comes through
		narrow(v, Mem{Base: dst, Index: c.index, Scale: 2})
	}, func() {
		ADDQ(srcStride, src)
		for range 2 { // bytes in a value
			ADDQ(dstStride, dst)
			ADDQ(residualStride, residual)
		}
	})
}

func splat(value uint32) reg.VecVirtual {
	r, v := GP32(), YMM()
	MOVL(U32(value), r)
	VMOVD(r, v.AsX())
	VPBROADCASTD(v.AsX(), v)
	return v
}

// eachVector writes the rest of a function that runs body over two slices.
func eachVector(to, from string, dstBytes, srcBytes uint8, body func(dst, src Mem, v reg.VecVirtual)) {
	Pragma("noescape")
	dst, src, n, i := base(to), base(from), length(from), GP64()
	XORQ(i, i)
	JMP(LabelRef("more"))
	Label("loop")
	body(Mem{Base: dst, Index: i, Scale: dstBytes}, Mem{Base: src, Index: i, Scale: srcBytes}, YMM())
	ADDQ(U8(lanes), i)
	Label("more")
	CMPQ(i, n)
	JB(LabelRef("loop"))
	done()
}
