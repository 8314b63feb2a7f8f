package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	pairBytes = 8
	unroll    = 4
)

// mulAdd is a register shape: height pairs by width columns.
type mulAdd struct {
	arithmetic
	height, width int
	halves        bool // it is a simd.halvesFunc
}

// walk is where a mulAddFunc has got to. Most is on the stack, to leave registers for the rows.
type walk struct {
	pair               reg.Register
	lastPair, w        Mem // of this list
	accStride, xStride Mem
	xEnd, firstOffset  Mem // rows are addressed from their ends, by an offset that rises to zero
	acc, panelsLeft    Mem
	overwrite          Mem
	ones               vec
	firstInput         Mem // firstOffset, in the rows of x
	stage              stage
}

// generate writes a simd.mulAddFunc. A group of pairs goes through every panel
// before the next group starts, so its input rows stay in the first-level cache
// while the weights stream past in storage order.
func (s mulAdd) generate() {
	name, input, last, attributes := s.name, s.inputType(), "", NOSPLIT
	if s.halves {
		name, input, last, attributes = "Halves"+name, "uint16", ", brain", 0
	}
	TEXT(fmt.Sprintf("mulAdd%dx%d%s", s.height, s.width, name), attributes, fmt.Sprintf(
		"func(acc []%[1]s, accStride int, x []%[2]s, xStride int, pairs []struct{ In, Out int32 }, starts []int32, w []%[1]s, wStride, depth, panels int, overwrite%[3]s bool)",
		s.sumType(), input, last))
	Pragma("noescape")
	at := s.begin()
	start, listsLeft, wStride := spill(base("starts")), spill(length("starts")), spill(inBytes("wStride"))
	DECQ(listsLeft)

	Label("list")
	bounds, pairs, end := fetch(start), base("pairs"), GP64()
	MOVLQSX(Mem{Base: bounds}, at.pair)
	MOVLQSX(Mem{Base: bounds, Disp: 4}, end)
	LEAQ(Mem{Base: pairs, Index: at.pair, Scale: pairBytes}, at.pair)
	LEAQ(Mem{Base: pairs, Index: end, Scale: pairBytes, Disp: -pairBytes}, end)
	MOVQ(end, at.lastPair)
	JMP(LabelRef("more"))

	Label("whole")
	s.group(at, "whole", false)
	ADDQ(U8(s.height*pairBytes), at.pair)
	Label("more")
	at.ifLeft(s.height, "whole")

	Comment("What is left fills one group, by repeating its last pair.")
	low := mulAdd{s.arithmetic, s.height / 2, s.width, s.halves}
	at.ifLeft(low.height+1, "tall")
	at.ifLeft(1, "low")
	JMP(LabelRef("next"))
	Label("tall")
	s.group(at, "tall", true)
	JMP(LabelRef("next"))
	Label("low")
	low.group(at, "low", true)

	Label("next")
	ADDQ(fetch(wStride), at.w)
	ADDQ(U8(4), start)
	DECQ(listsLeft)
	JNZ(LabelRef("list"))
	done()
}

func (s mulAdd) begin() walk {
	at := walk{pair: GP64(), lastPair: AllocLocal(8), acc: AllocLocal(8), panelsLeft: AllocLocal(8)}
	at.w, at.accStride, at.overwrite = spill(base("w")), spill(inBytes("accStride")), spill(Load(Param("overwrite"), GP64()))
	xStride, depth, x := inBytes("xStride"), inBytes("depth"), base("x")
	NEGQ(depth)
	at.firstOffset = spill(depth)
	at.firstInput = at.firstOffset
	switch {
	case s.integer:
		SHRQ(U8(2), xStride)
	case s.arithmetic == brainPairs:
		SHRQ(U8(1), xStride)
	case s.halves:
		SHRQ(U8(1), xStride)
		SARQ(U8(1), depth)
		at.firstInput, at.stage = spill(depth), newStage(s.height)
	}
	SUBQ(depth, x)
	at.xStride, at.xEnd, at.ones = spill(xStride), spill(x), s.constants()
	return at
}

// ifLeft jumps if the list has at least n more pairs.
func (at walk) ifLeft(n int, label string) {
	last := GP64()
	LEAQ(Mem{Base: at.pair, Disp: (n - 1) * pairBytes}, last)
	CMPQ(last, at.lastPair)
	JBE(LabelRef(label))
}

// field returns In (0) or Out (4) of the group's pair i.
func (at walk) field(i, offset int, partial bool) Mem {
	if !partial || i == 0 {
		return Mem{Base: at.pair, Disp: i*pairBytes + offset}
	}
	pair := GP64()
	LEAQ(Mem{Base: at.pair, Disp: i * pairBytes}, pair)
	CMPQ(pair, at.lastPair)
	CMOVQHI(at.lastPair, pair)
	return Mem{Base: pair, Disp: offset}
}

