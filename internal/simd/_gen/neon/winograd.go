package main

import "math"

// The points of simd's Winograd transforms.
const near, far = 0.75, 1.5

// winograd writes each simd.transformFunc.
func winograd() {
	const a, b = near, far
	const product, sum = a * a * b * b, a*a + b*b
	combineRows("evaluateNEON", [][6]float32{
		{product, 0, -sum, 0, 1, 0},
		{0, -a * b * b, -b * b, a, 1, 0},
		{0, a * b * b, -b * b, -a, 1, 0},
		{0, -b * a * a, -a * a, b, 1, 0},
		{0, b * a * a, -a * a, -b, 1, 0},
		{0, product, 0, -sum, 0, 1},
	})
	combineRows("interpolateNEON", [][6]float32{
		{1, 1, 1, 1, 1, 0},
		{0, a, -a, b, -b, 0},
		{0, a * a, a * a, b * b, b * b, 0},
		{0, a * a * a, -a * a * a, b * b * b, -b * b * b, 1},
	})
}

// combineRows multiplies six rows by a matrix, four columns at a time. The rows are in V0 to V5, the
// results follow, and each distinct factor has a register after those.
func combineRows(name string, matrix [][6]float32) {
	const dst, src, dstStride, srcStride, left, at = 0, 1, 2, 3, 4, 5
	const firstResult, firstFactor = 6, 12
	function(name, "(dst []float32, dstStride int, src []float32, srcStride, cols int)")
	factors := map[float32]int{}
	for _, row := range matrix {
		for _, f := range row {
			if f != 0 && factors[f] == 0 {
				factors[f] = firstFactor + len(factors)
				emit("MOVD $0x%08x, R%d", math.Float32bits(f), at)
				emit("VDUP R%d, V%d.S4", at, factors[f])
			}
		}
	}
	loadBase(dst, "dst")
	loadBase(src, "src")
	loadInBytes(dstStride, "dstStride")
	loadInBytes(srcStride, "srcStride")
	load(left, "cols")

	label("four")
	emit("MOVD R%d, R%d", src, at)
	for i := range matrix[0] {
		emit("FMOVQ (R%d), F%d", at, i)
		emit("ADD R%d, R%d", srcStride, at)
	}
	emit("MOVD R%d, R%d", dst, at)
	for i, row := range matrix {
		step := fmul
		for j, f := range row {
			if f != 0 {
				step.two(firstResult+i, j, factors[f])
				step = fmla
			}
		}
		emit("FMOVQ F%d, (R%d)", firstResult+i, at)
		emit("ADD R%d, R%d", dstStride, at)
	}
	emit("ADD $16, R%d", src)
	emit("ADD $16, R%d", dst)
	emit("SUBS $4, R%d\n\tBNE four", left)
	emit("RET")
}
