package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// outer writes a simd.outerFunc. A block stays in registers while the pairs go by. It starts from
// zero and meets acc only at the end, so that no product waits for acc to arrive.
func (a arithmetic) outer(height, width int) {
	TEXT(fmt.Sprintf("outer%dx%d%s", height, width, a.name), 0,
		"func(acc []float32, accStride int, x []float32, xStride int, dy []float32, dyStride int, "+
			"pairs []struct{ In, Out int32 }, blocks int, ahead []float32, lines int)")
	Pragma("noescape")
	const lineBytes = 64
	acc, accStride := base("acc"), inBytes("accStride")
	x, dy := base("x"), base("dy")
	blocks, ahead := Load(Param("blocks"), GP64()), base("ahead")
	end, first := rowOffsets()

	Label("block")
	lines := Load(Param("lines"), GP64())
	JMP(LabelRef("moreLines"))
	Label("line")
	PREFETCHT1(Mem{Base: ahead})
	ADDQ(U8(lineBytes), ahead)
	Label("moreLines")
	DECQ(lines)
	JGE(LabelRef("line"))

	sums, row := make([][]vec, height), GP64()
	MOVQ(acc, row)
	for i := range sums {
		sums[i] = a.vectors(width)
		for _, sum := range sums[i] {
			VXORPS(sum, sum, sum)
		}
		for line := 0; line < width*floatBytes; line += lineBytes {
			PREFETCHT0(Mem{Base: row, Disp: line})
		}
		ADDQ(accStride, row)
	}
	pair := GP64()
	MOVQ(first, pair)

	Instruction(&ir.Instruction{Opcode: "PCALIGN", Operands: []Op{U8(lineBytes)}})
	Label("pair")
	in, out := GP64(), GP64()
	MOVQ(Mem{Base: end, Index: pair, Scale: 1}, in)
	MOVQ(Mem{Base: end, Index: pair, Scale: 1, Disp: offsetsBytes / 2}, out)
	inputs := make([]Mem, height)
	for i := range inputs {
		inputs[i] = Mem{Base: x, Index: in, Scale: floatBytes, Disp: i * floatBytes}
	}
	a.multiply(sums, inputs, Mem{Base: dy, Index: out, Scale: floatBytes}, nil)
	ADDQ(U8(offsetsBytes), pair)
	JNZ(LabelRef("pair"))

	for i := range sums {
		for j, sum := range sums[i] {
			at := Mem{Base: acc, Disp: j * a.vectorBytes}
			VADDPS(at, sum, sum)
			VMOVUPS(sum, at)
		}
		ADDQ(accStride, acc)
	}
	ADDQ(U8(height*floatBytes), x)
	DECQ(blocks)
	JNZ(LabelRef("block"))
	done()
}

// offsetsBytes is the size of a pair as two 64-bit offsets.
const offsetsBytes = 2 * pairBytes

// rowOffsets multiplies the pairs by the strides, once for all blocks, into a table on the stack. It
// returns the table's end, and the negative distance from there to its start.
func rowOffsets() (end, first reg.Register) {
	const mostPairs = 64 // simd.outerPairs
	table, strides := GP64(), YMM()
	LEAQ(AllocLocal(mostPairs*offsetsBytes), table)
	VMOVQ(Load(Param("xStride"), GP64()), strides.AsX())
	VPINSRQ(U8(1), Load(Param("dyStride"), GP64()), strides.AsX(), strides.AsX())
	VINSERTI128(U8(1), strides.AsX(), strides, strides)
	pairs, left, offsets := base("pairs"), length("pairs"), YMM()
	end, first = GP64(), length("pairs")
	IMUL3Q(I32(-offsetsBytes), first, first)
	MOVQ(table, end)
	SUBQ(first, end)

	// Two at a time from the end, and then the first by itself, which may be its second time.
	SHLQ(U8(3), left)
	JMP(LabelRef("moreOffsets"))
	Label("offsets")
	VPMOVSXDQ(Mem{Base: pairs, Index: left, Scale: 1}, offsets)
	VPMULDQ(strides, offsets, offsets)
	VMOVDQU(offsets, Mem{Base: table, Index: left, Scale: 2})
	Label("moreOffsets")
	SUBQ(U8(2*pairBytes), left)
	JGE(LabelRef("offsets"))
	VPMOVSXDQ(Mem{Base: pairs}, offsets.AsX())
	VPMULDQ(strides.AsX(), offsets.AsX(), offsets.AsX())
	VMOVDQU(offsets.AsX(), Mem{Base: table})
	return end, first
}

// columnSums writes a simd.columnSumsFunc.
func columnSums() {
	TEXT("columnSumsAVX2", NOSPLIT, "func(sums, products []float64, a []float32, aStride int, b []float32, bStride, rows, cols int)")
	Pragma("noescape")
	aStride, bStride := inBytes("aStride"), inBytes("bStride")
	// The walk down each column would defeat the processor's own prefetching, so it fetches the rows that follow.
	afterA, afterB := rowsEnd("a", aStride), rowsEnd("b", bStride)
	newColumns(Load(Param("cols"), GP64())).each(func(c column) {
		a, b, left := base("a"), base("b"), Load(Param("rows"), GP64())
		sums, products := [2]vec{constant(0), constant(0)}, [2]vec{constant(0), constant(0)}
		Label(c.name + "Row")
		for _, after := range []reg.Register{afterA, afterB} {
			PREFETCHT1(Mem{Base: after})
			ADDQ(U8(vectorBytes), after)
		}
		u, v := widened(c, a), widened(c, b)
		for i := range 2 {
			VADDPD(u[i], sums[i], sums[i])
			VFMADD231PD(u[i], v[i], products[i])
		}
		ADDQ(aStride, a)
		ADDQ(bStride, b)
		DECQ(left)
		JNZ(LabelRef(c.name + "Row"))
		for k, halves := range [][2]vec{sums, products} {
			to := base([]string{"sums", "products"}[k])
			for i, half := range halves {
				VMOVUPD(half, Mem{Base: to, Index: c.index, Scale: 8, Disp: i * vectorBytes})
			}
		}
	})
	done()
}

// rowsEnd returns the address after the last row of a matrix.
func rowsEnd(matrix string, stride reg.Register) reg.Register {
	end := Load(Param("rows"), GP64())
	IMULQ(stride, end)
	ADDQ(base(matrix), end)
	return end
}

// widened loads a vector of a row as two of float64.
func widened(c column, row reg.Register) [2]vec {
	halves := [2]vec{c.load(row), YMM()}
	VEXTRACTF128(U8(1), halves[0], halves[1].AsX())
	for _, v := range halves {
		VCVTPS2PD(v.AsX(), v)
	}
	return halves
}
