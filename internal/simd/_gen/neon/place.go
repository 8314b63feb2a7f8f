package main

import "math"

// place writes a simd.placeFunc.
func place() {
	const v, fits, origin, size, least, greatest, zeros, tooFar, noCell = 0, 1, 2, 3, 4, 5, 6, 7, 8
	const cell, left, point, stride, grid, bounds = 0, 1, 2, 3, 4, 5
	function("placeNEON", "(cells []Cell, xyz []float32, stride int, grid *Grid, bounds *[2]Cell)")
	loadBase(cell, "cells")
	loadLen(left, "cells")
	loadBase(point, "xyz")
	loadInBytes(stride, "stride")
	load(grid, "grid")
	load(bounds, "bounds")
	loadTwo(origin, grid, 0)
	loadTwo(least, bounds, 0)
	zero(zeros, 1)
	splat(tooFar, math.Float32bits(1<<31))
	splat(noCell, 1<<31)

	label("point")
	emit("VLD1.P (R%d)(R%d), [V%d.S4]", point, stride, v)
	emit("VEXT $12, V%d.B16, V%d.B16, V%[1]d.B16", v, zeros) // 0, x, y, z
	fsub.two(v, v, origin)
	fdiv.two(v, v, size)
	facgt.two(fits, tooFar, v) // the conversion alone would saturate, and make 0 of NaN
	fcvtms.one(v, v)
	bif.two(v, noCell, fits)
	writeBytes(v, cell, 16)
	smin.two(least, least, v)
	smax.two(greatest, greatest, v)
	countDown(left, "point")
	storeTwo(least, bounds, 0)
	emit("RET")
}
