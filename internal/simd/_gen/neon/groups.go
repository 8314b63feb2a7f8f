package main

import "fmt"

// groupAdd writes the simd.rowsFunc for groups of 2 or 4 channels, which lie within one register.
func groupAdd(size int) {
	const acc, x, w, spread = 0, 2, 4, 6
	const columns, left, weightRows = 6, 7, 22
	startPairs(fmt.Sprintf("groupAdd%dNEON", size))
	loadLen(columns, "w")
	emit("LSR $%d, R%d", size/2, columns) // divides by 2 or 4

	nextPair()
	loadBase(weightRows, "w")
	for k := 1; k < size; k++ {
		emit("ADD R%d<<2, R%d, R%d", columns, weightRows+k-1, weightRows+k)
	}
	emit("MOVD R%d, R%d", columns, left)
	eachPartDownTo(part(size), left, func(p part) {
		p.peek(acc, rOut[0])
		p.read(x, rIn[0])
		for k := range size {
			p.read(w, weightRows+k)
			if size == 2 {
				p.apply([]instruction{trn1, trn2}[k], spread, x, x) // channel k of each group, twice
				p.apply(fmla, acc, spread, w)
				continue
			}
			for v := range p.vectors() {
				fmlaLane.lane(acc+v, w+v, x+v, k)
			}
		}
		p.write(acc, rOut[0])
	})
	endPairs()
}
