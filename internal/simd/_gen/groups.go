package main

import (
	"fmt"
	"math/bits"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// groupAdd writes the simd.rowsFunc for groups of 2 or 4 channels, which lie within the halves of a vector.
func groupAdd(size int) {
	TEXT(fmt.Sprintf("groupAdd%dAVX2", size), NOSPLIT, "func(acc []float32, accStride int, x []float32, xStride int, pairs []struct{ In, Out int32 }, w []float32)")
	Pragma("noescape")
	accStride, xStride := spill(inBytes("accStride")), spill(inBytes("xStride"))
	acc, x, pair, left := spill(base("acc")), spill(base("x")), base("pairs"), spill(length("pairs"))
	cols, w := length("w"), []reg.Register{base("w")}
	SHRQ(U8(bits.TrailingZeros(uint(size))), cols)
	for len(w) < size {
		next := GP64()
		LEAQ(Mem{Base: w[len(w)-1], Index: cols, Scale: floatBytes}, next)
		w = append(w, next)
	}
	columns := newColumns(cols)

	Label("pair")
	in, out := rowAddress(Mem{Base: pair}, xStride, x), rowAddress(Mem{Base: pair, Disp: 4}, accStride, acc)
	columns.each(func(c column) {
		sum, v := YMM(), c.load(in)
		VMOVUPS(c.of(out), sum)
		for k, row := range w {
			spread, choice := YMM(), 0
			for lane := range 4 {
				choice |= (lane/size*size + k) << (2 * lane)
			}
			VPERMILPS(U8(choice), v, spread)
			VFMADD231PS(c.load(row), spread, sum)
		}
		VMOVUPS(sum, c.of(out))
	})
	ADDQ(U8(pairBytes), pair)
	DECQ(left)
	JNZ(LabelRef("pair"))
	done()
}
