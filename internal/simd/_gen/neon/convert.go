package main

// A format converts between 16-bit values in vNarrow and float32 values from vWide on.
const vWide, vNarrow = 0, 6

// format16 is a 16-bit format.
type format16 struct {
	name     string
	widening [2]instruction             // for the lower half of a register, and for the upper
	narrower func() (narrow func(part)) // loads the constants that narrow needs
}

var (
	float16  = format16{"F16", [2]instruction{fcvtl4s, fcvtl4s2}, narrowerF16}
	bfloat16 = format16{"BF16", [2]instruction{shll, shll2}, narrowerBF16}
)

// converters writes the routines of each simd.Converter.
func converters() {
	for _, f := range []format16{float16, bfloat16} {
		f.widen()
		f.narrow()
		f.finish()
	}
}

func (f format16) widen() {
	function("widen"+f.name, "(dst []float32, src []uint16)")
	overSlices(func(p part) {
		readBytes(vNarrow, rSrc, 2*int(p))
		for v := range p.vectors() {
			f.widening[v].one(vWide+v, vNarrow)
		}
		p.write(vWide, rDst)
	})
}

func (f format16) narrow() {
	function("narrow"+f.name, "(dst []uint16, src []float32)")
	narrow := f.narrower()
	overSlices(func(p part) {
		p.read(vWide, rSrc)
		narrow(p)
		writeBytes(vNarrow, rDst, 2*int(p))
	})
}

// finish writes a simd.finishHalvesFunc. It fuses what finishNEON fuses, to give the same bits.
func (f format16) finish() {
	const p, values, factors = part(8), 2, 4
	function("finish"+f.name, "(dst []uint16, dstStride int, src []float32, srcStride int, "+
		"residual []uint16, residualStride int, scale, shift []float32, floor float32, rows int)")
	narrow := f.narrower()
	loadFloorAndResidual()
	operands := []operand{
		{"dst", "dstStride", 2}, {"src", "srcStride", 4}, {"residual", "residualStride", 2},
		{"scale", "", 4}, {"shift", "", 4},
	}
	eachEightColumns(operands, func(at map[string]int) {
		p.peek(vWide, at["shift"])
		p.peek(values, at["src"])
		p.peek(factors, at["scale"])
		p.apply(fmla, vWide, values, factors)
		emit("CBZ R%d, floor", rHasResidual)
		emit("FMOVQ (R%d), F%d", at["residual"], vNarrow)
		for v, widen := range f.widening {
			widen.one(values+v, vNarrow)
		}
		p.apply(fadd, vWide, vWide, values)
		label("floor")
		p.applyEach(fmax, vWide, vWide, vFloor)
		narrow(p)
		emit("FMOVQ F%d, (R%d)", vNarrow, at["dst"])
	})
}

func narrowerF16() func(part) {
	return func(p part) {
		for v := range p.vectors() {
			[]instruction{fcvtn, fcvtn2}[v].one(vNarrow, vWide+v)
		}
	}
}

// narrowerBF16 rounds in integers, since bfcvtn came only with Armv8.6.
func narrowerBF16() func(part) {
	const odd, isNumber, quietNaN, lastKeptBit, belowHalf, quietBits = 2, 4, 7, 8, 9, 10
	splat(lastKeptBit, 1<<16)
	splat(belowHalf, 0x7FFF)
	splat(quietBits, 0x0040_0040)
	return func(p part) {
		p.apply(fcmeq, isNumber, vWide, vWide)
		uzp2.two(isNumber, isNumber, isNumber+1)
		uzp2.two(quietNaN, vWide, vWide+1)
		orr.two(quietNaN, quietNaN, quietBits)

		p.applyEach(cmtst, odd, vWide, lastKeptBit)
		p.apply(sub, vWide, vWide, odd) // a mask is −1
		for v := range p.vectors() {
			[]instruction{addhn, addhn2}[v].two(vNarrow, vWide+v, belowHalf)
		}
		bif.two(vNarrow, quietNaN, isNumber)
	}
}
