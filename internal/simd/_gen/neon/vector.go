package main

import "math"

// Registers of the routines that work on one row.
const (
	rDst = iota
	rSrc
	rLeft
	rOther
)

// overSlices writes the rest of a function that goes over the slices dst and src.
func overSlices(body func(part)) {
	loadBase(rDst, "dst")
	overSource(body)
	emit("RET")
}

func overSource(body func(part)) {
	loadBase(rSrc, "src")
	loadLen(rLeft, "src")
	eachPart(rLeft, body)
}

// vectorRoutines writes the functions of a simd.Vector.
func vectorRoutines() {
	rescale()
	addScaled()
	gate()
	moments()
	largest()
}

func rescale() {
	const values, centre, scale = 0, 2, 3
	function("rescaleNEON", "(dst, src []float32, centre, scale float32)")
	broadcast(centre, "centre")
	broadcast(scale, "scale")
	overSlices(func(p part) {
		p.read(values, rSrc)
		p.applyEach(fsub, values, values, centre)
		p.applyEach(fmul, values, values, scale)
		p.write(values, rDst)
	})
}

func addScaled() {
	const sums, values, scale = 0, 2, 4
	function("addScaledNEON", "(dst, src []float32, scale float32)")
	broadcast(scale, "scale")
	overSlices(func(p part) {
		p.peek(sums, rDst)
		p.read(values, rSrc)
		p.applyEach(fmla, sums, values, scale)
		p.write(sums, rDst)
	})
}

func gate() {
	const values, shut, sloped, slope, zeros = 0, 2, 4, 6, 8
	function("gateNEON", "(dst, src, x []float32, slope float32)")
	broadcast(slope, "slope")
	zero(zeros, 2)
	loadBase(rOther, "x")
	overSlices(func(p part) {
		p.read(values, rSrc)
		p.read(shut, rOther)
		p.apply(fcmge, shut, zeros, shut)
		p.applyEach(fmul, sloped, values, slope)
		p.apply(bit, values, sloped, shut)
		p.write(values, rDst)
	})
}

func moments() {
	const values, wide, sums, squares = 0, 4, 8, 12
	function("momentsNEON", "(src []float32) (sum, squares float64)")
	zero(sums, 4)
	zero(squares, 4)
	overSource(func(p part) {
		p.read(values, rSrc)
		for v := range p.widen(wide, values) {
			fadd2d.two(sums+v, sums+v, wide+v)
			fmla2d.two(squares+v, wide+v, wide+v)
		}
	})
	storeTotal(sums, "sum")
	storeTotal(squares, "squares")
	emit("RET")
}

// storeTotal adds up the float64 values in the four registers from v on.
func storeTotal(v int, result string) {
	fadd2d.two(v, v, v+1)
	fadd2d.two(v+2, v+2, v+3)
	fadd2d.two(v, v, v+2)
	faddp2d.two(v, v, v)
	emit("FMOVD F%d, %s", v, param(result))
}

func largest() {
	const values, greater, top = 0, 2, 4
	function("largestNEON", "(src []float32) (top float32)")
	splat(top, math.Float32bits(float32(math.Inf(-1))))
	move(top+1, top)
	overSource(func(p part) {
		if p.read(values, rSrc); p == 1 {
			emit("VDUP V%d.S[0], V%[1]d.S4", values) // the zeros beside it might be greater
		}
		// fmaxnm passes over a quiet NaN, but would lose the greatest so far to a signalling one.
		p.apply(fcmgt, greater, values, top)
		p.apply(bit, top, values, greater)
	})
	fmax.two(top, top, top+1)
	fmaxv.one(top, top)
	emit("FMOVS F%d, %s", top, param("top"))
	emit("RET")
}
