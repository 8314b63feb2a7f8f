package main

// pairRoutines writes each simd.rowsFunc.
func pairRoutines() {
	eachPair("scaleAddNEON", func(p part, acc, x, w int) { p.apply(fmla, acc, x, w) })
	eachPair("scaleMaxNEON", func(p part, acc, x, w int) {
		p.apply(fmul, x, x, w)
		p.apply(fmax, acc, acc, x)
	})
}

func eachPair(name string, combine func(p part, acc, x, w int)) {
	const acc, x, w = 0, 2, 4
	const pairsLeft, columns, left, in, out = 5, 6, 7, 14, 15
	function(name, "(acc []float32, accStride int, x []float32, xStride int, pairs []Pair, w []float32)")
	loadBase(rAcc, "acc")
	loadInBytes(rAccStride, "accStride")
	loadBase(rX, "x")
	loadInBytes(rXStride, "xStride")
	loadBase(rPair, "pairs")
	loadLen(pairsLeft, "pairs")
	loadLen(columns, "w")

	label("pair")
	emit("LDPW.P 8(R%d), (R%d, R%d)", rPair, in, out)
	emit("MADD R%d, R%d, R%d, R%[3]d", rXStride, rX, in)
	emit("MADD R%d, R%d, R%d, R%[3]d", rAccStride, rAcc, out)
	loadBase(rWeights, "w")
	emit("MOVD R%d, R%d", columns, left)
	eachPart(left, func(p part) {
		p.peek(acc, out)
		p.read(x, in)
		p.read(w, rWeights)
		combine(p, acc, x, w)
		p.write(acc, out)
	})
	countDown(pairsLeft, "pair")
	emit("RET")
}
