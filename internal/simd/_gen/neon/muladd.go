package main

import (
	"fmt"
	"math/bits"
)

// arithmetic is a way to multiply and add. The integer ones take 128 from each code, since they need
// both operands signed.
type arithmetic string

const (
	floats   arithmetic = "NEON"
	dots     arithmetic = "Dot"     // from Armv8.2
	widening arithmetic = "IntNEON" // for earlier cores
)

// Vector registers. The sums count up from 0, and the inputs follow them.
const (
	vSpare   = 26 // three, for widening alone
	vSignBit = 29
	vWeights = 30 // two
)

// multiply adds to two vectors of sums the products of the weights with a lane of x.
func (a arithmetic) multiply(sums, x, lane int) {
	if a == widening {
		emit("VDUP V%d.S[%d], V%d.S4", x, lane, vSpare)
	}
	for j := range 2 {
		switch a {
		case floats:
			fmlaLane.lane(sums+j, vWeights+j, x, lane)
		case dots:
			sdotLane.lane(sums+j, vWeights+j, x, lane)
		default:
			smull.two(vSpare+1, vWeights+j, vSpare)
			smull2.two(vSpare+2, vWeights+j, vSpare)
			addp.two(vSpare+1, vSpare+1, vSpare+2)
			sadalp.one(sums+j, vSpare+1)
		}
	}
}

// peak writes a simd.peakFunc.
func (a arithmetic) peak() {
	const chains = 24
	function("peak"+string(a), "(rounds int) (mulAdds int)")
	load(0, "rounds")
	emit("MOVD $%d, R1\n\tMUL R0, R1\n\tMOVD R1, %s", chains*map[bool]int{true: 4, false: 16}[a == floats], param("mulAdds"))
	for v := range 32 {
		eor.two(v, v, v)
	}
	label("round")
	for sums := 0; sums < chains; sums += 2 {
		a.multiply(sums, chains, 0)
	}
	countDown(0, "round")
	emit("RET")
}

// General registers. R18, R27 and R28 belong to the platform and to Go.
const (
	rAcc = iota
	rAccStride
	rX
	rXStride
	rPair
	rLastPair
	rStarts
	rListsLeft
	rListWeights
	rWeights
	rPanelsLeft
	rStepsLeft
	rTemp
	rDepthBytes
)

var rIn, rOut = []int{14, 15, 16, 17, 19, 20}, []int{21, 22, 23, 24, 25, 26}

// mulAdd is a register shape: height pairs by width columns.
type mulAdd struct {
	arithmetic
	height, width int
}

// generate writes a simd.mulAddFunc, in the order of the x86 ones. The last group of a list is
// filled by repeating its last pair.
func (s mulAdd) generate() {
	sum, input, loadXStride := "int32", "uint8", load
	if s.arithmetic == floats {
		sum, input, loadXStride = "float32", "float32", loadInBytes
	}
	function(fmt.Sprintf("mulAdd%dx%d%s", s.height, s.width, s.arithmetic), fmt.Sprintf(
		"(acc []%[1]s, accStride int, x []%[2]s, xStride int, pairs []Pair, starts []int32, w []%[1]s, wStride, depth, panels int, overwrite bool)", sum, input))
	loadBase(rAcc, "acc")
	loadInBytes(rAccStride, "accStride")
	loadBase(rX, "x")
	loadXStride(rXStride, "xStride")
	loadBase(rStarts, "starts")
	loadLen(rListsLeft, "starts")
	emit("SUB $1, R%d", rListsLeft)
	loadBase(rListWeights, "w")
	loadInBytes(rDepthBytes, "depth")
	emit("VMOVI $128, V%d.B16", vSignBit)

	label("list")
	loadBase(rTemp, "pairs")
	emit("MOVW.P 4(R%d), R%d\n\tMOVW (R%[1]d), R%[3]d", rStarts, rPair, rLastPair)
	emit("ADD R%d<<3, R%d, R%[1]d", rPair, rTemp)
	emit("ADD R%d<<3, R%d, R%[1]d\n\tSUB $8, R%[1]d", rLastPair, rTemp)
	emit("B more")

	label("group")
	for i := range s.height {
		emit("CMP R%d, R%d\n\tCSEL HI, R%[1]d, R%[2]d, R%[3]d\n\tADD $8, R%[2]d", rLastPair, rPair, rTemp)
		emit("LDPW (R%d), (R%d, R%d)", rTemp, rIn[i], rOut[i])
		emit("MADD R%d, R%d, R%d, R%[3]d", rXStride, rX, rIn[i])
		emit("MADD R%d, R%d, R%d, R%[3]d", rAccStride, rAcc, rOut[i])
	}
	emit("MOVD R%d, R%d", rListWeights, rWeights)
	load(rPanelsLeft, "panels")
	label("panel")
	s.dot()
	s.store()
	countDown(rPanelsLeft, "panel")
	label("more")
	emit("CMP R%d, R%d\n\tBLS group", rLastPair, rPair)

	load(rTemp, "wStride")
	emit("ADD R%d<<2, R%d", rTemp, rListWeights)
	countDown(rListsLeft, "list")
	emit("RET")
}

