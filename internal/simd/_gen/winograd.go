package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The points of simd's Winograd transforms.
const near, far = 0.75, 1.5

// winograd writes each simd.transformFunc.
func winograd() {
	t := beginTransform("evaluateAVX2")
	a, b, aa, bb := constant(near), constant(far), constant(near*near), constant(far*far)
	product, sum := constant(near*near*far*far), constant(near*near+far*far)
	t.eachVector(func() {
		d1, d2, d3, d4 := t.load(1), t.load(2), t.load(3), t.load(4)
		t.store(0, fma(product, t.load(0), lessProduct(d4, sum, d2)))
		t.store(5, fma(product, d1, lessProduct(t.load(5), sum, d3)))
		for i, p := range []struct{ point, other vec }{{a, bb}, {b, aa}} {
			even, odd := lessProduct(d4, p.other, d2), lessProduct(d3, p.other, d1)
			t.store(1+2*i, fma(p.point, odd, even))
			t.store(2+2*i, lessProduct(even, p.point, odd))
		}
	})

	t = beginTransform("interpolateAVX2")
	a, b, aa, bb = constant(near), constant(far), constant(near*near), constant(far*far)
	aaa, bbb := constant(near*near*near), constant(far*far*far)
	t.eachVector(func() {
		m1, m2, m3, m4 := t.load(1), t.load(2), t.load(3), t.load(4)
		evenNear, oddNear := add(m1, m2), sub(m1, m2)
		evenFar, oddFar := add(m3, m4), sub(m3, m4)
		t.store(0, add(add(t.load(0), evenNear), evenFar))
		t.store(1, fma(b, oddFar, mul(a, oddNear)))
		t.store(2, fma(bb, evenFar, mul(aa, evenNear)))
		t.store(3, fma(bbb, oddFar, fma(aaa, oddNear, t.load(5))))
	})
}

// lessProduct returns c − a·b.
func lessProduct(c, a, b vec) vec {
	v := YMM()
	VMOVAPS(c, v)
	VFNMADD231PS(a, b, v)
	return v
}

// sixRows addresses rows from the first and the fourth, since an index can be doubled but not tripled.
type sixRows struct {
	halves [2]reg.Register
	stride reg.Register
}

func newSixRows(name string) sixRows {
	first, fourth, stride := base(name), GP64(), inBytes(name+"Stride")
	LEAQ(Mem{Base: first, Index: stride, Scale: 2}, fourth)
	ADDQ(stride, fourth)
	return sixRows{[2]reg.Register{first, fourth}, stride}
}

func (r sixRows) at(row int) Mem {
	if row%3 == 0 {
		return Mem{Base: r.halves[row/3]}
	}
	return Mem{Base: r.halves[row/3], Index: r.stride, Scale: uint8(row % 3)}
}

type transform struct{ dst, src sixRows }

func beginTransform(name string) transform {
	TEXT(name, NOSPLIT, "func(dst []float32, dstStride int, src []float32, srcStride, cols int)")
	Pragma("noescape")
	return transform{newSixRows("dst"), newSixRows("src")}
}

func (t transform) load(row int) vec {
	v := YMM()
	VMOVUPS(t.src.at(row), v)
	return v
}

func (t transform) store(row int, v vec) { VMOVUPS(v, t.dst.at(row)) }

// eachVector writes the rest of the function.
func (t transform) eachVector(body func()) {
	left := Load(Param("cols"), GP64())
	Label("vector")
	body()
	for _, r := range append(t.dst.halves[:], t.src.halves[:]...) {
		ADDQ(U8(vectorBytes), r)
	}
	SUBQ(U8(lanes), left)
	JNZ(LabelRef("vector"))
	done()
}
