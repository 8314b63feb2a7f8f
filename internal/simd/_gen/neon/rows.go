package main

// pairRoutines writes each simd.rowsFunc.
func pairRoutines() {
	eachPair("scaleAddNEON", func(p part, acc, x, w int) { p.apply(fmla, acc, x, w) })
	eachPair("scaleMaxNEON", func(p part, acc, x, w int) {
		p.apply(fmul, x, x, w)
		p.apply(fmax, acc, acc, x)
	})
	groupAdd(2)
	groupAdd(4)
}

func eachPair(name string, combine func(p part, acc, x, w int)) {
	const acc, x, w = 0, 2, 4
	const columns, left = 6, 7
	startPairs(name)
	loadLen(columns, "w")

	nextPair()
	loadBase(rWeights, "w")
	emit("MOVD R%d, R%d", columns, left)
	eachPart(left, func(p part) {
		p.peek(acc, rOut[0])
		p.read(x, rIn[0])
		p.read(w, rWeights)
		combine(p, acc, x, w)
		p.write(acc, rOut[0])
	})
	endPairs()
}

const rPairsLeft = 5

// startPairs starts a simd.rowsFunc.
func startPairs(name string) {
	function(name, "(acc []float32, accStride int, x []float32, xStride int, pairs []Pair, w []float32)")
	loadBase(rAcc, "acc")
	loadInBytes(rAccStride, "accStride")
	loadBase(rX, "x")
	loadInBytes(rXStride, "xStride")
	loadBase(rPair, "pairs")
	loadLen(rPairsLeft, "pairs")
}

// nextPair opens the loop that endPairs closes. It points rIn[0] and rOut[0] at the pair's rows.
func nextPair() {
	label("pair")
	emit("LDPW.P 8(R%d), (R%d, R%d)", rPair, rIn[0], rOut[0])
	emit("MADD R%d, R%d, R%d, R%[3]d", rXStride, rX, rIn[0])
	emit("MADD R%d, R%d, R%d, R%[3]d", rAccStride, rAcc, rOut[0])
}

func endPairs() {
	countDown(rPairsLeft, "pair")
	emit("RET")
}
