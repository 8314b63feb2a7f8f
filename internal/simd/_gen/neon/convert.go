package main

// converters writes the halves of each simd.Converter, for any length.
func converters() {
	widen("widenF16", fcvtl4s, fcvtl4s2)
	widen("widenBF16", shll, shll2)
	narrowF16()
	narrowBF16()
}

// widen takes an instruction for the lower half of a register, and one for the upper.
func widen(name string, halves ...instruction) {
	const wide, narrow = 0, 2
	function(name, "(dst []float32, src []uint16)")
	overSlices(func(p part) {
		readBytes(narrow, rSrc, 2*int(p))
		for v := range p.vectors() {
			halves[v].one(wide+v, narrow)
		}
		p.write(wide, rDst)
	})
}

func narrowF16() {
	const wide, narrow = 0, 2
	function("narrowF16", "(dst []uint16, src []float32)")
	overSlices(func(p part) {
		p.read(wide, rSrc)
		for v := range p.vectors() {
			[]instruction{fcvtn, fcvtn2}[v].one(narrow, wide+v)
		}
		writeBytes(narrow, rDst, 2*int(p))
	})
}

// narrowBF16 rounds in integers, since bfcvtn came only with Armv8.6.
func narrowBF16() {
	const wide, odd, isNumber, narrow, quietNaN, lastKeptBit, belowHalf, quietBits = 0, 2, 4, 6, 7, 8, 9, 10
	function("narrowBF16", "(dst []uint16, src []float32)")
	splat(lastKeptBit, 1<<16)
	splat(belowHalf, 0x7FFF)
	splat(quietBits, 0x0040_0040)
	overSlices(func(p part) {
		p.read(wide, rSrc)
		p.apply(fcmeq, isNumber, wide, wide)
		uzp2.two(isNumber, isNumber, isNumber+1)
		uzp2.two(quietNaN, wide, wide+1)
		orr.two(quietNaN, quietNaN, quietBits)

		p.applyEach(cmtst, odd, wide, lastKeptBit)
		p.apply(sub, wide, wide, odd) // a mask is −1
		for v := range p.vectors() {
			[]instruction{addhn, addhn2}[v].two(narrow, wide+v, belowHalf)
		}
		bif.two(narrow, quietNaN, isNumber)
		writeBytes(narrow, rDst, 2*int(p))
	})
}