func (s mulAdd) group(at walk, name string, partial bool) {
	rows := make([]Mem, s.height)
	xStride, xEnd := fetch(at.xStride), fetch(at.xEnd)
	for i := range rows {
		rows[i] = Mem{Base: rowAddress(at.field(i, 0, partial), xStride, xEnd)}
	}
	if !partial && s.width > lanes {
		s.prefetch(at, xStride, xEnd)
	}
	if s.halves {
		rows = at.stage.widen(rows, at.firstInput, s.vectorBytes, name)
	}
	w := fetch(at.w)
	MOVQ(base("acc"), at.acc)
	MOVQ(Load(Param("panels"), GP64()), at.panelsLeft)

	Label(name + "Panel")
	sums := s.dot(at, rows, w, name)
	each := func(moves ...func(sum vec, acc Mem)) {
		accStride, acc := fetch(at.accStride), fetch(at.acc)
		for i, row := range sums {
			out := rowAddress(at.field(i, 4, partial), accStride, acc)
			for j, sum := range row {
				for _, move := range moves {
					move(sum, Mem{Base: out, Disp: j * s.vectorBytes})
				}
			}
		}
	}
	store := func(sum vec, acc Mem) { VMOVUPS(sum, acc) }
	CMPQ(at.overwrite, U8(0))
	JNE(LabelRef(name + "Store"))
	if partial { // all loads come first, so that a repeated pair stores the same sums again
		each(s.add)
	} else {
		each(s.add, store)
		JMP(LabelRef(name + "Stored"))
	}
	Label(name + "Store")
	each(store)
	Label(name + "Stored")
	ADDQ(U32(s.width*floatBytes), at.acc)
	DECQ(at.panelsLeft)
	JNZ(LabelRef(name + "Panel"))
}

// prefetch asks for the input rows of the next group, if it is a whole one. Asking for the sums or
// the weights too gains nothing. Where rows are a cache line apart or less, the asking costs more than it saves.
func (s mulAdd) prefetch(at walk, xStride, xEnd reg.Register) {
	CMPQ(xStride, I8(64))
	JLE(LabelRef("fetched"))
	last := GP64()
	LEAQ(Mem{Base: at.pair, Disp: (2*s.height - 1) * pairBytes}, last)
	CMPQ(last, at.lastPair)
	JA(LabelRef("fetched"))
	for i := range s.height {
		row, offset, label := rowAddress(at.field(s.height+i, 0, false), xStride, xEnd), fetch(at.firstInput), fmt.Sprint("fetch", i)
		Label(label)
		PREFETCHT0(Mem{Base: row, Index: offset, Scale: 1})
		ADDQ(U8(64), offset)
		JL(LabelRef(label))
	}
	Label("fetched")
}

func rowAddress(index Mem, stride, origin Op) reg.Register {
	r := GP64()
	MOVLQSX(index, r)
	IMULQ(stride, r)
	ADDQ(origin, r)
	return r
}

// dot multiplies the rows by the panel at w, and leaves w at the next panel.
func (s mulAdd) dot(at walk, rows []Mem, w reg.Register, name string) [][]vec {
	rowBytes, sums := s.width*floatBytes, make([][]vec, s.height)
	for i := range sums {
		sums[i] = s.vectors(s.width)
		for j, sum := range sums[i] {
			s.start(sum, Mem{Base: w, Disp: j * s.vectorBytes})
		}
	}
	if s.integer {
		ADDQ(U32(rowBytes), w)
	}
	offset := GP64()
	steps := func(n int) {
		for step := range n {
			inputs := make([]Mem, len(rows))
			for i, row := range rows {
				inputs[i] = row.Idx(offset, 1).Offset(step * floatBytes)
			}
			s.multiply(sums, inputs, Mem{Base: w, Disp: step * rowBytes}, at.ones)
		}
		ADDQ(U32(n*rowBytes), w)
		ADDQ(U8(n*floatBytes), offset)
	}
	MOVQ(at.firstOffset, offset)

	if !s.halves { // whose depth is whole vectors
		Comment("Single steps, until what is left of the depth can be unrolled.")
		Label(name + "Single")
		TESTQ(U32(s.unroll()*floatBytes-1), offset)
		JZ(LabelRef(name + "Unrolled"))
		steps(1)
		JNZ(LabelRef(name + "Single"))
		JMP(LabelRef(name + "Summed"))
	}

	Label(name + "Unrolled")
	steps(s.unroll())
	JNZ(LabelRef(name + "Unrolled"))
	if !s.halves {
		Label(name + "Summed")
	}
	return sums
}

// unroll is lower where a step is many instructions.
func (s mulAdd) unroll() int {
	if s.integer || s.width > 3*lanes {
		return unroll / 2
	}
	return unroll
}
