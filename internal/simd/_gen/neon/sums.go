package main

// columnSums writes a simd.columnSumsFunc. The sums of a part stay in registers while the rows go by.
func columnSums() {
	const values, wideA, wideB, sums, products = 0, 4, 8, 12, 16
	const toSums, toProducts, topA, topB, a, b, aStride, bStride, left, rows = 0, 1, 2, 3, 4, 5, 6, 7, 8, 9
	function("columnSumsNEON", "(sums, products []float64, a []float32, aStride int, b []float32, bStride, rows, cols int)")
	loadBase(toSums, "sums")
	loadBase(toProducts, "products")
	loadBase(topA, "a")
	loadBase(topB, "b")
	loadInBytes(aStride, "aStride")
	loadInBytes(bStride, "bStride")
	load(left, "cols")
	eachPart(left, func(p part) {
		zero(sums, 4)
		zero(products, 4)
		emit("MOVD R%d, R%d", topA, a)
		emit("MOVD R%d, R%d", topB, b)
		load(rows, "rows")

		label(p.label("row"))
		p.peek(values, a)
		p.widen(wideA, values)
		p.peek(values, b)
		for v := range p.widen(wideB, values) {
			fadd2d.two(sums+v, sums+v, wideA+v)
			fmla2d.two(products+v, wideA+v, wideB+v)
		}
		emit("ADD R%d, R%d", aStride, a)
		emit("ADD R%d, R%d", bStride, b)
		countDown(rows, p.label("row"))

		writeBytes(sums, toSums, 8*int(p))
		writeBytes(products, toProducts, 8*int(p))
		emit("ADD $%d, R%d", 4*p, topA)
		emit("ADD $%d, R%d", 4*p, topB)
	})

	// The twin leaves zeros in the padding.
	load(left, "cols")
	emit("NEG R%d, R%[1]d", left)
	emit("ANDS $7, R%d", left)
	emit("BEQ done")
	label("padding")
	emit("MOVD.P ZR, 8(R%d)", toSums)
	emit("MOVD.P ZR, 8(R%d)", toProducts)
	countDown(left, "padding")
	label("done")
	emit("RET")
}