// eachEight visits the sums of a row, two vectors at a time.
func (s mulAdd) eachEight(row int, visit func(sums, byteOffset int)) {
	for column := 0; column < s.width; column += 8 {
		visit((row*s.width+column)/4, 4*column)
	}
}

func (s mulAdd) dot() {
	for i := range s.height {
		s.eachEight(i, func(sums, offset int) {
			if s.arithmetic != floats {
				loadTwo(sums, rWeights, offset)
				return
			}
			eor.two(sums, sums, sums)
			eor.two(sums+1, sums+1, sums+1)
		})
	}
	if s.arithmetic != floats {
		emit("ADD $%d, R%d", 4*s.width, rWeights)
	}
	load(rStepsLeft, "depth")
	emit("B fours")
	label("four")
	s.steps(4, "FMOVQ.P")
	label("fours")
	emit("CMP $4, R%d\n\tBGE four\n\tB ones", rStepsLeft)
	label("one")
	s.steps(1, "FMOVS.P")
	label("ones")
	emit("CBNZ R%d, one", rStepsLeft)
}

func (s mulAdd) steps(n int, mnemonic string) {
	inputs := s.height * s.width / 4
	for i := range s.height {
		if emit("%s %d(R%d), F%d", mnemonic, 4*n, rIn[i], inputs+i); s.arithmetic != floats {
			eor.two(inputs+i, inputs+i, vSignBit)
		}
	}
	for lane := range n {
		s.eachEight(0, func(sums, offset int) {
			loadTwo(vWeights, rWeights, lane*4*s.width+offset)
			for i := range s.height {
				s.multiply(sums+i*s.width/4, inputs+i, lane)
			}
		})
	}
	emit("ADD $%d, R%d\n\tSUB $%d, R%d", n*4*s.width, rWeights, n, rStepsLeft)
}

// store does all of its loads first, so that a repeated pair stores the same sums again.
func (s mulAdd) store() {
	plus := map[bool]instruction{true: fadd, false: add}[s.arithmetic == floats]
	emit("MOVBU %s, R%d\n\tCBNZ R%[2]d, store", param("overwrite"), rTemp)
	for i := range s.height {
		s.eachEight(i, func(sums, offset int) {
			loadTwo(vWeights, rOut[i], offset)
			plus.two(sums, sums, vWeights)
			plus.two(sums+1, sums+1, vWeights+1)
		})
	}
	label("store")
	for i := range s.height {
		s.eachEight(i, func(sums, offset int) { storeTwo(sums, rOut[i], offset) })
		emit("ADD $%d, R%d\n\tSUB R%d, R%d", 4*s.width, rOut[i], rDepthBytes, rIn[i])
	}
}

// outer writes a simd.outerFunc.
func outer(height, width int) {
	const dy, dyStride, gradients, x = 5, 6, 24, 30
	s := mulAdd{floats, height, width}
	function(fmt.Sprintf("outer%dx%d", height, width), "(acc []float32, accStride int, x []float32, xStride int, dy []float32, dyStride int, pairs []Pair)")
	eachSum := func(transfer func(v, base, offset int)) {
		loadBase(rAcc, "acc")
		for i := range height {
			s.eachEight(i, func(sums, offset int) { transfer(sums, rAcc, offset) })
			emit("ADD R%d, R%d", rAccStride, rAcc)
		}
	}
	loadInBytes(rAccStride, "accStride")
	eachSum(loadTwo)
	loadBase(rX, "x")
	loadInBytes(rXStride, "xStride")
	loadBase(dy, "dy")
	loadInBytes(dyStride, "dyStride")
	loadBase(rPair, "pairs")
	loadLen(rStepsLeft, "pairs")
	label("pair")
	emit("LDPW.P 8(R%d), (R%d, R%d)", rPair, rIn[0], rOut[0])
	emit("MADD R%d, R%d, R%d, R%[3]d", rXStride, rX, rIn[0])
	emit("MADD R%d, R%d, R%d, R%[3]d", dyStride, dy, rOut[0])
	s.eachEight(0, func(v, offset int) { loadTwo(gradients+v, rOut[0], offset) })
	// The inputs come in at most two loads, which read nothing past the block's height.
	for first, inputs := 0, x; first < height; inputs++ {
		count := min(4, 1<<(bits.Len(uint(height-first))-1))
		emit("%s %d(R%d), F%d", moves[4*count], 4*first, rIn[0], inputs)
		for lane := range count {
			for v := range width / 4 {
				fmlaLane.lane((first+lane)*width/4+v, gradients+v, inputs, lane)
			}
		}
		first += count
	}
	countDown(rStepsLeft, "pair")
	eachSum(storeTwo)
	emit("RET")
}
