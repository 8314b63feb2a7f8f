package main

import "fmt"

// part is a number of adjacent columns: 8, 4 or 1. Every part goes through the same vector
// instructions, so a value's result does not depend on its place in the row.
type part int

// eachPart loops over a row of any length. It uses up the register that has that length.
func eachPart(left int, body func(part)) {
	emit("SUBS $8, R%d", left)
	emit("BLT rest")
	label("eight")
	body(8)
	emit("SUBS $8, R%d", left)
	emit("BGE eight")

	label("rest") // the count is negative now, but its low three bits are as they were
	emit("TBZ $2, R%d, ones", left)
	body(4)
	label("ones")
	emit("ANDS $3, R%d", left)
	emit("BEQ next")
	label("one")
	body(1)
	countDown(left, "one")
	label("next")
}

// vectors returns how many registers the part fills with float32.
func (p part) vectors() int { return (int(p) + 3) / 4 }

// label makes a name unique to the part.
func (p part) label(name string) string { return fmt.Sprint(name, int(p)) }

// apply writes a two-operand instruction for each of the part's registers, which start at d, n and m.
func (p part) apply(i instruction, d, n, m int) {
	for v := range p.vectors() {
		i.two(d+v, n+v, m+v)
	}
}

// applyEach is apply with the one register m for all of them.
func (p part) applyEach(i instruction, d, n, m int) {
	for v := range p.vectors() {
		i.two(d+v, n+v, m)
	}
}

// peek loads the part's float32 values into the registers from v on, and leaves the pointer as it is.
func (p part) peek(v, pointer int) {
	if p == 8 {
		loadTwo(v, pointer, 0)
		return
	}
	emit("%s (R%d), F%d", moves[4*int(p)], pointer, v)
}

// read and write move the part's float32 values, and advance the pointer.
func (p part) read(v, pointer int)  { readBytes(v, pointer, 4*int(p)) }
func (p part) write(v, pointer int) { writeBytes(v, pointer, 4*int(p)) }

func readBytes(v, pointer, bytes int) {
	switch bytes {
	case 2:
		emit("VLD1.P 2(R%d), V%d.H[0]", pointer, v)
	case 32:
		emit("FLDPQ.P 32(R%d), (F%d, F%d)", pointer, v, v+1)
	default:
		emit("%s.P %d(R%d), F%d", moves[bytes], bytes, pointer, v)
	}
}

func writeBytes(v, pointer, bytes int) {
	switch bytes {
	case 2:
		emit("VST1.P V%d.H[0], 2(R%d)", v, pointer)
	case 32:
		emit("FSTPQ.P (F%d, F%d), 32(R%d)", v, v+1, pointer)
	case 64:
		writeBytes(v, pointer, 32)
		writeBytes(v+2, pointer, 32)
	default:
		emit("%s.P F%d, %d(R%d)", moves[bytes], v, bytes, pointer)
	}
}

// widen converts the float32 values from register n on to float64, from d on. It returns how many
// registers they fill.
func (p part) widen(d, n int) int {
	count := (int(p) + 1) / 2
	for v := range count {
		[]instruction{fcvtl2d, fcvtl2d2}[v%2].one(d+v, n+v/2)
	}
	return count
}
