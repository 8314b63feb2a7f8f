package ptx

// opcodes holds the decoder of each opcode. To add one that works on each lane by
// itself, have its decoder take the modifiers and call decoder.lanewise.
var opcodes = map[string]func(*decoder){
	"add": intOrFloat(decodeAdd, decodeFloatAdd),
	"sub": intOrFloat(decodeSub, rounded(func(a, b float64) float64 { return a - b })),
	"mul": intOrFloat(decodeMul, rounded(func(a, b float64) float64 { return a * b })),
	"mad": intOrFloat(decodeMad, decodeFMA),
	"div": intOrFloat(decodeDiv, decodeFloatDiv),
	"min": intOrFloat(decodeMin, decodeFloatMin),
	"max": intOrFloat(decodeMax, decodeFloatMax),
	"neg": intOrFloat(decodeNeg, decodeFloatNeg),
	"abs": intOrFloat(decodeAbs, decodeFloatAbs),
	"rem": decodeRem,

	"fma":      decodeFMA,
	"ex2":      decodeEx2,
	"rcp":      decodeRcp,
	"sqrt":     decodeSqrt,
	"copysign": decodeCopysign,

	"and":   bitwise(and),
	"or":    bitwise(or),
	"xor":   bitwise(xor),
	"not":   decodeNot,
	"shl":   decodeShl,
	"shr":   decodeShr,
	"shf":   decodeShf,
	"popc":  decodePopc,
	"clz":   decodeClz,
	"bfind": decodeBfind,
	"brev":  decodeBrev,
	"bfe":   decodeBfe,
	"bfi":   decodeBfi,
	"prmt":  decodePrmt,

	"setp": decodeSetp,
	"selp": decodeSelp,
	"mov":  decodeMov,
	"cvt":  decodeCvt,

	"cvta":   decodeCvta,
	"ld":     decodeLd,
	"st":     decodeSt,
	"cp":     decodeCp,
	"atom":   decodeAtom,
	"red":    decodeRed,
	"membar": decodeMembar,

	"bra":     decodeBra,
	"ret":     decodeExit,
	"exit":    decodeExit,
	"trap":    decodeTrap,
	"bar":     decodeBar,
	"barrier": decodeBar,

	"activemask": decodeActivemask,
	"vote":       decodeVote,
	"shfl":       decodeShfl,
	"ldmatrix":   decodeLdmatrix,
	"mma":        decodeMMA,
}

// intOrFloat picks a decoder by the instruction's type, which comes last.
func intOrFloat(ints, floats func(*decoder)) func(*decoder) {
	return func(d *decoder) {
		if n := len(d.modifiers); n > 0 {
			if t, _ := scalarNamed(d.modifiers[n-1]); t.class == float {
				floats(d)
				return
			}
		}
		ints(d)
	}
}
