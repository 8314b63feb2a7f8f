package main

// finish writes a simd.finishFunc.
func finish() {
	const sums, values, factors = 0, 2, 4
	const dst, src, residual, scale, shift, left, columns, rows, gaps = 0, 1, 2, 3, 4, 5, 6, 7, 8
	function("finishNEON", "(dst []float32, dstStride int, src []float32, srcStride int, "+
		"residual []float32, residualStride int, scale, shift []float32, floor float32, rows int)")
	loadFloorAndResidual()
	loadLen(columns, "scale")
	load(rows, "rows")
	matrices := []string{dst: "dst", src: "src", residual: "residual"}
	for pointer, name := range matrices {
		loadBase(pointer, name)
		load(gaps+pointer, name+"Stride")
		emit("SUB R%d, R%d", columns, gaps+pointer)
	}

	label("row")
	loadBase(scale, "scale")
	loadBase(shift, "shift")
	emit("MOVD R%d, R%d", columns, left)
	eachPart(left, func(p part) {
		p.read(sums, shift)
		p.read(values, src)
		p.read(factors, scale)
		p.apply(fmla, sums, values, factors)
		emit("CBZ R%d, %s", rHasResidual, p.label("store"))
		p.read(values, residual)
		p.apply(fadd, sums, sums, values)
		label(p.label("store"))
		p.applyEach(fmax, sums, sums, vFloor)
		p.write(sums, dst)
	})
	for pointer := range matrices {
		emit("ADD R%d<<2, R%d", gaps+pointer, pointer)
	}
	countDown(rows, "row")
	emit("RET")
}
