// Command gen writes the x86 assembly of package simd, and its Go declarations.
// It is a module of its own so that users of the library do not depend on avo.
package main

import (
	"flag"
	"log"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	lanes       = 8
	floatBytes  = 4
	vectorBytes = lanes * floatBytes
)

// Immediate operands.
const (
	nearestEven = 0
	downwards   = 1
	lessThan    = 1
	lessOrEqual = 2
	unordered   = 3
)

func main() {
	ConstraintExpr("!purego,!noasm")
	// Each shape is as tall as the registers allow.
	narrow, wide := [][2]int{{8, 8}, {6, 16}, {4, 24}}, [][2]int{{8, 16}, {8, 24}, {8, 32}, {8, 48}, {6, 64}}
	for _, set := range []struct {
		arithmetic
		shapes [][2]int
	}{{avx2, narrow}, {avx2Integer, narrow}, {avx512, wide}, {vnni, append(wide, narrow[0])}} {
		for _, s := range set.shapes {
			mulAdd{set.arithmetic, s[0], s[1], false}.generate()
			if !set.integer {
				mulAdd{set.arithmetic, s[0], s[1], true}.generate()
				for height := 1; height <= s[0]; height++ {
					set.outer(height, s[1])
				}
			}
		}
		set.peak()
	}
	for _, s := range append(wide, narrow[0]) {
		mulAdd{brainPairs, s[0], s[1], false}.generate()
	}
	brainPairs.peak()
	decode()
	encode()
	recode()
	place()
	columnSums()
	finish()
	converters()
	rowRoutines()
	groupAdd(2)
	groupAdd(4)
	activations()
	vectorRoutines()
	winograd()
	Generate()
	if err := encodeBrainProducts(flag.Lookup("out").Value.String()); err != nil {
		log.Fatal(err)
	}
}

func base(slice string) reg.Register   { return Load(Param(slice).Base(), GP64()) }
func length(slice string) reg.Register { return Load(Param(slice).Len(), GP64()) }

// inBytes loads a parameter that counts float32 values, as a count of bytes.
func inBytes(name string) reg.Register {
	r := Load(Param(name), GP64())
	SHLQ(U8(2), r)
	return r
}

// spill moves a value to the stack, to free its register.
func spill(r reg.Register) Mem {
	slot := AllocLocal(8)
	MOVQ(r, slot)
	return slot
}

func fetch(slot Mem) reg.Register {
	r := GP64()
	MOVQ(slot, r)
	return r
}

func done() {
	VZEROUPPER()
	RET()
}
